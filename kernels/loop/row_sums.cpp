#include "kernels/loop/row_sums.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/loop/optional_data.hpp"

#define EAGRE_SIMD_SOURCE "kernels/loop/row_sums.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// The rows of a table that are added to one row of the sums.
template <class T>
struct Terms {
  const T* table;
  int64_t width;
  IntArrayRef sources;
  const T* factors;
};

// Adds the terms in their order to `Count` vectors of sums, which stay in registers meanwhile.
template <size_t Count, class Tag, class T>
int64_t add_from(int64_t column, Tag tag, T* sums, const Terms<T>& terms) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  for (; column + int64_t{Count} * lanes <= terms.width; column += int64_t{Count} * lanes) {
    std::array<hn::Vec<Tag>, Count> held;
    for (size_t k = 0; k < Count; ++k) held[k] = hn::LoadU(tag, sums + column + k * lanes);
    for (size_t i = 0; i < terms.sources.size(); ++i) {
      const T* const row = terms.table + terms.sources[i] * terms.width + column;
      const auto scale = hn::Set(tag, terms.factors == nullptr ? T{1} : terms.factors[i]);
      for (size_t k = 0; k < Count; ++k)
        held[k] = hn::MulAdd(scale, hn::LoadU(tag, row + k * lanes), held[k]);
    }
    for (size_t k = 0; k < Count; ++k) hn::StoreU(held[k], tag, sums + column + k * lanes);
  }
  return column;
}

template <class T>
void add_terms(T* sums, const Terms<T>& terms) {
  int64_t column = add_from<4>(0, hn::ScalableTag<T>(), sums, terms);
  column = add_from<1>(column, hn::ScalableTag<T>(), sums, terms);
  column = add_from<1>(column, hn::CappedTag<T, 4>(), sums, terms);
  add_from<1>(column, hn::CappedTag<T, 1>(), sums, terms);
}

// Adds the terms of the rows `[begin, end)` of `sums`.
template <class T>
void add_to_rows(T* sums, IntArrayRef targets, const T* table, const int64_t* sources, const T* factors,
                 int64_t width, int64_t begin, int64_t end) {
  // A wide row takes several passes over its terms, and this many stay in the cache between them.
  constexpr size_t kLongestRun = 32;
  for (size_t first = 0, next = 0; first < targets.size(); first = next) {
    const int64_t target = targets[next++];
    if (target < begin || target >= end) continue;
    while (next < std::min(targets.size(), first + kLongestRun) && targets[next] == target) ++next;
    add_terms<T>(sums + target * width, {table, width, IntArrayRef(sources + first, next - first),
                                         factors == nullptr ? nullptr : factors + first});
  }
}

template <class T>
void raise_peaks(T* __restrict heights, int64_t* __restrict peaks, const T* __restrict row, int64_t source,
                 int64_t width) {
  for (int64_t column = 0; column < width; ++column) {
    const T value = row[column], height = heights[column];
    const int64_t peak = peaks[column];
    const bool rises = (value > height) | (value != value);
    heights[column] = rises ? value : height;
    peaks[column] = rises ? source : peak;
  }
}

// Fills the rows `[begin, end)` of `peaks`.
template <class T>
void find_in_rows(int64_t* peaks, IntArrayRef targets, const T* table, const int64_t* sources, int64_t width,
                  int64_t begin, int64_t end) {
  std::vector<T> heights((end - begin) * width);
  std::vector<uint8_t> is_begun(end - begin);
  std::fill(peaks + begin * width, peaks + end * width, 0);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] < begin || targets[i] >= end) continue;
    T* const own = &heights[(targets[i] - begin) * width];
    const T* const row = table + sources[i] * width;
    if (std::exchange(is_begun[targets[i] - begin], 1) != 0) {
      raise_peaks(own, peaks + targets[i] * width, row, sources[i], width);
    } else {
      std::copy_n(row, width, own);
      std::fill_n(peaks + targets[i] * width, width, sources[i]);
    }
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

void find_peak_rows(const Tensor& peaks, const Tensor& targets, const Tensor& table, const Tensor& sources) {
  if (peaks.numel() == 0) return;
  const int64_t rows = peaks.size(0), width = peaks.size(1);
  const IntArrayRef places(core::data<int64_t>(targets), targets.numel());
  const int64_t grain = core::grain_for(core::ceil_div(targets.numel() * width, rows));
  core::visit_float("embedding_bag", table.dtype(), [&]<class T>() {
    core::parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
      EAGRE_SIMD_BEST(find_in_rows<T>)
      (core::data<int64_t>(peaks), places, core::data<T>(table), core::data<int64_t>(sources), width, begin,
       end);
    });
  });
}

}  // namespace eagre::kernels
#endif
