// Gradients: the modes that govern recording, and the entry points of backward.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre {

/// Whether this thread records ops. Each thread has its own modes.
bool is_grad_enabled();

/// Turns recording on or off for the rest of the enclosing block.
class AutoGradMode {
 public:
  explicit AutoGradMode(bool enabled);
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;
  ~AutoGradMode();

 private:
  bool previous_;
};

/// Turns recording off for the rest of the enclosing block.
struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

/// As `NoGradGuard`, and no `AutoGradMode` inside can turn recording back on.
class InferenceMode {
 public:
  explicit InferenceMode(bool enabled = true);
  InferenceMode(const InferenceMode&) = delete;
  InferenceMode& operator=(const InferenceMode&) = delete;
  ~InferenceMode();

 private:
  bool previous_inference_, previous_grad_;
};

/// The same values, through which no gradient flows.
inline Tensor stop_gradient(const Tensor& tensor) { return tensor.detach(); }

namespace autograd {

/// While it lives, a backward pass on this thread stops at the first NaN and names the op and the cell behind
/// it.
class DetectAnomalyGuard {
 public:
  explicit DetectAnomalyGuard(bool enabled = true);
  DetectAnomalyGuard(const DetectAnomalyGuard&) = delete;
  DetectAnomalyGuard& operator=(const DetectAnomalyGuard&) = delete;
  ~DetectAnomalyGuard();

 private:
  bool previous_;
};

/// Adds the gradients of `tensors` to `grad()` of the leaves that they depend on, or only of `inputs`.
/// An entry of `grad_tensors` may be left out for a tensor of one element. `retain_graph` defaults to
/// `create_graph`.
void backward(TensorList tensors, TensorList grad_tensors = {}, std::optional<bool> retain_graph = {},
              bool create_graph = false, TensorList inputs = {});

/// Returns the gradient of `outputs` with respect to each of `inputs`, and leaves every `grad()` alone.
/// With `allow_unused`, an input that no output depends on gives an undefined tensor.
std::vector<Tensor> grad(TensorList outputs, TensorList inputs, TensorList grad_outputs = {},
                         std::optional<bool> retain_graph = {}, bool create_graph = false,
                         bool allow_unused = false);

/// The step of the central differences, and the tolerances, of `gradcheck`.
struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
};

using TensorFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// Compares the gradients of `function` with finite differences, for each of the float64 `inputs` that
/// requires a gradient. Returns true, or throws an `Error` that names the first entry of the Jacobian that
/// differs.
bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
               GradcheckOptions options = {});

/// As `gradcheck`, for the gradients of the gradients.
bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                   GradcheckOptions options = {});

}  // namespace autograd
}  // namespace eagre
