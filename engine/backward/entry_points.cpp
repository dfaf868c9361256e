// The entry points of backward: their arguments are checked here.
#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/backward/backward_pass.hpp"
#include "engine/record/recorder.hpp"
#include "ir/interpreter.hpp"

namespace eagre {
namespace autograd {
namespace {

using Edges = core::SmallVector<engine::Edge, 4>;

Edges edges_of(std::string_view op, std::string_view role, TensorList tensors) {
  Edges edges;
  for (const Tensor& tensor : tensors) {
    engine::Edge edge = engine::edge_of(tensor);
    if (!edge.origin) {
      fail(op, role, " ", edges.size(),
           " does not require a gradient: it is not computed from a tensor that does, or recording was off");
    }
    edges.push_back(std::move(edge));
  }
  return edges;
}

Tensor seed_for(std::string_view op, const Tensor& output, const Tensor& gradient, bool create_graph,
                bool is_shared) {
  if (!gradient.defined()) {
    if (output.numel() != 1)
      fail(op, "an output of shape ", output.sizes(),
           " needs a gradient of that shape; or reduce it to one element");
    if (output.is_complex()) fail(op, "a complex output needs a gradient; or make the loss real");
    return ones_like(output);
  }
  if (gradient.sizes() != output.sizes())
    fail(op, "a gradient of shape ", gradient.sizes(), " was given for an output of shape ", output.sizes());
  const AutoGradMode recording(create_graph);
  if (gradient.dtype() != output.dtype()) return to(gradient, output.dtype());
  // A pass that accumulates may change the original: it can be the `grad()` of a leaf.
  return is_shared ? core::alias(gradient) : clone(gradient);
}

std::vector<Tensor> differentiate(std::string_view op, TensorList outputs, TensorList gradients,
                                  TensorList inputs, bool accumulates, engine::BackwardOptions options) {
  if (outputs.empty()) fail(op, "expected at least one output");
  if (!gradients.empty() && gradients.size() != outputs.size())
    fail(op, "got ", gradients.size(), " gradients for ", outputs.size(), " outputs");
  if (options.create_graph && core::thread_state().inference)
    fail(op, "cannot create a graph in inference mode");
  if (accumulates && core::thread_state().interpreter != nullptr)
    fail(op, "cannot fill grad() inside jit or vmap; use autograd::grad, or call backward on the result");
  const Edges roots = edges_of(op, "output", outputs);
  const Edges requested = edges_of(op, "input", inputs);
  if (ir::Interpreter* trace = core::thread_state().trace) trace->before_backward(outputs, inputs, 0);
  // As in PyTorch, a gradient that is only the caller's own seed, or a part of it, is not copied.
  const bool shares_seeds = !accumulates && !options.create_graph && !gradients.empty() &&
                            core::thread_state().interpreter == nullptr;
  core::SmallVector<Tensor, 4> seeds;
  for (size_t i = 0; i < outputs.size(); ++i)
    seeds.push_back(seed_for(op, outputs[i], gradients.empty() ? Tensor() : gradients[i],
                             options.create_graph, shares_seeds));
  if (accumulates) {
    for (const Tensor& input : inputs) input.retain_grad();
  }
  return engine::run_backward({roots, seeds, requested, accumulates, options, 0, shares_seeds});
}

}  // namespace

void backward(TensorList tensors, TensorList grad_tensors, std::optional<bool> retain_graph,
              bool create_graph, TensorList inputs) {
  differentiate("backward", tensors, grad_tensors, inputs, true,
                {retain_graph.value_or(create_graph), create_graph});
}

std::vector<Tensor> grad(TensorList outputs, TensorList inputs, TensorList grad_outputs,
                         std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  if (inputs.empty()) fail("grad", "expected at least one input");
  std::vector<Tensor> gradients = differentiate("grad", outputs, grad_outputs, inputs, false,
                                                {retain_graph.value_or(create_graph), create_graph});
  for (size_t i = 0; i < gradients.size() && !allow_unused; ++i) {
    if (!gradients[i].defined())
      fail("grad", "no output depends on input ", i, "; pass allow_unused to accept that");
  }
  return gradients;
}

}  // namespace autograd

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph, bool create_graph,
                      TensorList inputs) const {
  autograd::backward(*this, gradient, retain_graph, create_graph, inputs);
}

}  // namespace eagre
