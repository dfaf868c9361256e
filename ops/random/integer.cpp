// Random whole numbers, permutations, and draws of zero or one.
#include <limits>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/domain.hpp"
#include "ops/options.hpp"
#include "ops/random/sample.hpp"

namespace eagre {
namespace {

using ops::Distribution;

// The range in which `dtype` holds every whole number.
std::pair<int64_t, int64_t> exact_range(Dtype dtype) {
  const auto with_bits = [](unsigned bits) { return std::pair(-(int64_t{1} << bits), int64_t{1} << bits); };
  switch (dtype) {
    case kBool: return {0, 1};
    case kUInt8: return {0, std::numeric_limits<uint8_t>::max()};
    case kInt32: return {std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max()};
    case kFloat16: return with_bits(11);
    case kBFloat16: return with_bits(8);
    case kFloat32: return with_bits(24);
    case kFloat64: return with_bits(53);
    default: return {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
  }
}

Tensor whole_numbers(std::string_view op, Distribution distribution, const Tensor& shape, int64_t low,
                     int64_t high, Dtype dtype) {
  const auto [least, most] = exact_range(dtype);
  if (low < least || high - 1 > most)
    fail(op, dtype, " cannot hold every whole number in [", low, ", ", high, ")");
  return to(ops::sample(op, distribution, shape, kInt64, low, high), dtype);
}

Tensor integers(std::string_view op, const Tensor& shape, int64_t low, int64_t high, Dtype dtype) {
  if (low >= high) fail(op, "expected low < high, got ", low, " and ", high);
  return whole_numbers(op, Distribution::Integers, shape, low, high, dtype);
}

// Ones and zeros of any dtype.
Tensor coin_flips(std::string_view op, const Tensor& like, double p) {
  ops::require_probability(op, p);
  const Dtype precision = like.dtype() == kFloat64 ? kFloat64 : kFloat32;
  return to(ops::sample(op, Distribution::Bernoulli, like, precision, p, 1), like.dtype());
}

}  // namespace

Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options) {
  return ops::with_options(integers("randint", core::ints(size), low, high, options.dtype_or(kInt64)),
                           options);
}

Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options) {
  return ops::with_options(integers("randint_like", self, low, high, options.dtype_or(self.dtype())),
                           options);
}

Tensor randint(int64_t high, IntArrayRef size, TensorOptions options) {
  return randint(0, high, size, options);
}
Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options) {
  return randint_like(self, 0, high, options);
}

Tensor randperm(int64_t n, TensorOptions options) {
  core::checked_product("randperm", n);
  return ops::with_options(
      whole_numbers("randperm", Distribution::Permutation, core::ints(n), 0, n, options.dtype_or(kInt64)),
      options);
}

Tensor bernoulli(const Tensor& self) {
  if (!self.is_floating_point()) core::fail_dtype("bernoulli", self.dtype());
  // In float32, no chance would be smaller than 2^-24.
  const Tensor chances = to(self.detach(), kFloat64);
  const Tensor checked =
      ops::within_domain("bernoulli", "probabilities in [0, 1]", chances, (chances >= 0) & (chances <= 1));
  return to(ops::sample("bernoulli", Distribution::Uniform, self, kFloat64, 0, 1) < checked, self.dtype());
}

Tensor bernoulli(const Tensor& self, double p) { return coin_flips("bernoulli", self, p); }

const Tensor& Tensor::bernoulli_(double p) const { return copy_(coin_flips("bernoulli_", *this, p)); }
const Tensor& Tensor::bernoulli_(const Tensor& p) const {
  return copy_(eagre::bernoulli(p.expand_as(*this)));
}

const Tensor& Tensor::random_(int64_t to) const { return random_(0, to); }
const Tensor& Tensor::random_(int64_t from, int64_t to) const {
  return copy_(integers("random_", *this, from, to, dtype()));
}

Tensor Tensor::bernoulli() const { return eagre::bernoulli(*this); }
Tensor Tensor::bernoulli(double p) const { return eagre::bernoulli(*this, p); }

}  // namespace eagre
