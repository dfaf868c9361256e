#include "kernels/loop/row_sums.hpp"

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/loop/optional_data.hpp"

#define EAGRE_SIMD_SOURCE "kernels/loop/row_sums.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Adds the terms of the rows `[begin, end)` of `sums`.
template <class T>
void add_to_rows(T* __restrict sums, IntArrayRef targets, const T* __restrict table, const int64_t* sources,
                 const T* factors, int64_t width, int64_t begin, int64_t end) {
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] < begin || targets[i] >= end) continue;
    T* const to = sums + targets[i] * width;
    const T* const from = table + sources[i] * width;
    const T factor = factors == nullptr ? T{1} : factors[i];
    for (int64_t column = 0; column < width; ++column) to[column] += factor * from[column];
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

// Each row of the sums belongs to one thread, so its terms have one order.
void add_scaled_rows(const Tensor& sums, const Tensor& targets, const Tensor& table, const Tensor& sources,
                     const Tensor& factors) {
  if (sums.numel() == 0) return;
  const int64_t rows = sums.size(0), width = sums.size(1);
  const IntArrayRef places(core::data<int64_t>(targets), targets.numel());
  const int64_t grain = core::grain_for(core::ceil_div(targets.numel() * width, rows));
  core::visit_float("embedding_bag", sums.dtype(), [&]<class T>() {
    core::parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
      EAGRE_SIMD_BEST(add_to_rows<T>)
      (core::data<T>(sums), places, core::data<T>(table), core::data<int64_t>(sources),
       data_or_null<T>(factors), width, begin, end);
    });
  });
}

}  // namespace eagre::kernels
#endif
