// Data-parallel training over MPI. Link `Eagre::distributed`; `eagre.hpp` does not include this header.
//
// A collective is a function that every rank has to call, in the same order. If the ranks make different
// calls, each gets an `Error` that says how they differ.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "eagre/data/loader.hpp"
#include "eagre/io/checkpoint.hpp"
#include "eagre/nn/module_base.hpp"

namespace eagre::distributed {

/// The options of `run`.
struct JobOptions {
  /// How long a rank waits for the others before it gives the job up.
  double timeout_seconds = 1800;
};

/// Calls `body` as this process's part of the job. The rest of this header works only within it, and only on
/// this thread. Without a launcher the job has one rank.
///
/// It starts MPI unless the program has, which then needs the thread level `MPI_THREAD_FUNNELED` or more. It
/// divides the threads among the ranks that share cores unless `EAGRE_NUM_THREADS` is set, and gives unseeded
/// ranks the seed of rank 0. If `body` throws, it prints the message and ends every rank with status 1.
void run(const std::function<void()>& body, JobOptions options = {});

/// This process's number, from 0, and the number of processes.
int rank();
int world_size();

/// How `all_reduce` combines the ranks' values.
enum class ReduceOp : uint8_t { Sum, Mean, Product, Min, Max };

/// @name Collectives on tensors
/// They have no gradients: a backward pass that reaches one throws.
/// @{
/// Replaces `tensor` by the elementwise combination of every rank's, and returns it.
Tensor all_reduce(const Tensor& tensor, ReduceOp op = ReduceOp::Sum);
/// Overwrites `tensor` with that of the rank `source`, and returns it.
Tensor broadcast(const Tensor& tensor, int source = 0);
/// Returns every rank's tensor, by rank. They may differ in their first dim.
std::vector<Tensor> all_gather(const Tensor& tensor);
/// Returns once every rank has called it.
void barrier();
/// @}

/// Returns `options` for a loader that serves this rank's share of each batch; `batch_size` counts the
/// examples of all ranks. No example is repeated or left out, so shares may differ by one, and may be empty.
/// A collective: every rank gets the seed of rank 0.
data::LoaderOptions sharded(data::LoaderOptions options);

/// A collective in which rank 0 writes the file. If that fails, every rank throws.
void save_checkpoint(const std::string& path, const io::Checkpoint& checkpoint);
/// A collective in which every rank reads the file, which any number of ranks may have written.
void load_checkpoint(const std::string& path, const io::Checkpoint& checkpoint);

/// The options of `DataParallel`.
struct DataParallelOptions {
  /// Gradients are sent as soon as this many bytes are ready. The default takes about a millisecond at
  /// 10 Gbit/s, which is long beside a message's latency.
  int64_t bucket_bytes = int64_t{1} << 20U;
  /// Whether each step ends by copying the buffers of rank 0, such as batch statistics, to the others.
  bool broadcast_buffers = true;
};

/// What `DataParallel::backward` did.
struct StepSummary {
  double loss = 0;                 ///< The weighted mean of all ranks' losses.
  double weight = 0;               ///< The sum of their weights.
  int64_t bytes = 0;               ///< The size of the gradients, buffers and totals that were exchanged.
  int64_t buckets = 0;             ///< How many all-reduces carried the gradients.
  int64_t overlapped_buckets = 0;  ///< How many of them this rank started while backward was running.
};

/// Keeps the ranks' copies of a model equal, by giving them the same gradients:
///
///     optimizer.zero_grad();
///     parallel.backward(cross_entropy_loss(model(x), y), x.size(0));
///     optimizer.step();
///
/// While it lives, any other backward pass that adds to the model's gradients throws.
class DataParallel {
 public:
  /// A collective. It refuses models that differ, copies the parameters and buffers of rank 0 to the others,
  /// and gives each rank random numbers of its own. `model` must outlive it.
  explicit DataParallel(nn::ModuleBase& model, DataParallelOptions options = {});
  DataParallel(const DataParallel&) = delete;
  DataParallel& operator=(const DataParallel&) = delete;
  ~DataParallel();

  /// A collective. It adds to each parameter's `grad()` the gradient of the weighted mean of all ranks'
  /// losses, those given to `accumulate` included. A parameter that no rank used is left alone.
  ///
  /// For a loss that is a mean, `weight` is the number of its terms. With a weight of 0, `loss` is ignored.
  StepSummary backward(const Tensor& loss, double weight = 1);

  /// Runs backward without any communication, and keeps the gradients for the next `backward`.
  void accumulate(const Tensor& loss, double weight = 1);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace eagre::distributed
