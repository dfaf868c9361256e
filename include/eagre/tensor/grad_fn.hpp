#pragma once

#include <memory>
#include <string>
#include <utility>

namespace eagre {

/// Tells which recorded op made a tensor.
class GradFn {
 public:
  explicit GradFn(std::string name) : name_(std::move(name)) {}

  /// Such as "MulBackward0", or the name of a custom op. A composed op goes by its last primitive.
  std::string name() const { return name_; }

 private:
  std::string name_;
};

}  // namespace eagre
