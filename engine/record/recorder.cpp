#include "engine/record/recorder.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/ops.hpp"
#include "engine/record/derivation.hpp"
#include "engine/record/open_cell.hpp"
#include "engine/record/recomputation.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/shape/strided.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace engine {
namespace {

using core::impl;
using core::Ref;

// A sequence number is a Lamport clock, with the thread's number in its low bits to break ties. Numbers
// begin at 1, so a thread whose clock has not started takes no origin for its own.
constexpr uint64_t kTick = uint64_t{1} << 16U;

struct RecorderState {
  uint64_t clock = 0;
  RecordCollector* collector = nullptr;
  OpenCell* cell = nullptr;
  RecordBacklog* backlog = nullptr;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local RecorderState recorder;

void catch_up_backlog() {
  if (recorder.backlog != nullptr) [[unlikely]]
    recorder.backlog->catch_up();
}

struct CellOwner {
  CellOwner() { recorder.cell = cell.get(); }
  CellOwner(const CellOwner&) = delete;
  CellOwner& operator=(const CellOwner&) = delete;
  ~CellOwner() { recorder.cell = nullptr; }

  std::unique_ptr<OpenCell> cell = std::make_unique<OpenCell>();
};

// A gradient rule takes about twice the arithmetic of its op.
Ref<Record> add_record(OpenCell& cell, const ir::Call& call, ir::Outputs outputs, uint64_t sequence) {
  return Record::make(call, cell.extend(call, outputs, sequence), sequence, cost_of(call, outputs[0], 2));
}

// Once the thread has begun to end, each op is a cell of its own.
[[gnu::noinline]] Ref<Record> add_first_record(const ir::Call& call, ir::Outputs outputs, uint64_t sequence) {
  static thread_local const CellOwner owner;
  OpenCell alone;
  return add_record(recorder.cell != nullptr ? *recorder.cell : alone, call, outputs, sequence);
}

uint64_t next_sequence(uint64_t after) {
  static std::atomic<uint64_t> threads = 0;
  if (recorder.clock == 0) [[unlikely]]
    recorder.clock = 1 + threads++ % (kTick - 1);
  return recorder.clock = std::max(recorder.clock, after / kTick * kTick + recorder.clock % kTick) + kTick;
}

Origin* current_origin(const core::TensorImpl& header) { return static_cast<Origin*>(header.history.get()); }

Edge current_edge(const Tensor& tensor) {
  return {Ref<Origin>::share(current_origin(impl(tensor))), impl(tensor).history_output};
}

// `set_data` may have moved a base away from its views.
const Tensor* base_of(const Tensor& view) {
  const core::TensorImpl& header = impl(view);
  if (ops::is_traced_view(view)) return &header.base;
  return header.base.defined() && impl(header.base).storage.get() == header.storage.get() ? &header.base
                                                                                          : nullptr;
}

// The history that a result like `like` would have if `primitive` ran on `values` and the place of `view`.
Edge record_placed(const ir::Primitive& primitive, ArrayRef<const Tensor*> values, const Tensor& view,
                   const Tensor& like) {
  const Tensor& base = impl(view).base;
  if (!impl(base).contiguous && kernels::overlaps_itself(impl(base).sizes, impl(base).strides))
    fail("view", "cannot differentiate a change to a tensor whose elements share memory; clone() it first");
  const ops::Placement placement = ops::placement_of(view, base);
  core::SmallVector<const Tensor*, 6> inputs(values);
  for (const Tensor& part : placement) inputs.push_back(&part);
  Tensor result = core::placeholder_like(like);
  ir::record({primitive, {}, {inputs.data(), inputs.size()}}, {&result, 1});
  return current_edge(result);
}

bool is_stale(core::TensorImpl& view) {
  return std::atomic_ref(view.history_epoch).load(std::memory_order_acquire) !=
             impl(view.base).history_epoch &&
         !view.is_untracked_view;
}

// Threads that only read a view may all find it stale. The epoch is written last, and publishes the history.
[[gnu::noinline]] void rebuild_view_history(const Tensor& view) {
  static auto* const mutex = new std::recursive_mutex;
  const std::scoped_lock lock(*mutex);
  if (!is_stale(impl(view))) return;
  if (const Tensor* base = base_of(view))
    set_history(view, record_placed(ops::strided_read_primitive(), base, view, view));
  std::atomic_ref(impl(view).history_epoch)
      .store(impl(impl(view).base).history_epoch, std::memory_order_release);
}

// The op behind an in-place write may take several records, any of which may have saved the old value.
void preserve_old_value(const Tensor& target, const Tensor& result, uint64_t mark) {
  const core::Override no_recording(core::thread_state().grad_enabled, false);
  std::unordered_set<const Origin*> seen;
  for (std::vector<Origin*> pending{current_origin(impl(result))}; !pending.empty();) {
    Origin* origin = pending.back();
    pending.pop_back();
    if (!is_made_since(origin, mark) || origin->is_leaf() || !seen.insert(origin).second) continue;
    auto& made = static_cast<Record&>(*origin);
    for (const Edge& edge : made.edges()) pending.push_back(edge.origin.get());
    for (SavedValue& saved : made.saved()) {
      if (!saved.value.defined() || impl(saved.value).kind != core::ValueKind::Array) continue;
      if (core::have_one_storage(saved.value, target)) {
        saved = {clone(saved.value), 0};
      } else if (impl(saved.value).data == impl(result).data && saved.value.sizes() == result.sizes() &&
                 saved.value.strides() == result.strides() && !impl(target).storage->is_exposed) {
        impl(target).storage->was_saved = true;
        saved = {core::alias(target), impl(target).storage->version()};
      }
    }
  }
}

}  // namespace

bool is_from_this_thread(const Origin& origin) { return origin.sequence() % kTick == recorder.clock % kTick; }

void refresh_view(const Tensor& view) {
  if (is_stale(impl(view))) rebuild_view_history(view);
}

Origin* origin_of(const Tensor& tensor) {
  const core::TensorImpl& header = impl(tensor);
  if (header.base.defined()) refresh_view(tensor);
  if (recorder.backlog != nullptr && recorder.backlog->owes(current_origin(header))) catch_up_backlog();
  return current_origin(header);
}

Edge edge_of(const Tensor& tensor) {
  origin_of(tensor);
  return current_edge(tensor);
}

void set_history(const Tensor& tensor, Edge edge) {
  catch_up_backlog();
  core::TensorImpl& header = impl(tensor);
  if (Origin* old = current_origin(header); header.gradient_slot && old != nullptr && old->is_observed()) {
    Leaf& slot = gradient_slot(tensor);
    const auto is_ours = [&](const Attachments::Retained& retained) { return retained.slot.get() == &slot; };
    if (std::erase_if(old->attach().retained, is_ours) > 0 && edge.origin) {
      slot.accept(tensor);
      edge.origin->attach().is_observed = true;
      edge.origin->attach().retained.push_back({edge.output, Ref<Leaf>::share(&slot)});
    }
  }
  header.history = std::move(edge.origin);
  header.history_output = edge.output;
  header.derivation = {};
}

Leaf& gradient_slot(const Tensor& tensor) {
  Ref<core::History>& slot = impl(tensor).gradient_slot;
  if (!slot) slot = Ref<core::History>::adopt(new Leaf(next_sequence(0)));
  return static_cast<Leaf&>(*slot);
}

void close_cell() {
  if (recorder.cell != nullptr) recorder.cell->close();
}

RecordCollector::RecordCollector() : outer_(std::exchange(recorder.collector, this)) { close_cell(); }

RecordCollector::~RecordCollector() {
  close_cell();
  recorder.collector = outer_;
}

void RecordBacklog::open() {
  catch_up_backlog();
  promise_ = Ref<Leaf>::adopt(new Leaf(next_sequence(0)));
  recorder.backlog = this;
}

void RecordBacklog::catch_up() {
  if (!is_open()) return;
  abandon();
  make_records_();
}

void RecordBacklog::abandon() {
  if (std::exchange(promise_, {})) recorder.backlog = nullptr;
}

}  // namespace engine

namespace ir {

using core::impl;
using engine::Record;

[[gnu::flatten]] core::Ref<core::History> begin_record(const Call& call, Outputs placeholders) {
  uint64_t latest = 0;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const engine::Origin* origin = call.inputs[i].defined() ? engine::origin_of(call.inputs[i]) : nullptr;
    if (origin != nullptr) latest = std::max(latest, origin->sequence());
  }
  const auto is_floating = [](const Tensor& result) { return is_inexact(impl(result).dtype); };
  if (latest == 0 || std::none_of(placeholders.begin(), placeholders.end(), is_floating)) return {};

  // A checkpoint drops what is saved anyway, and its second run has to save just what the first did.
  const bool derives = engine::works_in_memory(call, placeholders[0]) &&
                       engine::recorder.collector == nullptr && core::thread_state().interpreter == nullptr;
  // Derivations look at the histories of inputs, and views and interpreters at the inputs themselves.
  const bool takes_histories =
      call.primitive.traits().elementwise && !derives && core::thread_state().interpreter == nullptr;
  const Call recorded{call.primitive, call.attributes, call.inputs, takes_histories ? call.spare : 0};
  const uint64_t sequence = engine::next_sequence(latest);
  core::Ref<Record> record =
      engine::recorder.cell != nullptr
          ? engine::add_record(*engine::recorder.cell, recorded, placeholders, sequence)
          : engine::add_first_record(recorded, placeholders, sequence);
  const engine::Signature& signature = record->signature();
  for (size_t i = 0; i < signature.saved_inputs; ++i) {
    if (!derives || !engine::try_save_formula(*record, i, call))
      record->save(i, call.inputs[signature.saved[i].slot]);
  }
  if (derives) engine::begin_derivation(*record, call, placeholders[0]);
  if (engine::recorder.collector != nullptr) engine::recorder.collector->records.push_back(record);
  return record;
}

void finish_record(core::Ref<core::History> record, Outputs outputs) {
  auto& made = static_cast<Record&>(*record);
  const engine::Signature& signature = made.signature();
  for (size_t i = signature.saved_inputs; i < signature.saved.size(); ++i)
    made.save(i, outputs[signature.saved[i].slot - signature.inputs()]);
  for (uint32_t i = signature.gradient_outputs; i-- > 0;) {
    core::TensorImpl& output = impl(outputs[i]);
    if (!is_inexact(output.dtype)) continue;
    output.history = i == 0 ? std::exchange(record, {}) : record;
    output.history_output = i;
    if (output.derivation) engine::finish_derivation(outputs[i]);
  }
}

void record_overwrite(const Tensor& target, const Tensor& result, uint64_t mark) {
  engine::Recomputation::before_overwrite(target);
  engine::preserve_old_value(target, result, mark);
  const Tensor* base = engine::base_of(target);
  if (base == nullptr) {
    engine::set_history(target, engine::edge_of(result));
  } else {
    engine::set_history(
        *base, engine::record_placed(ops::strided_write_primitive(), {base, &result}, target, *base));
  }
  ++impl(base == nullptr ? target : *base).history_epoch;
  // A retained gradient moves when the history is rebuilt, which cannot wait for a use that may never come.
  if (impl(target).gradient_slot) engine::origin_of(target);
}

void take_history(const Tensor& target, const Tensor& source) {
  engine::set_history(target, engine::edge_of(source));
}

uint64_t record_mark() {
  engine::catch_up_backlog();
  return engine::recorder.clock;
}

}  // namespace ir
}  // namespace eagre
