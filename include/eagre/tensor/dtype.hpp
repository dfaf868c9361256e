#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace eagre {

/// The element type of a tensor. Ops compute on the 16-bit floats in float32, and round their results.
enum class Dtype : uint8_t {  // NOLINT(readability-enum-initial-value)
  Bool,
  UInt8,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  // libtorch's names.
  Byte = UInt8,
  Int = Int32,
  Long = Int64,
  Half = Float16,
  Float = Float32,
  Double = Float64,
  ComplexFloat = Complex64,
  ComplexDouble = Complex128
};
using ScalarType = Dtype;

inline constexpr Dtype kBool = Dtype::Bool;
inline constexpr Dtype kUInt8 = Dtype::UInt8, kByte = kUInt8, kU8 = kUInt8;
inline constexpr Dtype kInt32 = Dtype::Int32, kInt = kInt32, kI32 = kInt32;
inline constexpr Dtype kInt64 = Dtype::Int64, kLong = kInt64, kI64 = kInt64;
inline constexpr Dtype kFloat16 = Dtype::Float16, kHalf = kFloat16, kF16 = kFloat16;
inline constexpr Dtype kBFloat16 = Dtype::BFloat16;
inline constexpr Dtype kFloat32 = Dtype::Float32, kFloat = kFloat32, kF32 = kFloat32;
inline constexpr Dtype kFloat64 = Dtype::Float64, kDouble = kFloat64, kF64 = kFloat64;
inline constexpr Dtype kComplex64 = Dtype::Complex64, kComplexFloat = kComplex64;
inline constexpr Dtype kComplex128 = Dtype::Complex128, kComplexDouble = kComplex128;

/// The size of one element in bytes.
constexpr size_t element_size(Dtype dtype) {
  constexpr uint64_t kLogarithmByDtype = 0x4332113200;
  return size_t{1} << ((kLogarithmByDtype >> (4U * static_cast<unsigned>(dtype))) & 0xFU);
}

/// Whether `dtype` is one of the four real floating-point types.
constexpr bool is_floating_point(Dtype dtype) { return dtype >= kFloat16 && dtype <= kFloat64; }
/// Whether its elements are pairs of float32 or of float64.
constexpr bool is_complex(Dtype dtype) { return dtype >= kComplex64; }
/// Whether it is either. Only such tensors have gradients.
constexpr bool is_inexact(Dtype dtype) { return dtype >= kFloat16; }

/// The dtype of the parts of a complex dtype. Any other is returned as it is.
constexpr Dtype real_type_of(Dtype dtype) {
  return dtype == kComplex128 ? kFloat64 : dtype == kComplex64 ? kFloat32 : dtype;
}
/// The complex dtype of the same precision.
constexpr Dtype complex_type_of(Dtype dtype) {
  return real_type_of(dtype) == kFloat64 ? kComplex128 : kComplex64;
}

/// The smallest dtype that holds the values of both, by PyTorch's rules.
constexpr Dtype promote_types(Dtype a, Dtype b) {
  const Dtype lower = a < b ? a : b;
  const Dtype higher = a < b ? b : a;
  if (lower == kFloat16 && higher == kBFloat16) return kFloat32;
  return lower == kFloat64 && higher == kComplex64 ? kComplex128 : higher;
}

/// PyTorch's name for `dtype`, such as "float32".
std::string_view name_of(Dtype dtype);
std::ostream& operator<<(std::ostream& stream, Dtype dtype);

/// `std::complex` of float or double, described so that only its users need to include `<complex>`.
template <class T>
concept ComplexNumber = std::is_floating_point_v<typename T::value_type> && sizeof(T) <= 16 &&
                        requires(T number) {
  T(number.real(), number.imag());
};

/// A C++ type that tensors can hold.
template <class T>
concept Element = ComplexNumber<T> || std::is_same_v<T, bool> || std::is_same_v<T, uint8_t> ||
    std::is_same_v<T, float> || std::is_same_v<T, double> ||
    (std::is_integral_v<T>&& std::is_signed_v<T> && sizeof(T) >= 4);

/// The dtype whose elements are of type `T`.
template <Element T>
constexpr Dtype dtype_of() {
  if constexpr (ComplexNumber<T>) return sizeof(T) == 8 ? kComplex64 : kComplex128;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? kFloat32 : kFloat64;
  if constexpr (sizeof(T) == 1) return std::is_same_v<T, bool> ? kBool : kUInt8;
  return sizeof(T) == 4 ? kInt32 : kInt64;
}

}  // namespace eagre
