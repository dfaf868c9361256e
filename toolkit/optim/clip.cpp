#include "eagre/optim/clip.hpp"

#include <cmath>
#include <limits>
#include <unordered_set>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/jit.hpp"
#include "eagre/ops.hpp"

namespace eagre::optim {
namespace {

// Keeps a norm of zero from dividing by zero. The value is PyTorch's.
constexpr double kNormFloor = 1e-6;
// Finite gradients can have a norm that is too large for their dtype, and need a factor that is too small for
// it. Times this, neither is.
constexpr double kShrink = 0x1p-64;

std::vector<Tensor> gradients_of(TensorList parameters) {
  std::vector<Tensor> gradients;
  gradients.reserve(parameters.size());
  std::unordered_set<uint64_t> seen(parameters.size());
  for (const Tensor& parameter : parameters) {
    Tensor gradient = parameter.grad();
    if (gradient.defined() && gradient.numel() > 0 &&
        seen.insert(eagre::detail::identity_of(gradient)).second)
      gradients.push_back(std::move(gradient));
  }
  return gradients;
}

// The norm of all `gradients` as one vector, each of them first multiplied by `scale`.
Tensor total_norm(TensorList gradients, double order, double scale = 1) {
  std::vector<Tensor> norms;
  norms.reserve(gradients.size());
  for (const Tensor& gradient : gradients)
    norms.push_back(linalg_vector_norm(scale == 1 ? gradient : gradient * scale, order));
  return linalg_vector_norm(stack(norms), order);
}

}  // namespace

Tensor clip_grad_norm_(TensorList parameters, double max_norm, double norm_type, bool error_if_nonfinite) {
  if (!(max_norm >= 0)) fail("clip_grad_norm_", "expected a max_norm of at least 0, got ", max_norm);
  const NoGradGuard no_grad;
  const std::vector<Tensor> gradients = gradients_of(parameters);
  if (gradients.empty()) return zeros({});

  Tensor total = total_norm(gradients, norm_type);
  const auto norm = total.item<double>();
  if (error_if_nonfinite && !std::isfinite(norm))
    fail("clip_grad_norm_", "the norm of the gradients is ", norm, ", so they cannot be clipped");

  double scale = max_norm / (norm + kNormFloor);
  if (scale >= 1 || std::isinf(max_norm)) return total;
  if (std::isinf(norm)) scale = max_norm * kShrink / total_norm(gradients, norm_type, kShrink).item<double>();
  if (scale < std::numeric_limits<float>::min()) {
    for (const Tensor& gradient : gradients) gradient.mul_(kShrink);
    scale /= kShrink;
  }
  for (const Tensor& gradient : gradients) gradient.mul_(scale);
  return total;
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  if (!(clip_value >= 0)) fail("clip_grad_value_", "expected a clip_value of at least 0, got ", clip_value);
  const NoGradGuard no_grad;
  for (const Tensor& gradient : gradients_of(parameters)) gradient.clamp_(-clip_value, clip_value);
}

}  // namespace eagre::optim
