#include "engine/record/record.hpp"

#include "core/failure.hpp"
#include "core/memory/allocator.hpp"
#include "core/thread_state.hpp"
#include "engine/record/exposed_memory.hpp"
#include "engine/record/recomputation.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {
namespace {

struct FreeQueue {
  Record* head = nullptr;
  bool is_draining = false;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local FreeQueue free_queue;

size_t block_bytes(const Signature& signature) {
  return sizeof(Record) + signature.edges.size() * sizeof(Edge) + signature.saved.size() * sizeof(SavedValue);
}

}  // namespace

core::Ref<Record> Record::make(const ir::Call& call, const Place& place, uint64_t sequence,
                               core::Nanoseconds cost) {
  void* block = core::allocate_block(block_bytes(*place.graph->signature), core::BlockUse::Record);
  return core::Ref<Record>::adopt(new (block) Record(call, place, sequence, cost));
}

// Counting a reference is among the dearest steps of a small op, so a record holds only what none that it
// reads already does.
Record::Record(const ir::Call& call, const Place& place, uint64_t sequence, core::Nanoseconds cost)
    : Origin(false, sequence),
      graph_(place.graph),
      signature_(place.graph->signature.get()),
      scope_(core::thread_state().scope),
      call_start_(place.call.start),
      call_thread_(place.call.thread),
      cost_(cost) {
  if (graph_->ancestors == 0) graph_->trie->retain();
  bool needs_scope = scope_ != nullptr;
  const std::span<Edge> own_edges = edges();
  for (size_t i = 0; i < own_edges.size(); ++i) {
    const uint32_t position = signature_->edges[i].input;
    core::TensorImpl& input = *core::TensorImpl::of(call.inputs[position]);
    auto* const origin = static_cast<Origin*>(input.history.get());
    new (&own_edges[i]) Edge{core::Ref<Origin>::adopt(origin), input.history_output};
    const Wire wire = graph_->wires[i];
    if (!wire.is_port() && static_cast<const Record*>(origin)->scope_ == scope_) needs_scope = false;
    if (wire.is_borrowed) continue;
    const bool is_spare = position < 32 && ((call.spare >> position) & 1U) != 0 && input.has_one_owner() &&
                          !input.gradient_slot;
    is_spare ? static_cast<void>(input.history.leak()) : origin->retain();
  }
  owns_scope_ = needs_scope;
  if (owns_scope_) scope_->retain();
  for (SavedValue& value : saved()) new (&value) SavedValue;
}

inline Record::~Record() {
  const auto trie = core::Ref<GraphTrie>::adopt(graph_->ancestors == 0 ? graph_->trie : nullptr);
  const auto scope = core::Ref<core::Scope>::adopt(owns_scope_ ? scope_ : nullptr);
  std::ranges::destroy(saved());
  // The graph may go with any of the edges.
  const std::span<Edge> own_edges = edges();
  for (size_t i = 0; i < own_edges.size(); ++i) {
    if (graph_->wires[i].is_borrowed) own_edges[i].origin.leak();
  }
  std::ranges::destroy(own_edges);
}

void Record::destroy() noexcept {
  FreeQueue& queue = free_queue;
  next_to_free_ = std::exchange(queue.head, this);
  if (std::exchange(queue.is_draining, true)) return;
  while (Record* record = queue.head) {
    queue.head = record->next_to_free_;
    const size_t bytes = block_bytes(record->signature());
    record->~Record();
    core::free_block(record, bytes, core::BlockUse::Record);
  }
  queue.is_draining = false;
}

void Record::fail(const std::string& message) const {
  const core::Override in_scope(core::thread_state().scope, scope());
  core::throw_error(signature_->primitive->name(), message);
}

void Record::fail_unusable(size_t index) {
  const Tensor& value = saved()[index].value;
  if (!value.defined()) {
    fail(
        "an earlier backward pass has freed the values that this op saved; give that pass retain_graph = "
        "true");
  }
  fail(core::text(
      "the gradient needs ",
      index < signature_->saved_inputs ? core::text("input ", signature_->saved[index].slot) : "the result",
      ", ", value.dtype(), value.sizes(), ", but it has since been changed in place (version ",
      value.version(), ", expected ", saved()[index].version, "); clone() it before the change"));
}

Tensor Record::with_history(size_t index, const Tensor& value) {
  const Signature::Saved& slot = signature_->saved[index];
  const auto output = static_cast<uint32_t>(slot.slot - signature_->inputs());
  const bool is_result = index >= signature_->saved_inputs && output < signature_->gradient_outputs;
  if (!slot.is_array || !value.is_inexact() || (slot.edge < 0 && !is_result)) return value;
  Edge edge = is_result ? Edge{core::Ref<Origin>::share(this), output} : edges()[slot.edge];
  Tensor result = ops::snapshot(value);
  core::impl(result).history = std::move(edge.origin);
  core::impl(result).history_output = edge.output;
  return result;
}

void Record::save(size_t index, const Tensor& value) {
  const Signature::Saved& slot = signature_->saved[index];
  SavedValue& kept = saved()[index];
  if (!slot.is_array) {
    kept.value = slot.reads_data ? value : core::placeholder_like(value);
  } else if (core::thread_state().interpreter != nullptr && ops::is_traced(value)) [[unlikely]] {
    kept.value = ops::snapshot(value);
  } else {
    core::Storage& memory = *core::impl(value).storage;
    kept.value = index < signature_->saved_inputs ? core::alias(value) : core::alias_of_result(value);
    kept.version = memory.version();
    memory.was_saved.store(true, std::memory_order_relaxed);
    if (!memory.is_exposed) [[likely]]
      return;
    attach().copies.resize(saved().size());
    attach().copies[index] = copy_of_exposed(value);
  }
}

Tensor Record::unexposed(size_t index, bool retains) {
  const bool has_copy =
      attachments() != nullptr && !attachments()->copies.empty() && attachments()->copies[index];
  if (!has_copy) return before_exposure(saved()[index].value);
  std::shared_ptr<const Tensor>& copy = attach().copies[index];
  return core::alias(retains ? *copy : *std::exchange(copy, nullptr));
}

void Record::save_formula(size_t index, const Formula& formula, const Tensor& source) {
  attach().formulas.push_back({index, formula, std::make_unique<core::Pin>(source)});
  saved()[index] = {core::placeholder_like(source)};
}

Tensor Record::held(size_t index) {
  for (const SavedFormula& kept : formulas()) {
    if (kept.index == index && kept.source) return kept.source->lend().value;
  }
  return saved()[index].value;
}

void Record::restore() {
  if (const Attachments* attached = attachments(); attached != nullptr && attached->recomputation)
    attached->recomputation->restore(*this, attached->ordinal);
}

void Record::hand_over(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans, bool retains) {
  const std::span<SavedValue> values = saved();
  const Signature::Saved* slot = signature_->saved.data();
  for (size_t i = 0; i < values.size(); ++i, ++slot) {
    SavedValue& kept = values[i];
    const core::TensorImpl* header = core::TensorImpl::of(kept.value);
    // A write to a traced tensor makes a new value, and leaves a saved one alone.
    const core::Storage* memory = header != nullptr && slot->is_array ? header->storage.get() : nullptr;
    if (header == nullptr || (memory != nullptr && memory->version() != kept.version)) [[unlikely]]
      fail_unusable(i);
    const bool is_taken = !retains && slot->is_freed;
    if (is_taken) kept.freed_elements = static_cast<float>(header->numel);
    if (memory != nullptr && memory->is_exposed) [[unlikely]] {
      frame.push_back(unexposed(i, retains));
      if (is_taken) kept.value = Tensor();
    } else {
      is_taken ? frame.push_back(std::move(kept.value)) : frame.push_back(kept.value);
    }
  }
  if (formulas().empty()) [[likely]]
    return;
  for (SavedFormula& kept : attach().formulas) {
    loans.push_back(kept.source->lend());
    if (!retains) kept.source.reset();
  }
}

void Record::prepare(Tensor* values, const core::Pin::Loan* loans, bool creates_graph,
                     autodiff::Execution execution) {
  for (const SavedFormula& kept : formulas()) {
    const Tensor& source = loans++->value;
    values[kept.index] = execution == autodiff::Execution::Kernels ? source : kept.formula.evaluate(source);
  }
  for (size_t i = 0; creates_graph && i < saved().size(); ++i) values[i] = with_history(i, values[i]);
}

core::SpinMutex& mutex_of(CellCall call) {
  struct alignas(core::kAlignment) Line {
    core::SpinMutex mutex;
  };
  static constinit std::array<Line, 64> lines;
  return lines[call.thread % lines.size()].mutex;
}

}  // namespace eagre::engine
