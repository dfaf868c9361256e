// Gradients, and functions with a gradient of the user's own.
#pragma once

#include <functional>
#include <memory>
#include <typeinfo>
#include <unordered_map>

#include "eagre_torch/value.hpp"

namespace torch {

/// Whether this thread records ops.
struct GradMode {
  static bool is_enabled() { return eagre::is_grad_enabled(); }
  static void set_enabled(bool enabled);
};

namespace autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = std::vector<Tensor>;
using Node = eagre::GradFn;
using eagre::autograd::backward, eagre::autograd::DetectAnomalyGuard, eagre::autograd::grad;
using torch::AutoGradMode, torch::GradMode;

/// `DetectAnomalyGuard` for the rest of this thread's life.
struct AnomalyMode {
  static void set_enabled(bool enabled);
};

inline Tensor make_variable(const Tensor& data, bool requires_grad = false) {
  return data.detach().requires_grad_(requires_grad);
}

/// What the `forward` of a `Function` leaves for its `backward`.
class AutogradContext {
 public:
  void save_for_backward(variable_list tensors) { saved_ = std::move(tensors); }
  variable_list get_saved_variables() const { return saved_; }
  /// Names the inputs that `forward` has changed in place and returns.
  void mark_dirty(const variable_list& inputs) { dirty_ = inputs; }
  void mark_non_differentiable(const variable_list& outputs) { constant_ = outputs; }
  /// `backward` is given zeros either way, which it has to accept in any case.
  void set_materialize_grads(bool /*on*/) {}
  /// The index counts only the arguments that are tensors.
  bool needs_input_grad(size_t index) const { return ArrayRef<Need>(needs_).at(index).is_wanted; }

  std::unordered_map<std::string, IValue> saved_data;

 private:
  friend class FunctionCall;

  struct Need {
    bool is_wanted;
  };

  variable_list saved_, dirty_, constant_;
  std::vector<Need> needs_;
};

/// One call of a `Function`, which becomes a custom op.
class FunctionCall {
 public:
  using Backward = variable_list (*)(AutogradContext*, variable_list&);

  /// Notes an argument of `forward`. `backward` returns a gradient for each, and for each tensor of a list.
  template <class Argument>
  void add(const Argument& argument) {
    if constexpr (std::is_base_of_v<Tensor, Argument>) {
      add_tensor(argument);
    } else if constexpr (std::is_same_v<Argument, optional<Tensor>>) {
      argument && argument->defined() ? add_tensor(*argument) : void(arguments_.emplace_back());
    } else if constexpr (std::is_same_v<Argument, TensorList> || std::is_same_v<Argument, variable_list>) {
      for (const Tensor& tensor : argument) add_tensor(tensor);
    } else {
      arguments_.emplace_back();
    }
  }

  AutogradContext* context() const { return context_.get(); }
  /// Gives what `forward` returned its history.
  variable_list finish(const std::type_info& function, variable_list outputs, Backward backward);

 private:
  void add_tensor(const Tensor& tensor);

  std::shared_ptr<AutogradContext> context_ = std::make_shared<AutogradContext>();
  variable_list arguments_;  // Undefined for those that are not tensors.
};

/// The base of a class with `static Result forward(AutogradContext*, arguments...)`, whose result is a tensor
/// or a `variable_list`, and `static variable_list backward(AutogradContext*, variable_list gradients)`.
template <class Self>
struct Function {
  template <class... Arguments>
  static auto apply(Arguments&&... arguments) {
    FunctionCall call;
    (call.add(arguments), ...);
    auto result = [&] {
      const NoGradGuard no_grad;
      return Self::forward(call.context(), std::forward<Arguments>(arguments)...);
    }();
    const auto backward = [](AutogradContext* context, variable_list& gradients) -> variable_list {
      return Self::backward(context, gradients);
    };
    if constexpr (std::is_same_v<decltype(result), Tensor>) {
      variable_list outputs;
      outputs.push_back(std::move(result));
      return Tensor(call.finish(typeid(Self), std::move(outputs), backward)[0]);
    } else {
      return call.finish(typeid(Self), std::move(result), backward);
    }
  }
};

}  // namespace autograd
}  // namespace torch
