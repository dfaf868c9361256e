#include "eagre/optim/clip.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"

namespace eagre::optim {
namespace {

// Keeps a norm of zero from dividing by zero. The value is PyTorch's.
constexpr double kNormFloor = 1e-6;

std::vector<Tensor> gradients_of(TensorList parameters) {
  std::vector<Tensor> gradients;
  gradients.reserve(parameters.size());
  for (const Tensor& parameter : parameters) {
    Tensor gradient = parameter.grad();
    const auto is_repeat = [&](const Tensor& earlier) { return earlier.is_same(gradient); };
    if (gradient.defined() && gradient.numel() > 0 &&
        std::none_of(gradients.begin(), gradients.end(), is_repeat))
      gradients.push_back(std::move(gradient));
  }
  return gradients;
}

}  // namespace

Tensor clip_grad_norm_(TensorList parameters, double max_norm, double norm_type, bool error_if_nonfinite) {
  if (!(max_norm >= 0)) fail("clip_grad_norm_", "expected a max_norm of at least 0, got ", max_norm);
  const NoGradGuard no_grad;
  const std::vector<Tensor> gradients = gradients_of(parameters);
  if (gradients.empty()) return zeros({});

  std::vector<Tensor> norms;
  norms.reserve(gradients.size());
  for (const Tensor& gradient : gradients) norms.push_back(linalg_vector_norm(gradient, norm_type));
  Tensor total = linalg_vector_norm(stack(norms), norm_type);
  const auto norm = total.item<double>();
  if (error_if_nonfinite && !std::isfinite(norm))
    fail("clip_grad_norm_", "the norm of the gradients is ", norm, ", so they cannot be clipped");

  const double scale = max_norm / (norm + kNormFloor);
  if (scale >= 1) return total;
  for (const Tensor& gradient : gradients) gradient.mul_(scale);
  return total;
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  if (!(clip_value >= 0)) fail("clip_grad_value_", "expected a clip_value of at least 0, got ", clip_value);
  const NoGradGuard no_grad;
  for (const Tensor& gradient : gradients_of(parameters)) gradient.clamp_(-clip_value, clip_value);
}

}  // namespace eagre::optim
