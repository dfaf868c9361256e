// The state that `run` sets up for its body.
#pragma once

#include <mpi.h>

#include <string_view>
#include <thread>

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

struct Job {
  /// Every rank starts the operations on one communicator in the same order. A bucket of gradients starts
  /// whenever it is full, perhaps before a hook's collective on one rank and after it on another, so buckets
  /// have their own.
  MPI_Comm calls = MPI_COMM_NULL, buckets = MPI_COMM_NULL;
  int rank = 0, size = 1;
  double timeout_seconds = 0;
  std::thread::id thread = std::this_thread::get_id();
  /// This rank left an exchange half done, so no later one could be matched with the others'.
  bool is_broken = false;
};

/// The running job. Throws unless `op` may communicate here and now.
Job& job(std::string_view op);

/// Throws unless `status`, which an MPI function returned, is a success.
void check_mpi(std::string_view op, int status);

}  // namespace eagre::distributed
#pragma GCC visibility pop
