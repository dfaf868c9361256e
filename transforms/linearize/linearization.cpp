// The derivatives of a function, all from the records of one run of it.
//
// Each run has variables of its own, and its backward passes stop at what preceded it. So an inner transform
// takes the values of an outer one for constants, while the outer one sees the inner one's ops like any
// others.
#include <algorithm>
#include <unordered_set>

#include "eagre/ops.hpp"
#include "eagre/transforms/untyped.hpp"
#include "engine/backward/backward_pass.hpp"
#include "engine/record/gradient_sum.hpp"
#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"
#include "ops/traced.hpp"

namespace eagre::detail {
namespace {

using engine::Edge;

Edge edge_of(const Tensor& tensor) { return tensor.defined() ? engine::edge_of(tensor) : Edge(); }

// A leaf that no backward pass leaves a gradient in.
Tensor new_variable(const Tensor& value) {
  // In a graph it needs a node of its own, or it would get the gradients of other uses of `value`.
  Tensor variable = ops::snapshot(ops::is_traced(value) ? value.detach() : value);
  engine::gradient_slot(variable.requires_grad_()).refuse();
  return variable;
}

// Turns recording on, whatever the caller's modes.
class ForcedRecording {
  core::Override<bool> inference_{core::thread_state().inference, false};
  core::Override<bool> recording_{core::thread_state().grad_enabled, true};
};

// One end of a backward pass: some values, and where each stands in the graph, if it does.
struct Ends {
  void add(const Tensor& value) {
    values.push_back(value);
    edges.push_back(edge_of(value));
  }

  std::vector<Tensor> values;
  std::vector<Edge> edges;
};

// A gradient for each of `inputs`, which is undefined where there is none.
std::vector<Tensor> differentiate(const Ends& outputs, TensorList seeds, const Ends& inputs, uint64_t horizon,
                                  engine::BackwardOptions options) {
  std::vector<Edge> roots;
  std::vector<Tensor> root_values;
  std::vector<Tensor> root_seeds;
  for (size_t i = 0; i < seeds.size(); ++i) {
    if (!outputs.edges[i].origin || !seeds[i].defined()) continue;
    roots.push_back(outputs.edges[i]);
    root_values.push_back(outputs.values[i]);
    root_seeds.push_back(options.create_graph || !seeds[i].requires_grad() ? seeds[i] : seeds[i].detach());
  }
  std::vector<Edge> requested = inputs.edges;
  std::erase_if(requested, [](const Edge& edge) { return !edge.origin; });
  std::vector<Tensor> gradients(inputs.edges.size());
  if (roots.empty() || requested.empty()) return gradients;

  if (ir::Interpreter* trace = core::thread_state().trace)
    trace->before_backward(root_values, inputs.values, horizon);
  std::vector<Tensor> found = engine::run_backward({roots, root_seeds, requested, false, options, horizon});
  for (size_t i = 0, next = 0; i < gradients.size(); ++i) {
    if (inputs.edges[i].origin) gradients[i] = std::move(found[next++]);
  }
  return gradients;
}

// Whether a gradient from `outputs` could reach anything but the variables of transforms that began after
// `horizon`.
bool reaches_outside(const Ends& outputs, uint64_t horizon) {
  std::unordered_set<const engine::Origin*> seen;
  std::vector<engine::Origin*> pending;
  pending.reserve(outputs.edges.size());
  for (const Edge& edge : outputs.edges) pending.push_back(edge.origin.get());
  while (!pending.empty()) {
    engine::Origin* origin = pending.back();
    pending.pop_back();
    if (origin == nullptr || !seen.insert(origin).second) continue;
    if (origin->sequence() <= horizon) return true;
    if (origin->is_leaf()) {
      if (static_cast<engine::Leaf*>(origin)->accepts()) return true;
    } else {
      for (const Edge& edge : static_cast<engine::Record*>(origin)->edges())
        pending.push_back(edge.origin.get());
    }
  }
  return false;
}

}  // namespace

class Linearization::Recording {
 public:
  explicit Recording(std::string_view op) : op_(op) {}

  void add_argument(Tensor& argument) {
    if (argument.defined() && !argument.is_floating_point())
      fail(op_, "only floating-point tensors have derivatives, got ", argument.dtype(), argument.sizes());
    if (argument.defined()) {
      const bool is_tracked = was_recording_ && argument.requires_grad();
      argument = is_tracked ? expand(argument, argument.sizes()) : new_variable(argument);
    }
    inputs_.add(argument);
  }

  void add_parameter(const Tensor& parameter) {
    if (!parameter.defined() || !parameter.is_leaf())
      fail(op_, "parameter ", inputs_.values.size(),
           " is not a leaf; pass it to the function as an argument");
    inputs_.add(parameter.requires_grad() ? parameter : Tensor());
  }

  void run(const SlotFunction& body) {
    Slots results;
    {
      const ForcedRecording recording;
      results = body();
    }
    for (size_t i = 0; i < inputs_.values.size(); ++i) {
      if (edge_of(inputs_.values[i]).origin.get() != inputs_.edges[i].origin.get())
        fail(op_, "the function changed input ", i, " in place; work on a clone()");
    }
    for (const Tensor* result : results) outputs_.add(*result);
    is_differentiable_ = was_recording_ && reaches_outside(outputs_, horizon_);
    for (Tensor* result : results) {
      if (!is_differentiable_ && result->requires_grad()) *result = result->detach();
    }
  }

  std::vector<Tensor> gradient() const {
    if (outputs_.values.empty() || !outputs_.values[0].defined())
      fail(op_, "the function returned no tensor");
    const Tensor& loss = outputs_.values[0];
    if (loss.numel() != 1 || !loss.is_floating_point()) {
      fail(op_, "expected a floating-point result of one element, got ", loss.dtype(), loss.sizes(),
           "; reduce it, or use vjp or jacobian");
    }
    const Tensor seed = ones(loss.sizes(), loss.dtype());
    return completed(
        differentiate(outputs_, seed, inputs_, horizon_, {is_differentiable_, is_differentiable_}), inputs_);
  }

  std::vector<Tensor> pull_back(TensorList cotangents) const {
    check_directions("cotangent", cotangents, outputs_);
    return completed(
        differentiate(outputs_, cotangents, inputs_, horizon_, {true, creates_graph(cotangents)}), inputs_);
  }

  // The gradient of the inputs is linear in that of the outputs, and the transpose of that map is the
  // Jacobian. So forward mode is a backward pass through a backward pass, from seeds whose values do not
  // matter.
  std::vector<Tensor> push_forward(TensorList tangents) const {
    check_directions("tangent", tangents, inputs_);
    const bool create_graph = creates_graph(tangents);
    const uint64_t horizon = ir::record_mark();
    Ends seeds;
    Ends gradients;
    {
      const ForcedRecording recording;
      for (const Tensor& output : outputs_.values)
        seeds.add(output.requires_grad() ? new_variable(zeros(output.sizes(), output.dtype())) : Tensor());
      for (const Tensor& gradient : differentiate(outputs_, seeds.values, inputs_, horizon_, {true, true}))
        gradients.add(gradient);
    }
    return completed(differentiate(gradients, tangents, seeds, horizon, {create_graph, create_graph}),
                     outputs_);
  }

  std::vector<Tensor> jacobian() const {
    if (outputs_.values.size() != 1 || !outputs_.values[0].defined())
      fail(op_, "expected the function to return one tensor, got ", outputs_.values.size());
    const Tensor& output = outputs_.values[0];
    if (!output.is_floating_point()) fail(op_, "expected a floating-point result, got ", output.dtype());
    Tensor basis = eye(output.numel(), output.dtype());
    std::vector<Tensor> rows;
    const auto pull_back_row = [&] {
      rows = pull_back(reshape(basis, output.sizes()));
      Slots slots;
      for (Tensor& row : rows) slots.push_back(&row);
      return slots;
    };
    run_mapped({Slots{&basis}}, pull_back_row, {});
    for (Tensor& block : rows) {
      if (!block.defined()) continue;
      core::Shape sizes(output.sizes());
      sizes.append(block.sizes().slice(1));
      block = reshape(block, sizes);
    }
    return rows;
  }

 private:
  // An absent derivative is zeros. Another may share memory with a seed, a second one or a plan's constant.
  static std::vector<Tensor> completed(std::vector<Tensor> derivatives, const Ends& ends) {
    for (size_t i = 0; i < derivatives.size(); ++i) {
      Tensor& derivative = derivatives[i];
      if (!derivative.defined()) {
        if (ends.values[i].defined()) derivative = zeros_like(ends.values[i]);
      } else if (!derivative.requires_grad() && !ops::is_traced(derivative)) {
        derivative = engine::as_private(std::move(derivative));
      }
    }
    return derivatives;
  }

  // An undefined direction stands for zeros.
  void check_directions(std::string_view role, TensorList directions, const Ends& ends) const {
    if (directions.size() != ends.values.size())
      fail(op_, "expected a ", role, " for each of ", ends.values.size(), " tensors, got ",
           directions.size());
    for (size_t i = 0; i < directions.size(); ++i) {
      const Tensor& direction = directions[i];
      const Tensor& value = ends.values[i];
      if (!direction.defined() || !value.defined()) continue;
      if (direction.dtype() != value.dtype() || direction.sizes() != value.sizes())
        fail(op_, role, " ", i, " is ", direction.dtype(), direction.sizes(), ", but its tensor is ",
             value.dtype(), value.sizes());
    }
  }

  bool creates_graph(TensorList directions) const {
    return core::thread_state().grad_enabled &&
           (is_differentiable_ || std::ranges::any_of(directions, &Tensor::requires_grad));
  }

  std::string_view op_;
  uint64_t horizon_ = ir::record_mark();
  bool was_recording_ = core::thread_state().grad_enabled;
  // Whether anything outside could ask for a gradient of the results.
  bool is_differentiable_ = false;
  Ends inputs_, outputs_;
};

Linearization::Linearization(std::string_view op, const Slots& inputs, const SlotFunction& body)
    : recording_(std::make_shared<Recording>(op)) {
  if (inputs.empty()) fail(op, "the argument to differentiate holds no tensor");
  for (Tensor* input : inputs) recording_->add_argument(*input);
  recording_->run(body);
}

Linearization::Linearization(std::string_view op, TensorList parameters, const SlotFunction& body)
    : recording_(std::make_shared<Recording>(op)) {
  for (const Tensor& parameter : parameters) recording_->add_parameter(parameter);
  recording_->run(body);
}

std::vector<Tensor> Linearization::gradient() && { return recording_->gradient(); }
std::vector<Tensor> Linearization::pull_back(TensorList cotangents) const {
  return recording_->pull_back(cotangents);
}
std::vector<Tensor> Linearization::push_forward(TensorList tangents) const {
  return recording_->push_forward(tangents);
}
std::vector<Tensor> Linearization::jacobian() const { return recording_->jacobian(); }

}  // namespace eagre::detail
