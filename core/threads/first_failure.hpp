#pragma once

#include <exception>
#include <mutex>

namespace eagre::core {

/// The exception of the lowest-numbered task that fails, which does not depend on timing.
class FirstFailure {
 public:
  /// Within a handler, on any thread.
  void capture(int task) {
    const std::scoped_lock lock(mutex_);
    if (exception_ && task_ < task) return;
    exception_ = std::current_exception();
    task_ = task;
  }
  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr exception_;
  int task_ = 0;
};

}  // namespace eagre::core
