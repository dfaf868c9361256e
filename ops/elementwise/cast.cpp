#include <algorithm>

#include "core/complex.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/cast.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

template <class To, class From>
void cast_loop(void* output, const void* const* inputs, int64_t count) {
  const auto* source = static_cast<const From*>(inputs[0]);
  for (int64_t i = 0; i < count; ++i) static_cast<To*>(output)[i] = core::convert<To>(source[i]);
}

template <class To, class From>
void complex_cast_loop(void* output, const void* const* inputs, int64_t count) {
  const auto* source = static_cast<const From*>(inputs[0]);
  for (int64_t i = 0; i < count; ++i) static_cast<To*>(output)[i] = To(source[i]);
}

ir::ElementKernel cast_kernel(Dtype from, Dtype to) {
  if (is_complex(to)) {
    return core::visit_inexact("to", from, [to]<class From>() {
      return core::visit_complex(
          to, []<class To>() -> ir::ElementKernel { return &complex_cast_loop<To, From>; });
    });
  }
  return core::visit_any(from, [to]<class From>() {
    return core::visit_any(to, []<class To>() -> ir::ElementKernel { return &cast_loop<To, From>; });
  });
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {
namespace ops {
namespace {

// Attributes: the new dtype.
struct Cast final : ElementwisePrimitive {
  constexpr Cast() : ElementwisePrimitive("cast", Rule::Traced) {}

  Dtype result_dtype(Dtype /*input*/, IntArrayRef attributes) const override {
    return static_cast<Dtype>(attributes[0]);
  }
  ir::ElementKernel element_kernel(Dtype input, IntArrayRef attributes) const override {
    const Dtype result = result_dtype(input, attributes);
    if (std::max(input, result) == kFloat32 && core::is_half(std::min(input, result)))
      return kernels::conversion_loop(input, result);
    return EAGRE_SIMD_BEST(cast_kernel)(input, result);
  }
  Tensor derivative(size_t /*input*/, const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    return to(x.is_complex() ? backward.dy() : real(backward.dy()), x.dtype());
  }
};

}  // namespace
}  // namespace ops

Tensor to(const Tensor& self, Dtype dtype) {
  const Dtype from = self.dtype();
  if (from == dtype) return self;
  if (is_complex(from) && !is_complex(dtype)) {
    if (dtype == kBool) return self != 0;
    fail("to", "converting ", from, " to ", dtype,
         " would lose the imaginary parts; take real(), imag() or abs() first");
  }
  if (is_complex(dtype) && from < kFloat32) return to(to(self, real_type_of(dtype)), dtype);
  return ops::apply<ops::Cast>(static_cast<int64_t>(dtype), self);
}

Tensor Tensor::to(Dtype dtype) const { return eagre::to(*this, dtype); }
Tensor Tensor::to(Dtype dtype, bool /*non_blocking*/, bool copy) const {
  return copy && dtype == this->dtype() ? clone() : to(dtype);
}
Tensor Tensor::to(TensorOptions options) const { return to(options.dtype_or(dtype())); }
Tensor Tensor::to(const Tensor& other) const { return to(other.dtype()); }
Tensor Tensor::type_as(const Tensor& other) const { return to(other.dtype()); }

}  // namespace eagre
#endif
