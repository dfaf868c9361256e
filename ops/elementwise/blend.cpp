// Sums of products of several operands, in one pass.
#define EAGRE_SIMD_SOURCE "ops/elementwise/blend.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Lerp : Elementwise<Lerp> {
  static constexpr std::string_view kName = "lerp";
  // Measuring from the nearer end makes both ends exact, and half the distance cannot overflow.
  template <class V>
  static V compute(V start, V end, V weight) {
    const auto is_near_start = abs(weight) < 0.5;
    return multiply_add(2 * choose(is_near_start, weight, weight - 1), 0.5 * end - 0.5 * start,
                        choose(is_near_start, start, end));
  }
  template <class Z>
  static Z on_complex(Z start, Z end, Z weight) {
    const bool is_near_start = std::abs(weight.real()) < 0.5;
    return (is_near_start ? start : end) + times(is_near_start ? weight : weight - Z(1), end - start);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& start, const Tensor& end,
                         const Tensor& weight, const Tensor& /*y*/) {
    if (input == 2) return dy * conj(end - start);
    return dy * conj(input == 0 ? 1 - weight : weight);
  }
};

struct AddProduct : Elementwise<AddProduct> {
  static constexpr std::string_view kName = "addcmul";
  template <class V>
  static V compute(V base, V a, V b, V scale) {
    return base + scale * a * b;
  }
  template <Integer T>
  static T element(T base, T a, T b, T scale) {
    return static_cast<T>(wrapping(base) + wrapping(scale) * wrapping(a) * wrapping(b));
  }
  template <class Z>
  static Z on_complex(Z base, Z a, Z b, Z scale) {
    return base + times(times(scale, a), b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& /*base*/, const Tensor& a,
                         const Tensor& b, const Tensor& scale, const Tensor& /*y*/) {
    if (input == 0) return dy;
    return dy * conj((input == 1 ? b : a) * scale);
  }
};

struct AddQuotient : Elementwise<AddQuotient> {
  static constexpr std::string_view kName = "addcdiv";
  template <class V>
  static V compute(V base, V a, V b, V scale) {
    return base + scale * a / b;
  }
  template <class Z>
  static Z on_complex(Z base, Z a, Z b, Z scale) {
    return base + over(times(scale, a), b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& /*base*/, const Tensor& a,
                         const Tensor& b, const Tensor& scale, const Tensor& /*y*/) {
    if (input == 0) return dy;
    const Tensor da = dy * conj(scale) / conj(b);
    return input == 1 ? da : -da * conj(a / b);
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor lerp(const Tensor& self, const Tensor& end, const Tensor& weight) {
  return ops::map(EAGRE_ELEMENTWISE(Lerp), {self, end, weight});
}
Tensor lerp(const Tensor& self, const Tensor& end, Scalar weight) {
  return ops::map(EAGRE_ELEMENTWISE(Lerp), {self, end, weight});
}

// The factor takes no part in promotion.
static Scalar factor_for(Scalar value, std::initializer_list<ops::Operand> tensors) {
  return is_inexact(ops::common_dtype(tensors)) ? value : Scalar(value.to<int64_t>());
}

Tensor addcmul(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, Scalar value) {
  return ops::map(EAGRE_ELEMENTWISE(AddProduct),
                  {self, tensor1, tensor2, factor_for(value, {self, tensor1, tensor2})});
}

Tensor addcdiv(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, Scalar value) {
  return ops::map(EAGRE_ELEMENTWISE(AddQuotient), {self, tensor1, tensor2, value});
}

Tensor Tensor::lerp(const Tensor& end, const Tensor& weight) const { return eagre::lerp(*this, end, weight); }
Tensor Tensor::lerp(const Tensor& end, Scalar weight) const { return eagre::lerp(*this, end, weight); }
Tensor Tensor::addcmul(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return eagre::addcmul(*this, tensor1, tensor2, value);
}
Tensor Tensor::addcdiv(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return eagre::addcdiv(*this, tensor1, tensor2, value);
}

// Hand-written optimisers spend their time in these, so they write their target directly.
const Tensor& Tensor::lerp_(const Tensor& end, const Tensor& weight) const {
  return ops::map_in_place("lerp_", EAGRE_ELEMENTWISE(Lerp), {*this, end, weight});
}
const Tensor& Tensor::lerp_(const Tensor& end, Scalar weight) const {
  return ops::map_in_place("lerp_", EAGRE_ELEMENTWISE(Lerp), {*this, end, weight});
}
const Tensor& Tensor::addcmul_(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return ops::map_in_place("addcmul_", EAGRE_ELEMENTWISE(AddProduct),
                           {*this, tensor1, tensor2, factor_for(value, {*this, tensor1, tensor2})});
}
const Tensor& Tensor::addcdiv_(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return ops::map_in_place("addcdiv_", EAGRE_ELEMENTWISE(AddQuotient), {*this, tensor1, tensor2, value});
}

}  // namespace eagre
#endif
