// The optimisers' steps: each reads and writes every element of a parameter and its buffers once.
//
// Gradients that a dtype holds can have squares that it does not. A buffer of squares then holds the root,
// negated to tell it apart.
#pragma once

#include <array>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// A step descends along `sign * gradient + weight_decay * parameter`.
struct GradientTerms {
  double sign = 1;
  double weight_decay = 0;
};

/// Its one buffer, which is optional, is the velocity.
struct SgdRule {
  GradientTerms gradient;
  double lr = 0;
  double momentum = 0;
  double gradient_share = 1;  ///< How much of the gradient enters the velocity.
  bool nesterov = false;
};

/// Its buffers are the mean, the mean square and, optionally, the largest mean square.
struct AdamRule {
  GradientTerms gradient;
  double shrink = 1;  ///< Multiplies the parameter first.
  double beta1 = 0;
  double beta2 = 0;
  double eps = 0;
  double step_size = 0;        ///< The learning rate over the bias of the mean.
  double root_correction = 1;  ///< Undoes the bias of the root mean square.
  /// With a share of the gradient, which looks ahead as Nesterov's momentum does, this blend replaces the
  /// mean.
  double mean_share = 1;
  double gradient_share = 0;
};

/// Its buffers are the mean square and, optionally, the mean, the velocity and, with the mean, the variance.
struct RmspropRule {
  GradientTerms gradient;
  double lr = 0;
  double alpha = 0;
  double eps = 0;
  double momentum = 0;
};

/// Its one buffer is the sum of squares.
struct AdagradRule {
  GradientTerms gradient;
  double lr = 0;
  double eps = 0;
};

/// Its buffers are the mean squares of the gradients and of the steps.
struct AdadeltaRule {
  GradientTerms gradient;
  double lr = 0;
  double rho = 0;
  double root_of_eps = 0;
};

inline constexpr size_t kMostUpdateBuffers = 4;

/// Runs of `count` elements that correspond one to one. A buffer that is not in use is null.
struct UpdateArrays {
  void* parameter;
  const void* gradient;
  std::array<void*, kMostUpdateBuffers> buffers;
  int64_t count;
  Dtype dtype;
};

/// Collects the updates of many parameters, so that threads share them by elements and meet only once.
/// The caller counts the writes.
template <class Rule>
class ParameterUpdates {
 public:
  ParameterUpdates(std::string_view op, size_t expected) : op_(op) { jobs_.reserve(expected); }

  /// The tensors, of one shape and any layouts, must outlive `run`. An undefined buffer starts as zeros, and
  /// a buffer that is laid out differently from its parameter is replaced by a copy that is not.
  void add(const Rule& rule, const Tensor& parameter, const Tensor& gradient,
           std::array<Tensor*, kMostUpdateBuffers> buffers);
  void run();

 private:
  struct Job {
    Rule rule;
    UpdateArrays arrays;
    int64_t start;  ///< How many elements the jobs before it have.
  };

  bool are_disjoint() const;
  void run_range(int64_t begin, int64_t end) const;

  std::string_view op_;
  std::vector<Job> jobs_;
  int64_t elements_ = 0;
  std::vector<Tensor> gradient_copies_;
  std::vector<std::pair<Tensor, Tensor>> stand_ins_;  ///< A parameter with gaps, and its dense copy.
};

}  // namespace eagre::kernels
