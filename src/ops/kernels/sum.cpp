#include "ops/kernels/sum.hpp"

#include <algorithm>

#include "core/allocator.hpp"
#include "core/dispatch.hpp"
#include "core/parallel.hpp"
#include "core/tensor_impl.hpp"

#define EAGRE_SIMD_SOURCE "ops/kernels/sum.cpp"
#include "ops/kernels/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Four sums in flight hide the latency of an addition.
template <class T>
T sum_run(const T* values, int64_t count) {
  using V = Vec<T>;
  V sums[4] = {V::splat(0), V::splat(0), V::splat(0), V::splat(0)};
  int64_t i = 0;
  for (; i + 4 * V::kLanes <= count; i += 4 * V::kLanes) {
    for (int64_t k = 0; k < 4; ++k) sums[k] = sums[k] + V::load(values + i + k * V::kLanes);
  }
  for (; i + V::kLanes <= count; i += V::kLanes) sums[0] = sums[0] + V::load(values + i);
  if (i < count) sums[1] = sums[1] + V::load(values + i, count - i);
  return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <class T>
void add_run(T* sums, const T* values, int64_t count) {
  using V = Vec<T>;
  int64_t i = 0;
  for (; i + V::kLanes <= count; i += V::kLanes) (V::load(sums + i) + V::load(values + i)).store(sums + i);
  for (; i < count; ++i) sums[i] += values[i];
}

// Each column is summed from the first row to the last. Four rows at a time save most loads and stores of the
// sums.
template <class T>
void sum_rows(T* sums, const T* values, int64_t rows, int64_t stride, int64_t columns) {
  using V = Vec<T>;
  std::fill_n(sums, columns, T{0});
  int64_t row = 0;
  for (; row + 4 <= rows; row += 4, values += 4 * stride) {
    int64_t i = 0;
    for (; i + V::kLanes <= columns; i += V::kLanes) {
      V sum = V::load(sums + i);
      for (int64_t k = 0; k < 4; ++k) sum = sum + V::load(values + k * stride + i);
      sum.store(sums + i);
    }
    for (; i < columns; ++i)
      sums[i] = sums[i] + values[i] + values[stride + i] + values[2 * stride + i] + values[3 * stride + i];
  }
  for (; row < rows; ++row, values += stride) add_run(sums, values, columns);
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

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// An adjacent run is summed in pieces of this length, which gives each lane about as many terms as a block
// has rows.
constexpr int64_t kSumRunLength = 2048;
// The columns that one task sums: wide enough to stream, and narrow enough for their sums to stay in cache.
constexpr int64_t kSumBandColumns = 1024;
// A sum only reads, so a task needs more elements than usual.
constexpr int64_t kElementsPerUnitOfWork = 2;

// One level of the tree: [outer, length, inner] to [outer, pieces, inner].
template <class T>
void sum_pieces(T* output, const T* input, int64_t outer, int64_t length, int64_t inner, int64_t piece) {
  const auto run = EAGRE_SIMD_BEST(sum_run<T>);
  const auto rows = EAGRE_SIMD_BEST(sum_rows<T>);
  const int64_t pieces = core::ceil_div(length, piece);
  const int64_t bands = core::ceil_div(inner, kSumBandColumns);
  const int64_t work = std::min(length, piece) * std::min(inner, kSumBandColumns) / kElementsPerUnitOfWork;
  core::parallel_for(outer * pieces * bands, core::grain_for(work), [&](int64_t begin, int64_t end) {
    if (inner == 1 && pieces == 1) {
      for (int64_t row = begin; row < end; ++row) output[row] = run(input + row * length, length);
      return;
    }
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % bands * kSumBandColumns;
      const int64_t start = task / bands % pieces * piece;
      const T* values = input + (task / bands / pieces * length + start) * inner + column;
      T* sums = output + task / bands * inner + column;
      const int64_t count = std::min(piece, length - start);
      if (inner == 1) {
        *sums = run(values, count);
      } else {
        rows(sums, values, count, inner, std::min(kSumBandColumns, inner - column));
      }
    }
  });
}

template <class T>
void sum_floats(T* output, const T* input, int64_t outer, int64_t length, int64_t inner) {
  constexpr int64_t kFold = 2 * kNarrowestColumnSum;
  if (inner > 1 && inner < kNarrowestColumnSum && length > kFold && length % kFold == 0) {
    const core::Scratch<T> folded(outer * kFold * inner);
    sum_floats(folded.data(), input, outer, length / kFold, kFold * inner);
    return sum_floats(output, folded.data(), outer, kFold, inner);
  }
  const int64_t piece = inner == 1 ? kSumRunLength : kSumBlockRows;
  if (length <= piece) return sum_pieces(output, input, outer, length, inner, piece);
  const int64_t pieces = core::ceil_div(length, piece);
  const core::Scratch<T> partial(outer * pieces * inner);
  sum_pieces(partial.data(), input, outer, length, inner, piece);
  sum_floats(output, partial.data(), outer, pieces, inner);
}

// Unsigned, so that overflow wraps around.
void sum_integers(uint64_t* output, const uint64_t* input, int64_t outer, int64_t length, int64_t inner) {
  core::parallel_for(outer, core::grain_for(length * inner), [&](int64_t begin, int64_t end) {
    std::fill(output + begin * inner, output + end * inner, 0);
    for (int64_t row = begin * length; row < end * length; ++row) {
      uint64_t* sums = output + row / length * inner;
      for (int64_t i = 0; i < inner; ++i) sums[i] += input[row * inner + i];
    }
  });
}

}  // namespace

void sum_middle(const Tensor& output, const Tensor& input, int64_t outer, int64_t length, int64_t inner) {
  const Dtype dtype = core::impl(input).dtype;
  if (dtype == kInt64)
    return sum_integers(core::data<uint64_t>(output), core::data<uint64_t>(input), outer, length, inner);
  core::visit_float("sum", dtype, [&]<class T>() {
    sum_floats(core::data<T>(output), core::data<T>(input), outer, length, inner);
  });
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
