// Attention for one head, a block of queries and a block of keys at a time, so that the scores never leave
// the cache and memory is linear in the lengths.
#pragma once

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// How many queries are computed together. More of them share each key that is loaded, and fewer waste less
/// on the diagonal of a causal mask.
constexpr int64_t query_block(int64_t queries) { return queries <= 256 ? 32 : 64; }

template <class T>
struct AttentionHead {
  using Wide = core::Wide<T>;

  int64_t queries;
  int64_t keys;
  int64_t key_width;
  int64_t value_width;
  Wide scale;
  bool is_causal;
  Matrix<const T> query;
  Matrix<const T> key;
  Matrix<const T> value;
  Matrix<const Wide> mask;  ///< Optional: [queries, keys], added to the scores.
  Matrix<T> output;         ///< Has a column stride of one.
  /// [2, queries], with a column stride of one: what was subtracted from each query's scores, and what their
  /// exponentials were multiplied by.
  Matrix<Wide> statistics;
};

/// All but `output` have a column stride of one.
template <class T>
struct AttentionGradients {
  Matrix<const T> output;
  Matrix<T> query;
  Matrix<T> key;
  Matrix<T> value;
};

// Each divides the queries into `parts` parallel tasks. No size is zero.

/// Fills the output and the statistics.
template <class T>
void attend(const AttentionHead<T>& head, int parts);

/// Reads the output and the statistics, and fills the gradients of the query, the key and the value.
template <class T>
void attend_backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients, int parts);

/// The same two for 16-bit floats. A head is widened while it is worked on, and so stays in the cache.
template <core::Half T>
void attend_widened(const AttentionHead<T>& head, int parts);
template <core::Half T>
void attend_widened_backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients, int parts);

}  // namespace eagre::kernels
