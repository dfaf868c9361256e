#pragma once

#include "eagre/nn/module_base.hpp"
#include "eagre/nn/module_call.hpp"

namespace eagre::nn {

/// The base of every module. `Self` is the deriving class, which has a `forward` of any signature:
///
///     struct Net : nn::Module<Net> {
///       nn::Linear hidden{4, 32}, head{32, 2};
///       nn::Members members() override { return {{"hidden", hidden}, {"head", head}}; }
///       Tensor forward(const Tensor& x) const { return head(hidden(x).relu()); }
///     };
///
/// Calling a class that is not its own `Self`, such as one derived from `Net`, is an error.
template <class Self>
class Module : public ModuleBase {
 public:
  /// Calls `forward`, and the hooks, as one cell.
  template <class... Rest>
  auto operator()(LocatedTensor first, Rest&&... rest) {
    return detail::call<Self>(*this, first.place, first.tensor, std::forward<Rest>(rest)...);
  }
  template <class... Rest>
  auto operator()(LocatedTensor first, Rest&&... rest) const {
    return detail::call<const Self>(*this, first.place, first.tensor, std::forward<Rest>(rest)...);
  }
  template <class... Arguments>
  requires(!detail::kStartsWithTensor<Arguments...>) auto operator()(Arguments&&... arguments) {
    return detail::call<Self>(*this, {}, std::forward<Arguments>(arguments)...);
  }
  template <class... Arguments>
  requires(!detail::kStartsWithTensor<Arguments...>) auto operator()(Arguments&&... arguments) const {
    return detail::call<const Self>(*this, {}, std::forward<Arguments>(arguments)...);
  }

  /// A deep copy, as for a target network. What is tied in this module is tied in the copy.
  Self clone() const {
    Self copy = detail::as_self<const Self>(*this);
    copy.unshare_from(*this);
    return copy;
  }

  /// A module that supplies its own gradient hides this by a public method
  /// `std::vector<Tensor> bprop(TensorList inputs, TensorList outputs, TensorList output_gradients)`, which
  /// returns the gradients of the inputs and then those of `parameters()`. Its `forward` is not recorded.
  static constexpr detail::NoBprop bprop{};  // NOLINT(readability-identifier-naming)

 private:
  std::span<const std::byte> own_bytes() const override {
    return detail::bytes_at(dynamic_cast<const Self*>(this), sizeof(Self));
  }
};

}  // namespace eagre::nn
