#include "kernels/loop/bound_kernel.hpp"

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/strided_loop.hpp"

namespace eagre::kernels {

BoundKernel bind_copy(const Tensor& source, const Tensor& destination) {
  const core::TensorImpl& target = core::impl(destination);
  const StridedLoop loop(target.sizes, core::memory_order(target.sizes, target.strides),
                         {broadcast_strides(source, target.rank()), target.strides});
  BoundKernel kernel;
  core::visit_bits(target.dtype, [&]<class T>() {
    kernel = [loop, count = target.numel](std::byte* const* addresses, core::Storage* /*weight*/) {
      const int64_t from_step = loop.strides(0)[0], to_step = loop.strides(1)[0];
      loop.for_each_run<2>(0, count, [&](const auto& offsets, int64_t length) {
        const T* from = reinterpret_cast<const T*>(addresses[0]) + offsets[0];
        T* to = reinterpret_cast<T*>(addresses[1]) + offsets[1];
        if (to_step == 1) return gather_run(to, from, from_step, length);
        for (int64_t i = 0; i < length; ++i) to[i * to_step] = from[i * from_step];
      });
    };
  });
  return kernel;
}

}  // namespace eagre::kernels
