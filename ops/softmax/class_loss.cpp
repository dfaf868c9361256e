// Every primitive here has the reduction for its attribute, and the three tensors of `ClassTargets` for its
// inputs 1 to 3.
#include "ops/softmax/class_loss.hpp"

#include "core/dispatch.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/reduce/softmax.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/product/operands.hpp"
#include "ops/shape/shape.hpp"
#include "ops/softmax/softmax.hpp"

namespace eagre::ops {
namespace {

using core::impl;

Reduction reduction_of(const Call& call) { return static_cast<Reduction>(call.attributes[0]); }

template <class Op, class... Rest>
auto apply_to_same_targets(const Backward& backward, const Tensor& first, const Rest&... rest) {
  return apply<Op>(backward.attributes, first, backward.inputs[1], backward.inputs[2], backward.inputs[3],
                   rest...);
}

template <class T>
T element(const Tensor& vector, int64_t index) {
  return core::data<T>(vector)[index * impl(vector).strides[0]];
}

template <class T>
class Targets {
 public:
  explicit Targets(const Call& call) : call_(call), ignored_(core::ints_of(call.inputs[3])[0]) {}

  int64_t rows() const { return impl(call_.inputs[1]).numel; }
  int64_t index(int64_t row) const { return element<int64_t>(call_.inputs[1], row); }
  bool counts(int64_t row) const { return index(row) != ignored_; }
  T weight(int64_t row) const {
    return call_.inputs[2].defined() ? element<T>(call_.inputs[2], index(row)) : 1;
  }

  // Fills the loss and the total weight from `loss_of(row, index)`.
  template <class Loss>
  void reduce(std::string_view op, Outputs outputs, const Loss& loss_of) const {
    core::allocate(outputs[0]);
    core::allocate(outputs[1]);
    const int64_t classes = impl(call_.inputs[0]).sizes[1];
    const Reduction reduction = reduction_of(call_);
    T* const losses = core::data<T>(outputs[0]);
    double total = 0;
    double total_weight = 0;
    for (int64_t row = 0; row < rows(); ++row) {
      T loss = 0;
      if (counts(row)) {
        if (index(row) < 0 || index(row) >= classes)
          fail(op, "target ", index(row), " is out of range for ", classes, " classes");
        loss = weight(row) * loss_of(row, index(row));
        total += loss;
        total_weight += weight(row);
      }
      if (reduction == Reduction::None) losses[row] = loss;
    }
    if (reduction != Reduction::None)
      *losses = static_cast<T>(reduction == Reduction::Mean ? total / total_weight : total);
    *core::data<T>(outputs[1]) = static_cast<T>(total_weight);
  }

  // In a gradient primitive, whose inputs 0 and 4 are dy and the total weight: the gradient of a row's loss.
  T gradient(int64_t row) const {
    if (!counts(row)) return 0;
    const Reduction reduction = reduction_of(call_);
    const T dy =
        reduction == Reduction::None ? element<T>(call_.inputs[0], row) : *core::data<T>(call_.inputs[0]);
    return weight(row) * (reduction == Reduction::Mean ? dy / *core::data<T>(call_.inputs[4]) : dy);
  }

 private:
  const Call& call_;
  int64_t ignored_;
};

void infer_loss(const Call& call, Outputs outputs) {
  const core::TensorImpl& scores = impl(call.inputs[0]);
  outputs[0] = core::placeholder(
      IntArrayRef(scores.sizes).slice(0, reduction_of(call) == Reduction::None ? 1 : 0), scores.dtype);
  outputs[1] = core::placeholder({}, scores.dtype);
}

// The rows of all samples make one unreduced call, and each sample's are reduced apart from it. That needs
// the samples to share the weights of the classes.
template <class... Rest>
std::vector<Tensor> apply_to_all_rows(const Primitive& primitive, const Batching& batching, size_t outputs,
                                      const Tensor& first, const Rest&... rest) {
  const ir::Inputs inputs = batching.call.inputs;
  return apply_list(primitive, static_cast<int64_t>(Reduction::None),
                    {first, batching.merged(1), inputs[2], inputs[3], rest...}, outputs);
}

bool batch_loss(Batching& batching) {
  if (batching.is_mapped(2)) return false;
  const Call& call = batching.call;
  const Tensor scores = batching.merged(0);
  const auto total = [&](const Tensor& rows) {
    return sum(reshape(rows, {batching.size, call.inputs[1].numel()}), 1);
  };
  std::vector<Tensor> results = apply_to_all_rows(call.primitive, batching, batching.results.size(), scores);
  // The loss of a score of -1 is the weight of its row.
  const Tensor minus_ones = expand(core::constant(-1, scores.dtype()), scores.sizes());
  results[1] = total(negative_log_likelihood(minus_ones, {batching.merged(1), call.inputs[2], call.inputs[3]},
                                             Reduction::None)
                         .loss);
  if (reduction_of(call) != Reduction::None) results[0] = total(results[0]);
  if (reduction_of(call) == Reduction::Mean) results[0] = results[0] / results[1];
  return batching.finish(results);
}

// In a gradient primitive: what each row's loss counts for.
Tensor row_gradients(const Batching& batching) {
  const Reduction reduction = reduction_of(batching.call);
  if (reduction == Reduction::None) return batching.merged(0);
  const Tensor dy = reduction == Reduction::Mean ? batching.input(0) / batching.input(4) : batching.input(0);
  return flatten(expand(unsqueeze(dy, 1), {batching.size, batching.call.inputs[1].numel()}));
}

// Results: the loss and the total weight.
struct NllLoss final : Primitive {
  constexpr NllLoss()
      : Primitive("nll_loss", {.outputs = 2, .auxiliary_outputs = 1, .layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override { infer_loss(call, outputs); }
  void compute(const Call& call, Outputs outputs) const override {
    core::visit_float(name(), impl(outputs[0]).dtype, [&]<class T>() {
      const auto scores = matrix_at<const T>(call.inputs[0], 0);
      Targets<T>(call).reduce(name(), outputs,
                              [&](int64_t row, int64_t index) { return -scores(row, index); });
    });
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override { return batch_loss(batching); }
};

// Inputs: dy, the targets, the total weight, and the shape of the scores.
struct NllLossGradient final : Primitive {
  constexpr NllLossGradient() : Primitive("nll_loss_gradient") {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[5]), impl(call.inputs[0]).dtype);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::clear(outputs[0]);
    core::visit_float(name(), impl(outputs[0]).dtype, [&]<class T>() {
      const Targets<T> targets(call);
      const auto dx = matrix_at<T>(outputs[0], 0);
      for (int64_t row = 0; row < targets.rows(); ++row) {
        if (targets.counts(row)) dx(row, targets.index(row)) = -targets.gradient(row);
      }
    });
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply_to_same_targets<NllLoss>(backward, backward.dy())[0]);
  }
  bool batch(Batching& batching) const override {
    if (batching.is_mapped(2)) return false;
    const IntArrayRef sizes = core::ints_of(batching.call.inputs[5]);
    return batching.finish(apply_to_all_rows(*this, batching, 1, row_gradients(batching), Tensor(),
                                             core::ints({batching.size * sizes[0], sizes[1]})));
  }
};

void NllLoss::gradient(const Backward& backward) const {
  backward.set(0, apply_to_same_targets<NllLossGradient>(backward, backward.dy(), backward.outputs[1],
                                                         shape_of(backward.inputs[0])));
}

// Inputs: dy, the targets, the total weight, the logits, and their normalizers.
struct CrossEntropyGradient final : Primitive {
  constexpr CrossEntropyGradient() : Primitive("cross_entropy_gradient", {.layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[5]);
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor logits = row_major(call.inputs[5]);
    const Tensor normalizers = row_major(call.inputs[6]);
    const int64_t classes = impl(logits).sizes[1];
    core::allocate(outputs[0]);
    core::visit_float(name(), impl(logits).dtype, [&]<class T>() {
      const Targets<T> targets(call);
      core::parallel_for(targets.rows(), kernels::softmax_grain(classes), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          T* const dx = core::data<T>(outputs[0]) + row * classes;
          const T scale = targets.gradient(row);
          kernels::scaled_probabilities(dx, core::data<T>(logits) + row * classes, classes,
                                        core::data<kernels::Normalizer<T>>(normalizers)[row], scale);
          if (targets.counts(row)) dx[targets.index(row)] -= scale;
        }
      });
    });
  }

  void gradient(const Backward& backward) const override {
    const Tensor& d = backward.dy();
    const Tensor& logits = backward.inputs[5];
    const Tensor probabilities = softmax(logits, 1);
    if (backward.wants(0))
      backward.set(0, apply_to_same_targets<NllLoss>(backward, d - sum(d * probabilities, 1, true))[0]);
    if (!backward.wants(5)) return;
    const Tensor picked = apply_to_same_targets<NllLossGradient>(backward, backward.inputs[0],
                                                                 backward.inputs[4], shape_of(logits));
    backward.set(5, softmax_gradient(d, probabilities, 1) * -sum(picked, 1, true));
  }

  bool batch(Batching& batching) const override {
    if (batching.is_mapped(2)) return false;
    return batching.finish(apply_to_all_rows(*this, batching, 1, row_gradients(batching), Tensor(),
                                             batching.merged(5), batching.merged(6)));
  }
};

// Results: the loss, the total weight, and a `kernels::Normalizer` for each row.
struct CrossEntropy final : Primitive {
  constexpr CrossEntropy()
      : Primitive("cross_entropy", {.outputs = 3, .auxiliary_outputs = 2, .layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    infer_loss(call, outputs);
    outputs[2] = core::placeholder({impl(call.inputs[0]).sizes[0], 2}, impl(call.inputs[0]).dtype);
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor logits = row_major(call.inputs[0]);
    const int64_t classes = impl(logits).sizes[1];
    core::allocate(outputs[2]);
    core::visit_float(name(), impl(logits).dtype, [&]<class T>() {
      const Targets<T> targets(call);
      const T* const scores = core::data<T>(logits);
      auto* const normalizers = core::data<kernels::Normalizer<T>>(outputs[2]);
      core::parallel_for(targets.rows(), kernels::softmax_grain(classes), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row)
          normalizers[row] = kernels::normalizer_of(scores + row * classes, classes);
      });
      targets.reduce(name(), outputs, [&](int64_t row, int64_t index) {
        return normalizers[row].log_sum - (scores[row * classes + index] - normalizers[row].largest);
      });
    });
  }

  void gradient(const Backward& backward) const override {
    backward.set(0, apply_to_same_targets<CrossEntropyGradient>(backward, backward.dy(), backward.outputs[1],
                                                                backward.inputs[0], backward.outputs[2]));
  }

  bool batch(Batching& batching) const override { return batch_loss(batching); }
};

}  // namespace

ClassLoss negative_log_likelihood(const Tensor& scores, const ClassTargets& targets, Reduction reduction) {
  auto [loss, total_weight] = apply<NllLoss>(static_cast<int64_t>(reduction), scores, targets.indices,
                                             targets.weight, targets.ignored);
  return {std::move(loss), std::move(total_weight)};
}

Tensor softmax_cross_entropy(const Tensor& scores, const ClassTargets& targets, Reduction reduction) {
  return apply<CrossEntropy>(static_cast<int64_t>(reduction), scores, targets.indices, targets.weight,
                             targets.ignored)[0];
}

}  // namespace eagre::ops
