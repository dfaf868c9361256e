// A user's file of text or of JSON Lines, as passages of tokens to learn.
#pragma once

#include "eagre/tensor.hpp"
#include "language/dialect.hpp"

namespace samples {

/// The label of a position that is not learnt.
inline constexpr int64_t kNoLabel = -100;

/// Tokens, and for each the one that follows it, or `kNoLabel` if that is not to be learnt.
struct Passage {
  Ids ids, labels;
};

struct Corpus {
  /// No passage is longer than `context`.
  Corpus(const std::string& path, const std::string& encoding, const Dialect& dialect, int64_t context);

  std::vector<Passage> training, held_out;
  bool has_conversations = false;
  int64_t long_rows = 0;  ///< How many rows were cut into several passages.
  uint32_t checksum = 0;  ///< Of the tokens and labels, so it is the same however the file was saved.
  int64_t largest_id = 0;
};

/// Ids and labels of shape `[passages, longest]`. No token looks at the padding, which comes after it.
std::pair<eagre::Tensor, eagre::Tensor> batch_of(const std::vector<Passage>& passages);

}  // namespace samples
