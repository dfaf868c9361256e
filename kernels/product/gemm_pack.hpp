// Copies a strided matrix to row-major memory. Include it after `simd.hpp`.
#if defined(EAGRE_GEMM_PACK) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_GEMM_PACK
#undef EAGRE_GEMM_PACK
#else
#define EAGRE_GEMM_PACK
#endif

#include "core/memory/allocator.hpp"
#include "kernels/product/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

template <class T>
inline constexpr int64_t kBlockLanes = 1;

template <class T>
HWY_INLINE void load_transposed(Vec<T> (&rows)[1], const T* source, int64_t /*column_stride*/) {
  rows[0] = Vec<T>::load(source);
}

#else

/// Shuffles are cheap only within the 16-byte blocks of a vector.
template <class T>
inline constexpr int64_t kBlockLanes = 16 / sizeof(T);

/// A vector whose blocks lie `stride` apart.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const T* source, int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(Tag()) / kBlockLanes<T>;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(tag, source);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, source + kBlocks / 2 * stride, stride),
                       load_blocks(half, source, stride));
  }
}

/// Transposes the square of blocks at each position of the vectors.
template <class T>
HWY_INLINE void transpose_blocks(Vec<T> (&vectors)[kBlockLanes<T>]) {
  constexpr int64_t kHalf = kBlockLanes<T> / 2;
  const typename Vec<T>::Tag tag;
  for (int64_t round = 0; round < kHalf; ++round) {
    Vec<T> mixed[kBlockLanes<T>];
    for (int64_t i = 0; i < kHalf; ++i) {
      mixed[2 * i] = {hn::InterleaveLower(tag, vectors[i].raw, vectors[kHalf + i].raw)};
      mixed[2 * i + 1] = {hn::InterleaveUpper(tag, vectors[i].raw, vectors[kHalf + i].raw)};
    }
    for (int64_t i = 0; i < kBlockLanes<T>; ++i) vectors[i].raw = mixed[i].raw;
  }
}

/// A few rows, each one vector long, of a column-major matrix.
template <class T>
HWY_INLINE void load_transposed(Vec<T> (&rows)[kBlockLanes<T>], const T* source, int64_t column_stride) {
  for (int64_t i = 0; i < kBlockLanes<T>; ++i) {
    rows[i] = {
        load_blocks(typename Vec<T>::Tag(), source + i * column_stride, kBlockLanes<T> * column_stride)};
  }
  transpose_blocks(rows);
}

#endif

template <class T>
HWY_INLINE void pack_elements(Matrix<T> target, Matrix<const T> source, int64_t rows, int64_t columns) {
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row)
      target.data[row * target.row_stride + column] = source(row, column);
  }
}

// A source is read in runs that are too short and too far apart for the processor to see them coming.
inline constexpr int64_t kRunsFetchedAhead = 16;

// In these two, the last vector steps back over the one before it, so that no tail is left.
template <class T>
HWY_INLINE void pack_rows(Matrix<T> target, Matrix<const T> source, int64_t rows, int64_t columns) {
  using V = Vec<T>;
  const int64_t last = columns - V::kLanes;
  for (int64_t row = 0; row < rows;
       ++row, source.data += source.row_stride, target.data += target.row_stride) {
    const T* ahead = source.data + std::min(kRunsFetchedAhead, rows - 1 - row) * source.row_stride;
    for (int64_t i = 0; i < last; i += V::kLanes) {
      __builtin_prefetch(ahead + i);
      V::load(source.data + i).store(target.data + i);
    }
    V::load(source.data + last).store(target.data + last);
  }
}

template <class T>
HWY_INLINE void pack_columns(Matrix<T> target, Matrix<const T> source, int64_t rows, int64_t columns) {
  using V = Vec<T>;
  for (int64_t next_column = 0; next_column < columns; next_column += V::kLanes) {
    const int64_t column = std::min(next_column, columns - V::kLanes);
    const T* ahead = &source(0, std::min(column + kRunsFetchedAhead, columns - V::kLanes));
    for (int64_t next_row = 0; next_row < rows; next_row += kBlockLanes<T>) {
      const int64_t row = std::min(next_row, rows - kBlockLanes<T>);
      if (next_row * sizeof(T) % core::kAlignment == 0) {
        for (int64_t i = 0; i < V::kLanes; ++i)
          __builtin_prefetch(ahead + i * source.column_stride + row, 0, 2);
      }
      V vectors[kBlockLanes<T>];
      load_transposed(vectors, source.data + column * source.column_stride + row, source.column_stride);
      for (int64_t i = 0; i < kBlockLanes<T>; ++i)
        vectors[i].store(target.data + (row + i) * target.row_stride + column);
    }
  }
}

/// `target` has a column stride of one.
template <class T>
HWY_NOINLINE void pack(const Matrix<T>& target, const Matrix<const T>& source, int64_t rows,
                       int64_t columns) {
  if (columns >= Vec<T>::kLanes && source.column_stride == 1) return pack_rows(target, source, rows, columns);
  if (columns >= Vec<T>::kLanes && source.row_stride == 1 && rows >= kBlockLanes<T>)
    return pack_columns(target, source, rows, columns);
  pack_elements(target, source, rows, columns);
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
