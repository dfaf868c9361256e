#define EAGRE_SIMD_SOURCE "ops/elementwise/sinc.cpp"
#include "ops/elementwise/define.hpp"
// This follows `define.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_trigonometry.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Sinc : Elementwise<Sinc> {
  static constexpr std::string_view kName = "sinc";
  static constexpr double kPi = std::numbers::pi;
  // Below this, the two terms of the slope nearly cancel, and five of its series are exact in float64.
  static constexpr double kNearZero = 0.05;

  // Whole turns are taken off before the product with pi rounds, so large inputs keep their digits.
  template <class V>
  static V compute(V x) {
    const V whole = round(x);
    const V sine = sin((x - whole) * kPi);
    return choose(x == 0, 1, choose(floor(whole * 0.5) * 2 == whole, sine, -sine) / (x * kPi));
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& y) {
    const Tensor is_near = abs(x) < kNearZero;
    const Tensor angle = where(is_near, x, 0) * kPi, s = angle * angle;
    const Tensor series = angle * (-kPi / 3) * (1 - s / 10 * (1 - s / 28 * (1 - s / 54 * (1 - s / 88))));
    return dy * where(is_near, series, (cos((x - round(x / 2) * 2) * kPi) - y) / where(is_near, 1, x));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor sinc(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sinc), {self}); }
Tensor Tensor::sinc() const { return eagre::sinc(*this); }
const Tensor& Tensor::sinc_() const { return ops::map_in_place("sinc_", EAGRE_ELEMENTWISE(Sinc), {*this}); }

}  // namespace eagre
#endif
