// Operations on bits and on truth values.
#include "core/dispatch.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/logic.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct And : Elementwise<And> {
  static constexpr std::string_view kName = "bitwise_and";
  template <std::integral T>
  static T element(T a, T b) {
    return a & b;
  }
};

struct Or : Elementwise<Or> {
  static constexpr std::string_view kName = "bitwise_or";
  template <std::integral T>
  static T element(T a, T b) {
    return a | b;
  }
};

struct Xor : Elementwise<Xor> {
  static constexpr std::string_view kName = "bitwise_xor";
  template <std::integral T>
  static T element(T a, T b) {
    return a ^ b;
  }
};

struct LeftShift : Elementwise<LeftShift> {
  static constexpr std::string_view kName = "bitwise_left_shift";
  template <Integer T>
  static T element(T a, T count) {
    using Bits = std::make_unsigned_t<T>;
    return static_cast<Bits>(count) < 8 * sizeof(T) ? static_cast<T>(static_cast<Bits>(a) << count) : 0;
  }
};

struct RightShift : Elementwise<RightShift> {
  static constexpr std::string_view kName = "bitwise_right_shift";
  template <Integer T>
  static T element(T a, T count) {
    using Bits = std::make_unsigned_t<T>;
    return a >> std::min<Bits>(count, std::numeric_limits<T>::digits);
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor bitwise_and(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(And), {self, other});
}
Tensor bitwise_and(const Tensor& self, Scalar other) {
  return ops::map(EAGRE_ELEMENTWISE(And), {self, other});
}
Tensor bitwise_or(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Or), {self, other});
}
Tensor bitwise_or(const Tensor& self, Scalar other) { return ops::map(EAGRE_ELEMENTWISE(Or), {self, other}); }
Tensor bitwise_xor(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Xor), {self, other});
}
Tensor bitwise_xor(const Tensor& self, Scalar other) {
  return ops::map(EAGRE_ELEMENTWISE(Xor), {self, other});
}

Tensor bitwise_not(const Tensor& self) {
  if (self.is_floating_point()) core::fail_dtype("bitwise_not", self.dtype());
  return bitwise_xor(self, self.dtype() == kBool ? Scalar(true) : Scalar(-1));
}

// Promotion would wrap a count that the integers cannot hold. All such counts shift as far as this one.
static Scalar shift_count(Scalar count) {
  constexpr int64_t kAllBits = 64;
  return count.dtype() == kInt64 && static_cast<uint64_t>(count.to<int64_t>()) > kAllBits ? kAllBits : count;
}

Tensor bitwise_left_shift(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(LeftShift), {self, other});
}
Tensor bitwise_left_shift(const Tensor& self, Scalar other) {
  return ops::map(EAGRE_ELEMENTWISE(LeftShift), {self, shift_count(other)});
}
Tensor bitwise_right_shift(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(RightShift), {self, other});
}
Tensor bitwise_right_shift(const Tensor& self, Scalar other) {
  return ops::map(EAGRE_ELEMENTWISE(RightShift), {self, shift_count(other)});
}

// A comparison rather than a cast, which would be recorded.
static Tensor truth(const Tensor& x) { return x.dtype() == kBool ? x : ne(x, 0); }

Tensor logical_and(const Tensor& self, const Tensor& other) { return bitwise_and(truth(self), truth(other)); }
Tensor logical_or(const Tensor& self, const Tensor& other) { return bitwise_or(truth(self), truth(other)); }
Tensor logical_xor(const Tensor& self, const Tensor& other) { return bitwise_xor(truth(self), truth(other)); }
Tensor logical_not(const Tensor& self) { return eq(self, false); }

Tensor Tensor::bitwise_and(const Tensor& other) const { return eagre::bitwise_and(*this, other); }
Tensor Tensor::bitwise_and(Scalar other) const { return eagre::bitwise_and(*this, other); }
Tensor Tensor::bitwise_or(const Tensor& other) const { return eagre::bitwise_or(*this, other); }
Tensor Tensor::bitwise_or(Scalar other) const { return eagre::bitwise_or(*this, other); }
Tensor Tensor::bitwise_xor(const Tensor& other) const { return eagre::bitwise_xor(*this, other); }
Tensor Tensor::bitwise_xor(Scalar other) const { return eagre::bitwise_xor(*this, other); }
Tensor Tensor::bitwise_not() const { return eagre::bitwise_not(*this); }
Tensor Tensor::logical_and(const Tensor& other) const { return eagre::logical_and(*this, other); }
Tensor Tensor::logical_or(const Tensor& other) const { return eagre::logical_or(*this, other); }
Tensor Tensor::logical_xor(const Tensor& other) const { return eagre::logical_xor(*this, other); }
Tensor Tensor::logical_not() const { return eagre::logical_not(*this); }

const Tensor& Tensor::bitwise_and_(const Tensor& other) const {
  return ops::overwrite("bitwise_and_", *this, [&] { return eagre::bitwise_and(*this, other); });
}
const Tensor& Tensor::bitwise_and_(Scalar other) const {
  return ops::overwrite("bitwise_and_", *this, [&] { return eagre::bitwise_and(*this, other); });
}
const Tensor& Tensor::bitwise_or_(const Tensor& other) const {
  return ops::overwrite("bitwise_or_", *this, [&] { return eagre::bitwise_or(*this, other); });
}
const Tensor& Tensor::bitwise_or_(Scalar other) const {
  return ops::overwrite("bitwise_or_", *this, [&] { return eagre::bitwise_or(*this, other); });
}
const Tensor& Tensor::bitwise_xor_(const Tensor& other) const {
  return ops::overwrite("bitwise_xor_", *this, [&] { return eagre::bitwise_xor(*this, other); });
}
const Tensor& Tensor::bitwise_xor_(Scalar other) const {
  return ops::overwrite("bitwise_xor_", *this, [&] { return eagre::bitwise_xor(*this, other); });
}
const Tensor& Tensor::bitwise_not_() const {
  return ops::overwrite("bitwise_not_", *this, [&] { return eagre::bitwise_not(*this); });
}
const Tensor& Tensor::logical_and_(const Tensor& other) const {
  return ops::overwrite("logical_and_", *this, [&] { return eagre::logical_and(*this, other); });
}
const Tensor& Tensor::logical_or_(const Tensor& other) const {
  return ops::overwrite("logical_or_", *this, [&] { return eagre::logical_or(*this, other); });
}
const Tensor& Tensor::logical_not_() const {
  return ops::overwrite("logical_not_", *this, [&] { return eagre::logical_not(*this); });
}

Tensor Tensor::bitwise_left_shift(const Tensor& other) const {
  return eagre::bitwise_left_shift(*this, other);
}
const Tensor& Tensor::bitwise_left_shift_(const Tensor& other) const {
  return ops::overwrite("bitwise_left_shift_", *this, [&] { return bitwise_left_shift(other); });
}
Tensor Tensor::bitwise_left_shift(Scalar other) const { return eagre::bitwise_left_shift(*this, other); }
const Tensor& Tensor::bitwise_left_shift_(Scalar other) const {
  return ops::overwrite("bitwise_left_shift_", *this, [&] { return bitwise_left_shift(other); });
}
Tensor Tensor::bitwise_right_shift(const Tensor& other) const {
  return eagre::bitwise_right_shift(*this, other);
}
const Tensor& Tensor::bitwise_right_shift_(const Tensor& other) const {
  return ops::overwrite("bitwise_right_shift_", *this, [&] { return bitwise_right_shift(other); });
}
Tensor Tensor::bitwise_right_shift(Scalar other) const { return eagre::bitwise_right_shift(*this, other); }
const Tensor& Tensor::bitwise_right_shift_(Scalar other) const {
  return ops::overwrite("bitwise_right_shift_", *this, [&] { return bitwise_right_shift(other); });
}
const Tensor& Tensor::logical_xor_(const Tensor& other) const {
  return ops::overwrite("logical_xor_", *this, [&] { return logical_xor(other); });
}

Tensor operator&(const Tensor& a, const Tensor& b) { return bitwise_and(a, b); }
Tensor operator&(const Tensor& a, Scalar b) { return bitwise_and(a, b); }
Tensor operator&(Scalar a, const Tensor& b) { return bitwise_and(b, a); }
Tensor operator|(const Tensor& a, const Tensor& b) { return bitwise_or(a, b); }
Tensor operator|(const Tensor& a, Scalar b) { return bitwise_or(a, b); }
Tensor operator|(Scalar a, const Tensor& b) { return bitwise_or(b, a); }
Tensor operator^(const Tensor& a, const Tensor& b) { return bitwise_xor(a, b); }
Tensor operator^(const Tensor& a, Scalar b) { return bitwise_xor(a, b); }
Tensor operator^(Scalar a, const Tensor& b) { return bitwise_xor(b, a); }
Tensor operator~(const Tensor& a) { return bitwise_not(a); }
Tensor operator!(const Tensor& a) { return logical_not(a); }
const Tensor& operator&=(const Tensor& a, const Tensor& b) { return a.bitwise_and_(b); }
const Tensor& operator&=(const Tensor& a, Scalar b) { return a.bitwise_and_(b); }
const Tensor& operator|=(const Tensor& a, const Tensor& b) { return a.bitwise_or_(b); }
const Tensor& operator|=(const Tensor& a, Scalar b) { return a.bitwise_or_(b); }
const Tensor& operator^=(const Tensor& a, const Tensor& b) { return a.bitwise_xor_(b); }
const Tensor& operator^=(const Tensor& a, Scalar b) { return a.bitwise_xor_(b); }

}  // namespace eagre
#endif
