// Softmax, its logarithm and their gradients, on dense memory.
#pragma once

#include <cstdint>

namespace eagre::kernels {

/// Memory taken as [outer, length, inner], with the distributions along the middle.
struct SoftmaxShape {
  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// How many adjacent distributions are computed together where `inner` is not 1: enough to stream.
inline constexpr int64_t kSoftmaxBand = 256;

template <class T>
void softmax(T* y, const T* x, const SoftmaxShape& shape, bool is_log);

template <class T>
void softmax_gradient(T* dx, const T* dy, const T* y, const SoftmaxShape& shape, bool is_log);

/// The log-softmax of a row is `(x - largest) - log_sum`. Their sum would round away most of `log_sum`.
template <class T>
struct Normalizer {
  T largest;
  T log_sum;
};

/// These two serve the loops of a caller, one row at a time.
template <class T>
Normalizer<T> normalizer_of(const T* row, int64_t length);

template <class T>
void scaled_probabilities(T* result, const T* row, int64_t length, Normalizer<T> normalizer, T scale);

/// The grain for a loop over rows of this length.
int64_t softmax_grain(int64_t length);

}  // namespace eagre::kernels
