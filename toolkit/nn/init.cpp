#include "eagre/nn/init.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"

namespace eagre::nn::init {
namespace {

thread_local int skip_guards = 0;

struct Fans {
  double in, out;
};

void require_matrix(std::string_view op, const Tensor& tensor) {
  if (tensor.dim() < 2) fail(op, "expected a tensor of at least 2 dims, got shape ", tensor.sizes());
}

// An empty tensor has fans of one, which keeps the bounds finite.
Fans fans_of(std::string_view op, const Tensor& tensor) {
  require_matrix(op, tensor);
  if (tensor.numel() == 0) return {1, 1};
  const auto count = static_cast<double>(tensor.numel());
  return {count / static_cast<double>(tensor.size(0)), count / static_cast<double>(tensor.size(1))};
}

double xavier_deviation(std::string_view op, const Tensor& tensor, double gain) {
  const Fans fans = fans_of(op, tensor);
  return gain * std::sqrt(2 / (fans.in + fans.out));
}

double kaiming_deviation(std::string_view op, const Tensor& tensor, const KaimingOptions& options) {
  if (options.mode != "fan_in" && options.mode != "fan_out")
    fail(op, R"(expected mode "fan_in" or "fan_out", got ")", options.mode, "\"");
  const Fans fans = fans_of(op, tensor);
  return calculate_gain(options.nonlinearity, options.a) /
         std::sqrt(options.mode == "fan_in" ? fans.in : fans.out);
}

Tensor uniform_with_deviation(const Tensor& tensor, double deviation) {
  return uniform_(tensor, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation);
}

Tensor fill_from(const Tensor& tensor, const Tensor& values) {
  const NoGradGuard no_grad;
  return tensor.copy_(values);
}

void require_floats(std::string_view op, const Tensor& tensor) {
  if (!tensor.is_floating_point()) fail(op, "expected a floating-point tensor, got ", tensor.dtype());
}

// Standard normal numbers between two bounds, by inverting the distribution function.
Tensor normal_between(IntArrayRef sizes, double low, double high) {
  const auto level = [](double bound) {
    const double most = std::nextafter(1.0, 0.0);
    return std::clamp(std::erf(bound / std::numbers::sqrt2), -most, most);
  };
  return empty(sizes, kFloat64).uniform_(level(low), level(high)).erfinv() * std::numbers::sqrt2;
}

// From this many deviations on, `erf` is too near to one to invert, and `excess_in_tail` rejects few draws.
constexpr double kTail = 3;

// How far standard normal numbers in `[start, start + width]` lie beyond `start`. Each is proposed with a
// density of `x * exp(-x^2 / 2)`, and kept with a chance of `start / x` (Marsaglia, 1964).
Tensor excess_in_tail(IntArrayRef sizes, double start, double width) {
  Tensor excess = zeros(sizes, kFloat64);
  for (Tensor is_open = ones(sizes, kBool); is_open.any().item<bool>();) {
    const Tensor depth = -(rand(sizes, kFloat64) * std::expm1(-width * (start + width / 2))).log1p() / start;
    const Tensor proposed = 2 * depth / (1 + (1 + 2 * depth / start).sqrt());
    excess = where(is_open, proposed, excess);
    is_open = is_open & (rand(sizes, kFloat64) * (1 + proposed / start) > 1);
  }
  return excess;
}

}  // namespace

double calculate_gain(std::string_view nonlinearity, double negative_slope) {
  for (const std::string_view neutral : {"linear", "sigmoid", "conv1d", "conv2d", "conv3d",
                                         "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"}) {
    if (nonlinearity == neutral) return 1;
  }
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "relu") return std::numbers::sqrt2;
  if (nonlinearity == "leaky_relu") return std::numbers::sqrt2 / std::hypot(1, negative_slope);
  if (nonlinearity == "selu") return 0.75;
  fail("calculate_gain", "no gain is known for \"", nonlinearity, "\"");
}

Tensor constant_(const Tensor& tensor, Scalar value) {
  return fill_from(tensor, scalar_tensor(value, tensor.dtype()));
}
Tensor zeros_(const Tensor& tensor) { return constant_(tensor, 0); }
Tensor ones_(const Tensor& tensor) { return constant_(tensor, 1); }

Tensor eye_(const Tensor& tensor) {
  if (tensor.dim() != 2) fail("eye_", "expected a matrix, got shape ", tensor.sizes());
  return fill_from(tensor, eye(tensor.size(0), tensor.size(1)));
}

Tensor dirac_(const Tensor& tensor, int64_t groups) {
  if (tensor.dim() < 3) fail("dirac_", "expected the weight of a convolution, got shape ", tensor.sizes());
  if (groups < 1 || tensor.size(0) % groups != 0)
    fail("dirac_", "cannot divide ", tensor.size(0), " output channels into ", groups, " groups");
  const Tensor values = zeros(tensor.sizes());
  Tensor centres = values;
  while (centres.dim() > 2) centres = centres.select(2, centres.size(2) / 2);
  centres.copy_(eye(tensor.size(0) / groups, tensor.size(1)).repeat({groups, 1}));
  return fill_from(tensor, values);
}

Tensor uniform_(const Tensor& tensor, double a, double b) {
  if (skip_guards > 0) return constant_(tensor, NAN);
  const NoGradGuard no_grad;
  return tensor.uniform_(a, b);
}

Tensor normal_(const Tensor& tensor, double mean, double std) {
  if (skip_guards > 0) return constant_(tensor, NAN);
  const NoGradGuard no_grad;
  return tensor.normal_(mean, std);
}

Tensor trunc_normal_(const Tensor& tensor, double mean, double std, double a, double b) {
  require_floats("trunc_normal_", tensor);
  if (skip_guards > 0) return constant_(tensor, NAN);
  if (!(std > 0 && a <= b))
    fail("trunc_normal_", "expected std > 0 and a <= b, got std ", std, ", a ", a, " and b ", b);
  if (a == b) return constant_(tensor, a);
  const double low = (a - mean) / std, high = (b - mean) / std, width = (b - a) / std;
  const Tensor values = low > kTail     ? a + std * excess_in_tail(tensor.sizes(), low, width)
                        : high < -kTail ? b - std * excess_in_tail(tensor.sizes(), -high, width)
                                        : mean + std * normal_between(tensor.sizes(), low, high);
  return fill_from(tensor, values.clamp(a, b));
}

Tensor xavier_uniform_(const Tensor& tensor, double gain) {
  return uniform_with_deviation(tensor, xavier_deviation("xavier_uniform_", tensor, gain));
}

Tensor xavier_normal_(const Tensor& tensor, double gain) {
  return normal_(tensor, 0, xavier_deviation("xavier_normal_", tensor, gain));
}

Tensor kaiming_uniform_(const Tensor& tensor, KaimingOptions options) {
  return uniform_with_deviation(tensor, kaiming_deviation("kaiming_uniform_", tensor, options));
}

Tensor kaiming_normal_(const Tensor& tensor, KaimingOptions options) {
  return normal_(tensor, 0, kaiming_deviation("kaiming_normal_", tensor, options));
}

Tensor orthogonal_(const Tensor& tensor, double gain) {
  require_matrix("orthogonal_", tensor);
  require_floats("orthogonal_", tensor);
  if (tensor.numel() == 0) return tensor;
  if (skip_guards > 0) return constant_(tensor, NAN);
  const int64_t rows = tensor.size(0), columns = tensor.numel() / rows;
  const auto [q, r] = linalg_qr(randn({std::max(rows, columns), std::min(rows, columns)}, kFloat64));
  // Without the signs of R's diagonal, Q is not uniformly distributed (Mezzadri, 2007).
  const Tensor tall = q * r.diagonal().sign() * gain;
  return fill_from(tensor, (rows < columns ? tall.t() : tall).reshape(tensor.sizes()));
}

}  // namespace eagre::nn::init

eagre::nn::SkipInitGuard::SkipInitGuard() { ++init::skip_guards; }
eagre::nn::SkipInitGuard::~SkipInitGuard() { --init::skip_guards; }
