// The modified Bessel functions of the first kind.
#include <array>
#include <numbers>

#define EAGRE_SIMD_SOURCE "ops/elementwise/bessel.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// The series in `x` of `Count` terms that starts with 1, and whose term `k` is `Ratio(k) * x` times the one
// before.
template <size_t Count, double (*Ratio)(double), class V>
V series_by_ratios(V x) {
  static constexpr auto kCoefficients = [] {
    std::array<double, Count> coefficients{1};
    for (size_t k = 1; k < Count; ++k) coefficients[k] = coefficients[k - 1] * Ratio(static_cast<double>(k));
    return coefficients;
  }();
  V sum = V::splat(kCoefficients.back());
  for (size_t k = Count - 1; k-- > 0;) sum = multiply_add(sum, x, V::splat(kCoefficients[k]));
  return sum;
}

template <int Order>
struct Bessel : Elementwise<Bessel<Order>> {
  static constexpr std::string_view kName = Order == 0 ? "i0" : "i1";
  // The power series is in units of this, which keeps its coefficients within the range of float32.
  static constexpr double kUnit = 16;
  static constexpr double power_ratio(double k) { return kUnit * kUnit / 4 / (k * (k + Order)); }
  static constexpr double asymptotic_ratio(double k) {
    return ((2 * k - 1) * (2 * k - 1) - 4 * Order) / (8 * k);
  }

  template <class V>
  static V compute(V x) {
    // On its side of `kFar`, each series reaches the last digit with these numbers of terms.
    constexpr bool kIsSingle = sizeof(typename V::Element) == 4;
    constexpr double kFar = kIsSingle ? 10 : 20;
    constexpr double kOverflowed = 1000;
    const V size = limited(abs(x), 0, kOverflowed);
    const V scaled = size * (1 / kUnit);
    V y = series_by_ratios<(kIsSingle ? 19 : 37), &power_ratio>(scaled * scaled);
    if constexpr (Order == 1) y = y * (0.5 * size);
    if (any_lane(size > kFar)) {
      // The whole exponential would overflow before the result does.
      const V root = exp(0.5 * size);
      const V series = series_by_ratios<(kIsSingle ? 11 : 29), &asymptotic_ratio>(1 / size);
      y = choose(size > kFar, root * series / sqrt(2 * std::numbers::pi * size) * root, y);
    }
    return Order == 0 ? y : with_sign_of(y, x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& y) {
    if (Order == 0) return dy * special_i1(x);
    const Tensor is_tiny = abs(x) < 1e-18;
    return dy * (i0(x) - where(is_tiny, 0.5, y / where(is_tiny, 1, x)));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor i0(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Bessel<0>), {self}); }
Tensor special_i1(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Bessel<1>), {self}); }

Tensor Tensor::i0() const { return eagre::i0(*this); }
const Tensor& Tensor::i0_() const { return ops::map_in_place("i0_", EAGRE_ELEMENTWISE(Bessel<0>), {*this}); }

}  // namespace eagre
#endif
