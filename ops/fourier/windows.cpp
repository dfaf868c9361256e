// The windows of spectral analysis.
#include <numbers>

#include "core/failure.hpp"
#include "core/function_ref.hpp"
#include "eagre/ops.hpp"
#include "ops/options.hpp"

namespace eagre {
namespace {

using std::numbers::pi;

// `shape` is given float64 positions that run from -1 to 1.
Tensor window(std::string_view op, int64_t length, bool periodic, TensorOptions options,
              core::FunctionRef<Tensor(const Tensor&)> shape) {
  if (length < 0) fail(op, "the length cannot be negative, got ", length);
  if (!is_floating_point(options.dtype())) fail(op, "expected a floating-point dtype, got ", options.dtype());
  if (length <= 1) return ones(length, options);
  const Tensor positions =
      arange(length, kFloat64) / (static_cast<double>(periodic ? length : length - 1) / 2) - 1;
  return ops::with_options(to(shape(positions), options.dtype()), options);
}

}  // namespace

Tensor hann_window(int64_t window_length, bool periodic, TensorOptions options) {
  return window("hann_window", window_length, periodic, options,
                [](const Tensor& x) { return 0.5 + 0.5 * cos(pi * x); });
}

Tensor hamming_window(int64_t window_length, bool periodic, double alpha, double beta,
                      TensorOptions options) {
  return window("hamming_window", window_length, periodic, options,
                [=](const Tensor& x) { return alpha + beta * cos(pi * x); });
}
Tensor hamming_window(int64_t window_length, bool periodic, TensorOptions options) {
  return hamming_window(window_length, periodic, 0.54, 0.46, options);
}

Tensor blackman_window(int64_t window_length, bool periodic, TensorOptions options) {
  return window("blackman_window", window_length, periodic, options,
                [](const Tensor& x) { return 0.42 + 0.5 * cos(pi * x) + 0.08 * cos(2 * pi * x); });
}

Tensor bartlett_window(int64_t window_length, bool periodic, TensorOptions options) {
  return window("bartlett_window", window_length, periodic, options,
                [](const Tensor& x) { return 1 - abs(x); });
}

Tensor kaiser_window(int64_t window_length, bool periodic, double beta, TensorOptions options) {
  return window("kaiser_window", window_length, periodic, options, [=](const Tensor& x) {
    return i0(beta * sqrt(1 - x * x)) / i0(scalar_tensor(beta, kFloat64));
  });
}
Tensor kaiser_window(int64_t window_length, bool periodic, TensorOptions options) {
  return kaiser_window(window_length, periodic, 12, options);
}

}  // namespace eagre
