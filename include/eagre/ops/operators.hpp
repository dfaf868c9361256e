// Operators. All work element by element, with broadcasting, and take a number on either side.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Any tensor, as an operator receives it. A temporary is used up, so that the result can have its memory.
struct TensorOperand {
  TensorOperand(const Tensor& lasting) : tensor(&lasting) {}
  TensorOperand(Tensor&& temporary) : tensor(&temporary), is_temporary(true) {}
  /// Whatever else converts to a tensor. `room` lives to the end of the caller's expression.
  template <std::convertible_to<Tensor> T>
  requires(!std::is_base_of_v<Tensor, std::remove_cvref_t<T>>) TensorOperand(T&& other, Tensor&& room = {})
      : tensor(&room), is_temporary(true) {
    room = [&]() -> Tensor { return std::forward<T>(other); }();
  }

  const Tensor* tensor;
  bool is_temporary = false;
};

/// Arithmetic.
Tensor operator+(TensorOperand a, TensorOperand b);
Tensor operator+(TensorOperand a, Scalar b);
Tensor operator+(Scalar a, TensorOperand b);
Tensor operator-(TensorOperand a, TensorOperand b);
Tensor operator-(TensorOperand a, Scalar b);
Tensor operator-(Scalar a, TensorOperand b);
Tensor operator*(TensorOperand a, TensorOperand b);
Tensor operator*(TensorOperand a, Scalar b);
Tensor operator*(Scalar a, TensorOperand b);
Tensor operator/(TensorOperand a, TensorOperand b);
Tensor operator/(TensorOperand a, Scalar b);
Tensor operator/(Scalar a, TensorOperand b);
Tensor operator-(TensorOperand a);

/// `remainder`, the bitwise operations and `logical_not`.
Tensor operator%(const Tensor& a, const Tensor& b);
Tensor operator%(const Tensor& a, Scalar b);
Tensor operator%(Scalar a, const Tensor& b);
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator&(const Tensor& a, Scalar b);
Tensor operator&(Scalar a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, Scalar b);
Tensor operator|(Scalar a, const Tensor& b);
Tensor operator^(const Tensor& a, const Tensor& b);
Tensor operator^(const Tensor& a, Scalar b);
Tensor operator^(Scalar a, const Tensor& b);
Tensor operator~(const Tensor& a);
Tensor operator!(const Tensor& a);

/// Comparisons, as bool tensors.
Tensor operator==(const Tensor& a, const Tensor& b);
Tensor operator==(const Tensor& a, Scalar b);
Tensor operator==(Scalar a, const Tensor& b);
Tensor operator!=(const Tensor& a, const Tensor& b);
Tensor operator!=(const Tensor& a, Scalar b);
Tensor operator!=(Scalar a, const Tensor& b);
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<(const Tensor& a, Scalar b);
Tensor operator<(Scalar a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, Scalar b);
Tensor operator<=(Scalar a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, Scalar b);
Tensor operator>(Scalar a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, Scalar b);
Tensor operator>=(Scalar a, const Tensor& b);

/// In-place forms, which write to the memory of `a`.
const Tensor& operator+=(const Tensor& a, const Tensor& b);
const Tensor& operator+=(const Tensor& a, Scalar b);
const Tensor& operator-=(const Tensor& a, const Tensor& b);
const Tensor& operator-=(const Tensor& a, Scalar b);
const Tensor& operator*=(const Tensor& a, const Tensor& b);
const Tensor& operator*=(const Tensor& a, Scalar b);
const Tensor& operator/=(const Tensor& a, const Tensor& b);
const Tensor& operator/=(const Tensor& a, Scalar b);
const Tensor& operator%=(const Tensor& a, const Tensor& b);
const Tensor& operator%=(const Tensor& a, Scalar b);
const Tensor& operator&=(const Tensor& a, const Tensor& b);
const Tensor& operator&=(const Tensor& a, Scalar b);
const Tensor& operator|=(const Tensor& a, const Tensor& b);
const Tensor& operator|=(const Tensor& a, Scalar b);
const Tensor& operator^=(const Tensor& a, const Tensor& b);
const Tensor& operator^=(const Tensor& a, Scalar b);

}  // namespace eagre
