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

// A comparison rather than a cast, which would be recorded.
static Tensor truth(const Tensor& x) { return x.dtype() == kBool ? x : ne(x, 0); }

Tensor logical_and(const Tensor& self, const Tensor& other) { return bitwise_and(truth(self), truth(other)); }
Tensor logical_or(const Tensor& self, const Tensor& other) { return bitwise_or(truth(self), truth(other)); }
Tensor logical_xor(const Tensor& self, const Tensor& other) { return bitwise_xor(truth(self), truth(other)); }
Tensor logical_not(const Tensor& self) { return eq(self, false); }

}  // namespace eagre
#endif
