#pragma once

#include <stdexcept>

namespace eagre {

/// Every failure that the library reports. The message names the operation and what to change.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace eagre
