#include "ops/elementwise/gate.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/gate.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// The slope of the sigmoid is `(1 - y) * y`, and that of tanh `(1 - y) * (y + 1)`.
struct GateGradient : Elementwise<GateGradient> {
  static constexpr std::string_view kName = "gate_gradient";
  template <class V>
  static V compute(V dy, V y, V is_tanh) {
    return dy * (1 - y) * (y + is_tanh);
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& y,
                         const Tensor& is_tanh, const Tensor& /*dx*/) {
    return input == 0 ? of({d, y, is_tanh}) : d * dy * (1 - is_tanh - 2 * y);
  }
};

struct Gate : Elementwise<Gate> {
  static constexpr std::string_view kName = "gate";
  // Few vectors straddle two gates.
  template <class V>
  static V compute(V a, V b, V is_tanh) {
    const V x = a + b;
    if (!any_lane(is_tanh > 0)) return sigmoid(x);
    if (!any_lane(is_tanh < 1)) return tanh(x);
    return choose(is_tanh > 0, tanh(x), sigmoid(x));
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& is_tanh, const Tensor& y) {
    return GateGradient::of({dy, y, is_tanh});
  }
};

struct GatedSum : Elementwise<GatedSum> {
  static constexpr std::string_view kName = "gated_sum";
  template <class V>
  static V compute(V gate_a, V a, V gate_b, V b) {
    return multiply_add(gate_a, a, gate_b * b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& gate_a, const Tensor& a,
                         const Tensor& gate_b, const Tensor& b, const Tensor& /*y*/) {
    const std::array partners{&a, &gate_a, &b, &gate_b};
    return dy * *partners[input];
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::ops {

Tensor sigmoid_gate(const Tensor& a, Tensor b) { return map(EAGRE_ELEMENTWISE(Gate), {a, std::move(b), 0}); }
Tensor tanh_gate(const Tensor& a, Tensor b) { return map(EAGRE_ELEMENTWISE(Gate), {a, std::move(b), 1}); }

Tensor mixed_gates(const Tensor& a, Tensor b, const Tensor& is_tanh) {
  return map(EAGRE_ELEMENTWISE(Gate), {a, std::move(b), is_tanh});
}

Tensor gated_sum(const Tensor& gate_a, const Tensor& a, const Tensor& gate_b, const Tensor& b) {
  return map(EAGRE_ELEMENTWISE(GatedSum), {gate_a, a, gate_b, b});
}

}  // namespace eagre::ops
#endif
