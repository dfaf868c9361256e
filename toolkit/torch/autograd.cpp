// A `Function` runs its `forward` first, since only then is it known what the custom op has to save.
#include "eagre_torch/autograd.hpp"

#include <algorithm>

#include "eagre/custom_op.hpp"
#include "toolkit/torch/type_name.hpp"

namespace torch {
namespace {

// A guard that is never destroyed leaves its mode set.
template <class Guard>
void set_for_good(bool enabled) {
  alignas(Guard) std::byte place[sizeof(Guard)];
  new (place) Guard(enabled);
}

optional<size_t> position_in(const std::vector<Tensor>& tensors, const Tensor& wanted) {
  const auto found =
      std::ranges::find_if(tensors, [&](const Tensor& tensor) { return tensor.is_same(wanted); });
  return found == tensors.end() ? nullopt : optional<size_t>(found - tensors.begin());
}

// Where the rule finds a saved tensor. Without a position, it is undefined.
struct Place {
  Tensor among(TensorList inputs, TensorList outputs) const {
    return position ? (is_output ? outputs : inputs)[*position] : Tensor();
  }

  bool is_output = false;
  optional<size_t> position;
};

// What is neither an input nor an output joins the inputs, so that the op keeps it and checks its version.
Place place_of(const Tensor& saved, std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  if (!saved.defined()) return {};
  if (const auto output = position_in(outputs, saved)) return {true, output};
  if (!position_in(inputs, saved)) inputs.push_back(saved);
  return {false, position_in(inputs, saved)};
}

// Picks the gradients of the op's inputs from those of the function's arguments.
std::vector<Tensor> of_inputs(const std::string& name, const std::vector<Tensor>& gradients,
                              const std::vector<bool>& is_input, TensorList inputs) {
  if (gradients.size() < is_input.size())
    detail::fail(name, "backward returned ", gradients.size(), " gradients for ", is_input.size(),
                 " arguments");
  std::vector<Tensor> picked;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Tensor& gradient = gradients[i];
    if (i < is_input.size() && is_input[i]) {
      const Tensor& input = inputs[picked.size()];
      picked.push_back(gradient.defined() && input.is_floating_point()
                           ? gradient.sum_to_size(input.sizes()).to(input.dtype())
                           : Tensor());
    } else if (gradient.defined()) {
      detail::fail(name, "backward returned a gradient at position ", i, ", where forward had no tensor");
    }
  }
  picked.resize(inputs.size());
  return picked;
}

}  // namespace

void GradMode::set_enabled(bool enabled) { set_for_good<AutoGradMode>(enabled); }

namespace autograd {

void AnomalyMode::set_enabled(bool enabled) { set_for_good<DetectAnomalyGuard>(enabled); }

void FunctionCall::add_tensor(const Tensor& tensor) {
  arguments_.push_back(tensor);
  context_->needs_.push_back({GradMode::is_enabled() && tensor.requires_grad()});
}

variable_list FunctionCall::finish(const std::type_info& function, variable_list outputs, Backward backward) {
  const std::string name = detail::name_of(function);
  variable_list inputs;
  std::vector<bool> is_input;
  for (const Tensor& argument : arguments_) {
    is_input.push_back(argument.defined());
    if (argument.defined()) inputs.push_back(argument);
  }

  std::vector<Place> places;
  eagre::autograd::CustomOpOptions saves{.saves_inputs = false, .saves_outputs = false};
  for (const Tensor& saved : std::exchange(context_->saved_, {})) {
    const Place& place = places.emplace_back(place_of(saved, inputs, outputs));
    if (place.position) (place.is_output ? saves.saves_outputs : saves.saves_inputs) = true;
  }
  variable_list dirty(outputs.size());
  std::vector<bool> is_constant;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (position_in(context_->dirty_, outputs[i])) dirty[i] = outputs[i];
    is_constant.push_back(position_in(context_->constant_, outputs[i]).has_value());
  }
  context_->dirty_.clear();
  context_->constant_.clear();

  const auto rule = [=, context = context_](TensorList given, TensorList results, TensorList gradients) {
    context->saved_.clear();
    for (const Place& place : places) context->saved_.push_back(place.among(given, results));
    variable_list writable = gradients.vec();
    const variable_list returned = backward(context.get(), writable);
    context->saved_.clear();
    return of_inputs(name, returned, is_input, given);
  };
  const auto hand_over = [&outputs](TensorList /*inputs*/) { return std::move(outputs); };
  variable_list results = eagre::autograd::custom_op(name, inputs, hand_over, rule, saves, {});
  for (size_t i = 0; i < results.size(); ++i) {
    if (is_constant[i]) results[i] = results[i].detach();
    if (dirty[i].defined()) results[i] = dirty[i].copy_(results[i]);
  }
  return results;
}

}  // namespace autograd
}  // namespace torch
