// Runs every declaration of the op table. `test-ops "[table]" -c NAME` runs one op.
#include "support/op_table.hpp"

#include <array>
#include <span>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

namespace {

using namespace eagre;
using namespace op_table;
using Tensors = std::vector<Tensor>;

double tolerance_of(Dtype dtype) { return dtype == kFloat32 ? 1e-4 : 1e-9; }

plain::Array array_of(const Tensor& tensor) { return {tensor.sizes().vec(), tensor.to_vector<double>()}; }

struct Variant {
  const char* name;
  Dtype dtype;
  Layout layout;
};

constexpr Variant kPrecise{"float64", kFloat64, Layout::RowMajor};
constexpr std::array kVariants = {kPrecise, Variant{"float32", kFloat32, Layout::RowMajor},
                                  Variant{"float32, column-major", kFloat32, Layout::ColumnMajor},
                                  Variant{"float32, gapped", kFloat32, Layout::Gapped},
                                  Variant{"float32, concealed", kFloat32, Layout::Concealed}};

Tensors inputs_of(const OpCase& op, const std::vector<plain::Array>& arrays, const Variant& variant) {
  Tensors inputs;
  for (size_t i = 0; i < arrays.size(); ++i)
    inputs.push_back(op.operands[i].to_tensor(arrays[i], variant.dtype, variant.layout));
  return inputs;
}

// Makes the floating-point inputs require gradients, and returns those.
Tensors track(const Tensors& inputs) {
  Tensors tracked;
  for (const Tensor& input : inputs) {
    if (input.is_floating_point()) tracked.push_back(input.requires_grad_());
  }
  return tracked;
}

Tensor noise_like(const Tensor& tensor) {
  const Operand noise = real(tensor.sizes().vec());
  return noise.to_tensor(noise.draw({}, 99), tensor.dtype(), Layout::RowMajor);
}

// The gradients of a weighted sum of the result. An absent one is zeros.
Tensors gradients_of(const OpCase& op, const Tensors& inputs, const Tensor& weights) {
  const Tensors tracked = track(inputs);
  const Tensor result = op.run(inputs);
  Tensors gradients = autograd::grad(result, tracked, weights.to(result.dtype()), false, false, true);
  for (size_t i = 0; i < tracked.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = zeros_like(tracked[i]);
    CHECK(gradients[i].dtype() == tracked[i].dtype());
    CHECK(gradients[i].sizes().vec() == tracked[i].sizes().vec());
  }
  return gradients;
}

void check_values(const OpCase& op, const Extents& extents) {
  const std::vector<plain::Array> arrays = op.arrays(extents);
  const plain::Array expected = op.reference(arrays);
  for (const Variant& variant : kVariants) {
    INFO(variant.name << ", " << extents.n << " rows");
    const Tensor result = op.run(inputs_of(op, arrays, variant));
    if (result.is_floating_point()) CHECK(result.dtype() == variant.dtype);
    const std::string difference = plain::difference(array_of(result), expected, tolerance_of(variant.dtype));
    INFO(difference);
    CHECK(difference.empty());
  }
}

// The slope of the weighted result along one direction in one input, by central differences.
double slope_along(const OpCase& op, Tensors inputs, size_t input, const Tensor& direction,
                   const Tensor& weights) {
  // Far below the spacing of the inputs, so that no step crosses a kink.
  constexpr double kStep = 1e-8;
  const NoGradGuard no_grad;
  const Tensor centre = inputs[input];
  inputs[input] = centre + kStep * direction;
  const Tensor above = op.run(inputs);
  inputs[input] = centre - kStep * direction;
  return ((above - op.run(inputs)) * weights).sum().item<double>() / (2 * kStep);
}

// Too large to move every element in turn: one direction checks float64, which then checks the other
// variants.
void check_gradients_in_bulk(const OpCase& op, const Extents& extents) {
  INFO(extents.n << " rows");
  const std::vector<plain::Array> arrays = op.arrays(extents);
  const Tensors inputs = inputs_of(op, arrays, kPrecise);
  const Tensor weights = noise_like(op.run(inputs));
  const Tensors expected = gradients_of(op, inputs, weights);

  auto gradient = expected.begin();
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].is_floating_point() || (gradient++)->numel() == 0 || extents.n == 0) continue;
    INFO("input " << input);
    const Tensor direction = noise_like(inputs[input]);
    const Tensor terms = *std::prev(gradient) * direction;
    const double margin = 1e-5 * (1 + terms.abs().sum().item<double>());
    CHECK(terms.sum().item<double>() ==
          Approx(slope_along(op, inputs, input, direction, weights)).margin(margin));
  }
  for (const Variant& variant : std::span(kVariants).subspan(1)) {
    const Tensors actual = gradients_of(op, inputs_of(op, arrays, variant), weights);
    for (size_t i = 0; i < actual.size(); ++i) {
      INFO(variant.name << ", gradient " << i);
      const std::string difference =
          plain::difference(array_of(actual[i]), array_of(expected[i]), tolerance_of(kFloat32));
      INFO(difference);
      CHECK(difference.empty());
    }
  }
}

void for_each_op(void (*check)(const OpCase&)) {
  for (const OpCase& op : cases()) {
    DYNAMIC_SECTION(op.name) { check(op); }
  }
}

}  // namespace

TEST_CASE("every op gives the values of its reference, at any size and in any layout", "[table][long]") {
  for_each_op([](const OpCase& op) {
    for (const Extents& extents : {kSmall, kTails}) check_values(op, extents);
    if (op.is_sampled(128)) check_values(op, kLarge);
  });
}

TEST_CASE("every op takes an empty input, or refuses it as PyTorch does", "[table]") {
  for_each_op([](const OpCase& op) {
    if (op.quirk == Quirk::RejectsEmpty) {
      CHECK_THROWS_AS(op.run(op.inputs(kEmpty)), Error);
      return;
    }
    check_values(op, kEmpty);
    if (op.differentiable()) check_gradients_in_bulk(op, kEmpty);
  });
}

TEST_CASE("every op has the first and second derivatives that finite differences give", "[table][long]") {
  for_each_op([](const OpCase& op) {
    const Tensors inputs = op.inputs();
    track(inputs);
    REQUIRE(op.run(inputs).requires_grad() == op.differentiable());
    if (!op.differentiable() || !op.is_sampled(32)) return;
    const auto function = [&](const Tensors& arguments) { return Tensors{op.run(arguments)}; };
    CHECK(autograd::gradcheck(function, inputs));
    CHECK(autograd::gradgradcheck(function, inputs));
  });
}

TEST_CASE("every op has the right gradient at any size and in any layout", "[table][long]") {
  for_each_op([](const OpCase& op) {
    if (!op.differentiable()) return;
    check_gradients_in_bulk(op, op.is_sampled(8) ? kTails : kSmall);
    if (op.is_sampled(256)) check_gradients_in_bulk(op, kLarge);
  });
}
