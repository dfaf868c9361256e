#include "kernels/reduce/sum.hpp"

#include <algorithm>
#include <atomic>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/reduce/fold.hpp"

#define EAGRE_SIMD_SOURCE "kernels/reduce/sum.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

template <class T>
void add_run(T* sums, const T* values, int64_t count) {
  using V = Vec<T>;
  int64_t i = 0;
  for (; i + V::kLanes <= count; i += V::kLanes) (V::load(sums + i) + V::load(values + i)).store(sums + i);
  for (; i < count; ++i) sums[i] += values[i];
}

template <class T>
void add_to_blocks(T* sums, int64_t columns, const T* values, int64_t position, int64_t count) {
  int64_t row = position / columns;
  for (int64_t column = position % columns; count > 0; ++row, column = 0) {
    const int64_t length = std::min(columns - column, count);
    add_run(sums + row / kSumBlockRows * columns + column, values, length);
    values += length;
    count -= length;
  }
}

template <class T>
HWY_FLATTEN bool finish_run(T* sums, int64_t count, double divisor, bool takes_root, double least) {
  Mask<T> is_beyond = first_lanes<T>(0);
  for_each_vector<T>(0, count, [=, &is_beyond](auto lanes) EAGRE_SIMD_LAMBDA {
    Vec<T> result = lanes.load(sums);
    if (divisor != 1) result = result / divisor;
    if (takes_root) result = sqrt(result);
    lanes.store(sums, result);
    const Mask<T> is_within = (abs(result) >= least) & (abs(result) <= std::numeric_limits<T>::max());
    is_beyond = is_beyond | (first_lanes<T>(lanes.count) & !is_within);
  });
  return !any_lane(is_beyond);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

bool finish_sums(const Tensor& sums, double divisor, bool takes_root, double least) {
  std::atomic<bool> are_within = true;
  core::visit_float("sum", sums.dtype(), [&]<class T>() {
    T* const values = core::data<T>(sums);
    core::parallel_for(sums.numel(), core::kTaskElements, [&](int64_t begin, int64_t end) {
      if (!EAGRE_SIMD_BEST(finish_run<T>)(values + begin, end - begin, divisor, takes_root, least))
        are_within = false;
    });
  });
  return are_within;
}

void add_to_block_sums(const Tensor& sums, const void* values, int64_t position, int64_t count) {
  const core::TensorImpl& header = core::impl(sums);
  core::visit_float("sum", header.dtype, [&]<class T>() {
    EAGRE_SIMD_BEST(add_to_blocks<T>)
    (header.data_as<T>(), header.sizes[1], static_cast<const T*>(values), position, count);
  });
}

}  // namespace eagre::kernels
#endif
