// The classification losses in all their ranks and options.
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/precision.hpp"
#include "ops/softmax/class_loss.hpp"
#include "ops/softmax/softmax.hpp"

namespace eagre {
namespace {

int64_t class_dim(const Tensor& scores) { return scores.dim() == 1 ? 0 : 1; }
int64_t class_count(const Tensor& scores) { return scores.size(class_dim(scores)); }

void check_scores(std::string_view op, const Tensor& scores, const Tensor& weight) {
  if (scores.dim() == 0)
    fail(op, "expected an input of shape [classes] or [batch, classes, ...], got a 0-d tensor");
  ops::check_softmax_dtype(op, scores.dtype());
  if (!weight.defined()) return;
  if (weight.dim() != 1 || weight.numel() != class_count(scores))
    fail(op, "expected a weight for each of ", class_count(scores), " classes, got shape ", weight.sizes());
  if (weight.dtype() != scores.dtype())
    fail(op, "expected a ", scores.dtype(), " weight, got ", weight.dtype());
}

ops::ClassTargets class_targets(std::string_view op, const Tensor& scores, const Tensor& target,
                                const Tensor& weight, int64_t ignore_index) {
  core::Shape expected(scores.sizes());
  expected.erase_at(class_dim(scores));
  if (target.sizes() != expected && !(scores.dim() == 1 && target.sizes() == IntArrayRef(1)))
    fail(op, "expected targets of shape ", expected, " for an input of shape ", scores.sizes(), ", got ",
         target.sizes(), scores.dim() > 2 ? "; the classes lie along dimension 1 of the input" : "");
  if (target.dtype() != kInt64 && target.dtype() != kUInt8)
    fail(op, "expected int64 class indices, got ", target.dtype(), "; convert with to(kInt64)");
  if (ops::is_tracked(weight)) fail(op, "the weight of the classes cannot require a gradient; detach it");
  return {to(target.dim() == 1 ? target : reshape(target, target.numel()), kInt64), weight,
          core::ints(ignore_index)};
}

Tensor as_rows(const Tensor& scores, const ops::ClassTargets& targets) {
  if (scores.dim() == 2) return scores;
  return reshape(movedim(scores, class_dim(scores), -1), {targets.indices.numel(), class_count(scores)});
}

// Unreduced losses take the shape of the scores without their classes.
Tensor from_rows(const Tensor& loss, const Tensor& scores, const Tensor& target, Reduction reduction) {
  if (reduction != Reduction::None || scores.dim() == 2) return loss;
  return reshape(loss, scores.dim() == 1 ? IntArrayRef() : target.sizes());
}

Tensor smoothed_cross_entropy(const Tensor& rows, const ops::ClassTargets& targets, Reduction reduction,
                              double smoothing) {
  const Tensor logs = log_softmax(rows, 1);
  const auto [loss, total_weight] = ops::negative_log_likelihood(logs, targets, reduction);
  Tensor uniform = masked_fill(sum(targets.weight.defined() ? logs * targets.weight : logs, 1),
                               targets.indices == core::ints_of(targets.ignored)[0], 0);
  if (reduction != Reduction::None) uniform = sum(uniform);
  if (reduction == Reduction::Mean) uniform = uniform / total_weight;
  return loss * (1 - smoothing) - uniform * (smoothing / static_cast<double>(rows.size(1)));
}

Tensor cross_entropy_of_probabilities(const Tensor& logits, const Tensor& target, const Tensor& weight,
                                      Reduction reduction, double smoothing) {
  const int64_t dim = class_dim(logits);
  const auto classes = static_cast<double>(class_count(logits));
  const Tensor shares = smoothing > 0 ? target * (1 - smoothing) + smoothing / classes : target;
  const Tensor logs = log_softmax(logits, dim);
  // A class that both rule out costs nothing.
  Tensor terms = masked_fill(logs, (shares == 0) & isinf(logs), 0) * shares;
  if (weight.defined()) {
    core::Shape sizes(static_cast<size_t>(logits.dim() - dim), 1);
    sizes[0] = weight.numel();
    terms = std::move(terms) * reshape(weight, sizes);
  }
  if (reduction == Reduction::Sum) return -sum(terms);
  return reduction == Reduction::Mean ? -mean(sum(terms, dim)) : -sum(terms, dim);
}

}  // namespace

Tensor nll_loss(const Tensor& self, const Tensor& target, const Tensor& weight, Reduction reduction,
                int64_t ignore_index) {
  if (auto wide = ops::in_float32(nll_loss, self, target, weight, reduction, ignore_index)) return *wide;
  check_scores("nll_loss", self, weight);
  const ops::ClassTargets targets = class_targets("nll_loss", self, target, weight, ignore_index);
  return from_rows(ops::negative_log_likelihood(as_rows(self, targets), targets, reduction).loss, self,
                   target, reduction);
}

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, const Tensor& weight, Reduction reduction,
                          int64_t ignore_index, double label_smoothing) {
  if (auto wide =
          ops::in_float32(cross_entropy_loss, self, target, weight, reduction, ignore_index, label_smoothing))
    return *wide;
  constexpr std::string_view kOp = "cross_entropy";
  check_scores(kOp, self, weight);
  if (!(label_smoothing >= 0 && label_smoothing <= 1))
    fail(kOp, "expected a label_smoothing from 0 to 1, got ", label_smoothing);
  if (target.sizes() == self.sizes()) {
    if (!target.is_floating_point())
      fail(kOp, "a target of the input's shape ", self.sizes(), " holds probabilities, but its dtype is ",
           target.dtype());
    if (ignore_index >= 0)
      fail(kOp, "ignore_index ", ignore_index, " needs class indices, but the target holds probabilities");
    return cross_entropy_of_probabilities(self, target, weight, reduction, label_smoothing);
  }
  const ops::ClassTargets targets = class_targets(kOp, self, target, weight, ignore_index);
  const Tensor rows = as_rows(self, targets);
  const Tensor loss = label_smoothing > 0 ? smoothed_cross_entropy(rows, targets, reduction, label_smoothing)
                                          : ops::softmax_cross_entropy(rows, targets, reduction);
  return from_rows(loss, self, target, reduction);
}

}  // namespace eagre
