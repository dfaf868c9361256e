// Models as ONNX files, which other runtimes run. A program that uses this links `Eagre::onnx`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "eagre/nn/module_base.hpp"
#include "eagre/structure.hpp"

namespace eagre::onnx {

/// The options of `save`.
struct SaveOptions {
  /// One for each tensor. By default "input" and "output" or, if there are several, "input_0" and so on.
  std::vector<std::string> input_names{}, output_names{};
  /// The dimension of each input whose size stays free, under the name "batch". One entry stands for all, and
  /// `std::nullopt` is for an input without a batch. Without entries, every size is that of the examples.
  std::vector<std::optional<int64_t>> batch_dims{};
  /// For a callable, the module that it uses. That names the weights, and is exported as after `eval()`.
  std::optional<std::reference_wrapper<const nn::ModuleBase>> module{};
  /// Puts the weights in a second file beside the first, as happens anyway to a model over 2 GB.
  bool external_data = false;
};

namespace detail {

/// `itself` is the model, if that is a module.
void save_function(const std::string& path,
                   const std::function<std::vector<Tensor>(const std::vector<Tensor>&)>& call,
                   TensorList examples, SaveOptions options, const nn::ModuleBase* itself);

/// What a pointer, or a holder of `Eagre::torch`, leads to.
template <class Model>
auto& unheld(Model& model) {
  if constexpr (std::is_pointer_v<Model> || requires { *model, model.get(); }) {
    return *model;
  } else {
    return model;
  }
}

/// No parameter's type can be deduced from braces, so this leaves generic functions alone.
template <class Model>
concept TakesList = requires(Model& model, const std::vector<Tensor>& list) {
  model.forward({list});
}
|| requires(Model& model, const std::vector<Tensor>& list) { model({list}); };

template <class Model, class... Inputs>
std::vector<Tensor> results_of(Model& model, const Inputs&... inputs) {
  eagre::detail::Leaves leaves;
  if constexpr (!std::is_base_of_v<nn::ModuleBase, Model> && requires { model.forward(inputs...); }) {
    eagre::detail::add_leaves(model.forward(inputs...), leaves);
  } else {
    eagre::detail::add_leaves(model(inputs...), leaves);
  }
  return std::move(leaves.tensors);
}

template <class Model, size_t... Index>
void save_model(const std::string& path, Model& model, TensorList examples, const SaveOptions& options,
                std::index_sequence<Index...> /*positions*/) {
  const nn::ModuleBase* itself = nullptr;
  if constexpr (std::is_convertible_v<Model&, const nn::ModuleBase&>)
    itself = &static_cast<const nn::ModuleBase&>(model);
  const auto call = [&model](const std::vector<Tensor>& inputs) {
    if constexpr (TakesList<Model>) {
      return detail::results_of(model, inputs);
    } else {
      return detail::results_of(model, inputs[Index]...);
    }
  };
  save_function(path, call, examples, options, itself);
}

}  // namespace detail

/// Writes what `model` computes from inputs with the shapes and dtypes of `examples`, as an ONNX file:
///
///     onnx::save("policy.onnx", policy, {zeros({1, 4})}, {.batch_dims = {0}});
///
/// `model` is a module, one of `Eagre::torch`, or a callable. It takes the tensors one by one or as a list,
/// and returns a tensor or a structure of them. It is traced as by `jit`, and a module as after `eval()`.
/// Its modes, its tensors and the random stream are left as they were.
///
/// Throws an `Error` for an op that ONNX lacks, for a model that keeps state, and if the batch is to be free
/// but the ops depend on its size. `path` is then untouched.
template <class Model, size_t Count>
void save(const std::string& path, Model&& model, const Tensor (&examples)[Count],
          const SaveOptions& options = {}) {
  detail::save_model(path, detail::unheld(model), examples, options, std::make_index_sequence<Count>());
}

/// The same, for a model that takes a list whose length is known only at run time.
template <class Model, std::same_as<Tensor> Example>
void save(const std::string& path, Model&& model, const std::vector<Example>& examples,
          const SaveOptions& options = {}) {
  static_assert(detail::TakesList<std::remove_reference_t<decltype(detail::unheld(model))>>,
                "this model takes its tensors one by one, so write the examples in braces: {x, y}");
  detail::save_model(path, detail::unheld(model), examples, options, std::index_sequence<>());
}

}  // namespace eagre::onnx
