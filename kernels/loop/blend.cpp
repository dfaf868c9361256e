#include "kernels/loop/blend.hpp"

#include <algorithm>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

namespace eagre::kernels {
namespace {

// Calls `body.operator()<T>(count)` with the number of taps, as a constant if it is linear's 2 or cubic's 4.
template <class Body>
void visit_taps(Taps taps, const Body& body) {
  core::visit_float("interpolate", taps.weights.dtype(), [&]<class T>() {
    const int64_t count = taps.sources.size(1);
    if (count == 2) return body.template operator()<T>(std::integral_constant<int64_t, 2>());
    if (count == 4) return body.template operator()<T>(std::integral_constant<int64_t, 4>());
    body.template operator()<T>(count);
  });
}

template <class T, class Count>
void blend_row(T* __restrict to, const T* __restrict from, const int64_t* sources, const T* weights,
               Count count, int64_t inner) {
  for (int64_t i = 0; i < inner; ++i) {
    T sum = 0;
    for (int64_t tap = 0; tap < count; ++tap) sum += weights[tap] * from[sources[tap] * inner + i];
    to[i] = sum;
  }
}

template <class T, class Count>
void unblend_row(T* __restrict to, const T* __restrict from, const int64_t* sources, const T* weights,
                 Count count, int64_t inner) {
  for (int64_t tap = 0; tap < count; ++tap) {
    for (int64_t i = 0; i < inner; ++i) to[sources[tap] * inner + i] += weights[tap] * from[i];
  }
}

// Calls `row(position, inner)` for `[begin, end)`, with `inner` as a constant where it is 1.
template <class Row>
void for_each_row(int64_t begin, int64_t end, int64_t inner, const Row& row) {
  if (inner == 1) {
    for (int64_t position = begin; position < end; ++position) row(position, 1);
  } else {
    for (int64_t position = begin; position < end; ++position) row(position, inner);
  }
}

}  // namespace

void blend(const Tensor& blended, const Tensor& original, Lanes lanes, Taps taps) {
  const int64_t length = taps.sources.size(0);
  const int64_t* sources = core::data<int64_t>(taps.sources);
  visit_taps(taps, [&]<class T>(auto count) {
    const T* weights = core::data<T>(taps.weights);
    core::parallel_for(
        lanes.outer * length, core::grain_for(count * lanes.inner), [&](int64_t begin, int64_t end) {
          for (int64_t plane = begin / length; plane * length < end; ++plane) {
            T* to = core::data<T>(blended) + plane * length * lanes.inner;
            const T* from = core::data<T>(original) + plane * lanes.length * lanes.inner;
            for_each_row(std::max<int64_t>(begin - plane * length, 0), std::min(end - plane * length, length),
                         lanes.inner, [=](int64_t i, int64_t inner) {
                           blend_row(to + i * inner, from, sources + i * count, weights + i * count, count,
                                     inner);
                         });
          }
        });
  });
}

void unblend(const Tensor& original, const Tensor& blended, Lanes lanes, Taps taps) {
  const int64_t length = taps.sources.size(0);
  const int64_t* sources = core::data<int64_t>(taps.sources);
  visit_taps(taps, [&]<class T>(auto count) {
    const T* weights = core::data<T>(taps.weights);
    core::parallel_for(
        lanes.outer, core::grain_for(count * length * lanes.inner), [&](int64_t begin, int64_t end) {
          for (int64_t plane = begin; plane < end; ++plane) {
            T* to = core::data<T>(original) + plane * lanes.length * lanes.inner;
            const T* from = core::data<T>(blended) + plane * length * lanes.inner;
            std::fill_n(to, lanes.length * lanes.inner, T{0});
            for_each_row(0, length, lanes.inner, [=](int64_t i, int64_t inner) {
              unblend_row(to, from + i * inner, sources + i * count, weights + i * count, count, inner);
            });
          }
        });
  });
}

}  // namespace eagre::kernels
