// MPI hangs, or mixes up memory, when ranks make different calls. So each collective begins with the same
// small exchange, in which the ranks compare what they are about to do.
#pragma once

#include <functional>
#include <string>

#include "toolkit/distributed/transfer.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

/// Compares `op` and `details` with the other ranks'. If they differ, every rank gets an `Error` that quotes
/// the first line that does, and they can go on together.
class Agreement {
 public:
  explicit Agreement(std::string_view op, const std::string& details = {});

  /// Whether the ranks are known to agree.
  bool poll();
  void wait();

 private:
  std::string_view op_;
  std::string description_;
  Transfer digests_;
  bool is_reached_ = false;
};

inline void agree(std::string_view op, const std::string& details = {}) { Agreement(op, details).wait(); }

/// Calls `action`, which does not communicate. If it throws on any rank, every rank throws.
void succeed_together(std::string_view op, const std::function<void()>& action);

}  // namespace eagre::distributed
#pragma GCC visibility pop
