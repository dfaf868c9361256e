// Every declaration of the op table in 16-bit floats and under autocast, against itself in float32.
#include "eagre/eagre.hpp"
#include "ops/watcher.hpp"
#include "support/catch.hpp"
#include "support/op_table.hpp"

namespace {

using namespace eagre;
using namespace op_table;
using Tensors = std::vector<Tensor>;

// The result, and then the gradients of the floating-point inputs.
Tensors outcome_of(const OpCase& op, const Tensors& inputs, Dtype autocast = kFloat32) {
  Tensors tracked;
  for (const Tensor& input : inputs) {
    if (input.is_floating_point()) tracked.push_back(input.requires_grad_());
  }
  const AutocastGuard guard(autocast);
  Tensors outcome{op.run(inputs)};
  const Tensor result = outcome[0];
  if (!result.requires_grad()) return outcome;
  const Tensor seed = (arange(result.numel()) % 7 - 2).to(result.dtype()).view(result.sizes()) / 4;
  const Tensors gradients = autograd::grad(result, tracked, seed, false, false, true);
  for (size_t i = 0; i < tracked.size(); ++i) {
    outcome.push_back(gradients[i].defined() ? gradients[i] : zeros_like(tracked[i]));
    CHECK(outcome.back().dtype() == tracked[i].dtype());
  }
  return outcome;
}

// A result may be a few roundings away, each relative to its largest element, and a gradient twice as many.
void check_close(const Tensors& actual, const Tensors& expected, Dtype half) {
  constexpr double kRoundings = 4;
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    REQUIRE(actual[i].sizes().vec() == expected[i].sizes().vec());
    if (actual[i].numel() == 0) continue;
    const bool is_real = expected[i].is_floating_point();
    const Tensor got = actual[i].detach().to(kFloat64);
    // What is beyond the range of the half is infinite.
    const Tensor exact = (is_real ? expected[i].detach().to(actual[i].dtype()) : expected[i]).to(kFloat64);
    const double unit =
        (half == kFloat16 ? 0x1p-11 : 0x1p-8) * exact.nan_to_num(0, 0, 0).abs().max().item<double>();
    INFO((i == 0 ? "the result" : "a gradient")
         << " is " << (got - exact).nan_to_num().abs().max().item<double>() / unit << " roundings away");
    CHECK(allclose(got, exact, 0, is_real ? (i == 0 ? 1 : 2) * kRoundings * unit : 0, true));
  }
}

Tensors converted(const Tensors& inputs, Dtype dtype) {
  Tensors copies;
  for (const Tensor& input : inputs)
    copies.push_back(input.is_floating_point() ? input.detach().to(dtype) : input);
  return copies;
}

// There are no complex halves, so what passes through complex numbers comes out as float32.
struct ComplexFinder final : ops::Watcher {
  void after_op(TensorList results) override {
    for (const Tensor& result : results) has_found = has_found || (result.defined() && result.is_complex());
  }

  bool has_found = false;
};

bool uses_complex_numbers(const OpCase& op) {
  const Tensors inputs = op.inputs();
  ComplexFinder finder;
  op.run(inputs);
  return finder.has_found;
}

void check_half(const OpCase& op, const Extents& extents, Dtype half, Layout layout) {
  INFO(half << ", " << extents.n << " rows");
  const Tensors expected = outcome_of(op, converted(op.inputs(extents, half), kFloat32));
  const Tensors actual = outcome_of(op, op.inputs(extents, half, layout));
  if (!expected[0].is_floating_point()) CHECK(actual[0].dtype() == expected[0].dtype());
  if (expected[0].is_floating_point() && actual[0].dtype() != half) CHECK(uses_complex_numbers(op));
  check_close(actual, expected, half);
}

}  // namespace

TEST_CASE("every op takes 16-bit floats, and agrees with float32 to their rounding", "[table][long]") {
  for (const OpCase& op : cases()) {
    if (op.name == "view_as_complex" || !op.is_sampled(8)) continue;
    DYNAMIC_SECTION(op.name) {
      check_half(op, kTails, kBFloat16, Layout::RowMajor);
      check_half(op, kSmall, kBFloat16, Layout::Concealed);
      // These two take the logarithms of numbers beyond the range of float16.
      if (op.name != "i0" && op.name != "special_i1") check_half(op, kSmall, kFloat16, Layout::Gapped);
    }
  }
}

TEST_CASE("every op runs under autocast, and changes no bit unless it gives 16 bits", "[table][long]") {
  for (const OpCase& op : cases()) {
    if (!op.is_sampled(8)) continue;
    DYNAMIC_SECTION(op.name) {
      const auto inputs = [&] { return converted(op.inputs(kSmall, kBFloat16), kFloat32); };
      const Tensors expected = outcome_of(op, inputs());
      const Tensors actual = outcome_of(op, inputs(), kBFloat16);
      check_close(actual, expected, kBFloat16);
      const bool inverts_a_product = op.name == "linalg_pinv of low rank";
      if (actual[0].dtype() != kBFloat16 && !inverts_a_product)
        CHECK(allclose(actual[0], expected[0], 0, 0, true));
    }
  }
}
