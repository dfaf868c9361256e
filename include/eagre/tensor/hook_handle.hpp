#pragma once

#include <functional>
#include <utility>

namespace eagre {

/// Removes the hook that it was returned for. Dropping the handle leaves the hook in place.
class HookHandle {
 public:
  HookHandle() = default;
  explicit HookHandle(std::function<void()> remove) : remove_(std::move(remove)) {}

  /// Safe to call twice, from within the hook, or after the hook's owner is gone.
  void remove() {
    if (const auto action = std::exchange(remove_, nullptr)) action();
  }

 private:
  std::function<void()> remove_;
};

}  // namespace eagre
