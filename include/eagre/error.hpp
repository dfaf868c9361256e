#pragma once

#include <stdexcept>
#include <string>

namespace eagre {

/// Every failure that the library reports. The message names the operation and what to change.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// libtorch's names for the message.
  std::string msg() const { return what(); }
  const char* what_without_backtrace() const noexcept { return what(); }
};

}  // namespace eagre
