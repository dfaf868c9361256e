#pragma once

#include <compare>
#include <span>

#include "core/scope.hpp"
#include "core/threads/spin.hpp"
#include "engine/record/cell_graph.hpp"
#include "engine/record/cost.hpp"
#include "engine/record/origin.hpp"
#include "grad/passes/optimise.hpp"

namespace eagre::engine {

/// The tensor that owns the memory of a view, or else `tensor` itself.
inline const Tensor& owner_of(const Tensor& tensor) {
  return core::impl(tensor).base.defined() ? core::impl(tensor).base : tensor;
}

/// A forward value that a rule reads. It has a header of its own, without history, so that it makes no cycle.
struct SavedValue {
  Tensor value;
  uint32_t version = 0;
  float freed_elements = 0;  ///< How large it was, once a pass has taken it. A float fits the padding.
};

/// How a backward pass treats the records that it runs.
struct BackwardOptions {
  bool retain_graph = false;
  bool create_graph = false;
};

/// How a backward pass differentiated a record. It is aligned so that clang needs no libatomic for it.
struct alignas(2) Outcome {
  enum class Way : uint8_t { NotRun, CachedPlan, NewPlan, Unplanned, PlansOff };

  bool operator==(const Outcome&) const = default;

  Way way = Way::NotRun;
  bool is_ordinary = true;  ///< The pass wanted every gradient, and made no graph of its own.
};

/// One run of a cell graph. It is greater than every other that it reads.
struct CellCall {
  std::strong_ordering operator<=>(const CellCall&) const = default;

  uint64_t start = 0;  ///< The sequence number of its first record.
  uint32_t thread = 0;
};

/// Where an op stands: it is the last of `graph`.
struct Place {
  const CellGraph* graph;
  CellCall call;
};

/// What one op keeps for its gradient, beside its cell's graph. Its results and later records own it, so that
/// a value lives only while a gradient can reach it. The edges and the saved values follow it in one block.
class Record final : public Origin {
 public:
  /// Has the edges of the `call`, which it takes from spare inputs, and has saved nothing yet.
  static core::Ref<Record> make(const ir::Call& call, const Place& place, uint64_t sequence,
                                core::Nanoseconds cost);
  /// Frees a chain of any length without recursion.
  void destroy() noexcept override;

  const CellGraph& graph() const { return *graph_; }
  CellCall call() const { return {call_start_, call_thread_}; }
  const Signature& signature() const { return *signature_; }
  /// Of its gradient.
  core::Nanoseconds cost() const { return cost_; }
  core::Scope* scope() const { return scope_; }
  /// One for each of the signature's.
  std::span<Edge> edges() { return {reinterpret_cast<Edge*>(this + 1), graph_->wires.size()}; }
  std::span<SavedValue> saved() {
    return {reinterpret_cast<SavedValue*>(edges().data() + edges().size()), signature_->saved.size()};
  }

  /// Keeps as much of `value` as the rule reads.
  void save(size_t index, const Tensor& value);
  /// Keeps `formula` and the present values of `source` for a saved value, which holds only its shape.
  void save_formula(size_t index, const Formula& formula, const Tensor& source);
  std::span<const SavedFormula> formulas() const {
    return attachments() == nullptr ? std::span<const SavedFormula>() : attachments()->formulas;
  }
  /// What a saved value keeps alive: itself, or the source of its formula. Undefined if it has been taken.
  Tensor held(size_t index);

  /// Brings back the values that a checkpoint has dropped.
  void restore();
  /// Appends the saved values to `frame`, after checking that they are still there and unchanged, and the
  /// sources of formulas to `loans`. The caller holds `mutex_of(call())`.
  void hand_over(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans, bool retains);
  /// Follows that, where there are formulas or the pass makes a graph. A plan that runs kernels computes the
  /// formulas itself, and is given their sources.
  void prepare(Tensor* values, const core::Pin::Loan* loans, bool creates_graph,
               autodiff::Execution execution);

  /// Of the latest pass, for `explain`.
  Outcome outcome() const { return outcome_.load(std::memory_order_relaxed); }
  void set_outcome(Outcome outcome) { outcome_.store(outcome, std::memory_order_relaxed); }

  /// Reports a failure under the name and the scope of the op.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  Record(const ir::Call& call, const Place& place, uint64_t sequence, core::Nanoseconds cost);
  ~Record();

  [[noreturn]] void fail_unusable(size_t index);
  Tensor unexposed(size_t index, bool retains);
  Tensor with_history(size_t index, const Tensor& value);

  const CellGraph* graph_;
  const Signature* signature_;
  core::Scope* scope_;
  uint64_t call_start_;
  uint32_t call_thread_;
  core::Nanoseconds cost_;
  bool owns_scope_ = false;  // Otherwise a record that it reads does.
  std::atomic<Outcome> outcome_{Outcome()};
  Record* next_to_free_ = nullptr;
};

/// Passes on several threads may meet on the records of one call. Those of one thread share a mutex.
core::SpinMutex& mutex_of(CellCall call);

}  // namespace eagre::engine
