#pragma once

#include <stdexcept>
#include <string>

/// `text` with `now` in the first place of `before`.
inline std::string edited(std::string text, const std::string& before, const std::string& now) {
  const size_t place = text.find(before);
  if (place == std::string::npos) throw std::logic_error("the text lacks " + before);
  return text.replace(place, before.size(), now);
}
