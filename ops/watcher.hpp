// How the engine learns which tensors a user's closure reads and writes, since it cannot see its captures.
#pragma once

#include "core/thread_state.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

/// How a tensor is read.
enum class Reading : uint8_t {
  Differentiable,  ///< By an op that would pass a gradient to it, if recording were on.
  Constant,        ///< By an op that never does, such as `detach` or a comparison.
  Raw,             ///< By C++ code, through `item`, `to_vector` or its address.
};

/// While it lives, it is told what this thread's ops do, as are the watchers outside it.
class Watcher {
 public:
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  /// Calls `tell(Watcher&)` for each. The ops that they run themselves go unwatched.
  template <class Tell>
  static void tell_all(const Tell& tell) {
    Watcher* const innermost = core::thread_state().watcher;
    if (innermost == nullptr) [[likely]]
      return;
    const core::Override paused(core::thread_state().watcher, nullptr);
    for (Watcher* watcher = innermost; watcher != nullptr; watcher = watcher->outer_) tell(*watcher);
  }

  virtual void before_read(const Tensor& /*tensor*/, Reading /*reading*/) {}
  virtual void before_write(const Tensor& /*target*/) {}
  virtual void after_op(TensorList /*results*/) {}
  /// Whether the address of `tensor` is only lent to the watched code, which neither writes nor keeps it.
  virtual bool lends(const Tensor& /*tensor*/) const { return false; }

 protected:
  Watcher() : outer_(std::exchange(core::thread_state().watcher, this)) {}
  ~Watcher() { core::thread_state().watcher = outer_; }

 private:
  Watcher* outer_;
};

inline void tell_of_read(const Tensor& tensor, Reading reading) {
  Watcher::tell_all([&](Watcher& watcher) {
    if (tensor.defined()) watcher.before_read(tensor, reading);
  });
}

}  // namespace eagre::ops
