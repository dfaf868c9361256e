// A number type under which scalar code transforms several signals at once.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace eagre::kernels {

/// `Count` numbers in one vector register, with the arithmetic of a single one. Its functions take on the
/// instruction set of the code that inlines them.
template <class T, int Count>
struct alignas(Count * sizeof(T)) Pack {
  using Element = T;
  using Vector [[gnu::vector_size(Count * sizeof(T))]] = T;
  using Unaligned [[gnu::vector_size(Count * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
  static constexpr int kCount = Count;
  static constexpr std::make_integer_sequence<int, Count> kLanes{};

  Pack() = default;
  explicit Pack(const Vector& numbers) : lanes(numbers) {}
  // With these, a call passes a pack through memory, and so may go from one instruction set to another.
  // NOLINTBEGIN(modernize-use-equals-default, bugprone-unhandled-self-assignment)
  Pack(const Pack& other) : lanes(other.lanes) {}
  Pack& operator=(const Pack& other) {
    lanes = other.lanes;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default, bugprone-unhandled-self-assignment)
  template <class Number>
  requires std::is_arithmetic_v<Number> Pack(Number number) {
    // GCC makes one broadcast of this, but an insertion for each lane of `number - Vector{}`.
    std::array<T, Count> copies;
    copies.fill(static_cast<T>(number));
    std::memcpy(&lanes, copies.data(), sizeof(lanes));
  }

  friend Pack operator+(const Pack& a, const Pack& b) { return Pack(a.lanes + b.lanes); }
  friend Pack operator-(const Pack& a, const Pack& b) { return Pack(a.lanes - b.lanes); }
  friend Pack operator*(const Pack& a, const Pack& b) { return Pack(a.lanes * b.lanes); }
  friend Pack operator/(const Pack& a, const Pack& b) { return Pack(a.lanes / b.lanes); }
  friend Pack operator-(const Pack& a) { return Pack(-a.lanes); }
  Pack& operator+=(const Pack& other) { return *this = *this + other; }
  Pack& operator-=(const Pack& other) { return *this = *this - other; }
  Pack& operator*=(const Pack& other) { return *this = *this * other; }

  /// These make the roots of unity, and so meet only packs of equal numbers.
  friend Pack sin(const Pack& angle) { return std::sin(angle.first()); }
  friend Pack cos(const Pack& angle) { return std::cos(angle.first()); }
  friend Pack acos(const Pack& x) { return std::acos(x.first()); }
  friend Pack atan(const Pack& x) { return std::atan(x.first()); }
  friend std::complex<Pack> exp(const std::complex<Pack>& z) {
    const std::complex<T> power = std::exp(std::complex(z.real().first(), z.imag().first()));
    return {power.real(), power.imag()};
  }

  static Pack load(const T* source) { return Pack(Vector(*reinterpret_cast<const Unaligned*>(source))); }
  void store(T* destination) const { *reinterpret_cast<Unaligned*>(destination) = lanes; }

  T first() const { return lanes[0]; }

  Vector lanes;
};

/// Numbers `Parity`, `Parity + 2` and so on of two packs.
template <int Parity, class P, int... Lane>
P every_other(const P& a, const P& b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return P(__builtin_shufflevector(a.lanes, b.lanes, (2 * Lane + Parity)...));
}

/// Within each `Span` lanes, takes `Unit` numbers in turn from the same `Half` of `a` and of `b`.
template <int Half, int Unit, int Span, class P, int... Lane>
P interleaved(const P& a, const P& b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return P(__builtin_shufflevector(a.lanes, b.lanes,
                                   (Lane / Unit % 2 * P::kCount + Lane / Span * Span + Half * Span / 2 +
                                    Lane % Span / (2 * Unit) * Unit + Lane % Unit)...));
}

/// Turns a square of numbers over: lane `j` of pack `i` becomes lane `i` of pack `j`.
template <class P, size_t Count>
[[gnu::always_inline]] inline void transpose_lanes(std::array<P, Count>& square) {
  // Shuffles are cheap only within 16 bytes, so the squares of that size are turned first, and then swapped.
  constexpr int kBlock = std::min<int>(Count, 16 / sizeof(typename P::Element));
  static_assert(Count <= 2 * kBlock);
  if constexpr (kBlock > 1) {
#pragma GCC unroll 2
    for (int round = 1; round < kBlock; round *= 2) {
      const auto old = square;
#pragma GCC unroll 4
      for (size_t i = 0; i < Count; i += 2) {
        const size_t from = i / kBlock * kBlock + i % kBlock / 2;
        square[i] = interleaved<0, 1, kBlock>(old[from], old[from + kBlock / 2], P::kLanes);
        square[i + 1] = interleaved<1, 1, kBlock>(old[from], old[from + kBlock / 2], P::kLanes);
      }
    }
  }
  if constexpr (Count > kBlock) {
#pragma GCC unroll 4
    for (int i = 0; i < kBlock; ++i) {
      const P a = square[i], b = square[i + kBlock];
      square[i] = interleaved<0, kBlock, Count>(a, b, P::kLanes);
      square[i + kBlock] = interleaved<1, kBlock, Count>(a, b, P::kLanes);
    }
  }
}

}  // namespace eagre::kernels
