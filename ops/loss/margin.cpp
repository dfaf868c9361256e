// Losses that ask for a margin between scores or between distances.
#include <cmath>

#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/loss/reduced.hpp"

namespace eagre {
namespace {

using ops::reduced;
using ops::refuse_all_pairs;

void check_scores(std::string_view op, const Tensor& scores, const Tensor& target) {
  if (scores.dim() > 2 || (scores.dim() > 0 && scores.size(-1) == 0))
    fail(op, "expected scores of shape [batch, classes] or [classes], got ", scores.sizes());
  if (target.dtype() != kInt64 && target.dtype() != kInt32)
    fail(op, "expected a target of class indices, got ", target.dtype());
}

Tensor as_rows(const Tensor& x) { return x.dim() == 2 ? x : reshape(x, {1, x.numel()}); }

}  // namespace

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                           Reduction reduction) {
  if (input1.dim() != input2.dim() || input1.dim() != target.dim()) {
    fail("margin_ranking_loss", "expected inputs and a target of one rank, got shapes ", input1.sizes(), ", ",
         input2.sizes(), " and ", target.sizes());
  }
  return reduced(clamp_min(target * (input2 - input1) + margin, 0), reduction);
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin, Reduction reduction) {
  refuse_all_pairs("hinge_embedding_loss", self, target);
  return reduced(where(target != 1, clamp_min(margin - self, 0), 0) + where(target != -1, self, 0),
                 reduction);
}

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  refuse_all_pairs("soft_margin_loss", self, target);
  return reduced(-log_sigmoid(self * target), reduction);
}

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, Scalar p, Scalar margin,
                         const Tensor& weight, Reduction reduction) {
  constexpr std::string_view kOp = "multi_margin_loss";
  check_scores(kOp, self, target);
  const Tensor scores = as_rows(self);
  const int64_t batch = scores.size(0), classes = scores.size(1);
  if (p.to<double>() != 1 && p.to<double>() != 2) fail(kOp, "expected a p of 1 or 2, got ", p);
  if (target.dim() > 1 || target.numel() != batch)
    fail(kOp, "expected one class for each row of ", self.sizes(), ", got shape ", target.sizes());
  if (weight.defined() && (weight.dim() > 1 || weight.numel() != classes))
    fail(kOp, "expected one weight for each of ", classes, " classes, got shape ", weight.sizes());

  const Tensor right =
      reshape(ops::within_domain(kOp, "the index of a class", target, (target >= 0) & (target < classes)),
              {batch, 1});
  const Tensor hinges = scatter(relu(scores - (gather(scores, 1, right) - margin)), 1, right, 0);
  Tensor losses = mean(p.to<double>() == 1 ? hinges : square(hinges), 1);
  if (weight.defined()) losses = losses * take(weight, flatten(right));
  return reduced(reshape(losses, target.sizes()), reduction);
}

Tensor multilabel_margin_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  constexpr std::string_view kOp = "multilabel_margin_loss";
  check_scores(kOp, self, target);
  const Tensor scores = as_rows(self);
  const int64_t classes = scores.size(1);
  if (target.dim() > 2 || as_rows(target).sizes() != scores.sizes())
    fail(kOp, "expected a target of the input's shape ", self.sizes(), ", got ", target.sizes());
  Tensor labels = as_rows(
      ops::within_domain(kOp, "the index of a class, or -1", target, (target >= -1) & (target < classes)));
  Tensor is_listed = cumsum(labels < 0, 1) == 0;
  // Lists are mostly short, and the work is in proportion to the longest.
  const int64_t longest = ops::bound_of(sum(is_listed, 1), classes);
  is_listed = narrow(is_listed, 1, 0, longest);
  labels = where(is_listed, narrow(labels, 1, 0, longest), 0);

  const Tensor is_wrong = scatter_add(zeros(scores.sizes(), kBool), 1, labels, is_listed).logical_not();
  const Tensor bars = where(is_listed, gather(scores, 1, labels) - 1, INFINITY);
  const Tensor hinges = relu(unsqueeze(where(is_wrong, scores, -INFINITY), 1) - unsqueeze(bars, 2));
  const Tensor losses = sum(hinges, {1, 2}) / classes;
  return reduced(self.dim() == 2 ? losses : squeeze(losses, 0), reduction);
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const Tensor& weight,
                                   Reduction reduction) {
  const Tensor losses = binary_cross_entropy_with_logits(input, target, weight, {}, Reduction::None);
  return reduced(mean(losses, -1), reduction);
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                             Reduction reduction) {
  constexpr std::string_view kOp = "cosine_embedding_loss";
  // What PyTorch adds to a squared length.
  constexpr double kLeastSquare = 1e-12;
  if (target.dim() > 1 || input1.dim() != target.dim() + 1 || input2.dim() != input1.dim()) {
    fail(kOp, "expected two vectors and a 0-d target, or two matrices and a 1-d one, got shapes ",
         input1.sizes(), ", ", input2.sizes(), " and ", target.sizes());
  }
  const Tensor signs = ops::within_domain(kOp, "targets of 1 or -1", target, abs(target) == 1);
  const auto length = [](const Tensor& x) { return sqrt(sum(x * x, -1) + kLeastSquare); };
  const Tensor cosine = sum(input1 * input2, -1) / length(input1) / length(input2);
  return reduced(where(signs == 1, 1 - cosine, clamp_min(cosine - margin, 0)), reduction);
}

Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                                         const DistanceFunction& distance_function, double margin, bool swap,
                                         Reduction reduction) {
  if (anchor.dim() != positive.dim() || anchor.dim() != negative.dim()) {
    fail("triplet_margin_loss", "expected an anchor, a positive and a negative of one rank, got shapes ",
         anchor.sizes(), ", ", positive.sizes(), " and ", negative.sizes());
  }
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return distance_function ? distance_function(a, b) : pairwise_distance(a, b);
  };
  const Tensor near = distance(anchor, positive);
  Tensor far = distance(anchor, negative);
  if (swap) far = minimum(far, distance(positive, negative));
  return reduced(clamp_min(margin + near - far, 0), reduction);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, Reduction reduction) {
  const auto distance = [p, eps](const Tensor& a, const Tensor& b) {
    return pairwise_distance(a, b, p, eps);
  };
  return triplet_margin_with_distance_loss(anchor, positive, negative, distance, margin, swap, reduction);
}

}  // namespace eagre
