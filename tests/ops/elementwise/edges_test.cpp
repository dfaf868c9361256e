// Kinks, poles, non-finite values and integers. The expected values are PyTorch's.
#include <cmath>
#include <limits>
#include <numbers>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInf = std::numeric_limits<double>::infinity();

using In = const Tensor&;

struct Edge {
  const char* name;
  Tensor (*op)(In);
  Numbers inputs, values, gradients;
};

const std::vector<Edge> kEdges{
    {"relu", &eagre::relu, {kNan, -kInf, 0, kInf}, {kNan, 0, 0, kInf}, {1, 0, 0, 1}},
    {"leaky_relu", [](In x) { return leaky_relu(x, 0.5); }, {kNan, -2, 0}, {kNan, -1, 0}, {0.5, 0.5, 0.5}},
    {"elu", [](In x) { return elu(x, 2); }, {-kInf, 0, kInf}, {-2, 0, kInf}, {0, 2, 1}},
    {"hardswish", &hardswish, {-3, 3}, {0, 3}, {0, 1}},
    {"hardsigmoid", &hardsigmoid, {kNan, -3, 3}, {kNan, 0, 1}, {0, 0, 0}},
    {"sigmoid", &eagre::sigmoid, {-kInf, -1000, 1000, kInf}, {0, 0, 1, 1}, {0, 0, 0, 0}},
    {"log_sigmoid", &log_sigmoid, {-kInf, -1000, kInf}, {-kInf, -1000, 0}, {1, 1, 0}},
    {"softplus", [](In x) { return softplus(x); }, {-kInf, 1000, kInf}, {0, 1000, kInf}, {0, 1, 1}},
    {"gelu", [](In x) { return gelu(x); }, {-1000, 1000}, {0, 1000}, {0, 1}},
    {"mish", &mish, {-1000, 1000}, {0, 1000}, {0, 1}},
    {"abs", &eagre::abs, {kNan, 0, -kInf}, {kNan, 0, kInf}, {0, 0, -1}},
    {"clamp", [](In x) { return clamp(x, -1, 1); }, {kNan, -1, 0, 1}, {kNan, -1, 0, 1}, {0, 0, 1, 0}},
    {"clamp_min", [](In x) { return clamp_min(x, 0); }, {-kInf, kInf}, {0, kInf}, {0, 1}},
    {"clamp to NaN", [](In x) { return clamp(x, kNan, 1); }, {0}, {kNan}, {0}},
    {"clamp to tensors",
     [](In x) { return clamp(x, zeros_like(x), ones_like(x)); },
     {0, 1, 2},
     {0, 1, 1},
     {0.5, 0.5, 0}},
    {"maximum", [](In x) { return maximum(zeros_like(x), x); }, {kNan, -1, 0}, {kNan, 0, 0}, {1, 0, 0.5}},
    {"sqrt", &eagre::sqrt, {-1, 0}, {kNan, 0}, {kNan, kInf}},
    {"zeroth power", [](In x) { return pow(x, 0); }, {kNan, 0, kInf}, {1, 1, 1}, {0, 0, 0}},
    {"fifth power", [](In x) { return pow(x, 5); }, {-2, 0, -kInf}, {-32, 0, -kInf}, {80, 0, kInf}},
    {"fractional power", [](In x) { return pow(x, 1.5); }, {-1, 0, 4}, {kNan, 0, 8}, {kNan, 0, 3}},
    {"power of zero", [](In x) { return pow(0, x); }, {-1, 0, 1}, {kInf, 1, 0}, {-kInf, 0, 0}},
    {"xlogy", [](In x) { return xlogy(x, x); }, {0}, {0}, {kNan}},
    {"logaddexp", [](In x) { return logaddexp(x, x); }, {-kInf, kInf}, {-kInf, kInf}, {kNan, kNan}},
    {"logit", [](In x) { return logit(x); }, {-1, 0, 1}, {kNan, -kInf, kInf}, {kNan, kInf, kInf}},
    {"digamma",
     &eagre::digamma,
     {0, 1, -0.5},
     {-kInf, -std::numbers::egamma, 0.0364899740},
     {kInf, 1.6449340668, 8.9348022005}},
    {"remainder", [](In x) { return remainder(x, 2); }, {-3, 0x1p40, kInf}, {1, 0, kNan}, {1, 1, 1}},
    {"floor_divide", [](In x) { return floor_divide(x, 0.1); }, {1, -1}, {9, -10}, {0, 0}},
    {"nan_to_num",
     [](In x) { return nan_to_num(x, 1, 2, 3); },
     {kNan, kInf, -kInf, 4},
     {1, 2, 3, 4},
     {0, 0, 0, 1}},
    {"binary_cross_entropy",
     [](In p) { return binary_cross_entropy(p, ones_like(p), {}, Reduction::None); },
     {0, 1},
     {100, 0},
     {-1e12, 0}},
    {"max", [](In x) { return max(x); }, {1, kNan, kNan}, {kNan}, {0, 0.5, 0.5}},
    {"amin", [](In x) { return amin(x); }, {1, 2, 1}, {1}, {0.5, 0, 0.5}},
    {"prod with a zero", [](In x) { return prod(x); }, {5, 0, -2}, {0}, {0, -10, 0}},
    {"prod with two zeros", [](In x) { return prod(x); }, {0, 7, 0}, {0}, {0, 0, 0}},
    {"logsumexp", [](In x) { return logsumexp(x, 0); }, {-kInf, 1000}, {1000}, {0, 1}},
    {"std of a constant", [](In x) { return eagre::std(x); }, Numbers(7, 0.1), {0}, Numbers(7, 0)},
    {"norm of zeros", [](In x) { return norm(x); }, {0, 0}, {0}, {0, 0}},
    {"norm of order one half", [](In x) { return norm(x, 0.5); }, {0, 2, -2}, {8}, {0, 2, -2}},
};

bool is_near(const Tensor& actual, const Numbers& expected) {
  return allclose(actual.to(kFloat64), tensor(expected), 1e-6, 0, true);
}

}  // namespace

TEST_CASE("values and gradients at the edges are PyTorch's") {
  const Dtype dtype = GENERATE(kFloat32, kFloat64);
  for (const Edge& edge : kEdges) {
    const Tensor x = tensor(edge.inputs).to(dtype).requires_grad_();
    const Tensor y = edge.op(x);
    y.sum().backward();
    INFO(edge.name << " gave " << y << " and " << x.grad());
    CHECK(is_near(y, edge.values));
    CHECK(is_near(x.grad(), edge.gradients));
  }
}

TEST_CASE("integer division rounds as asked, and refuses zero") {
  const Tensor a = tensor({7, -7, 7, -7});
  const Tensor b = tensor({2, 2, -2, -2});
  CHECK(numbers(div(a, b, "trunc")) == Numbers{3, -3, -3, 3});
  CHECK(numbers(div(a, b, "floor")) == Numbers{3, -4, -4, 3});
  CHECK(numbers(fmod(a, b)) == Numbers{1, -1, 1, -1});
  CHECK(numbers(remainder(a, b)) == Numbers{1, 1, -1, -1});
  CHECK(floor_divide(full({1}, INT64_MIN, kInt64), -1).item<int64_t>() == INT64_MIN);
  CHECK_THROWS_WITH(a % 0, ContainsSubstring("division by zero"));
  CHECK_THROWS_WITH(div(a, b, "nearest"), ContainsSubstring("nearest"));
}

TEST_CASE("integer powers are exact") {
  CHECK(pow(tensor({3}), 39).item<int64_t>() == 4052555153018976267);
  CHECK(numbers(pow(tensor({-1, 1, 2}), tensor({-3}))) == Numbers{-1, 1, 0});
  CHECK_THROWS_WITH(pow(tensor({2}), -1), ContainsSubstring("negative power"));
}

TEST_CASE("bounds and fill values do not wrap around") {
  const Tensor bytes = tensor({1, 200}).to(kUInt8);
  CHECK(numbers(clamp(bytes, -1, 100)) == Numbers{1, 100});
  CHECK_THROWS_AS(clamp(bytes, 0, 300), Error);
  CHECK_THROWS_AS(masked_fill(bytes, bytes > 1, 300), Error);
}

TEST_CASE("integers compare exactly with any number") {
  const Tensor bytes = tensor({0, 156, 255}, kUInt8), largest = tensor(INT64_MAX);
  for (const Tensor& truth :
       {bytes != -100, bytes<256, bytes> tensor(-1), tensor(412) != bytes, bytes != 156.000001,
        bytes<1e30, bytes> - 0.5, bytes != NAN, tensor(INT32_MAX, kInt32) < 0x1p31,
        tensor(1, kInt32) != (int64_t{1} << 32U) + 1, tensor(16777217) > 16777216.0,
        tensor(16777217) > 16777216.5, largest < 0x1p63, largest < UINT64_MAX, tensor(INT64_MIN) == -0x1p63,
        tensor(true) < 2})
    CHECK(truth.all().item<bool>());
  CHECK_THROWS_WITH(floor_divide(bytes, 300), ContainsSubstring("out of the range of uint8"));
  CHECK_THROWS_WITH(bytes % -7, ContainsSubstring("out of the range of uint8"));
  CHECK_THROWS_WITH(where(bytes > 0, bytes, -100), ContainsSubstring("out of the range of uint8"));
}

TEST_CASE("losses refuse to compare every pair, and broadcast one operand to the other") {
  using Loss = Tensor (*)(const Tensor&, const Tensor&);
  for (const Loss loss :
       std::initializer_list<Loss>{[](const Tensor&x, const Tensor&y) { return mse_loss(x, y); },
                                   [](const Tensor&x, const Tensor&y) { return l1_loss(x, y); },
                                   [](const Tensor&x, const Tensor&y) { return smooth_l1_loss(x, y); },
                                   [](const Tensor&x, const Tensor&y) { return huber_loss(x, y); },
                                   [](const Tensor&x, const Tensor&y) { return kl_div(x, y); }}) {
    const Tensor x = rand({4, 3}), y = rand(3);
    CHECK_THROWS_WITH(loss(y.unsqueeze(1), y), ContainsSubstring("every pair"));
    CHECK_THROWS_WITH(loss(x, x.unsqueeze(1)), ContainsSubstring("every pair"));
    CHECK(equal(loss(x, y), loss(x, y.expand_as(x))));
    CHECK(equal(loss(y, x), loss(y.expand_as(x), x)));
  }
  CHECK(l1_loss(tensor({1, 9}, kUInt8), tensor({3, 4}, kUInt8), Reduction::Sum).item<int>() == 7);
}

TEST_CASE("binary_cross_entropy refuses what is no probability") {
  CHECK_THROWS_WITH(binary_cross_entropy(full({100'000}, 1.5), ones({100'000})), ContainsSubstring("[0, 1]"));
}

TEST_CASE("allclose and equal compare whole tensors") {
  const Tensor x = tensor({1.0, kInf, kNan});
  CHECK_FALSE(allclose(x, x));
  CHECK(allclose(x + 1e-6, x, 1e-5, 0, true));
  CHECK_FALSE(allclose(x + 1e-4, x, 1e-5, 0, true));
  CHECK(equal(ones({2}), ones({2}, kInt64)));
  CHECK_FALSE(equal(ones({2}), ones({1, 2})));
}

TEST_CASE("a function of a temporary reuses its memory") {
  using Method = Tensor (Tensor::*)()&&;
  for (const Method method : std::vector<Method>{&Tensor::relu, &Tensor::sigmoid, &Tensor::tanh, &Tensor::exp,
                                                 &Tensor::log, &Tensor::sqrt}) {
    Tensor x = ones({1000});
    const void* memory = x.data_ptr();
    const Tensor y = (std::move(x).*method)();
    CHECK(y.data_ptr() == memory);
  }
}

TEST_CASE("sinc keeps its digits at zero, near it and far from it") {
  constexpr double kPi = std::numbers::pi;
  const Tensor x = tensor({0.0, 1e-6, 100000.5, 3.0}, requires_grad());
  const Tensor y = sinc(x), slope = autograd::grad(y.sum(), x, {}, true, true)[0];
  CHECK(allclose(y, tensor({1.0, 1.0, 1 / (kPi * 100000.5), 0.0}), 1e-6, 0));
  CHECK(allclose(slope.slice(0, 0, 2), tensor({0.0, -kPi * kPi / 3e6}), 1e-6, 0));
  CHECK(allclose(autograd::grad(slope[0], x)[0][0], scalar_tensor(-kPi * kPi / 3), 1e-6, 0));
}

TEST_CASE("an exponent does not wrap around") {
  CHECK(pow(ones(1, kUInt8), 255).item<int>() == 1);
  CHECK_THROWS_WITH(pow(zeros(1, kUInt8), 256), ContainsSubstring("pow: the exponent 256"));
  CHECK_THROWS_WITH(zeros(1, kInt32).pow_(int64_t{1} << 32U), ContainsSubstring("range of int32"));
}

TEST_CASE("an integer division by zero names its op") {
  const Tensor a = ones(2, kInt64);
  CHECK_THROWS_WITH(remainder(a, 0), ContainsSubstring("remainder: integer division by zero"));
  CHECK_THROWS_WITH(fmod(a, 0), ContainsSubstring("fmod: integer division by zero"));
  CHECK_THROWS_WITH(div(a, 0, "floor"), ContainsSubstring("div: integer division by zero"));
}
