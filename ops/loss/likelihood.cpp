// Negated log-likelihoods of counts and of measurements.
#include <cmath>
#include <numbers>

#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/loss/reduced.hpp"
#include "ops/precision.hpp"

namespace eagre {

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full, double eps,
                        Reduction reduction) {
  if (auto wide = ops::in_float32(poisson_nll_loss, input, target, log_input, full, eps, reduction))
    return *wide;
  ops::refuse_all_pairs("poisson_nll_loss", input, target);
  Tensor losses = log_input ? exp(input) - target * input : input - target * log(input + eps);
  if (full) {
    // Stirling's estimate of `log(target!)`, which is left out up to a target of one.
    const Tensor is_small = target <= 1;
    const Tensor count = masked_fill(target, is_small, 1);
    losses =
        std::move(losses) +
        masked_fill((count + 0.5) * log(count) - count + std::log(2 * std::numbers::pi) / 2, is_small, 0);
  }
  return ops::reduced(losses, reduction);
}

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Tensor& var, bool full, double eps,
                         Reduction reduction) {
  if (auto wide = ops::in_float32(gaussian_nll_loss, input, target, var, full, eps, reduction)) return *wide;
  constexpr std::string_view kOp = "gaussian_nll_loss";
  ops::refuse_all_pairs(kOp, input, target);
  const bool lacks_last_dim = input.dim() > 0 && var.sizes() == input.sizes().slice(0, input.dim() - 1);
  if (!lacks_last_dim && var.dim() > 0 &&
      (var.dim() != input.dim() || !core::broadcasts_to(var.sizes(), input.sizes()))) {
    fail(kOp, "expected a var of the input's shape ", input.sizes(),
         ", with sizes of 1 or without the last dim if it is shared, got ", var.sizes());
  }
  const Tensor given = ops::within_domain(kOp, "variances of at least 0", var, !(var < 0));
  // The floor changes a variance and not its gradient, which can therefore raise it again.
  Tensor floored = given + clamp_min(eps - given.detach(), 0);
  if (lacks_last_dim) floored = unsqueeze(floored, -1);
  const Tensor doubled = log(floored) + square(input - target) / floored;
  return ops::reduced(0.5 * (full ? doubled + std::log(2 * std::numbers::pi) : doubled), reduction);
}

}  // namespace eagre
