#pragma once

#include <span>

#include "core/scope.hpp"
#include "engine/record/origin.hpp"
#include "engine/record/signature.hpp"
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

/// One op whose gradient may be wanted. Its results and later records own it. The edges and the saved values
/// follow it in one block.
class Record final : public Origin {
 public:
  static core::Ref<Record> make(core::Ref<const Signature> signature, uint64_t sequence, core::Scope* scope);
  /// Frees a chain of any length without recursion.
  void destroy() noexcept override;

  const Signature& signature() const { return *signature_; }
  core::Scope* scope() const { return scope_.get(); }
  /// One for each of the signature's.
  std::span<Edge> edges() { return {reinterpret_cast<Edge*>(this + 1), signature_->edges.size()}; }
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

  /// Appends the saved values to `frame`, after checking that they are still there and unchanged. A plan that
  /// runs kernels computes the formulas itself, and is given their sources. Those are added to `loans` too.
  void hand_over(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans, BackwardOptions options,
                 autodiff::Execution execution);

  /// Of the latest pass, for `explain`.
  Outcome outcome() const { return outcome_.load(std::memory_order_relaxed); }
  void set_outcome(Outcome outcome) { outcome_.store(outcome, std::memory_order_relaxed); }

  /// Reports a failure under the name and the scope of the op.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  Record(core::Ref<const Signature> signature, uint64_t sequence, core::Scope* scope);
  ~Record();

  void check_saved();
  Tensor unexposed(size_t index, bool retains);
  void take_saved(std::vector<Tensor>& frame, std::vector<core::Pin::Loan>& loans, bool retains);
  Tensor with_history(size_t index, const Tensor& value);

  core::Ref<const Signature> signature_;
  core::Ref<core::Scope> scope_;
  std::atomic_flag is_in_use_;
  std::atomic<Outcome> outcome_{Outcome()};
  Record* next_to_free_ = nullptr;
};

}  // namespace eagre::engine
