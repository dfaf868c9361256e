#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace eagre::core {

/// The value of an environment variable that turns something on. Empty if it is unset or is 0.
inline std::string switch_setting(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting == nullptr || std::string_view(setting) == "0" ? "" : setting;
}

}  // namespace eagre::core
