#include "kernels/loop/copy.hpp"

#include <cstring>

#include "core/complex.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/loop/strided_loop.hpp"
#include "kernels/simd/half_runs.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

// A copy does so little to each element that a task needs more of them.
constexpr int64_t kCopyGrain = 2 * core::kTaskElements;
// A square of this side uses whole cache lines on both sides of a transposition, and fits in the first level.
constexpr int64_t kTransposeBlock = 32;

StridedLoop loop_over(const Tensor& destination, const Tensor& source) {
  const core::TensorImpl& target = impl(destination);
  return {target.sizes,
          core::memory_order(target.sizes, target.strides),
          {target.strides, broadcast_strides(source, target.rank())}};
}

// Written so that the compiler transposes four rows in registers.
template <class T>
void transpose_block(T* __restrict to, int64_t to_stride, const T* __restrict from, int64_t from_stride,
                     int64_t rows, int64_t columns) {
  int64_t row = 0;
  if constexpr (sizeof(T) == 4) {
    using Quad [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = uint32_t;
    for (; row + 4 <= rows && columns % 4 == 0; row += 4) {
      for (int64_t column = 0; column < columns; column += 4) {
        const auto in = [&](int64_t i) {
          return *reinterpret_cast<const Quad*>(from + (column + i) * from_stride + row);
        };
        const auto out = [&](int64_t i, Quad quad) {
          *reinterpret_cast<Quad*>(to + (row + i) * to_stride + column) = quad;
        };
        const Quad low01 = __builtin_shufflevector(in(0), in(1), 0, 4, 1, 5);
        const Quad low23 = __builtin_shufflevector(in(2), in(3), 0, 4, 1, 5);
        const Quad high01 = __builtin_shufflevector(in(0), in(1), 2, 6, 3, 7);
        const Quad high23 = __builtin_shufflevector(in(2), in(3), 2, 6, 3, 7);
        out(0, __builtin_shufflevector(low01, low23, 0, 1, 4, 5));
        out(1, __builtin_shufflevector(low01, low23, 2, 3, 6, 7));
        out(2, __builtin_shufflevector(high01, high23, 0, 1, 4, 5));
        out(3, __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
      }
    }
  }
  for (; row < rows; ++row) gather_run(to + row * to_stride, from + row, from_stride, columns);
}

// The destination runs along dimension 0 of the loop, and the source along dimension `across`.
template <class T>
void copy_transposing(T* to, const T* from, const StridedLoop& loop, size_t across) {
  const int64_t columns = loop.sizes()[0];
  const int64_t rows = loop.sizes()[across];
  const int64_t to_stride = loop.strides(0)[across];
  const int64_t from_stride = loop.strides(1)[0];
  const int64_t bands = core::ceil_div(rows, kTransposeBlock);
  const int64_t planes = core::product(loop.sizes()) / (rows * columns);
  core::parallel_for(planes * bands, core::grain_for(std::min(rows, kTransposeBlock) * columns),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t task = begin; task < end; ++task) {
                         const int64_t row = task % bands * kTransposeBlock;
                         T* band_to = to + row * to_stride;
                         const T* band_from = from + row;
                         for (size_t dim = 1, rest = task / bands; rest != 0; ++dim) {
                           if (dim == across) continue;
                           band_to += rest % loop.sizes()[dim] * loop.strides(0)[dim];
                           band_from += rest % loop.sizes()[dim] * loop.strides(1)[dim];
                           rest /= loop.sizes()[dim];
                         }
                         for (int64_t column = 0; column < columns; column += kTransposeBlock) {
                           transpose_block(band_to + column, to_stride, band_from + column * from_stride,
                                           from_stride, std::min(kTransposeBlock, rows - row),
                                           std::min(kTransposeBlock, columns - column));
                         }
                       }
                     });
}

template <class T>
void copy_strided(T* to, const T* from, const StridedLoop& loop) {
  const int64_t to_stride = loop.strides(0)[0];
  const int64_t from_stride = loop.strides(1)[0];
  const IntArrayRef from_strides = loop.strides(1);
  const size_t across = std::ranges::find(from_strides, 1) - from_strides.begin();
  if (to_stride == 1 && from_stride > 1 && across < loop.sizes().size())
    return copy_transposing(to, from, loop, across);
  core::parallel_for(core::product(loop.sizes()), kCopyGrain, [&](int64_t begin, int64_t end) {
    loop.for_each_run<2>(begin, end, [&](const auto& offsets, int64_t count) {
      if (to_stride == 1) return gather_run(to + offsets[0], from + offsets[1], from_stride, count);
      for (int64_t i = 0; i < count; ++i) to[offsets[0] + i * to_stride] = from[offsets[1] + i * from_stride];
    });
  });
}

template <class T>
void add_run(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t count) {
  using Wide = core::Wide<T>;
  if (to_stride != 1 || from_stride != 1) {
    for (int64_t i = 0; i < count; ++i) {
      T& sum = to[i * to_stride];
      sum = static_cast<T>(static_cast<Wide>(sum) + static_cast<Wide>(from[i * from_stride]));
    }
  } else if constexpr (core::Half<T>) {
    const auto add_floats = [](void* sums, const void* const* terms, int64_t length) {
      for (int64_t i = 0; i < length; ++i)
        static_cast<float*>(sums)[i] =
            static_cast<const float*>(terms[0])[i] + static_cast<const float*>(terms[1])[i];
    };
    const void* const terms[] = {to, from};
    run_widened({add_floats, 2, 0, false}, std::is_same_v<T, core::BFloat16> ? kBFloat16 : kFloat16, to,
                terms, count);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] += from[i];
  }
}

}  // namespace

void copy(const Tensor& destination, const Tensor& source) {
  const core::TensorImpl& to = impl(destination);
  const core::TensorImpl& from = impl(source);
  if (to.numel == 0) return;
  core::visit_bits(to.dtype, [&]<class T>() {
    if (to.contiguous && ((from.contiguous && from.numel == to.numel) || from.numel == 1)) {
      const int64_t stride = from.numel == 1 ? 0 : 1;
      core::parallel_for(to.numel, kCopyGrain, [&](int64_t begin, int64_t end) {
        gather_run(to.data_as<T>() + begin, from.data_as<T>() + begin * stride, stride, end - begin);
      });
    } else {
      copy_strided(to.data_as<T>(), from.data_as<T>(), loop_over(destination, source));
    }
  });
}

void add_into(const Tensor& destination, const Tensor& source) {
  const core::TensorImpl& target = impl(destination);
  if (target.numel == 0) return;
  const StridedLoop loop = loop_over(destination, source);
  const int64_t to_stride = loop.strides(0)[0];
  const int64_t from_stride = loop.strides(1)[0];
  const bool is_serial = target.numel < 2 * kCopyGrain || overlaps_itself(target.sizes, target.strides);
  const auto add = [&]<class T>() {
    core::parallel_for(target.numel, is_serial ? target.numel : kCopyGrain, [&](int64_t begin, int64_t end) {
      loop.for_each_run<2>(begin, end, [&](const auto& offsets, int64_t count) {
        add_run(target.data_as<T>() + offsets[0], to_stride, core::data<T>(source) + offsets[1], from_stride,
                count);
      });
    });
  };
  core::is_half(target.dtype) ? core::visit_half(target.dtype, add)
                              : core::visit_inexact("gradient sum", target.dtype, add);
}

void clear(const Tensor& tensor) {
  const core::Storage& storage = *impl(tensor).storage;
  core::parallel_for(static_cast<int64_t>(storage.bytes()), 2 * kCopyGrain * sizeof(float),
                     [&](int64_t begin, int64_t end) {
                       std::memset(storage.data() + begin, 0, static_cast<size_t>(end - begin));
                     });
}

bool overlaps_itself(IntArrayRef sizes, IntArrayRef strides) {
  if (core::product(sizes) == 0) return false;
  const core::Shape order = core::memory_order(sizes, strides);
  int64_t span = 1;
  for (size_t i = order.size(); i-- > 0;) {
    if (sizes[order[i]] == 1) continue;
    if (strides[order[i]] < span) return true;
    span += (sizes[order[i]] - 1) * strides[order[i]];
  }
  return false;
}

}  // namespace eagre::kernels
