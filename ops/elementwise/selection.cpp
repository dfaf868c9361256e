// Ops whose result is one of their operands.
#include "core/dispatch.hpp"
#include "ops/fill_value.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/selection.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Where : Elementwise<Where> {
  static constexpr std::string_view kName = "where";
  template <class T>
  static T element(bool condition, T yes, T no) {
    return condition ? yes : no;
  }
  template <class Z>
  static Z on_complex(bool condition, Z yes, Z no) {
    return element(condition, yes, no);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& condition, const Tensor& /*yes*/,
                         const Tensor& /*no*/, const Tensor& /*y*/) {
    return input == 1 ? where(condition, dy, 0) : where(condition, 0, dy);
  }
};

// The part of `dy` that goes to `own` where the larger of two is chosen.
struct ShareOfLarger : Elementwise<ShareOfLarger> {
  static constexpr std::string_view kName = "share_of_larger";
  template <class V>
  static V compute(V dy, V own, V rival) {
    return choose(own < rival, 0, choose(own == rival, dy * 0.5, dy));
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& /*dy*/, const Tensor& own,
                         const Tensor& rival, const Tensor& /*dx*/) {
    return input == 0 ? of({d, own, rival}) : Tensor();
  }
};

struct Maximum : Elementwise<Maximum> {
  static constexpr std::string_view kName = "maximum";
  template <class V>
  static V compute(V a, V b) {
    return choose(is_nan(b), b, at_least(a, b));
  }
  template <std::integral T>
  static T element(T a, T b) {
    return a < b ? b : a;
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return input == 0 ? ShareOfLarger::of({dy, a, b}) : ShareOfLarger::of({dy, b, a});
  }
};

struct Minimum : Elementwise<Minimum> {
  static constexpr std::string_view kName = "minimum";
  template <class V>
  static V compute(V a, V b) {
    return choose(is_nan(b), b, at_most(a, b));
  }
  template <std::integral T>
  static T element(T a, T b) {
    return b < a ? b : a;
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return input == 0 ? ShareOfLarger::of({dy, b, a}) : ShareOfLarger::of({dy, a, b});
  }
};

struct ClampGradient : Elementwise<ClampGradient> {
  static constexpr std::string_view kName = "clamp_gradient";
  template <class V>
  static V compute(V dy, V x, V low, V high) {
    return choose((x <= low) | (x >= high) | is_nan(x), 0, dy);
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& /*dy*/, const Tensor& x,
                         const Tensor& low, const Tensor& high, const Tensor& /*dx*/) {
    return input == 0 ? of({d, x, low, high}) : zeros_like(d);
  }
};

// Between two numbers, of which NaN stands for one that is left out. No gradient passes on a bound.
struct Clamp : Elementwise<Clamp> {
  static constexpr std::string_view kName = "clamp";
  template <class V>
  static V compute(V x, V low, V high) {
    return at_most(at_least(x, low), high);
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& x, const Tensor& low,
                         const Tensor& high, const Tensor& /*y*/) {
    return ClampGradient::of({dy, x, low, high});
  }
};

// Between two tensors. A value on a bound shares the gradient with it, unless the bounds meet or cross.
struct ClampBetween : Elementwise<ClampBetween> {
  static constexpr std::string_view kName = "clamp_between";
  template <class V>
  static V compute(V x, V low, V high) {
    return Minimum::compute(Maximum::compute(x, low), high);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& low,
                         const Tensor& high, const Tensor& /*y*/) {
    const auto on = [&](const Tensor& bound) { return (x == bound) & (low < high); };
    if (input == 0) return where(on(low) | on(high), dy / 2, where((x < low) | (x > high), 0, dy));
    const Tensor wins = input == 1 ? (x < low) & (low <= high) : (x > high) | (low > high);
    return where(on(input == 1 ? low : high), dy / 2, where(wins, dy, 0));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

namespace {

Tensor select_by(std::string_view op, const Tensor& condition, const ops::Operand& yes,
                 const ops::Operand& no) {
  if (condition.dtype() != kBool && condition.dtype() != kUInt8)
    fail(op, "expected a bool condition, got ", condition.dtype());
  for (const ops::Operand* operand : {&yes, &no}) {
    if (operand->tensor != nullptr || operand->number.dtype() != kInt64) continue;
    const Dtype dtype = ops::common_dtype({yes, no});
    if (!is_inexact(dtype) && !ops::holds_integer(dtype, operand->number.to<int64_t>()))
      fail(op, "the value ", operand->number, " is out of the range of ", dtype, "; convert with to(kInt64)");
  }
  return ops::map(EAGRE_ELEMENTWISE(Where), {yes, no}, to(condition, kBool));
}

Tensor clamp_integers(const Tensor& x, Dtype dtype, std::optional<Scalar> min, std::optional<Scalar> max) {
  // A negative bound would wrap around.
  const auto bound = [dtype](Scalar value) {
    return ops::checked_constant("clamp", dtype == kUInt8 && value.to<int64_t>() < 0 ? 0 : value, dtype);
  };
  const Tensor raised = min ? maximum(x, bound(*min)) : x;
  return max ? minimum(raised, bound(*max)) : raised;
}

}  // namespace

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  return select_by("where", condition, self, other);
}
Tensor where(const Tensor& condition, const Tensor& self, Scalar other) {
  return select_by("where", condition, self, other);
}
Tensor where(const Tensor& condition, Scalar self, const Tensor& other) {
  return select_by("where", condition, self, other);
}
Tensor where(const Tensor& condition, Scalar self, Scalar other) {
  return select_by("where", condition, self, other);
}

Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value) {
  if (value.dim() != 0) fail("masked_fill", "expected a 0-d value, got shape ", value.sizes());
  if (mask.dtype() != kBool) fail("masked_fill", "expected a bool mask, got ", mask.dtype());
  core::broadcast_shapes("masked_fill", core::impl(self).sizes, core::impl(mask).sizes);
  return where(mask, to(value, self.dtype()), self);
}

Tensor masked_fill(const Tensor& self, const Tensor& mask, Scalar value) {
  return masked_fill(self, mask, ops::checked_constant("masked_fill", value, self.dtype()));
}

Tensor maximum(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Maximum), {self, other});
}
Tensor minimum(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Minimum), {self, other});
}

Tensor clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max) {
  if (!min && !max) fail("clamp", "expected min, max or both");
  const Dtype dtype = ops::common_dtype({self, min.value_or(0), max.value_or(0)});
  if (is_complex(dtype)) core::fail_dtype("clamp", dtype);
  if (!is_floating_point(dtype)) return clamp_integers(self, dtype, min, max);
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (std::isnan(min.value_or(0).to<double>()) || std::isnan(max.value_or(0).to<double>()))
    return where(core::constant(true, kBool), kNan, self);
  return ops::map(EAGRE_ELEMENTWISE(Clamp), {self, min.value_or(kNan), max.value_or(kNan)});
}

Tensor clamp(const Tensor& self, const Tensor& min, const Tensor& max) {
  if (!min.defined() && !max.defined()) fail("clamp", "expected min, max or both");
  if (!max.defined()) return maximum(self, min);
  if (!min.defined()) return minimum(self, max);
  const Dtype dtype = ops::common_dtype({self, min, max});
  if (is_floating_point(dtype)) return ops::map(EAGRE_ELEMENTWISE(ClampBetween), {self, min, max});
  return minimum(maximum(to(self, dtype), to(min, dtype)), to(max, dtype));
}

Tensor nan_to_num(const Tensor& self, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  if (!self.is_inexact()) return clone(self);
  if (self.is_complex()) core::fail_dtype("nan_to_num", self.dtype());
  const double largest = core::largest_finite(self.dtype());
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor numbers = where(isnan(self), nan.value_or(0), self);
  return where(self == kInfinity, posinf.value_or(largest),
               where(self == -kInfinity, neginf.value_or(-largest), numbers));
}

Tensor Tensor::nan_to_num(std::optional<double> nan, std::optional<double> posinf,
                          std::optional<double> neginf) const {
  return eagre::nan_to_num(*this, nan, posinf, neginf);
}
Tensor Tensor::maximum(const Tensor& other) const { return eagre::maximum(*this, other); }
Tensor Tensor::minimum(const Tensor& other) const { return eagre::minimum(*this, other); }
Tensor Tensor::clamp(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return eagre::clamp(*this, min, max);
}
Tensor Tensor::clamp(const Tensor& min, const Tensor& max) const { return eagre::clamp(*this, min, max); }
Tensor Tensor::clamp_min(Scalar min) const { return eagre::clamp_min(*this, min); }
Tensor Tensor::clamp_min(const Tensor& min) const { return eagre::clamp_min(*this, min); }
Tensor Tensor::clamp_max(Scalar max) const { return eagre::clamp_max(*this, max); }
Tensor Tensor::clamp_max(const Tensor& max) const { return eagre::clamp_max(*this, max); }
Tensor Tensor::clip(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return eagre::clip(*this, min, max);
}
Tensor Tensor::clip(const Tensor& min, const Tensor& max) const { return eagre::clip(*this, min, max); }
Tensor Tensor::where(const Tensor& condition, const Tensor& other) const {
  return eagre::where(condition, *this, other);
}
Tensor Tensor::where(const Tensor& condition, Scalar other) const {
  return eagre::where(condition, *this, other);
}
Tensor Tensor::masked_fill(const Tensor& mask, const Tensor& value) const {
  return eagre::masked_fill(*this, mask, value);
}
Tensor Tensor::masked_fill(const Tensor& mask, Scalar value) const {
  return eagre::masked_fill(*this, mask, value);
}

const Tensor& Tensor::nan_to_num_(std::optional<double> nan, std::optional<double> posinf,
                                  std::optional<double> neginf) const {
  return ops::overwrite("nan_to_num_", *this, [&] { return eagre::nan_to_num(*this, nan, posinf, neginf); });
}
const Tensor& Tensor::clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return ops::overwrite("clamp_", *this, [&] { return eagre::clamp(*this, min, max); });
}
const Tensor& Tensor::clamp_(const Tensor& min, const Tensor& max) const {
  return ops::overwrite("clamp_", *this, [&] { return eagre::clamp(*this, min, max); });
}
const Tensor& Tensor::clamp_min_(Scalar min) const {
  return ops::overwrite("clamp_min_", *this, [&] { return eagre::clamp_min(*this, min); });
}
const Tensor& Tensor::clamp_min_(const Tensor& min) const {
  return ops::overwrite("clamp_min_", *this, [&] { return eagre::clamp_min(*this, min); });
}
const Tensor& Tensor::clamp_max_(Scalar max) const {
  return ops::overwrite("clamp_max_", *this, [&] { return eagre::clamp_max(*this, max); });
}
const Tensor& Tensor::clamp_max_(const Tensor& max) const {
  return ops::overwrite("clamp_max_", *this, [&] { return eagre::clamp_max(*this, max); });
}
const Tensor& Tensor::clip_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return ops::overwrite("clip_", *this, [&] { return eagre::clip(*this, min, max); });
}
const Tensor& Tensor::clip_(const Tensor& min, const Tensor& max) const {
  return ops::overwrite("clip_", *this, [&] { return eagre::clip(*this, min, max); });
}
const Tensor& Tensor::masked_fill_(const Tensor& mask, const Tensor& value) const {
  return ops::overwrite("masked_fill_", *this, [&] { return eagre::masked_fill(*this, mask, value); });
}
const Tensor& Tensor::masked_fill_(const Tensor& mask, Scalar value) const {
  return ops::overwrite("masked_fill_", *this, [&] { return eagre::masked_fill(*this, mask, value); });
}

}  // namespace eagre
#endif
