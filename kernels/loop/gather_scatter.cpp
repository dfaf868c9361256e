#include "kernels/loop/gather_scatter.hpp"

#include <cstring>

#include "core/complex.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/strided_loop.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

// A thread writes at least this many adjacent bytes, so that few cache lines pass between threads.
constexpr int64_t kLeastOwnedBytes = 256;

// The rows that one thread writes. A hash deals them out, since frequent indices tend to be neighbours.
struct RowShare {
  bool owns(int64_t index) const {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return ((static_cast<uint64_t>(index) * kGoldenRatio >> 32U) * parts >> 32U) == part;
  }

  uint64_t part = 0, parts = 1;
};

// The strides along the innermost dimension of a loop.
struct Steps {
  int64_t whole, values, index;
  int64_t scale, skipped;
};

// The loop over one inner run. Only it depends on the dtype, which keeps the instantiations small.
using Run = void (*)(void* whole, void* values, const int64_t* index, Steps steps, int64_t count);

template <class T>
void gather_elements(void* whole, void* values, const int64_t* index, Steps steps, int64_t count) {
  const T* __restrict from = static_cast<T*>(whole);
  T* __restrict to = static_cast<T*>(values);
  if (steps.index == 0 && steps.values == 1)
    return gather_run(to, from + *index * steps.scale, steps.whole, count);
  if (steps.whole == 0 && steps.values == 1 && steps.index == 1 && steps.scale == 1) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; ++i) to[i] = from[index[i]];
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    to[i * steps.values] = from[i * steps.whole + index[i * steps.index] * steps.scale];
}

template <Combine How, class T>
T combined(T old, T value) {
  if constexpr (How == Combine::Add) return old + value;
  if constexpr (How == Combine::Multiply) return old * value;
  if constexpr (How == Combine::Max) return old >= value || old != old ? old : value;
  if constexpr (How == Combine::Min) return old <= value || old != old ? old : value;
  return value;
}

template <Combine How, class T>
void scatter_elements(void* whole, void* values, const int64_t* index, Steps steps, int64_t count) {
  T* __restrict to = static_cast<T*>(whole);
  const T* __restrict from = static_cast<T*>(values);
  if (steps.index == 0 && steps.whole == 1 && steps.values == 1) {
    if (*index == steps.skipped) return;
    to += *index * steps.scale;
    for (int64_t i = 0; i < count; ++i) to[i] = combined<How>(to[i], from[i]);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = index[i * steps.index];
    T& place = to[i * steps.whole + position * steps.scale];
    if (position != steps.skipped) place = combined<How>(place, from[i * steps.values]);
  }
}

Run scatter_run(Dtype dtype, Combine combine) {
  if (combine == Combine::Replace)
    return core::visit_bits(dtype, []<class T>() -> Run { return scatter_elements<Combine::Replace, T>; });
  if (combine == Combine::Add && is_complex(dtype))
    return core::visit_complex(dtype, []<class T>() -> Run { return scatter_elements<Combine::Add, T>; });
  if (combine == Combine::Add && dtype == kBool) combine = Combine::Max;
  return core::visit_number("scatter", dtype, [combine]<class T>() -> Run {
    switch (combine) {
      case Combine::Add: return scatter_elements<Combine::Add, T>;
      case Combine::Multiply: return scatter_elements<Combine::Multiply, T>;
      case Combine::Max: return scatter_elements<Combine::Max, T>;
      default: return scatter_elements<Combine::Min, T>;
    }
  });
}

// A walk over the places in `whole`, the matching `values` and the indices.
class Walk {
 public:
  Walk(const Tensor& whole, const Tensor& values, const Places& places)
      : places_(places),
        value_strides_(broadcast_strides(values, std::ssize(places.sizes))),
        order_(core::memory_order(places.sizes, value_strides_)),
        width_(static_cast<int64_t>(whole.element_size())),
        whole_(core::data<std::byte>(whole)),
        values_(core::data<std::byte>(values)),
        index_(core::data<int64_t>(places.index)) {}

  // The outermost dimension whose positions never share a place, or -1.
  int64_t free_dim() const {
    for (const int64_t dim : order_) {
      if (places_.strides[dim] != 0 && places_.sizes[dim] > 1) return dim;
    }
    return -1;
  }

  // The part from `begin` along `dim`.
  Walk from(int64_t dim, int64_t begin) const {
    Walk part = *this;
    part.whole_ += begin * places_.strides[dim] * width_;
    part.values_ += begin * value_strides_[dim] * width_;
    part.index_ += begin * places_.index_strides[dim];
    return part;
  }

  StridedLoop loop(IntArrayRef sizes) const {
    return {sizes, order_, {places_.strides, value_strides_, places_.index_strides}};
  }

  void run(Run kernel, const StridedLoop& loop, int64_t begin, int64_t end, RowShare share = {}) const {
    const Steps steps{loop.strides(0)[0], loop.strides(1)[0], loop.strides(2)[0], places_.scale,
                      places_.skipped};
    loop.for_each_run<3>(begin, end, [&](const auto& offsets, int64_t count) {
      if (!share.owns(index_[offsets[2]])) return;
      kernel(whole_ + offsets[0] * width_, values_ + offsets[1] * width_, index_ + offsets[2], steps, count);
    });
  }

 private:
  const Places& places_;
  core::Shape value_strides_;
  core::Shape order_;
  int64_t width_;
  std::byte* whole_;
  std::byte* values_;
  const int64_t* index_;
};

// Calls `body(share)` for each share of the rows that `elements` of work deserve.
template <class Body>
void share_rows(int64_t elements, const Body& body) {
  if (elements < 2 * core::kTaskElements) return body(RowShare{});
  const auto parts = static_cast<int>(std::min<int64_t>(elements / core::kTaskElements, get_num_threads()));
  core::parallel_tasks(parts, [&](int part) {
    body(RowShare{static_cast<uint64_t>(part), static_cast<uint64_t>(parts)});
  });
}

}  // namespace

void gather(const Tensor& values, const Tensor& whole, const Places& places) {
  const Run kernel = core::visit_bits(whole.dtype(), []<class T>() -> Run { return gather_elements<T>; });
  const Walk walk(whole, values, places);
  const StridedLoop loop = walk.loop(places.sizes);
  core::parallel_for(impl(values).numel, core::kTaskElements,
                     [&](int64_t begin, int64_t end) { walk.run(kernel, loop, begin, end); });
}

void scatter(const Tensor& whole, const Tensor& values, const Places& places, Combine combine) {
  const Run kernel = scatter_run(whole.dtype(), combine);
  const int64_t count = core::product(places.sizes);
  if (count == 0) return;
  const Walk walk(whole, values, places);
  const StridedLoop loop = walk.loop(places.sizes);
  const auto width = static_cast<int64_t>(whole.element_size());
  const bool writes_rows = loop.strides(2)[0] == 0 && loop.strides(0)[0] == 1;
  if (writes_rows && loop.sizes()[0] * width >= kLeastOwnedBytes && loop.strides(0).back() == 0)
    return share_rows(count, [&](RowShare share) { walk.run(kernel, loop, 0, count, share); });
  const int64_t dim = walk.free_dim();
  if (dim < 0 || count < 2 * core::kTaskElements) return walk.run(kernel, loop, 0, count);
  const int64_t each = count / places.sizes[dim];
  const int64_t grain =
      std::max(core::grain_for(each), core::ceil_div(kLeastOwnedBytes, places.strides[dim] * width));
  core::parallel_for(places.sizes[dim], grain, [&](int64_t begin, int64_t end) {
    core::Shape sizes = places.sizes;
    sizes[dim] = end - begin;
    walk.from(dim, begin).run(kernel, walk.loop(sizes), 0, each * (end - begin));
  });
}

void gather_rows(const Tensor& values, const Tensor& whole, IntArrayRef rows, int64_t row_size) {
  const size_t bytes = row_size * element_size(impl(whole).dtype);
  auto* to = core::data<std::byte>(values);
  const std::byte* from = core::data<std::byte>(whole);
  core::parallel_for(std::ssize(rows), 2 * core::grain_for(row_size), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::memcpy(to + i * bytes, from + rows[i] * bytes, bytes);
  });
}

void add_rows(const Tensor& whole, const Tensor& values, IntArrayRef rows, int64_t row_size,
              int64_t skipped) {
  const Dtype dtype = impl(whole).dtype;
  const Run kernel = scatter_run(dtype, Combine::Add);
  const auto width = static_cast<int64_t>(element_size(dtype));
  const int64_t bytes = row_size * width;
  share_rows(bytes >= kLeastOwnedBytes ? impl(values).numel : 0, [&](RowShare share) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (share.owns(rows[i]))
        kernel(core::data<std::byte>(whole), core::data<std::byte>(values) + i * bytes, &rows[i],
               {1, 1, 0, row_size, skipped}, row_size);
    }
  });
}

}  // namespace eagre::kernels
