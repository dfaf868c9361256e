// Losses that ask for a margin between scores or between distances.
#include <algorithm>
#include <vector>

#include "core/dispatch.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/domain.hpp"
#include "ops/layout.hpp"
#include "ops/loss/reduced.hpp"
#include "ops/precision.hpp"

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

// Returns the loss of one row of scores, and fills in its slopes. `is_wrong` is room for a flag for each
// class.
template <class T>
T hinge_row(const T* scores, IntArrayRef labels, T* slopes, std::vector<uint8_t>& is_wrong) {
  const int64_t classes = std::ssize(labels);
  const auto [least, most] = std::ranges::minmax(labels);
  if (least < -1 || most >= classes)
    fail("multilabel_margin_loss", "expected the index of a class, or -1, got ", least < -1 ? least : most);
  const IntArrayRef listed = labels.slice(0, std::ranges::find(labels, -1) - labels.begin());
  is_wrong.assign(classes, 1);
  for (const int64_t right : listed) is_wrong[right] = 0;
  std::fill_n(slopes, classes, T{0});
  double total = 0;
  for (const int64_t right : listed) {
    int64_t count = 0;
    for (int64_t other = 0; other < classes; ++other) {
      // Without a branch, which scores of any order would mislead. NaN passes through.
      const T lead = scores[other] - scores[right] + 1;
      const std::array<T, 2> hinge = {0, lead};
      const int counts = is_wrong[other] & static_cast<int>(!(lead <= 0));
      total += hinge[counts];
      slopes[other] += static_cast<T>(counts);
      count += counts;
    }
    slopes[right] -= static_cast<T>(count);
  }
  for (int64_t i = 0; i < classes; ++i) slopes[i] /= static_cast<T>(classes);
  return static_cast<T>(total / static_cast<double>(classes));
}

// As a composition, every row would cost as much as the one with the longest list. Inputs: scores and labels,
// with the classes last. Outputs: the losses, and their slopes, which are constant between kinks.
struct MultilabelMargin final : ops::Primitive {
  constexpr MultilabelMargin()
      : Primitive("multilabel_margin_loss", {.outputs = 2, .auxiliary_outputs = 1}) {}

  void infer(const ops::Call& call, ops::Outputs outputs) const override {
    const Tensor& scores = call.inputs[0];
    outputs[0] = core::placeholder(scores.sizes().slice(0, scores.dim() - 1), scores.dtype(), name());
    outputs[1] = core::placeholder(scores.sizes(), scores.dtype(), name());
  }
  void compute(const ops::Call& call, ops::Outputs outputs) const override {
    // A list is mostly short, and a pair of classes costs a few elements of a simple pass.
    constexpr int64_t kCost = 32;
    const Tensor scores = ops::row_major(call.inputs[0]), labels = ops::row_major(call.inputs[1]);
    const int64_t classes = scores.size(-1);
    for (const Tensor& output : outputs) core::allocate(output);
    core::visit_float(name(), scores.dtype(), [&]<class T>() {
      core::parallel_for(
          outputs[0].numel(), core::grain_for(kCost * classes), [&](int64_t begin, int64_t end) {
            std::vector<uint8_t> is_wrong;
            for (int64_t row = begin; row < end; ++row) {
              const int64_t first = row * classes;
              core::data<T>(outputs[0])[row] = hinge_row(
                  core::data<T>(scores) + first, IntArrayRef(core::data<int64_t>(labels) + first, classes),
                  core::data<T>(outputs[1]) + first, is_wrong);
            }
          });
    });
  }
  void gradient(const ops::Backward& backward) const override {
    backward.set(0, unsqueeze(backward.dy(), -1) * backward.outputs[1]);
  }
  bool batch(ops::Batching& batching) const override { return batching.over_leading_dim(); }
};

}  // namespace

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                           Reduction reduction) {
  if (auto wide = ops::in_float32(margin_ranking_loss, input1, input2, target, margin, reduction))
    return *wide;
  if (input1.dim() != input2.dim() || input1.dim() != target.dim()) {
    fail("margin_ranking_loss", "expected inputs and a target of one rank, got shapes ", input1.sizes(), ", ",
         input2.sizes(), " and ", target.sizes());
  }
  return reduced(clamp_min(target * (input2 - input1) + margin, 0), reduction);
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin, Reduction reduction) {
  if (auto wide = ops::in_float32(hinge_embedding_loss, self, target, margin, reduction)) return *wide;
  refuse_all_pairs("hinge_embedding_loss", self, target);
  return reduced(where(target != 1, clamp_min(margin - self, 0), 0) + where(target != -1, self, 0),
                 reduction);
}

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  if (auto wide = ops::in_float32(soft_margin_loss, self, target, reduction)) return *wide;
  refuse_all_pairs("soft_margin_loss", self, target);
  return reduced(-log_sigmoid(self * target), reduction);
}

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, Scalar p, Scalar margin,
                         const Tensor& weight, Reduction reduction) {
  if (auto wide = ops::in_float32(multi_margin_loss, self, target, p, margin, weight, reduction))
    return *wide;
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
  if (auto wide = ops::in_float32(multilabel_margin_loss, self, target, reduction)) return *wide;
  constexpr std::string_view kOp = "multilabel_margin_loss";
  check_scores(kOp, self, target);
  const Tensor scores = as_rows(self);
  if (target.dim() > 2 || as_rows(target).sizes() != scores.sizes())
    fail(kOp, "expected a target of the input's shape ", self.sizes(), ", got ", target.sizes());
  const Tensor losses = ops::apply<MultilabelMargin>({}, scores, to(as_rows(target), kInt64))[0];
  return reduced(self.dim() == 2 ? losses : squeeze(losses, 0), reduction);
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const Tensor& weight,
                                   Reduction reduction) {
  if (auto wide = ops::in_float32(multilabel_soft_margin_loss, input, target, weight, reduction))
    return *wide;
  const Tensor losses = binary_cross_entropy_with_logits(input, target, weight, {}, Reduction::None);
  return reduced(mean(losses, -1), reduction);
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                             Reduction reduction) {
  if (auto wide = ops::in_float32(cosine_embedding_loss, input1, input2, target, margin, reduction))
    return *wide;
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
  if (auto wide =
          ops::in_float32(triplet_margin_loss, anchor, positive, negative, margin, p, eps, swap, reduction))
    return *wide;
  const auto distance = [p, eps](const Tensor& a, const Tensor& b) {
    return pairwise_distance(a, b, p, eps);
  };
  return triplet_margin_with_distance_loss(anchor, positive, negative, distance, margin, swap, reduction);
}

}  // namespace eagre
