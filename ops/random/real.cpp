// Uniform, normal and exponential random numbers.
#include <numbers>

#include "core/half.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/domain.hpp"
#include "ops/options.hpp"
#include "ops/random/sample.hpp"

namespace eagre {
namespace {

using ops::Distribution;

Tensor standard(std::string_view op, Distribution distribution, const Tensor& shape, TensorOptions options) {
  const Dtype dtype = options.dtype();
  if (!is_complex(dtype))
    return ops::with_options(ops::sample(op, distribution, shape, dtype, 0, 1), options);
  // The two parts of a normal number share its variance of one.
  const double scale = distribution == Distribution::Normal ? std::numbers::sqrt2 / 2 : 1;
  const Tensor first = ops::sample(op, distribution, shape, real_type_of(dtype), 0, scale);
  return ops::with_options(
      complex(first, ops::sample(op, distribution, shape, real_type_of(dtype), 0, scale)), options);
}

Tensor normal_of(std::string_view op, const Tensor& shape, Dtype dtype, double mean, double std) {
  if (!(std >= 0)) fail(op, "expected a standard deviation of at least 0, got ", std);
  return ops::sample(op, Distribution::Normal, shape, dtype, mean, std);
}

}  // namespace

Tensor rand(IntArrayRef size, TensorOptions options) {
  return standard("rand", Distribution::Uniform, core::ints(size), options);
}
Tensor randn(IntArrayRef size, TensorOptions options) {
  return standard("randn", Distribution::Normal, core::ints(size), options);
}

Tensor rand_like(const Tensor& self, TensorOptions options) {
  return standard("rand_like", Distribution::Uniform, self, options.dtype(options.dtype_or(self.dtype())));
}

Tensor randn_like(const Tensor& self, TensorOptions options) {
  return standard("randn_like", Distribution::Normal, self, options.dtype(options.dtype_or(self.dtype())));
}

Tensor normal(double mean, double std, IntArrayRef size, TensorOptions options) {
  return ops::with_options(normal_of("normal", core::ints(size), options.dtype(), mean, std), options);
}

Tensor normal(const Tensor& mean, double std) {
  return normal_of("normal", mean, mean.dtype(), 0, std) + mean.detach();
}
Tensor normal(double mean, const Tensor& std) { return normal(scalar_tensor(mean, std.dtype()), std); }

Tensor normal(const Tensor& mean, const Tensor& std) {
  const Tensor checked =
      ops::within_domain("normal", "standard deviations of at least 0", std.detach(), std >= 0);
  const Tensor deviations = broadcast_tensors({checked, mean})[0];
  return normal_of("normal", deviations, deviations.dtype(), 0, 1) * deviations + mean.detach();
}

const Tensor& Tensor::uniform_(double from, double to) const {
  const double widest = core::largest_finite(dtype());
  if (!(from <= to && to - from <= widest && from >= -widest && to <= widest)) {
    fail("uniform_", "expected from <= to, within the range of ", dtype(), ", got ", from, " and ", to);
  }
  return copy_(ops::sample("uniform_", Distribution::Uniform, *this, dtype(), from, to));
}

const Tensor& Tensor::normal_(double mean, double std) const {
  return copy_(normal_of("normal_", *this, dtype(), mean, std));
}

const Tensor& Tensor::exponential_(double lambda) const {
  if (!(lambda > 0)) fail("exponential_", "expected a positive rate, got ", lambda);
  return copy_(ops::sample("exponential_", Distribution::Exponential, *this, dtype(), lambda, 0));
}

}  // namespace eagre
