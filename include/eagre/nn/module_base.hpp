// What every module can do, whatever the signature of its `forward`.
#pragma once

#include <atomic>
#include <iosfwd>
#include <memory>
#include <span>

#include "eagre/nn/member.hpp"
#include "eagre/state_dict.hpp"

namespace eagre::nn {

namespace detail {

struct ModuleAccess;
/// The mode and the hooks, which the copies of a module share.
struct ModuleSwitches;

/// What is known of the place where a module lives, rather than of the value there, and so is never copied.
/// Several threads may make the first call at once.
struct ModulePlace {
  enum class Standing : uint8_t {
    Unknown,
    Managed,  ///< The program itself has asked for its parameters or its state, or has set its mode.
    Listed,   ///< Another module lists it.
  };

  std::atomic<Standing> standing = Standing::Unknown;
  std::atomic<const std::string*> name = nullptr;
  std::atomic<bool> is_prepared = false;  ///< A call has checked its members, and named its children.
};

/// The memory of an object, or none if it is null. A `std::span` of each module's type is slow to compile.
std::span<const std::byte> bytes_at(const void* object, size_t size);

}  // namespace detail

/// Values with their dotted paths, such as "encoder.0.weight", in the order of their declaration.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// The part of a module that does not depend on its type. Derive from `Module`, not from this.
///
/// A copy of a module shares its tensors, its mode and its hooks, as a copy of a tensor shares its memory.
/// Only `clone()` makes a module that is independent.
class ModuleBase : public Stateful {
 public:
  ~ModuleBase() override;

  /// Lists the module's parts. It is asked anew each time, so no copy or move can leave the list dangling.
  /// Omitting a parameter, or a child that has tensors or a mode, is an error: mark it `kLeftOut` instead.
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
  bool is_training() const;

  /// Freezes or thaws every parameter. Freezing drops its gradient, so that optimisers pass it by.
  void requires_grad_(bool required = true) const;
  /// Drops every gradient.
  void zero_grad() const;
  /// Converts the floating-point parameters and buffers in place. Ties and optimisers stay valid.
  /// Complex ones stay complex, in the precision nearest to `dtype`.
  void to(Dtype dtype) const;

  /// @name Hooks
  /// A hook sees the defined tensors among the arguments and results, and replaces one by assigning to it.
  /// Hooks run in the order of their registration. A clone starts with the hooks of its original.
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
  ModuleBase();
  ModuleBase(const ModuleBase& other) noexcept;
  ModuleBase& operator=(const ModuleBase& other) noexcept;

  /// Has the next call check and name the children again, because there are new ones.
  void note_new_children() { place_.is_prepared = false; }
  /// Gives this copy of `original` tensors and modes of its own.
  void unshare_from(const ModuleBase& original);

  bool accepts_partial_state() const override { return true; }

 private:
  friend struct detail::ModuleAccess;

  /// The memory in which the parts that the module holds by value lie.
  virtual std::span<const std::byte> own_bytes() const = 0;
  /// Whether `eval()` matters to the module although it has no tensors.
  virtual bool depends_on_mode() const { return false; }
  /// Whether the module only holds others and is never called, so that their names have to include its own.
  virtual bool is_list() const { return false; }

  std::shared_ptr<detail::ModuleSwitches> switches_;
  mutable detail::ModulePlace place_;
};

/// The tree of modules as PyTorch prints it, and a last line that counts the parameters.
std::string to_string(const ModuleBase& module);
std::ostream& operator<<(std::ostream& stream, const ModuleBase& module);

}  // namespace eagre::nn
