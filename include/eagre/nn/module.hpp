#pragma once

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

/// The base of every module. `Self` is the deriving class, which has a `forward` of any signature:
///
///     struct Net : nn::Module<Net> {
///       nn::Linear hidden{4, 32}, head{32, 2};
///       nn::Members members() override { return {{"hidden", hidden}, {"head", head}}; }
///       Tensor forward(const Tensor& x) const { return head(hidden(x).relu()); }
///     };
///
/// A module that supplies its own gradient also has
/// `std::vector<Tensor> bprop(TensorList inputs, TensorList outputs, TensorList output_gradients)`, which
/// returns the gradients of the inputs and then those of `parameters()`. Its `forward` is not recorded.
template <class Self>
class Module : public ModuleBase {
 public:
  /// Calls `forward`, and the hooks, as one cell.
  template <class... Rest>
  auto operator()(LocatedTensor first, Rest&&... rest) {
    return call(self(), first.place, first.tensor, std::forward<Rest>(rest)...);
  }
  template <class... Rest>
  auto operator()(LocatedTensor first, Rest&&... rest) const {
    return call(self(), first.place, first.tensor, std::forward<Rest>(rest)...);
  }
  template <class... Arguments>
  requires(!detail::kStartsWithTensor<Arguments...>) auto operator()(Arguments&&... arguments) {
    return call(self(), {}, std::forward<Arguments>(arguments)...);
  }
  template <class... Arguments>
  requires(!detail::kStartsWithTensor<Arguments...>) auto operator()(Arguments&&... arguments) const {
    return call(self(), {}, std::forward<Arguments>(arguments)...);
  }

  /// A deep copy, as for a target network. What is tied in this module is tied in the copy.
  Self clone() const {
    Self copy = self();
    copy.unshare_from(*this);
    return copy;
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }
  const Self& self() const { return static_cast<const Self&>(*this); }

  static constexpr bool has_bprop() {
    return requires(Self & module, TensorList list) { module.bprop(list, list, list); };
  }

  template <class This, class... Arguments>
  static auto call(This& module, SourceLine place, Arguments&&... arguments) {
    const CellGuard guard(module.cell_name(), place);
    if constexpr (!has_bprop()) {
      if (!module.has_hooks()) [[likely]]
        return module.forward(std::forward<Arguments>(arguments)...);
    }
    return call_intercepted(module, std::forward<Arguments>(arguments)...);
  }

  // Hooks replace tensors in copies of the arguments, never in the caller's variables. If `forward` writes to
  // an argument, variables are passed as they are, unseen.
  template <class This, class... Arguments>
  static auto call_intercepted(This& module, Arguments&&... arguments) {
    constexpr bool kOnlyReads = requires { module.forward(std::as_const(arguments)...); };
    static_assert(kOnlyReads || !has_bprop(), "a forward with a bprop takes values or const references");
    std::tuple<detail::Held<Arguments, kOnlyReads>...> held(std::forward<Arguments>(arguments)...);
    Slots inputs;
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      ((detail::kIsCopied<Arguments, kOnlyReads> ? detail::find_tensors(std::get<Index>(held), inputs)
                                                 : void()),
       ...);
      return run_between_hooks(module, inputs, [&] {
        return module.forward(static_cast<detail::Passed<Arguments, kOnlyReads>>(std::get<Index>(held))...);
      });
    }
    (std::index_sequence_for<Arguments...>());
  }

  template <class Forward>
  static auto run_between_hooks(const Self& module, const Slots& inputs, const Forward& forward) {
    using Result = decltype(forward());
    if constexpr (std::is_void_v<Result>) {
      module.intercept(
          inputs, [&] { return forward(), Slots(); }, bprop_maker(module));
    } else {
      std::optional<Result> result;
      const auto run = [&] {
        Slots outputs;
        detail::find_tensors(result.emplace(forward()), outputs);
        return outputs;
      };
      module.intercept(inputs, run, bprop_maker(module));
      return Result(std::move(*result));
    }
  }

  // Backward uses a copy of the module as `forward` left it, so the original may move on, or go away.
  static std::function<Bprop()> bprop_maker([[maybe_unused]] const Self& module) {
    if constexpr (has_bprop()) {
      return [&module]() -> Bprop {
        return [copy = module](TensorList inputs, TensorList outputs, TensorList gradients) mutable {
          return copy.bprop(inputs, outputs, gradients);
        };
      };
    } else {
      return nullptr;
    }
  }
};

}  // namespace eagre::nn
