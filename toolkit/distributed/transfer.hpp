// Non-blocking MPI collectives on contiguous tensors. Every exchange goes through these, so that every wait
// has a time limit.
#pragma once

#include <string_view>
#include <vector>

#include "eagre/tensor.hpp"
#include "toolkit/distributed/job.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

/// A collective in flight, and the memory that it uses. `op` is a literal, which names it in errors.
/// Destroying one that has not finished breaks the job.
class Transfer {
 public:
  static Transfer all_reduce(std::string_view op, const Tensor& source, MPI_Op reduction,
                             MPI_Comm Job::*channel = &Job::calls);
  /// The result is `tensor` itself.
  static Transfer broadcast(std::string_view op, const Tensor& tensor, int root);
  /// The result is flat. `counts` has each rank's number of elements.
  static Transfer all_gather(std::string_view op, const Tensor& source, IntArrayRef counts);

  Transfer(Transfer&&) noexcept = default;
  Transfer& operator=(Transfer&&) = delete;
  ~Transfer();

  /// Lets MPI make progress, and tells whether the transfer has finished.
  bool poll();
  /// Returns the result once it is complete.
  Tensor wait();

 private:
  struct Memory {
    Tensor source, result;
    std::vector<int> counts, offsets;
  };

  Transfer(std::string_view op, Tensor source, Tensor result);
  MPI_Request* new_request() { return &requests_.emplace_back(MPI_REQUEST_NULL); }

  std::string_view op_;
  Job* job_;
  Memory memory_;
  std::vector<MPI_Request> requests_;
};

/// Every rank's `value`, by rank.
std::vector<int64_t> gather_numbers(std::string_view op, int64_t value);

/// Overwrites `tensors`, which may have any layouts and dtypes, with those of `root`, in one message.
/// Returns its size in bytes.
int64_t broadcast_together(std::string_view op, TensorList tensors, int root = 0);

}  // namespace eagre::distributed
#pragma GCC visibility pop
