// Gradients packed into a few flat tensors, each of which is summed over the ranks by one all-reduce.
#pragma once

#include <optional>
#include <vector>

#include "toolkit/distributed/transfer.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

/// Parameters are named by their index. Every rank starts its buckets in the same order, whatever the order
/// in which its gradients arrive.
class Buckets {
 public:
  /// Makes room for those of `parameters` that require a gradient. The last ones go first, as in backward.
  Buckets(TensorList parameters, int64_t bucket_bytes);

  int64_t count() const { return std::ssize(buckets_); }
  int64_t started() const { return static_cast<int64_t>(started_); }
  int64_t bytes() const;

  /// Adds `weight * gradient` to this rank's sum, unless its bucket has started, and tells whether it did.
  bool add(size_t parameter, const Tensor& gradient, double weight);
  bool has_gradient(size_t parameter) const { return places_[parameter].has_gradient; }
  /// Notes that nothing more will be added to this parameter's sum.
  void close(size_t parameter);

  /// Starts the buckets whose parameters are all closed, and moves the started ones along.
  void advance(std::string_view op);
  /// Starts the rest. A parameter that has no gradient here counts as zeros.
  void start_all(std::string_view op);
  /// Waits for the sum over all ranks.
  Tensor total(size_t parameter);
  /// Waits for every bucket, and empties it for the next step.
  void clear();

 private:
  struct Place {
    size_t bucket = 0;
    int64_t offset = 0;
    Tensor sum;  // A view of the bucket, or undefined for a frozen parameter.
    bool has_gradient = false, is_closed = false;
  };
  struct Bucket {
    Dtype dtype;
    int64_t length = 0;
    std::vector<size_t> parameters;
    size_t closed = 0;
    Tensor sums;
    std::optional<Transfer> transfer;
  };

  void start_next(std::string_view op);

  std::vector<Place> places_;
  std::vector<Bucket> buckets_;
  size_t started_ = 0;
};

}  // namespace eagre::distributed
#pragma GCC visibility pop
