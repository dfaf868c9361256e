// Text to token ids and back, by a tokenizer.json of Hugging Face's that describes byte-level BPE.
#pragma once

#include <optional>

#include "language/byte_pairs.hpp"
#include "language/pattern.hpp"

namespace samples {

class Tokenizer {
 public:
  /// Refuses by name whatever it does not implement. `truncation` and `padding` are left to the caller.
  explicit Tokenizer(const std::string& path) : Tokenizer(Json::read(path)) {}
  explicit Tokenizer(const Json& file);

  Ids encode(std::string_view text) const;
  /// Adds what the file puts before every text, such as a token for its beginning, and after it.
  Ids opened(const Ids& ids) const;
  Ids closed(Ids ids) const;

  /// Bytes that are not UTF-8 become U+FFFD, and an id without a token becomes nothing.
  std::string decode(const Ids& ids) const;

 private:
  struct Added {
    std::string text;
    int64_t id;
  };
  /// By their first byte, the longest first.
  using AddedTokens = std::array<std::vector<Added>, 256>;
  using Visit = std::function<void(std::string_view)>;

  /// One stage of cutting text into words.
  struct Cut {
    std::optional<Pattern> pattern;
    bool drops_gaps = false, drops_matches = false, adds_space = false;
  };

  void read_normalizer(const Json& normalizer);
  void read_cuts(const Json& cutter, bool& reaches_bytes);
  void read_frame(const Json& processor);
  void read_added(const Json& token);

  static void split_at(const AddedTokens& tokens, std::string_view text, Ids& ids, const Visit& visit_gap);
  std::string normalized(std::string_view text) const;
  void encode_words(std::string_view text, size_t stage, Ids& ids) const;

  BytePairs pairs_;
  std::vector<int> normal_forms_;
  std::vector<Cut> cuts_;
  AddedTokens added_raw_, added_normalized_;
  Ids opening_, closing_;
  std::vector<std::string> texts_;
};

}  // namespace samples
