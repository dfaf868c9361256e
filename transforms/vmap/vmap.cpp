// The way into and out of one level of `vmap`.
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "eagre/transforms/untyped.hpp"
#include "engine/record/opaque_history.hpp"
#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"
#include "ops/traced.hpp"
#include "transforms/vmap/batch_interpreter.hpp"

namespace eagre::detail {
namespace {

constexpr std::string_view kOp = "vmap";

struct MappedArgument {
  bool is_written() const { return !core::have_one_header(final_batch, batch); }

  Tensor* slot;
  Tensor batch;  // A view of the caller's tensor.
  Tensor sample{};
  engine::Edge first_history{};
  Tensor final_batch{};
};

// No entry means dimension 0, and a single one stands for all.
std::optional<int64_t> dim_for(std::string_view option, const VmapOptions::Dims& dims, size_t index,
                               size_t count, std::string_view items) {
  if (dims.size() > 1 && dims.size() != count)
    fail(kOp, "got ", dims.size(), " ", option, " for ", count, " ", items);
  return dims.empty() ? 0 : dims[dims.size() == 1 ? 0 : index];
}

std::vector<MappedArgument> mapped_arguments(const std::vector<Slots>& arguments,
                                             const VmapOptions& options) {
  std::vector<MappedArgument> mapped;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<int64_t> dim = dim_for("in_dims", options.in_dims, i, arguments.size(), "arguments");
    for (Tensor* slot : arguments[i]) {
      if (!dim || !slot->defined()) continue;
      if (*dim < -slot->dim() || *dim >= slot->dim()) {
        fail(kOp, "argument ", i, " of shape ", slot->sizes(), " has no dimension ", *dim,
             "; give std::nullopt in in_dims for an argument that all samples share");
      }
      mapped.push_back({slot, *dim == 0 ? *slot : movedim(*slot, *dim, 0)});
      if (mapped.back().batch.size(0) != mapped[0].batch.size(0)) {
        fail(kOp, "argument ", i, " of shape ", slot->sizes(), " has ", mapped.back().batch.size(0),
             " samples, but an earlier one has ", mapped[0].batch.size(0));
      }
    }
  }
  if (mapped.empty()) fail(kOp, "expected at least one tensor to map over");
  return mapped;
}

// A write to a sample reaches the caller's tensor only at the end, so nothing else would have seen it.
void require_unshared_writes(const engine::BatchInterpreter& level,
                             const std::vector<MappedArgument>& mapped) {
  for (size_t i = 0; i < mapped.size(); ++i) {
    if (!mapped[i].is_written() || !level.is_reached_otherwise(i)) continue;
    fail(kOp, "the function changes samples of shape ", mapped[i].sample.sizes(),
         " in place, and also reaches their memory through another argument or a captured tensor; pass it "
         "once, or pass a clone()");
  }
}

Tensor placed(const Tensor& result, const Tensor& batch, int64_t size, std::optional<int64_t> dim,
              size_t index) {
  if (!dim) {
    if (batch.defined())
      fail(kOp, "result ", index, " differs between samples, so out_dims must give it a dimension");
    return result;
  }
  if (*dim < -result.dim() - 1 || *dim > result.dim())
    fail(kOp, "cannot put the samples at dimension ", *dim, " of result ", index, ", which has shape ",
         result.sizes());
  core::Shape sizes{size};
  sizes.append(result.sizes());
  const Tensor samples = batch.defined() ? batch : expand(result, sizes);
  return *dim == 0 ? samples : movedim(samples, 0, *dim);
}

}  // namespace

void run_mapped(const std::vector<Slots>& arguments, const SlotFunction& body, const VmapOptions& options) {
  std::vector<MappedArgument> mapped = mapped_arguments(arguments, options);
  const int64_t size = mapped[0].batch.size(0);
  Slots results;
  std::vector<Tensor> batches;
  {
    engine::BatchInterpreter level(size, options.randomness == Randomness::Same);
    for (MappedArgument& argument : mapped) {
      argument.sample = level.sample_of(argument.batch);
      ops::show_strides(argument.sample, IntArrayRef(ops::shown_strides(argument.batch)).slice(1));
      if (ops::is_tracked(argument.batch) && argument.batch.requires_grad())
        engine::record_opaque(argument.sample, argument.batch);
      argument.first_history = engine::edge_of(argument.sample);
      *argument.slot = argument.sample;
    }
    for (const MappedArgument& argument : mapped) level.watch(argument.batch);
    results = body();
    for (const Tensor* result : results) batches.push_back(level.batch_of(ops::current_value(*result)));
    for (MappedArgument& argument : mapped) argument.final_batch = level.batch_of(argument.sample);
    require_unshared_writes(level, mapped);
  }

  for (size_t i = 0; i < results.size(); ++i) {
    const std::optional<int64_t> dim = dim_for("out_dims", options.out_dims, i, results.size(), "results");
    if (results[i]->defined()) *results[i] = placed(*results[i], batches[i], size, dim, i);
  }
  for (const MappedArgument& argument : mapped) {
    if (!argument.is_written()) continue;
    // A write to a leaf with recording off does not show in the history of the new batch.
    const bool is_unrecorded = argument.batch.is_leaf() && argument.batch.requires_grad() &&
                               engine::origin_of(argument.sample) == argument.first_history.origin.get();
    const AutoGradMode recording(is_grad_enabled() && !is_unrecorded);
    argument.batch.copy_(argument.final_batch);
  }
}

}  // namespace eagre::detail
