// What the library's layers are made of. Their `options` and tensors are public, and programs change both, so
// most are a function of those at each call.
#pragma once

#include "eagre/ops.hpp"
#include "eagre_torch/nn/holder.hpp"
#include "eagre_torch/options.hpp"

namespace torch::nn::detail {

struct NoOptions {};

/// Prints `torch::nn::Linear(settings)`.
void print_layer(std::ostream& stream, const Module& layer, const std::string& settings);

/// A module that is described by a `Settings`.
template <class Settings>
class Layer : public Module {
 public:
  using Options = Settings;
  static constexpr bool kOpensCell = true;

  explicit Layer(Options given) : options(std::move(given)) {}

  /// Makes and registers the layer's parts.
  virtual void reset() {}
  void pretty_print(std::ostream& stream) const override {
    if constexpr (requires { options.describe(); }) {
      print_layer(stream, *this, options.describe());
    } else {
      print_layer(stream, *this, "");
    }
  }

  Options options;
};

/// A layer without parts, which gives its `Inputs` and its options to a function.
template <class Options, auto Function, class... Inputs>
struct Applying : Layer<Options> {
  using Layer<Options>::Layer;

  auto forward(const Inputs&... inputs) const {
    const eagre::CellGuard cell = this->open_cell();
    if constexpr (std::is_same_v<Options, NoOptions>) {
      return Function(inputs...);
    } else {
      return Function(inputs..., this->options);
    }
  }
};

template <auto Function, class Options = NoOptions>
using Mapping = Applying<Options, Function, Tensor>;

/// A layer that runs one of Eagre's, which is made from the options and so cannot follow a change of them.
template <class Options>
class Wrapping : public Layer<Options> {
 public:
  explicit Wrapping(const Options& given) : Layer<Options>(given), made_from_(given) {}

 protected:
  template <class Native>
  Native& wrap(Native layer) {
    made_from_ = this->options;
    native_ = std::make_shared<Native>(std::move(layer));
    return static_cast<Native&>(*native_);
  }
  /// The wrapped layer, in the mode of this one.
  template <class Native>
  Native& wrapped() const {
    if (this->options != made_from_)
      fail(this->name(), "its options cannot be changed once it is constructed");
    auto& layer = static_cast<Native&>(*native_);
    if (layer.is_training() != this->is_training()) layer.train(this->is_training());
    return layer;
  }

 private:
  Options made_from_;
  std::shared_ptr<eagre::nn::ModuleBase> native_;
};

/// Completes a layer: it is constructed from whatever its options are, and can be cloned.
template <class Derived, class Base>
struct Complete : Copyable<Derived, Base> {
  template <class... Arguments>
  requires std::is_constructible_v<typename Base::Options, Arguments...>
  explicit Complete(Arguments&&... arguments)
      : Copyable<Derived, Base>(typename Base::Options(std::forward<Arguments>(arguments)...)) {
    Base::reset();
  }
};

/// Joins the parts of a layer's line.
template <class... Parts>
std::string settings(const Parts&... parts) {
  return str(std::boolalpha, parts...);
}

}  // namespace torch::nn::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares the class `NameImpl`, which is the layer that follows, and its holder `Name`.
#define EAGRE_TORCH_LAYER(Name, ...)                              \
  struct Name##Impl : detail::Complete<Name##Impl, __VA_ARGS__> { \
    using Complete::Complete;                                     \
  };                                                              \
  using Name = ModuleHolder<Name##Impl>
// NOLINTEND(bugprone-macro-parentheses)
