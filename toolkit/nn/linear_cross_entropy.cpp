// A softmax can be summed a block of classes at a time, by rescaling the sums whenever a larger logit turns
// up. The gradient of a row needs one more such sum, of the weight's rows. So where the weight is frozen, the
// forward pass finds that as well, and no logit is computed twice.
#include "eagre/nn/linear_cross_entropy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/failure.hpp"
#include "eagre/autocast.hpp"
#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"

namespace eagre {
namespace {

constexpr std::string_view kOp = "linear_cross_entropy";

// So many logits stay in the last-level cache for the passes over them.
constexpr int64_t kBlockLogits = int64_t{1} << 20U;
// A narrower block would spend its time on rescaling the sums.
constexpr int64_t kClassMultiple = 256;

enum Output : uint8_t { kLosses, kLogSums, kSlopes };

struct Wanted {
  bool input, weight, bias;

  bool input_alone() const { return input && !weight && !bias; }
};

struct Operands {
  explicit Operands(TensorList all)
      : input(all[0]),
        target(all[1].unsqueeze(1)),
        weight(all[2]),
        bias(all.size() > 3 ? all[3] : Tensor()) {}

  Dtype sum_dtype() const { return input.dtype() == kFloat64 ? kFloat64 : kFloat32; }

  // Calls `visit(first_class, rows_of_the_weight, logits)`.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    const int64_t fitting = kBlockLogits / std::max<int64_t>(input.size(0), 1);
    const int64_t size = std::max<int64_t>(fitting / kClassMultiple, 1) * kClassMultiple;
    for (int64_t first = 0; first < weight.size(0); first += size) {
      const Tensor rows = weight.slice(0, first, first + size);
      const Tensor logits = linear(input, rows, bias.defined() ? bias.slice(0, first, first + size) : bias);
      visit(first, rows, logits.to(sum_dtype()));
    }
  }

  Tensor input, target, weight, bias;
};

// The sums leave out the target, so that neither a small loss nor its slope is a difference of large terms.
std::vector<Tensor> forward(const Operands& operands, bool finds_slopes) {
  const Dtype dtype = operands.sum_dtype();
  Tensor picked = zeros(operands.target.sizes(), dtype);
  Tensor largest = full_like(picked, std::numeric_limits<float>::lowest());
  Tensor total = zeros_like(picked), mixture = zeros_like(picked);
  operands.for_each_block([&](int64_t first, const Tensor& rows, const Tensor& logits) {
    const Tensor offset = operands.target - first, index = offset.clamp(0, rows.size(0) - 1);
    const Tensor has_target = offset == index, nearest = gather(logits, 1, index);
    picked = where(has_target, nearest, picked);
    Tensor others = scatter(logits, 1, index, masked_fill(nearest, has_target, -HUGE_VAL));
    const Tensor now_largest = maximum(largest, amax(others, 1, true)), decay = exp(largest - now_largest);
    const Tensor powers = exp(std::move(others) - now_largest);
    largest = now_largest;
    total = total * decay + sum(powers, 1, true);
    if (finds_slopes) mixture = mixture * decay + matmul(powers.to(rows.dtype()), rows).to(dtype);
  });
  const Tensor lead = picked - largest - log(total), losses = -log_sigmoid(lead);
  std::vector<Tensor> outputs{losses, logaddexp(picked, largest + log(total))};
  if (!finds_slopes) return outputs;
  // The total is at least one, unless no other class is possible.
  const Tensor own = embedding(operands.weight, operands.target.squeeze(1)).to(dtype);
  outputs.push_back(sigmoid(-lead) * (mixture / total.clamp_min(1) - own));
  return outputs;
}

std::vector<Tensor> backward(const Operands& operands, Wanted wanted, TensorList outputs, const Tensor& dy) {
  const Tensor& input = operands.input;
  std::vector<Tensor> gradients(operands.bias.defined() ? 4 : 3);
  // A gradient that is differentiated in turn has to follow from the operands alone.
  const bool is_recorded = is_grad_enabled();
  if (wanted.input_alone() && !is_recorded) {
    gradients[0] = (outputs[kSlopes] * dy).to(input.dtype());
    return gradients;
  }
  const Tensor log_sums =
      is_recorded ? logsumexp(linear(input, operands.weight, operands.bias).to(dy.dtype()), 1, true)
                  : outputs[kLogSums];
  Tensor of_input = zeros_like(dy);
  std::vector<Tensor> of_weight, of_bias;
  operands.for_each_block([&](int64_t first, const Tensor& rows, const Tensor& logits) {
    const Tensor is_target = arange(first, first + rows.size(0)) == operands.target;
    const Tensor of_logits = (exp(logits - log_sums) - is_target.to(dy.dtype())) * dy;
    const Tensor factor = of_logits.to(input.dtype());
    if (wanted.input) of_input = of_input + matmul(factor, rows).to(dy.dtype());
    if (wanted.weight) of_weight.push_back(matmul(factor.t(), input));
    if (wanted.bias) of_bias.push_back(sum(of_logits, 0).to(input.dtype()));
  });
  if (wanted.input) gradients[0] = of_input.to(input.dtype());
  if (wanted.weight) gradients[2] = cat(of_weight);
  if (wanted.bias) gradients[3] = cat(of_bias);
  return gradients;
}

// Backward ignores autocast, so the operands are lowered before the op.
Tensor lowered(const Tensor& x) {
  return x.defined() && x.dtype() == kFloat32 ? x.to(get_autocast_dtype()) : x;
}

void check_operands(const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& target) {
  if (input.dim() == 0 || weight.dim() != 2 || weight.size(0) == 0 || weight.size(1) != input.size(-1) ||
      target.sizes() != input.sizes().slice(0, input.dim() - 1)) {
    fail(kOp, "expected an input [..., width], a weight [classes, width] and targets [...], got ",
         input.sizes(), ", ", weight.sizes(), " and ", target.sizes());
  }
  if (bias.defined() && (bias.dim() != 1 || bias.size(0) != weight.size(0)))
    fail(kOp, "expected a bias for each of ", weight.size(0), " classes, got shape ", bias.sizes());
  for (const Tensor& other : {weight, bias}) {
    if (other.defined() && (!input.is_floating_point() || other.dtype() != input.dtype()))
      fail(kOp, "expected floats of one dtype, got ", input.dtype(), " and ", other.dtype());
  }
  if (target.dtype() != kInt64)
    fail(kOp, "expected int64 class indices, got ", target.dtype(), "; convert with to(kInt64)");
}

}  // namespace

Tensor linear_cross_entropy(const Tensor& input, const Tensor& linear_weight, const Tensor& target,
                            const LinearCrossEntropyOptions& options) {
  const Tensor rows = lowered(input), weight = lowered(linear_weight), bias = lowered(options.linear_bias);
  check_operands(rows, weight, bias, target);
  const Tensor is_ignored = target == options.ignore_index;
  const Tensor counted = masked_fill(target, is_ignored, 0);
  const Tensor classes = ops::within_domain(kOp, "targets that are rows of the weight, or ignore_index",
                                            counted, (counted >= 0) & (counted < weight.size(0)));
  std::vector<Tensor> operands{rows.reshape({target.numel(), rows.size(-1)}), classes.flatten(), weight};
  if (bias.defined()) operands.push_back(bias);

  const auto wants = [](const Tensor& x) { return is_grad_enabled() && x.defined() && x.requires_grad(); };
  const Wanted wanted{wants(rows), wants(weight), wants(bias)};
  const std::vector<Tensor> outputs = autograd::custom_op(
      kOp, operands, [wanted](TensorList all) { return forward(Operands(all), wanted.input_alone()); },
      [wanted](TensorList all, TensorList results, TensorList gradients) {
        return backward(Operands(all), wanted, results, gradients[kLosses]);
      });

  Tensor losses = masked_fill(outputs[kLosses].reshape(target.sizes()), is_ignored, 0);
  if (options.reduction == Reduction::None) return losses;
  return options.reduction == Reduction::Sum ? sum(losses) : sum(losses) / sum(logical_not(is_ignored));
}

}  // namespace eagre
