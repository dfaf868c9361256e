// How the model in a folder reads and writes text: its tokeniser, its end tokens and its chat template.
#pragma once

#include "language/chat_template.hpp"
#include "language/tokenizer.hpp"

namespace samples {

class Dialect {
 public:
  explicit Dialect(std::string folder);

  /// The tokens of a text from its beginning, or of a conversation, which brings its own special tokens.
  Ids begin(std::string_view text) const { return tokenizer.opened(tokenizer.encode(text)); }
  Ids converse(const std::vector<Message>& messages, bool asks) const;
  /// Adds the token that ends a text, unless it is there.
  Ids finish(Ids ids) const;

  Tokenizer tokenizer;
  Ids stops;  ///< Each ends an answer, and the first is the one to teach.

 private:
  ChatTemplate read_template() const;

  std::string folder_;
  mutable std::optional<ChatTemplate> template_;  // Plain text has no need of one that works.
};

}  // namespace samples
