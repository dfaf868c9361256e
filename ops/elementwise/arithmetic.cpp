// The four operations and negation, as functions, operators and in-place methods.
#include "ops/elementwise/arithmetic.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/arithmetic.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Add : Elementwise<Add> {
  static constexpr std::string_view kName = "add";
  static constexpr bool kIsCheap = true;
  template <class V>
  static V compute(V a, V b) {
    return a + b;
  }
  template <std::integral T>
  static T element(T a, T b) {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
  template <class Z>
  static Z on_complex(Z a, Z b) {
    return a + b;
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& /*y*/) {
    return dy;
  }
};

struct Sub : Elementwise<Sub> {
  static constexpr std::string_view kName = "sub";
  template <class V>
  static V compute(V a, V b) {
    return a - b;
  }
  template <Integer T>
  static T element(T a, T b) {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
  template <class Z>
  static Z on_complex(Z a, Z b) {
    return a - b;
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& /*y*/) {
    return input == 0 ? dy : -dy;
  }
};

struct Mul : Elementwise<Mul> {
  static constexpr std::string_view kName = "mul";
  static constexpr bool kIsCheap = true;
  template <class V>
  static V compute(V a, V b) {
    return a * b;
  }
  template <std::integral T>
  static T element(T a, T b) {
    const uint64_t product = wrapping(a) * wrapping(b);
    return static_cast<T>(product);
  }
  template <class Z>
  static Z on_complex(Z a, Z b) {
    return times(a, b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return dy * conj(input == 0 ? b : a);
  }
};

struct Div : Elementwise<Div> {
  static constexpr std::string_view kName = "div";
  template <class V>
  static V compute(V a, V b) {
    return a / b;
  }
  template <class Z>
  static Z on_complex(Z a, Z b) {
    return over(a, b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    // The two factors are the other gradient and the result, so they are in range if those are.
    return input == 0 ? dy / conj(b) : -(dy / conj(b)) * conj(a / b);
  }
};

struct Neg : Elementwise<Neg> {
  static constexpr std::string_view kName = "neg";
  template <class V>
  static V compute(V x) {
    return -x;
  }
  template <Integer T>
  static T element(T x) {
    return static_cast<T>(0 - wrapping(x));
  }
  template <class Z>
  static Z on_complex(Z z) {
    return -z;
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& /*y*/) { return -dy; }
};

// `a + alpha * b` in one pass, which is what hand-written parameter updates spend their time in.
struct AddScaled : Elementwise<AddScaled> {
  static constexpr std::string_view kName = "add_scaled";
  template <class V>
  static V compute(V a, V b, V alpha) {
    return multiply_add(alpha, b, a);
  }
  template <std::integral T>
  static T element(T a, T b, T alpha) {
    return static_cast<T>(wrapping(a) + wrapping(alpha) * wrapping(b));
  }
  template <class Z>
  static Z on_complex(Z a, Z b, Z alpha) {
    return a + times(alpha, b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& alpha, const Tensor& /*y*/) {
    return input == 0 ? dy : dy * conj(alpha);
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {
namespace ops {

const Primitive& add_primitive() { return EAGRE_ELEMENTWISE(Add); }
const Primitive& sub_primitive() { return EAGRE_ELEMENTWISE(Sub); }
const Primitive& mul_primitive() { return EAGRE_ELEMENTWISE(Mul); }
const Primitive& div_primitive() { return EAGRE_ELEMENTWISE(Div); }
const Primitive& neg_primitive() { return EAGRE_ELEMENTWISE(Neg); }

kernels::Arithmetic arithmetic_of(const Primitive& primitive) {
  using kernels::Arithmetic;
  if (&primitive == &add_primitive()) return Arithmetic::Add;
  if (&primitive == &sub_primitive()) return Arithmetic::Subtract;
  if (&primitive == &mul_primitive()) return Arithmetic::Multiply;
  if (&primitive == &div_primitive()) return Arithmetic::Divide;
  return &primitive == &neg_primitive() ? Arithmetic::Negate : Arithmetic::None;
}

namespace {

enum class Sign : uint8_t { Plus, Minus };
enum class Into : uint8_t { NewTensor, FirstOperand };

bool is_bool(const Operand& operand) {
  return (operand.tensor != nullptr ? operand.tensor->dtype() : operand.number.dtype()) == kBool;
}

Scalar negated(Scalar number) {
  if (number.is_complex()) return -number.to<std::complex<double>>();
  return number.is_floating_point() ? Scalar(-number.to<double>()) : Scalar(-number.to<int64_t>());
}

// `a + alpha * b` or `a - alpha * b`.
Tensor combine(const Operand& a, Sign sign, const Operand& b, Scalar alpha = 1, Into into = Into::NewTensor) {
  const std::string_view op = sign == Sign::Plus ? "add" : "sub";
  const auto run = [&](const Primitive& primitive, std::initializer_list<Operand> operands) {
    return into == Into::NewTensor ? map(primitive, operands)
                                   : map_in_place(sign == Sign::Plus ? "add_" : "sub_", primitive, operands);
  };
  if (sign == Sign::Minus && (is_bool(a) || is_bool(b)))
    fail(op, "cannot subtract bools; use logical_xor or logical_not");
  if (alpha.is_floating_point() && !is_inexact(common_dtype({a, b})))
    fail(op, "alpha must be an integer for ", common_dtype({a, b}), " operands, got ", alpha);
  if (alpha.is_complex() && !is_complex(common_dtype({a, b})))
    fail(op, "alpha must be real for ", common_dtype({a, b}), " operands, got ", alpha);
  if (alpha.real() == 1 && alpha.imag() == 0)
    return run(sign == Sign::Plus ? add_primitive() : sub_primitive(), {a, b});
  if (sign == Sign::Minus) alpha = negated(alpha);
  return run(EAGRE_ELEMENTWISE(AddScaled),
             {a, b, common_dtype({a, b}) == kBool ? Scalar(alpha.to<bool>()) : alpha});
}

}  // namespace
}  // namespace ops

using ops::combine, ops::Into, ops::map, ops::map_in_place, ops::Sign;

Tensor add(const Tensor& self, const Tensor& other, Scalar alpha) {
  return combine(self, Sign::Plus, other, alpha);
}
Tensor add(const Tensor& self, Scalar other, Scalar alpha) { return combine(self, Sign::Plus, other, alpha); }
Tensor sub(const Tensor& self, const Tensor& other, Scalar alpha) {
  return combine(self, Sign::Minus, other, alpha);
}
Tensor sub(const Tensor& self, Scalar other, Scalar alpha) {
  return combine(self, Sign::Minus, other, alpha);
}
Tensor rsub(const Tensor& self, const Tensor& other, Scalar alpha) {
  return combine(other, Sign::Minus, self, alpha);
}
Tensor rsub(const Tensor& self, Scalar other, Scalar alpha) {
  return combine(other, Sign::Minus, self, alpha);
}
Tensor mul(const Tensor& self, const Tensor& other) { return map(ops::mul_primitive(), {self, other}); }
Tensor mul(const Tensor& self, Scalar other) { return map(ops::mul_primitive(), {self, other}); }
Tensor div(const Tensor& self, const Tensor& other) { return map(ops::div_primitive(), {self, other}); }
Tensor div(const Tensor& self, Scalar other) { return map(ops::div_primitive(), {self, other}); }
Tensor neg(const Tensor& self) { return map(ops::neg_primitive(), {self}); }

Tensor operator+(TensorOperand a, TensorOperand b) { return map(ops::add_primitive(), {a, b}); }
Tensor operator+(TensorOperand a, Scalar b) { return map(ops::add_primitive(), {a, b}); }
Tensor operator+(Scalar a, TensorOperand b) { return b + a; }
Tensor operator-(TensorOperand a, TensorOperand b) { return combine(a, Sign::Minus, b); }
Tensor operator-(TensorOperand a, Scalar b) { return combine(a, Sign::Minus, b); }
Tensor operator-(Scalar a, TensorOperand b) { return combine(a, Sign::Minus, b); }
Tensor operator*(TensorOperand a, TensorOperand b) { return map(ops::mul_primitive(), {a, b}); }
Tensor operator*(TensorOperand a, Scalar b) { return map(ops::mul_primitive(), {a, b}); }
Tensor operator*(Scalar a, TensorOperand b) { return b * a; }
Tensor operator/(TensorOperand a, TensorOperand b) { return map(ops::div_primitive(), {a, b}); }
Tensor operator/(TensorOperand a, Scalar b) { return map(ops::div_primitive(), {a, b}); }
Tensor operator/(Scalar a, TensorOperand b) { return map(ops::div_primitive(), {a, b}); }
Tensor operator-(TensorOperand a) { return map(ops::neg_primitive(), {a}); }

Tensor Tensor::add(const Tensor& other, Scalar alpha) const { return eagre::add(*this, other, alpha); }
Tensor Tensor::add(Scalar other, Scalar alpha) const { return eagre::add(*this, other, alpha); }
Tensor Tensor::sub(const Tensor& other, Scalar alpha) const { return eagre::sub(*this, other, alpha); }
Tensor Tensor::sub(Scalar other, Scalar alpha) const { return eagre::sub(*this, other, alpha); }
Tensor Tensor::mul(const Tensor& other) const { return eagre::mul(*this, other); }
Tensor Tensor::mul(Scalar other) const { return eagre::mul(*this, other); }
Tensor Tensor::neg() const { return eagre::neg(*this); }
Tensor Tensor::div(const Tensor& other) const { return eagre::div(*this, other); }
Tensor Tensor::div(Scalar other) const { return eagre::div(*this, other); }

const Tensor& Tensor::add_(const Tensor& other, Scalar alpha) const {
  combine(*this, Sign::Plus, other, alpha, Into::FirstOperand);
  return *this;
}
const Tensor& Tensor::add_(Scalar other, Scalar alpha) const {
  combine(*this, Sign::Plus, other, alpha, Into::FirstOperand);
  return *this;
}
const Tensor& Tensor::sub_(const Tensor& other, Scalar alpha) const {
  combine(*this, Sign::Minus, other, alpha, Into::FirstOperand);
  return *this;
}
const Tensor& Tensor::sub_(Scalar other, Scalar alpha) const {
  combine(*this, Sign::Minus, other, alpha, Into::FirstOperand);
  return *this;
}
const Tensor& Tensor::mul_(const Tensor& other) const {
  return map_in_place("mul_", ops::mul_primitive(), {*this, other});
}
const Tensor& Tensor::mul_(Scalar other) const {
  return map_in_place("mul_", ops::mul_primitive(), {*this, other});
}
const Tensor& Tensor::div_(const Tensor& other) const {
  return map_in_place("div_", ops::div_primitive(), {*this, other});
}
const Tensor& Tensor::div_(Scalar other) const {
  return map_in_place("div_", ops::div_primitive(), {*this, other});
}
const Tensor& Tensor::neg_() const { return map_in_place("neg_", ops::neg_primitive(), {*this}); }

const Tensor& operator+=(const Tensor& a, const Tensor& b) { return a.add_(b); }
const Tensor& operator+=(const Tensor& a, Scalar b) { return a.add_(b); }
const Tensor& operator-=(const Tensor& a, const Tensor& b) { return a.sub_(b); }
const Tensor& operator-=(const Tensor& a, Scalar b) { return a.sub_(b); }
const Tensor& operator*=(const Tensor& a, const Tensor& b) { return a.mul_(b); }
const Tensor& operator*=(const Tensor& a, Scalar b) { return a.mul_(b); }
const Tensor& operator/=(const Tensor& a, const Tensor& b) { return a.div_(b); }
const Tensor& operator/=(const Tensor& a, Scalar b) { return a.div_(b); }

}  // namespace eagre
#endif
