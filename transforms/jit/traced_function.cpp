#include "transforms/jit/traced_function.hpp"

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"
#include "ops/in_place.hpp"
#include "ops/shape/pairs.hpp"
#include "ops/shape/strided.hpp"
#include "transforms/jit/invoke.hpp"

namespace eagre::engine {
namespace {

// The graph takes its inputs to be separate values.
void require_unshared(TensorList inputs, size_t written) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i != written && core::have_one_storage(inputs[written], inputs[i]) &&
        ops::may_overlap(inputs[written], inputs[i])) {
      fail(
          "jit", "the function changes a tensor of shape ", inputs[written].sizes(),
          " in place, and is also given its memory as another argument or captured tensor; pass it once, and "
          "make any views inside");
    }
  }
}

// Plans keep the order of the ops' results, but a write or a branch may not.
void give_strides(Tensor& output, IntArrayRef strides) {
  if (!output.defined() || !core::has_data(output) ||
      core::have_same_places(output.sizes(), output.strides(), strides))
    return;
  const Tensor laid_out = empty_strided(output.sizes(), strides, output.dtype());
  output = laid_out.copy_(output);
}

Tensor read_view(const Tensor& base, IntArrayRef strides, IntArrayRef sizes, IntArrayRef geometry) {
  // The attribute asks for a view of the memory as it lies.
  const ir::Attributes in_place(core::has_data(base) ? 1 : 0, 1);
  return ops::apply(ops::strided_read_primitive(), in_place, base, core::ints(base.sizes()),
                    core::ints(strides), core::ints(sizes), core::ints(geometry));
}

// Where the dtypes differ, the view is taken between the pairs of the complex one and the other.
Tensor view_of(const Tensor& source, const TracedFunction::Result& result) {
  const auto& [sizes, geometry, is_untracked, dtype] = *result.view;
  const Tensor base = is_untracked ? source.detach() : source;
  if (dtype == base.dtype()) return read_view(base, result.strides, sizes, geometry);
  if (base.is_complex())
    return read_view(view_as_real(base), ops::strides_of_pairs(result.strides), sizes, geometry);
  core::Shape pair_sizes = sizes;
  pair_sizes.push_back(2);
  core::Shape pair_geometry = ops::strides_of_pairs(IntArrayRef(geometry).slice(0, sizes.size()));
  pair_geometry.push_back(2 * geometry.back());
  return ops::apply(ops::as_complex_primitive(), {},
                    read_view(base, result.strides, pair_sizes, pair_geometry));
}

// Makes a placeholder the tensor that eager code would have left in its place.
void fill_in(const Tensor& placeholder, const Tensor& value, bool is_new) {
  core::adopt_memory(placeholder, value);
  core::TensorImpl& header = core::impl(placeholder);
  const core::TensorImpl& source = core::impl(value);
  header.base = is_new || source.base.defined() ? source.base : value;
  header.history_epoch = header.base.defined() ? core::impl(header.base).history_epoch : 0;
  header.is_untracked_view = source.is_untracked_view;
  set_history(placeholder, edge_of(value));
}

}  // namespace

std::vector<Tensor> TracedFunction::operator()(std::vector<Tensor> inputs, TensorList escaped) const {
  // The function may have turned recording on. What it has read without passes no gradient.
  const AutoGradMode records(is_grad_enabled() || program->differentiable_outputs() > 0);
  for (const Write& write : writes) require_unshared(inputs, write.input);
  core::SmallVector<Tensor, 8> targets;
  for (const Write& write : writes) {
    targets.push_back(inputs[write.input]);
    // A record keeps its inputs as they were.
    if (is_grad_enabled()) inputs[write.input] = clone(inputs[write.input]);
  }
  std::vector<Tensor> outputs = invoke(program, inputs);
  for (size_t i = 0; i < writes.size(); ++i) {
    const AutoGradMode recording(writes[i].is_recorded);
    targets[i].copy_(outputs[writes[i].output]);
  }
  for (size_t i = 0; i < writes.size(); ++i) inputs[writes[i].input] = std::move(targets[i]);

  const size_t returned = results.size() - escaped.size();
  // Those that have escaped come first, so that a result which is one of them has its handle.
  std::vector<Tensor> values(returned);
  for (size_t i = results.size(); i-- > 0;) {
    const Result& result = results[i];
    Tensor& source = (result.is_input ? inputs : outputs)[result.index];
    if (!result.is_input) give_strides(source, result.strides);
    Tensor value = result.view ? view_of(source, result) : source;
    if (i < returned) {
      values[i] = std::move(value);
    } else if (core::has_data(value)) {
      const bool is_new = !result.is_input && !result.view;
      fill_in(escaped[i - returned], value, is_new);
      if (is_new) source = escaped[i - returned];
    }
  }
  return values;
}

}  // namespace eagre::engine
