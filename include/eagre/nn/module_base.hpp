// What every module can do, whatever the signature of its `forward`.
#pragma once

#include <atomic>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "eagre/state_dict.hpp"

namespace eagre::nn {

class ModuleBase;

/// A tensor that its module trains. Assigning one parameter to another ties them.
class Parameter : public Tensor {
 public:
  /// An absent parameter, such as a bias that is turned off.
  Parameter() = default;
  /// A new leaf over the memory of `value`.
  explicit Parameter(const Tensor& value, bool trainable = true)
      : Tensor(value.detach().requires_grad_(trainable)) {}
};

/// Marks a buffer that `state_dict()` leaves out.
inline constexpr struct NotSaved {
} kNotSaved;

/// One named part of a module: a child module, a `Parameter`, or a plain tensor, which is a buffer.
/// Undefined tensors and empty optionals count as absent.
struct Member {
  enum class Kind : uint8_t { Module, Parameter, Buffer, UnsavedBuffer };

  Member(std::string key, ModuleBase& child) : name(std::move(key)), module(&child) {}
  template <std::derived_from<ModuleBase> Child>
  Member(std::string key, std::optional<Child>& child)
      : name(std::move(key)), module(child ? &*child : nullptr) {}
  Member(std::string key, Parameter& parameter)
      : name(std::move(key)), kind(Kind::Parameter), tensor(&parameter) {}
  Member(std::string key, Tensor& buffer) : name(std::move(key)), kind(Kind::Buffer), tensor(&buffer) {}
  Member(std::string key, Tensor& buffer, NotSaved /*tag*/)
      : name(std::move(key)), kind(Kind::UnsavedBuffer), tensor(&buffer) {}

  std::string name;
  Kind kind = Kind::Module;
  ModuleBase* module = nullptr;
  Tensor* tensor = nullptr;
};
using Members = std::vector<Member>;

/// Values with their dotted paths, such as "encoder.0.weight", in the order of their declaration.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// The part of a module that does not depend on its type. Derive from `Module`, not from this.
///
/// A copy of a module shares its tensors, as a copy of a tensor shares its memory; `clone()` copies them.
class ModuleBase : public Stateful {
 public:
  /// Lists the module's parts. It is asked anew each time, so no copy or move can leave the list dangling.
  virtual Members members() { return {}; }

  /// The name of the class, and the settings that printing shows after it.
  virtual std::string type_name() const;
  virtual std::string extra_repr() const { return {}; }

  /// @name The parts of this module and of all below it
  /// A tied tensor is listed once, under its first name.
  /// @{
  std::vector<Tensor> parameters() const;
  Named<Tensor> named_parameters() const;
  std::vector<Tensor> buffers() const;
  Named<Tensor> named_buffers() const;
  /// This module comes first, with an empty name.
  Named<ModuleBase*> named_modules();
  /// Calls `visit` on every module, children before their parent.
  void apply(const std::function<void(ModuleBase&)>& visit);
  /// @}

  /// Switches dropout and batch statistics on or off, here and below. A new module is training.
  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return training_; }

  /// Freezes or thaws every parameter. Freezing drops its gradient, so that optimisers pass it by.
  void requires_grad_(bool required = true) const;
  /// Drops every gradient.
  void zero_grad() const;
  /// Converts the floating-point parameters and buffers in place. Ties and optimisers stay valid.
  void to(Dtype dtype) const;

  /// @name Hooks
  /// A hook sees the defined tensors among the arguments and results, and replaces one by assigning to it.
  /// Hooks run in the order of their registration. A copy of the module has the hooks that it had when it was
  /// copied.
  /// @{
  using PreHook = std::function<void(std::vector<Tensor>& values)>;
  using Hook = std::function<void(TensorList given, std::vector<Tensor>& results)>;

  /// `hook(inputs)`, before `forward`.
  HookHandle register_forward_pre_hook(PreHook hook);
  /// `hook(inputs, outputs)`, after `forward`.
  HookHandle register_forward_hook(Hook hook);
  /// `hook(output_gradients)`, before the backward pass of a call.
  HookHandle register_backward_pre_hook(PreHook hook);
  /// `hook(output_gradients, input_gradients)`, after it. A value that requires no gradient has an undefined
  /// one, and an unused value has zeros.
  HookHandle register_backward_hook(Hook hook);
  /// @}

  /// Parameters and buffers under PyTorch's keys. Of the names of a tied tensor, loading needs only one.
  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  void restore_state(const StateDict& state) override;

 protected:
  using Slots = std::vector<Tensor*>;
  using Bprop = std::function<std::vector<Tensor>(TensorList, TensorList, TensorList)>;

  ModuleBase() = default;
  // A name belongs to a place in the parent, not to the value there, so it is neither copied nor overwritten.
  ModuleBase(const ModuleBase& other) : Stateful(other), training_(other.training_), hooks_(other.hooks_) {}
  ModuleBase(ModuleBase&& other) noexcept : training_(other.training_), hooks_(std::move(other.hooks_)) {}
  ModuleBase& operator=(const ModuleBase& other);
  ModuleBase& operator=(ModuleBase&& other) noexcept;

  /// The name of this module's cells: its name in its parent or, at the top, its class.
  std::string_view cell_name() const {
    if (!has_named_children_.load(std::memory_order_acquire)) [[unlikely]]
      assign_names();
    return *name_.load(std::memory_order_acquire);
  }
  /// Has the next call name the children again, because there are new ones.
  void forget_names() { has_named_children_ = false; }
  /// Whether the module only holds others and is never called, so that their names have to include its own.
  virtual bool is_list() const { return false; }

  bool has_hooks() const { return !hooks_.empty(); }
  /// Runs `forward`, which reads `inputs` and returns where its results are, between the hooks. If there is
  /// a `make_bprop`, what it returns after the call replaces the gradient of `forward`.
  void intercept(const Slots& inputs, const std::function<Slots()>& forward,
                 const std::function<Bprop()>& make_bprop) const;

  /// Gives this copy of `original` tensors of its own.
  void unshare_from(const ModuleBase& original);

  bool accepts_partial_state() const override { return true; }

 private:
  struct HookEntry;
  class Interception;

  void assign_names() const;
  void name_children(const std::string& prefix) const;
  HookHandle add_hook(HookEntry entry);
  Slots run_with_bprop(const Slots& inputs, const std::function<Slots()>& forward,
                       const std::function<Bprop()>& make_bprop) const;

  bool training_ = true;
  std::vector<std::shared_ptr<HookEntry>> hooks_;
  // The first call sets these, and several threads may make it at once.
  mutable std::atomic<const std::string*> name_ = nullptr;
  mutable std::atomic<bool> has_named_children_ = false;
};

/// The tree of modules as PyTorch prints it, and a last line that counts the parameters.
std::string to_string(const ModuleBase& module);
std::ostream& operator<<(std::ostream& stream, const ModuleBase& module);

}  // namespace eagre::nn
