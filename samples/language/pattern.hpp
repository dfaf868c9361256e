// Regular expressions over UTF-8, as tokenizer.json writes them.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace samples {

class Pattern {
 public:
  explicit Pattern(std::string_view expression);

  /// Calls `visit(piece, is_match)` on each match and on what lies between them, in order. No piece is empty.
  void split(std::string_view text, const std::function<void(std::string_view, bool)>& visit) const;
  bool occurs_in(std::string_view text) const;

 private:
  std::shared_ptr<void> code_;
};

}  // namespace samples
