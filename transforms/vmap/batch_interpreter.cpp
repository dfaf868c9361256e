#include "transforms/vmap/batch_interpreter.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/in_place.hpp"
#include "ops/shape/shape.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {
namespace {

using core::impl;

// Looking at a binding costs about as much as computing this many elements, so sweeps for unused ones stay a
// fixed part of the work.
constexpr int64_t kElementsPerBinding = 512;

core::Shape batch_sizes(int64_t size, const Tensor& sample) {
  core::Shape sizes{size};
  sizes.append(sample.sizes());
  return sizes;
}

// Equal for a tensor and its views, traced or not.
const void* memory_of(const Tensor& value) {
  const core::TensorImpl& owner = impl(ops::is_traced_view(value) ? impl(value).base : value);
  if (owner.storage) return owner.storage.get();
  return &owner;
}

// Whether all of one traced view comes before the start of another of the same base and dtype.
bool lies_before(const Tensor& first, const Tensor& second) {
  const IntArrayRef geometry = ops::traced_geometry(first);
  const int64_t span = core::span_of(impl(first).sizes, geometry.slice(0, geometry.size() - 1));
  return geometry.back() + span <= ops::traced_geometry(second).back();
}

// For two tensors with one `memory_of`.
bool may_share_elements(const Tensor& a, const Tensor& b) {
  if (core::has_data(a) && core::has_data(b)) return ops::may_overlap(a, b);
  const bool are_comparable = ops::is_traced_view(a) && ops::is_traced_view(b) && a.dtype() == b.dtype() &&
                              core::have_one_header(impl(a).base, impl(b).base);
  return !are_comparable || (!lies_before(a, b) && !lies_before(b, a));
}

void run_once(ir::Batching& batching) {
  ops::apply(batching.call, batching.results);
  for (Tensor& result : batching.results) result = batching.repeated(result);
}

void run_for_each_sample(ir::Batching& batching) {
  const ir::Call& call = batching.call;
  std::vector<std::vector<Tensor>> pieces(batching.results.size());
  std::vector<Tensor> inputs(call.inputs.size());
  for (int64_t sample = 0; sample < batching.size; ++sample) {
    for (size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = batching.is_mapped(i) ? select(batching.batches[i], 0, sample) : call.inputs[i];
    std::vector<Tensor> results = ops::apply_list(call.primitive, call.attributes, inputs, pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) pieces[i].push_back(std::move(results[i]));
  }
  for (size_t i = 0; i < pieces.size(); ++i) batching.results[i] = stack(pieces[i]);
}

}  // namespace

BatchInterpreter::BatchInterpreter(int64_t size, bool shares_draws)
    : size_(size), shares_draws_(shares_draws) {}

BatchInterpreter::Outside::Outside(const BatchInterpreter& level)
    : interpreter_(core::thread_state().interpreter, level.outer_),
      recording_(core::thread_state().grad_enabled,
                 core::thread_state().grad_enabled && level.records_batches_) {}

void BatchInterpreter::bind(const Tensor& sample, Tensor batch) {
  elements_since_sweep_ += 1 + (batch.defined() ? batch.numel() : 0);
  bindings_[&impl(sample)] = {sample, std::move(batch)};
  if (elements_since_sweep_ < kElementsPerBinding * std::ssize(bindings_)) return;
  elements_since_sweep_ = 0;
  std::erase_if(bindings_, [](const auto& binding) { return binding.first->has_one_owner(); });
}

Tensor BatchInterpreter::sample_of(const Tensor& batch) {
  Tensor sample = core::placeholder(batch.sizes().slice(1), batch.dtype());
  bind(sample, batch);
  return sample;
}

Tensor BatchInterpreter::batch_of(const Tensor& value) const {
  const auto found = bindings_.find(core::TensorImpl::of(value));
  return found == bindings_.end() ? Tensor() : found->second.batch;
}

Tensor BatchInterpreter::as_batch(const Tensor& value) const {
  Tensor batch = batch_of(value);
  return batch.defined() ? batch : expand(value, batch_sizes(size_, value));
}

void BatchInterpreter::watch(const Tensor& batch) { watched_.push_back({memory_of(batch), batch}); }

void BatchInterpreter::note_use(const Tensor& value) {
  if (!value.defined()) return;
  const void* memory = memory_of(value);
  for (Watched& watched : watched_) {
    if (watched.memory == memory && may_share_elements(watched.batch, value)) watched.is_reached = true;
  }
}

void BatchInterpreter::note_raw_read(const Tensor& tensor) {
  note_use(tensor);
  if (outer_ != nullptr) outer_->note_raw_read(tensor);
}

bool BatchInterpreter::is_reached_otherwise(size_t argument) const {
  const Watched& own = watched_[argument];
  return own.is_reached || std::ranges::any_of(watched_, [&](const Watched& other) {
           return &other != &own && other.memory == own.memory && may_share_elements(own.batch, other.batch);
         });
}

ir::Interpreter* BatchInterpreter::handler_of(ir::Inputs values, bool is_random) {
  for (size_t i = 0; i < values.size(); ++i) note_use(values[i]);
  if (is_random && !shares_draws_) return this;
  for (size_t i = 0; i < values.size(); ++i) {
    const core::TensorImpl* value = core::TensorImpl::of(values[i]);
    if (value != nullptr && !value->storage && bindings_.contains(value)) return this;
  }
  return outer_ == nullptr ? nullptr : outer_->handler_of(values, is_random);
}

void BatchInterpreter::run_batched(ir::Batching& batching) const {
  const ir::Primitive& primitive = batching.call.primitive;
  const bool is_random = primitive.traits().random;
  if (size_ == 0) {
    for (size_t i = 0; i < batching.samples.size(); ++i)
      batching.results[i] = zeros(batch_sizes(0, batching.samples[i]), batching.samples[i].dtype());
  } else if (!is_random && std::ranges::none_of(batching.batches, &Tensor::defined)) {
    run_once(batching);
  } else if (!(primitive.traits().elementwise ? batching.by_broadcasting() : primitive.batch(batching))) {
    if (is_random && shares_draws_)
      fail(primitive.name(), "vmap cannot give samples with different inputs the same random numbers here");
    run_for_each_sample(batching);
  }
}

void BatchInterpreter::apply(const ir::Call& call, ir::Outputs outputs) {
  call.primitive.infer(call, outputs);
  // A shape is the same for all samples. Binding it makes `zeros_like` of a sample a sample too, which the
  // function can then write to.
  if (&call.primitive == &ops::shape_of_primitive()) return bind(outputs[0], {});

  const Outside outside(*this);
  core::SmallVector<Tensor, 8> batches;
  for (size_t i = 0; i < call.inputs.size(); ++i) batches.push_back(batch_of(call.inputs[i]));
  core::SmallVector<Tensor, 4> results(outputs.size());
  ir::Batching batching{call, size_, batches, {outputs.data(), outputs.size()}, results, shares_draws_};
  run_batched(batching);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const core::Shape sizes = batch_sizes(size_, outputs[i]);
    Tensor batch = results[i].sizes() == sizes ? std::move(results[i]) : reshape(results[i], sizes);
    // A rule with nothing to do returns its input, history and all.
    if (!core::thread_state().grad_enabled && batch.requires_grad()) batch = batch.detach();
    bind(outputs[i], std::move(batch));
  }
}

void BatchInterpreter::overwrite(std::string_view op, const Tensor& target, const Tensor& value) {
  if (!batch_of(target).defined()) {
    fail(op, "vmap cannot write a different value for each sample to a tensor of shape ", target.sizes(),
         " that all samples share; use the op's out-of-place form, or make the target from a mapped tensor "
         "with zeros_like or new_zeros");
  }
  bind(target, batch_of(value));
}

Tensor BatchInterpreter::alias(const Tensor& value) { return sample_of(batch_of(value)); }

}  // namespace eagre::engine
