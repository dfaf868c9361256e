// Where a result can be represented, so can everything on the way to it and to its gradient.
#include <cmath>
#include <functional>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

using In = const Tensor&;

// The value, and then the gradient of a sum in which each result has a weight of its own.
std::pair<Tensor, Tensor> value_and_slope(const std::function<Tensor(In)>& function, In input) {
  const Tensor x = input.detach().clone().requires_grad_(true);
  const Tensor y = function(x);
  return {y.detach(), autograd::grad({y}, {x}, {linspace(1, 0.5, y.numel(), y.dtype()).view(y.sizes())})[0]};
}

// Tiny numbers are compared by ratio too.
bool is_near(In actual, In expected) {
  const Tensor wanted = expected.to(kFloat64);
  return allclose(actual.to(kFloat64), wanted, 1e-4, 1e-5 * wanted.abs().max().item<double>());
}

}  // namespace

TEST_CASE("a function that follows the scale of its input does so across the whole range") {
  struct Row {
    const char* name;
    int degree;
    Tensor (*function)(In);
  };
  const std::vector<Row> rows = {
      {"std", 1, [](In x) { return x.std(); }},
      {"std of columns", 1, [](In x) { return x.std({0}, 0, true); }},
      {"norm", 1, [](In x) { return x.norm(); }},
      {"norm of rows", 1, [](In x) { return linalg_vector_norm(x, 2, 1); }},
      {"norm of single elements", 1, [](In x) { return linalg_vector_norm(x.unsqueeze(2), 2, 2); }},
      {"3-norm", 1, [](In x) { return linalg_vector_norm(x, 3, 1); }},
      {"negative norm", 1, [](In x) { return linalg_vector_norm(x, -2, 0); }},
      {"matrix norm", 1, [](In x) { return linalg_matrix_norm(x); }},
      {"hypot", 1, [](In x) { return hypot(x[0], x[1]); }},
      {"few distances", 1, [](In x) { return cdist(x.slice(0, 0, 3), x.slice(0, 3, 5)); }},
      {"many distances", 1, [](In x) { return cdist(x, x); }},
      {"normalize", 0, [](In x) { return normalize(x, 2, 1, 0); }},
      {"cosine_similarity", 0, [](In x) { return cosine_similarity(x, x.flip(0), 1, 0); }},
      {"atan2", 0, [](In x) { return atan2(x[0], x[1]); }},
      {"div", 0, [](In x) { return x[0] / x[1]; }},
      {"addcdiv", 0, [](In x) { return addcdiv(zeros_like(x[0]), x[0], x[1]); }},
      {"log of a reciprocal", 0, [](In x) { return x[0].abs().reciprocal().log() + x[1].abs().log(); }},
      {"log of a quotient", 0, [](In x) { return (1 / x[0].abs()).log() + x[1].abs().log(); }},
      {"log of a power", 0, [](In x) { return x[0].abs().pow(-1).log() + 2 * x[1].abs().sqrt().log(); }},
      {"rsqrt", 0, [](In x) { return x[0].abs().rsqrt() * x[1].abs().sqrt(); }}};
  const Dtype dtype = GENERATE(kFloat32, kFloat64);
  const double scale = std::pow(dtype == kFloat32 ? 0x1p100 : 0x1p900, GENERATE(1, -1));
  const Tensor x = randn({30, 4}, dtype);
  for (const auto& [name, degree, function] : rows) {
    INFO(name << " of " << dtype << " at " << scale);
    const auto [value, slope] = value_and_slope(function, x);
    const auto [far_value, far_slope] = value_and_slope(function, x * scale);
    CHECK(is_near(far_value / std::pow(scale, degree), value));
    CHECK(is_near(far_slope / std::pow(scale, degree - 1), slope));
  }
}

TEST_CASE("float32 agrees with float64 where only the way to a result is out of its range") {
  struct Row {
    const char* name;
    Tensor input;
    Tensor (*function)(In);
  };
  const Tensor huge = 1e25 * randn({4, 6, 3});
  const std::vector<Row> rows = {
      {"mean", full({100, 9}, 3e38), [](In x) { return x.mean(0); }},
      {"sum", tensor({{3e38, 3e38}, {3e38, -3e38}, {-3e38, 1.0}}), [](In x) { return x.sum(0); }},
      {"var", tensor({-1e18, 1e18}).repeat({500}), [](In x) { return x.var(false); }},
      {"std", tensor({-3e38, 3e38, 3e38}), [](In x) { return x.std(false); }},
      {"mse_loss", eye(30) * 5e19, [](In x) { return mse_loss(x, zeros_like(x)); }},
      {"prod", tensor({1e10, 1e-10}).repeat({100}), [](In x) { return x.prod(); }},
      {"prod through subnormals", tensor({{1e-22}, {1e-22}, {1e22}, {1e22}}), [](In x) { return x.prod(0); }},
      {"normalize", full({1, 4}, 3e38), [](In x) { return 1e30 * normalize(x); }},
      {"lerp", tensor({-3e38, 3e38}), [](In x) { return lerp(x[0], x[1], 0.25); }},
      {"layer_norm", huge,
       [](In x) {
         return layer_norm(x, {6, 3}).sin();
       }},
      {"rms_norm of tiny numbers", huge / 1e25 / 1e25, [](In x) { return rms_norm(x, 3, {}, 0); }},
      {"group_norm", huge, [](In x) { return group_norm(x, 2).sin(); }},
      {"batch_norm", huge, [](In x) { return batch_norm(x, {}, {}, {}, {}, true).sin(); }},
      {"statistics of a convolution", randn({2, 8, 5, 5}),
       [](In x) {
         const Tensor images = conv2d(x, 1e30 * eye(8, x.dtype()).view({8, 8, 1, 1}));
         return linalg_vector_norm(images, 2, {0, 3}) / images.std({0, 2}) +
                group_norm(images, 2).sin().sum({0, 3});
       }},
      {"hardswish", tensor(3e38), [](In x) { return hardswish(x); }},
      {"gelu", tensor({-1e20, 1e20}), [](In x) { return gelu(x, "tanh"); }},
      {"asinh", tensor(-1e30), [](In x) { return asinh(x); }},
      {"acosh", tensor(1e30), [](In x) { return acosh(x); }},
      {"atan", tensor(1e25), [](In x) { return 1e25 * atan(x); }},
      {"atanh", tensor(0.99991), [](In x) { return atanh(x); }},
      {"expm1", tensor(-20.0), [](In x) { return expm1(x); }},
      {"smooth_l1_loss", tensor(1e30), [](In x) { return smooth_l1_loss(x, x / 2, Reduction::Sum, 1e20); }},
      {"confident logit", tensor(20.0),
       [](In x) { return binary_cross_entropy_with_logits(x, ones_like(x)); }},
      {"weighted logit", tensor(-20.0),
       [](In x) { return binary_cross_entropy_with_logits(x, zeros_like(x), {}, full_like(x, 2)); }},
      {"distances far from the origin", 1e4 + randn({30, 3}), [](In x) { return cdist(x, x.slice(0, 5)); }}};
  for (const auto& [name, input, function] : rows) {
    INFO(name);
    const auto [value, slope] = value_and_slope(function, input);
    const auto [wide_value, wide_slope] = value_and_slope(function, input.to(kFloat64));
    CHECK(is_near(value, wide_value));
    CHECK(is_near(slope, wide_slope));
    CHECK(is_near(jit(function)(input), wide_value));
    CHECK(is_near(vmap(function)(stack({input, input}))[1], wide_value));
  }
}

TEST_CASE("only the results that left the range are computed differently") {
  const Tensor x = randn({3, 50});
  const Tensor lengths = linalg_vector_norm(x * tensor({{0x1p100}, {1.0}, {0x1p-100}}), 2, 1);
  CHECK(equal(lengths * tensor({0x1p-100, 1.0, 0x1p100}), linalg_vector_norm(x, 2, 1)));
  CHECK(numbers(full(2, 3e38).sum()) == Numbers{INFINITY});
  CHECK(numbers(tensor({1.0, INFINITY}).norm()) == Numbers{INFINITY});
  CHECK(tensor({1.0, NAN}).norm().isnan().item<bool>());
}

TEST_CASE("a product that underflows has the gradient that it would have had") {
  CHECK(is_near(value_and_slope([](In x) { return x.prod(); }, tensor({1e-30, 2e-30})).second,
                tensor({2e-30, 1e-30})));
}

TEST_CASE("many distances are those of the differences, with their gradients") {
  const Tensor x = 100 + randn({2, 30, 3}, kFloat64), y = 100 + randn({4, 3}, kFloat64);
  const auto subtracted = [](In a, In b) {
    return linalg_vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), 2, -1);
  };
  CHECK(allclose(cdist(x, y), subtracted(x, y), 1e-12, 0));
  CHECK(cdist(x, x).diagonal(0, 1, 2).count_nonzero().item<int>() == 0);
  const auto curvature = [&](const auto& distances) {
    return grad([&](In b) { return grad([&](In a) { return distances(a, b).sum(); })(x).square().sum(); })(y);
  };
  CHECK(is_near(curvature([](In a, In b) { return cdist(a, b); }), curvature(subtracted)));
}

TEST_CASE("a tiny probability has its whole loss and gradient") {
  const auto [loss, slope] = value_and_slope(
      [](In x) { return binary_cross_entropy(x.sigmoid(), ones_like(x)); }, tensor(-200.0, kFloat64));
  CHECK(loss.item<double>() == Approx(200));
  CHECK(slope.item<double>() == Approx(-1));
}

TEST_CASE("a class that both sides rule out costs nothing") {
  const Tensor logs = tensor({{0.0, -INFINITY}});
  CHECK(numbers(kl_div(logs, logs.exp())) == Numbers{0});
  CHECK(numbers(kl_div(logs, logs, Reduction::Mean, true)) == Numbers{0});
  CHECK(numbers(cross_entropy(logs, logs.exp())) == Numbers{0});
}

TEST_CASE("an infinite end makes an integral infinite") {
  CHECK(numbers(trapezoid(tensor({INFINITY, 1.F}))) == Numbers{HUGE_VAL});
  CHECK(numbers(trapezoid(tensor({1.F, 2.F, -INFINITY}))) == Numbers{-HUGE_VAL});
  CHECK(numbers(trapezoid(ones(1))) == Numbers{0});
  CHECK(numbers(trapezoid(ones(0))) == Numbers{0});
}

TEST_CASE("a histogram may span all finite numbers") {
  CHECK(numbers(histc(tensor({-3e38, -1e38, 1e38, 2e38, 3e38}), 4)) == Numbers{1, 1, 1, 2});
  CHECK(numbers(histc(tensor({-1.5e308, 1e300, 1.5e308}, kFloat64), 3)) == Numbers{1, 1, 1});
}

TEST_CASE("equal values of any size fall in the middle bin") {
  for (const double value : {0.0, 1.0, 1e10}) {
    CHECK(numbers(histc(full(3, value), 4)) == Numbers{0, 0, 3, 0});
    CHECK(numbers(histc(full(3, value), 3)) == Numbers{0, 3, 0});
  }
}
