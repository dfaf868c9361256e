// Byte-pair encoding (Sennrich et al., 2016) over bytes, as in GPT-2.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "language/json.hpp"

namespace samples {

using Ids = std::vector<int64_t>;

class BytePairs {
 public:
  /// Takes the `model` of a tokenizer.json.
  explicit BytePairs(const Json& model);

  /// Appends the tokens of a word. As in Hugging Face's tokenizers, a byte that has no token becomes the
  /// unknown token if there is one, and is otherwise left out.
  void encode(std::string_view word, Ids& ids) const;

  /// The id of each run of bytes that is a token.
  const std::unordered_map<std::string, int64_t>& vocabulary() const { return ids_; }

  /// A token's id in the file, which has to be one that a table of embeddings could have.
  static int64_t id_in(const Json& value);

 private:
  static constexpr int64_t kNone = -1;

  struct Merge {
    size_t rank;
    int64_t id;
  };

  int64_t find(const std::string& bytes) const;
  const Merge* merge_of(int64_t left, int64_t right) const;
  void merge_all(Ids& symbols) const;

  std::unordered_map<std::string, int64_t> ids_;
  std::unordered_map<int64_t, Merge> merges_;
  std::array<int64_t, 256> byte_ids_{};
  int64_t unknown_ = kNone;
  bool fuses_unknown_, takes_whole_words_;
};

}  // namespace samples
