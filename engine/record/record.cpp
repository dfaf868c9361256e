#include "engine/record/record.hpp"

#include <thread>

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

// Two threads meet on one record only if their graphs share it, and then for a few instructions.
class SpinLock {
 public:
  explicit SpinLock(std::atomic_flag& flag) : flag_(flag) {
    while (flag_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { flag_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& flag_;
};

}  // namespace

core::Ref<Record> Record::make(core::Ref<const Signature> signature, uint64_t sequence, core::Scope* scope) {
  void* block = core::allocate_block(block_bytes(*signature), core::BlockUse::Record);
  return core::Ref<Record>::adopt(new (block) Record(std::move(signature), sequence, scope));
}

Record::Record(core::Ref<const Signature> signature, uint64_t sequence, core::Scope* scope)
    : Origin(false, sequence),
      signature_(std::move(signature)),
      scope_(core::Ref<core::Scope>::share(scope)) {
  for (Edge& edge : edges()) new (&edge) Edge;
  for (SavedValue& value : saved()) new (&value) SavedValue;
}

Record::~Record() {
  std::ranges::destroy(saved());
  std::ranges::destroy(edges());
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

void Record::check_saved() {
  for (size_t i = 0; i < saved().size(); ++i) {
    const Tensor& value = saved()[i].value;
    const uint32_t version = saved()[i].version;
    const Signature::Saved& slot = signature_->saved[i];
    if (!value.defined()) [[unlikely]] {
      fail(
          "an earlier backward pass has freed the values that this op saved; give that pass retain_graph = "
          "true");
    }
    // A write to a traced tensor makes a new value, and leaves a saved one alone.
    const core::Storage* memory = core::impl(value).storage.get();
    if (slot.is_array && memory != nullptr && memory->version() != version) [[unlikely]] {
      fail(core::text("the gradient needs ",
                      i < signature_->saved_inputs ? core::text("input ", slot.slot) : "the result", ", ",
                      value.dtype(), value.sizes(), ", but it has since been changed in place (version ",
                      value.version(), ", expected ", version, "); clone() it before the change"));
    }
  }
}

Tensor Record::with_history(size_t index, const Tensor& value) {
  const Signature::Saved& slot = signature_->saved[index];
  const auto output = static_cast<uint32_t>(slot.slot - signature_->inputs());
  const bool is_result = index >= signature_->saved_inputs && output < signature_->gradient_outputs;
  if (!slot.is_array || !value.is_floating_point() || (slot.edge < 0 && !is_result)) return value;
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
    kept = {core::alias(value), memory.version()};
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

void Record::take_saved(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans, bool retains) {
  const SpinLock lock(is_in_use_);
  check_saved();
  for (size_t i = 0; i < saved().size(); ++i) {
    Tensor& value = saved()[i].value;
    const bool is_taken = !retains && signature_->saved[i].is_freed;
    if (is_taken) saved()[i].freed_elements = static_cast<float>(core::impl(value).numel);
    const core::Storage* memory = core::impl(value).storage.get();
    if (signature_->saved[i].is_array && memory != nullptr && memory->is_exposed) [[unlikely]] {
      frame.push_back(unexposed(i, retains));
      if (is_taken) value = Tensor();
    } else {
      frame.push_back(is_taken ? std::move(value) : Tensor(value));
    }
  }
  if (formulas().empty()) [[likely]]
    return;
  for (SavedFormula& kept : attach().formulas) {
    loans.push_back(kept.source->lend());
    if (!retains) kept.source.reset();
  }
}

void Record::hand_over(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans,
                       BackwardOptions options, autodiff::Execution execution) {
  if (saved().empty()) return;
  if (const Attachments* attached = attachments(); attached != nullptr && attached->recomputation)
      [[unlikely]]
    attached->recomputation->restore(*this, attached->ordinal);
  const size_t first = frame.size();
  size_t loan = loans.size();
  take_saved(frame, loans, options.retain_graph);
  for (const SavedFormula& kept : formulas()) {
    const Tensor& source = loans[loan++].value;
    frame[first + kept.index] =
        execution == autodiff::Execution::Kernels ? source : kept.formula.evaluate(source);
  }
  if (!options.create_graph) return;
  for (size_t i = 0; i < saved().size(); ++i) frame[first + i] = with_history(i, frame[first + i]);
}

}  // namespace eagre::engine
