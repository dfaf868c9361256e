// Operators. All work element by element, with broadcasting, and take a number on either side.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Arithmetic. Operands come by value, so that the result can reuse the memory of a temporary.
Tensor operator+(Tensor a, Tensor b);
Tensor operator+(Tensor a, Scalar b);
Tensor operator+(Scalar a, Tensor b);
Tensor operator-(Tensor a, Tensor b);
Tensor operator-(Tensor a, Scalar b);
Tensor operator-(Scalar a, Tensor b);
Tensor operator*(Tensor a, Tensor b);
Tensor operator*(Tensor a, Scalar b);
Tensor operator*(Scalar a, Tensor b);
Tensor operator/(Tensor a, Tensor b);
Tensor operator/(Tensor a, Scalar b);
Tensor operator/(Scalar a, Tensor b);
Tensor operator-(Tensor a);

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
