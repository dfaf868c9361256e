// A number type under which scalar code transforms several signals at once.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

namespace eagre::kernels {

/// `Count` numbers in one vector register, with the arithmetic of a single one.
template <class T, int Count>
struct Pack {
  using Element = T;
  using Vector [[gnu::vector_size(Count * sizeof(T))]] = T;
  static constexpr int kCount = Count;

  Pack() = default;
  explicit Pack(Vector numbers) : lanes(numbers) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Pack(Number number) : lanes(static_cast<T>(number) - Vector{}) {}

  friend Pack operator+(Pack a, Pack b) { return Pack(a.lanes + b.lanes); }
  friend Pack operator-(Pack a, Pack b) { return Pack(a.lanes - b.lanes); }
  friend Pack operator*(Pack a, Pack b) { return Pack(a.lanes * b.lanes); }
  friend Pack operator/(Pack a, Pack b) { return Pack(a.lanes / b.lanes); }
  friend Pack operator-(Pack a) { return Pack(-a.lanes); }
  Pack& operator+=(Pack other) { return *this = *this + other; }
  Pack& operator-=(Pack other) { return *this = *this - other; }
  Pack& operator*=(Pack other) { return *this = *this * other; }

  /// These make the roots of unity, and so meet only packs of equal numbers.
  friend Pack sin(Pack angle) { return std::sin(angle.first()); }
  friend Pack cos(Pack angle) { return std::cos(angle.first()); }
  friend Pack acos(Pack x) { return std::acos(x.first()); }
  friend Pack atan(Pack x) { return std::atan(x.first()); }
  friend std::complex<Pack> exp(const std::complex<Pack>& z) {
    const std::complex<T> power = std::exp(std::complex(z.real().first(), z.imag().first()));
    return {power.real(), power.imag()};
  }

  T first() const { return lanes[0]; }

  Vector lanes;
};

/// Turns a square of numbers over: lane `j` of pack `i` becomes lane `i` of pack `j`.
template <class T, int Count>
void transpose_lanes(std::array<Pack<T, Count>, size_t{Count}>& square) {
  static_assert(Count == 1 || Count == 2 || Count == 4);
  // Each round interleaves the first half of the packs with the second.
  for (int round = 1; round < Count; round *= 2) {
    const auto old = square;
    for (int i = 0; i < Count / 2; ++i) {
      const auto a = old[i].lanes, b = old[i + Count / 2].lanes;
      if constexpr (Count == 2) {
        square[0].lanes = __builtin_shufflevector(a, b, 0, 2);
        square[1].lanes = __builtin_shufflevector(a, b, 1, 3);
      } else if constexpr (Count == 4) {
        square[2 * i].lanes = __builtin_shufflevector(a, b, 0, 4, 1, 5);
        square[2 * i + 1].lanes = __builtin_shufflevector(a, b, 2, 6, 3, 7);
      }
    }
  }
}

}  // namespace eagre::kernels
