// Losses of [rows, classes] scores against one class index for each row.
#pragma once

#include "eagre/ops/loss.hpp"

namespace eagre::ops {

struct ClassTargets {
  Tensor indices;  ///< int64, of shape [rows].
  Tensor weight;   ///< Optional, of shape [classes].
  Tensor ignored;  ///< An `ints` value: the index of the rows that do not count.
};

struct ClassLoss {
  Tensor loss;
  Tensor total_weight;  ///< What the mean divides by. It takes no gradient.
};

/// The scores are log-probabilities.
ClassLoss negative_log_likelihood(const Tensor& scores, const ClassTargets& targets, Reduction reduction);

/// The scores are logits. Their log-probabilities are never stored.
Tensor softmax_cross_entropy(const Tensor& scores, const ClassTargets& targets, Reduction reduction);

}  // namespace eagre::ops
