// The order of the bins of a spectrum, and their frequencies.
#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"
#include "ops/options.hpp"

namespace eagre::fft {
namespace {

Tensor shifted(std::string_view op, const Tensor& self, IntArrayRef given, int64_t direction) {
  core::Shape dims(given), shifts;
  for (int64_t dim = 0; given.empty() && dim < self.dim(); ++dim) dims.push_back(dim);
  if (dims.empty()) return clone(self);
  for (const int64_t dim : dims)
    shifts.push_back(direction * (self.size(core::wrap_dim(op, dim, self.dim())) / 2));
  return roll(self, shifts, dims);
}

Tensor frequencies(std::string_view op, int64_t n, double d, bool is_half, TensorOptions options) {
  if (n < 0) fail(op, "the number of samples cannot be negative, got ", n);
  if (!is_inexact(options.dtype())) fail(op, "expected a floating-point dtype, got ", options.dtype());
  const Tensor bins = arange(is_half ? n / 2 + 1 : n, kFloat64);
  const Tensor cycles = is_half ? bins : where(2 * bins < n, bins, bins - n);
  return ops::with_options(to(cycles / (static_cast<double>(n) * d), options.dtype()), options);
}

}  // namespace

Tensor fftshift(const Tensor& self, IntArrayRef dim) { return shifted("fftshift", self, dim, 1); }
Tensor ifftshift(const Tensor& self, IntArrayRef dim) { return shifted("ifftshift", self, dim, -1); }

Tensor fftfreq(int64_t n, double d, TensorOptions options) {
  return frequencies("fftfreq", n, d, false, options);
}
Tensor rfftfreq(int64_t n, double d, TensorOptions options) {
  return frequencies("rfftfreq", n, d, true, options);
}

}  // namespace eagre::fft
