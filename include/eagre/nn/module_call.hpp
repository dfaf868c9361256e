// What happens between a module's `operator()` and its `forward`.
#pragma once

#include <typeinfo>

#include "eagre/cell.hpp"
#include "eagre/nn/module_base.hpp"
#include "eagre/nn/tensor_slots.hpp"

namespace eagre::nn {

/// A module's first argument, with the place of the call, which a variadic call cannot take as a default.
struct LocatedTensor {
  LocatedTensor(const Tensor& value, SourceLine call = SourceLine::here()) : tensor(value), place(call) {}

  const Tensor& tensor;
  SourceLine place;
};

namespace detail {

using Bprop = std::function<std::vector<Tensor>(TensorList, TensorList, TensorList)>;
struct NoBprop {};

/// One running call of a module. It is a cell, and refuses a module that its callers should list and do not.
class ModuleCall {
 public:
  /// Unless the call `takes_only_data`, its arguments may bring it modules that are not its own.
  ModuleCall(const ModuleBase& module, SourceLine place, bool takes_only_data);
  ModuleCall(const ModuleCall&) = delete;
  ModuleCall& operator=(const ModuleCall&) = delete;
  ~ModuleCall();

  bool is_first() const { return is_first_; }
  /// From here on, refuses a parameter that is neither listed nor among the `given` tensors.
  void watch_parameters(const Slots& given);

  bool has_hooks() const { return has_hooks_; }
  /// Runs `forward`, which reads `inputs` and returns where its results are, between the hooks. If there is
  /// a `make_bprop`, what it returns after the call replaces the gradient of `forward`.
  void intercept(const Slots& inputs, const std::function<Slots()>& forward,
                 const std::function<Bprop()>& make_bprop) const;

 private:
  friend ModuleBase;
  class ParameterWatcher;

  // Which modules a call may call without listing them.
  enum class Trust : uint8_t { None, Managed, All };

  bool must_list(const ModuleBase& callee) const;
  std::string_view prepare();
  void require_listed(const ModuleBase& user, bool reads_mode) const;

  const ModuleBase& module_;
  const ModuleCall* caller_;
  // The outermost call so far of a module that has no parameters and that nothing is known to list.
  const ModuleCall* doubted_ = nullptr;
  bool is_first_, has_hooks_;
  Trust trust_;
  CellGuard cell_;
  std::unique_ptr<ParameterWatcher> watcher_;
};

[[noreturn]] void refuse_other_class(const ModuleBase& module, const std::type_info& self);

template <class Self, class Base>
Self& as_self(Base& module) {
  static_assert(std::is_base_of_v<Base, Self>,
                "a module names itself in its base: struct Net : nn::Module<Net>");
  if (typeid(module) != typeid(Self)) [[unlikely]]
    refuse_other_class(module, typeid(Self));
  return static_cast<Self&>(module);
}

template <class... Arguments>
inline constexpr bool kStartsWithTensor = false;
template <class First, class... Rest>
inline constexpr bool kStartsWithTensor<First, Rest...> =
    std::is_base_of_v<Tensor, std::remove_cvref_t<First>>;

template <class Argument>
inline constexpr bool kIsData = kHoldsTensors<Argument> || std::is_arithmetic_v<Argument>;

template <class Self>
concept LacksBprop = std::same_as<decltype(Self::bprop), const NoBprop>;

/// Whether hooks work on a copy of an argument, how it is then held, and how it is passed on to `forward`.
template <class Argument, bool OnlyRead>
inline constexpr bool kIsCopied = kHoldsTensors<std::remove_cvref_t<Argument>>&&
                                      std::is_copy_constructible_v<std::remove_cvref_t<Argument>> &&
                                  (OnlyRead || !std::is_same_v<Argument, std::remove_cvref_t<Argument>&>);
template <class Argument, bool OnlyRead>
using Held = std::conditional_t<kIsCopied<Argument, OnlyRead>, std::remove_cvref_t<Argument>, Argument&&>;
template <class Argument, bool OnlyRead>
using Passed = std::conditional_t<kIsCopied<Argument, OnlyRead> && OnlyRead,
                                  const std::remove_cvref_t<Argument>&, Argument&&>;

/// Backward uses a copy of the module as `forward` left it, so the original may move on, or go away.
template <class Self>
std::function<Bprop()> bprop_maker([[maybe_unused]] const Self& module) {
  constexpr bool kIsCallable = requires(Self & copy, TensorList list) { copy.bprop(list, list, list); };
  static_assert(kIsCallable || LacksBprop<Self>,
                "bprop is public, and takes (TensorList inputs, TensorList outputs, TensorList gradients)");
  if constexpr (kIsCallable) {
    return [&module]() -> Bprop {
      return [copy = module](TensorList inputs, TensorList outputs, TensorList gradients) mutable {
        return copy.bprop(inputs, outputs, gradients);
      };
    };
  } else {
    return nullptr;
  }
}

template <class Forward>
auto run_between_hooks(const ModuleCall& running, const Slots& inputs, const Forward& forward,
                       const std::function<Bprop()>& make_bprop) {
  using Result = decltype(forward());
  if constexpr (std::is_void_v<Result>) {
    running.intercept(
        inputs, [&] { return forward(), Slots(); }, make_bprop);
  } else {
    std::optional<Result> result;
    const auto run = [&] {
      Slots outputs;
      find_tensors(result.emplace(forward()), outputs);
      return outputs;
    };
    running.intercept(inputs, run, make_bprop);
    return Result(std::move(*result));
  }
}

/// Hooks replace tensors in copies of the arguments, never in the caller's variables. If `forward` writes to
/// an argument, variables are passed as they are, unseen.
template <class Self, class... Arguments>
auto call_intercepted(const ModuleCall& running, Self& module, Arguments&&... arguments) {
  constexpr bool kOnlyReads = requires { module.forward(std::as_const(arguments)...); };
  static_assert(kOnlyReads || LacksBprop<Self>, "a forward with a bprop takes values or const references");
  std::tuple<Held<Arguments, kOnlyReads>...> held(std::forward<Arguments>(arguments)...);
  Slots inputs;
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    ((kIsCopied<Arguments, kOnlyReads> ? find_tensors(std::get<Index>(held), inputs) : void()), ...);
    const auto forward = [&] {
      return module.forward(static_cast<Passed<Arguments, kOnlyReads>>(std::get<Index>(held))...);
    };
    return run_between_hooks(running, inputs, forward, bprop_maker(module));
  }
  (std::index_sequence_for<Arguments...>());
}

template <class Self, class Base, class... Arguments>
auto call(Base& base, SourceLine place, Arguments&&... arguments) {
  Self& module = as_self<Self>(base);
  constexpr bool kTakesOnlyData = (kIsData<std::remove_cvref_t<Arguments>> && ...);
  ModuleCall running(module, place, kTakesOnlyData);
  if constexpr (kTakesOnlyData) {
    if (running.is_first()) [[unlikely]] {
      Slots given;
      (find_tensors(const_cast<std::remove_cvref_t<Arguments>&>(arguments), given), ...);
      running.watch_parameters(given);
    }
  }
  if constexpr (LacksBprop<Self>) {
    if (!running.has_hooks()) [[likely]]
      return module.forward(std::forward<Arguments>(arguments)...);
  }
  return call_intercepted(running, module, std::forward<Arguments>(arguments)...);
}

}  // namespace detail
}  // namespace eagre::nn
