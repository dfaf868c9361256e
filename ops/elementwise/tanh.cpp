#define EAGRE_SIMD_SOURCE "ops/elementwise/tanh.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// Each of these two is one primitive rather than three. Where it is recorded for a higher order, it is then
// one pass that saves no partial result.

struct TanhCurvature : Elementwise<TanhCurvature> {
  static constexpr std::string_view kName = "tanh_curvature";
  template <class V>
  static V compute(V a, V b, V c) {
    return a * b * c * -2;
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& a, const Tensor& b, const Tensor& c,
                         const Tensor& /*y*/) {
    return of({d, input == 0 ? b : a, input == 2 ? b : c});
  }
};

struct TanhGradient : Elementwise<TanhGradient> {
  static constexpr std::string_view kName = "tanh_gradient";
  template <class V>
  static V compute(V dy, V y) {
    return dy * (1 - y * y);
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& y,
                         const Tensor& /*dx*/) {
    return input == 0 ? of({d, y}) : TanhCurvature::of({d, dy, y});
  }
};

struct Tanh : Elementwise<Tanh> {
  static constexpr std::string_view kName = "tanh";
  template <class V>
  static V compute(V x) {
    return tanh(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::tanh(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return y.is_complex() ? dy * conj(1 - y * y) : TanhGradient::of({dy, y});
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor tanh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Tanh), {self}); }
Tensor Tensor::tanh() const& { return eagre::tanh(*this); }
Tensor Tensor::tanh() && { return ops::map(EAGRE_ELEMENTWISE(Tanh), {Tensor(std::move(*this))}); }
const Tensor& Tensor::tanh_() const { return ops::map_in_place("tanh_", EAGRE_ELEMENTWISE(Tanh), {*this}); }

}  // namespace eagre
#endif
