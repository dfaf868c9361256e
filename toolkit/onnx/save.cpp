#include <algorithm>
#include <set>

#include "eagre/autograd.hpp"
#include "eagre/onnx.hpp"
#include "eagre/ops/creation.hpp"
#include "toolkit/nn/saved_modes.hpp"
#include "toolkit/onnx/failure.hpp"
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

using BatchDims = std::vector<std::optional<int64_t>>;

nn::Named<Tensor> weights_of(const SaveOptions& options) {
  if (!options.module) return {};
  nn::Named<Tensor> weights = options.module->get().named_parameters();
  for (auto& buffer : options.module->get().named_buffers()) weights.push_back(std::move(buffer));
  return weights;
}

void require_stateless(const Listing& listing, const nn::Named<Tensor>& weights) {
  for (const Tensor& written : listing.written) {
    const auto weight =
        std::ranges::find_if(weights, [&](const auto& named) { return named.second.is_alias_of(written); });
    refuse(
        "the model changes ",
        weight == weights.end() ? text("a tensor of shape ", written.sizes()) : text("'", weight->first, "'"),
        " in place, and a file cannot keep state; call eval() first, or make it an input and an output");
  }
  if (listing.keeps_result) {
    refuse(
        "the model leaves a tensor in a variable outside itself, and a file cannot keep state; make it an ",
        "input and an output or, if it is a cache, call the model once first");
  }
}

// One for each example, counted from the front, and the size that they share if there is any.
std::pair<BatchDims, std::optional<int64_t>> checked_batch(BatchDims dims, TensorList examples) {
  if (dims.size() > 1 && dims.size() != examples.size())
    refuse("expected one of batch_dims, or one for each of the ", examples.size(), " inputs, got ",
           dims.size());
  dims.resize(examples.size(), dims.empty() ? std::nullopt : dims[0]);
  std::optional<int64_t> batch;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!dims[i]) continue;
    const Tensor& example = examples[i];
    if (*dims[i] < -example.dim() || *dims[i] >= example.dim())
      refuse("input ", i, " of shape ", example.sizes(), " has no dimension ", *dims[i], " for the batch");
    dims[i] = (*dims[i] + example.dim()) % example.dim();
    const int64_t size = example.size(*dims[i]);
    if (size == 0) refuse("input ", i, " of shape ", example.sizes(), " has an empty batch");
    if (batch.value_or(size) != size) {
      refuse("input ", i, " has a batch of ", size, ", and an earlier one of ", *batch,
             "; give std::nullopt in batch_dims for an input without one");
    }
    batch = size;
  }
  return {dims, batch};
}

// They take no memory.
std::vector<Tensor> examples_at(int64_t batch, TensorList examples, const BatchDims& dims) {
  std::vector<Tensor> resized = examples.vec();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!dims[i]) continue;
    Integers sizes = examples[i].sizes().vec();
    sizes[*dims[i]] = batch;
    resized[i] = examples[i].narrow(*dims[i], 0, 1).expand(sizes);
  }
  return resized;
}

std::vector<std::string> checked_names(std::vector<std::string> names, std::string_view role, size_t count) {
  if (count == 0) refuse("the model has no tensor for an ", role);
  if (!names.empty() && names.size() != count)
    refuse("the model has ", count, " ", role, count == 1 ? "" : "s", ", but ", role, "_names has ",
           names.size());
  if (std::ranges::count(names, "") > 0) refuse("one of ", role, "_names is empty");
  while (names.size() < count) names.push_back(count == 1 ? text(role) : text(role, "_", names.size()));
  return names;
}

Model translate(const Program& program, const nn::Named<Tensor>& weights, const SaveOptions& options) {
  const Listing::Block& main = program.listing.main;
  const auto inputs = checked_names(options.input_names, "input", main.parameters.size());
  const auto outputs = checked_names(options.output_names, "output", main.results.size());
  const auto dtype_of = [&](size_t value) { return program.listing.values[value].dtype; };

  Translation translation(program, weights);
  Builder& builder = translation.builder;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t value = main.parameters[i];
    translation.bind(value, builder.add_input(dtype_of(value), program.sizes[value], inputs[i]));
  }
  translation.add_ops(main);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const size_t value = main.results[i];
    builder.add_output(cast(translation.wire_of(value), dtype_of(value)), program.sizes[value], outputs[i]);
  }

  std::set<std::string_view> taken;
  for (const std::string& name : builder.model.names) {
    if (!taken.insert(name).second)
      refuse("two values are named '", name, "'; choose other input_names or output_names");
  }
  return std::move(builder.model);
}

}  // namespace

void detail::save_function(const std::string& path, const eagre::detail::ListFunction& call,
                           TensorList examples, SaveOptions options, const nn::ModuleBase* itself) {
  if (!options.module && itself != nullptr) options.module = *itself;
  if (!std::ranges::all_of(examples, &Tensor::defined)) refuse("an example is undefined");
  const auto batching = checked_batch(options.batch_dims, examples);
  const NoGradGuard no_grad;
  std::optional<nn::SavedModes> modes;
  if (options.module) {
    // A mode is shared with copies, and so no part of what is const.
    auto& module = const_cast<nn::ModuleBase&>(options.module->get());
    modes.emplace(module);
    module.eval();
  }
  const nn::Named<Tensor> weights = weights_of(options);
  const auto list = [&](TensorList inputs) {
    Listing listing = eagre::detail::list_ops(kOp, call, inputs);
    require_stateless(listing, weights);
    return listing;
  };

  // What cannot be exported at all is reported first, and is not blamed on the batch.
  const Program example(list(examples));
  Model model = translate(example, weights, options);
  if (batching.second) {
    const auto list_at = [&](int64_t batch) { return list(examples_at(batch, examples, batching.first)); };
    model = translate(Program(example.listing, *batching.second, list_at), weights, options);
  }
  write_model(path, model, options.external_data);
}

}  // namespace eagre::onnx
