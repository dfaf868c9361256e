// What a tensor's history points at: a record of an op, or a leaf.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/memory/pin.hpp"
#include "engine/record/formula.hpp"

namespace eagre::engine {

/// User callbacks on the gradients of an origin's outputs. Any thread may add, remove or run them.
class HookList {
 public:
  using Hook = std::function<Tensor(const Tensor&)>;
  /// In place of an output, for hooks that are given the tensor itself.
  static constexpr uint32_t kShared = UINT32_MAX;

  HookHandle add(uint32_t output, Hook hook);
  /// Passes `gradient` through each hook in turn. Each has memory of its own, which it may change or keep.
  Tensor run(uint32_t output, Tensor gradient) const;
  bool has_had_any() const { return has_had_any_.load(std::memory_order_relaxed); }

 private:
  struct Entry {
    uint32_t output;
    std::shared_ptr<Hook> hook;
  };
  struct State {
    std::mutex mutex;
    std::vector<Entry> entries;
  };

  // Handles point at it weakly.
  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::atomic<bool> has_had_any_ = false;
};

class Leaf;
class Recomputation;

/// Stands for a saved value of a record. See `engine/record/derivation.hpp`.
struct SavedFormula {
  size_t index;
  Formula formula;
  std::unique_ptr<core::Pin> source;  ///< Null once a pass has taken the value.
};

/// What few origins have, kept apart so that records stay small.
struct Attachments {
  /// A result whose `grad()` is to be filled.
  struct Retained {
    uint32_t output;
    core::Ref<Leaf> slot;
  };

  std::atomic<bool> is_observed = false;  ///< It has had a hook or a retained result.
  HookList hooks;
  std::vector<Retained> retained;
  /// For a record inside `checkpoint`: what restores its saved values, and its place there.
  std::shared_ptr<Recomputation> recomputation;
  size_t ordinal = 0;
  std::vector<SavedFormula> formulas;
  /// By the index of a saved value, its copy if it lay in exposed memory. The original keeps the version.
  std::vector<std::shared_ptr<const Tensor>> copies;
};

class Origin : public core::History {
 public:
  bool is_leaf() const { return is_leaf_; }
  /// Greater than that of every origin that this one depends on.
  uint64_t sequence() const { return sequence_; }

  const Attachments* attachments() const { return attachments_.load(std::memory_order_acquire); }
  Attachments& attach();
  bool is_observed() const { return attachments() != nullptr && attachments()->is_observed; }

 protected:
  Origin(bool is_leaf, uint64_t sequence) : is_leaf_(is_leaf), sequence_(sequence) {}
  ~Origin();

 private:
  bool is_leaf_;
  uint64_t sequence_;
  std::atomic<Attachments*> attachments_ = nullptr;
};

/// One output of an origin: where a gradient goes.
struct Edge {
  core::Ref<Origin> origin;
  uint32_t output = 0;
};

/// Holds a tensor's `grad()`. It is also the history of a leaf that requires a gradient.
class Leaf final : public Origin {
 public:
  explicit Leaf(uint64_t sequence) : Origin(true, sequence) {}
  void destroy() noexcept override { delete this; }
  /// A gradient made with `create_graph` refers back to its leaf, so it is dropped with the tensor.
  void abandon() noexcept override;

  /// From now on, takes gradients of the shape and dtype of `tensor`.
  void accept(const Tensor& tensor);
  void refuse();
  bool accepts() const;

  /// Adds to the gradient, and then runs `after_accumulation`.
  void accumulate(Tensor gradient);
  Tensor gradient() const;
  Tensor& slot() { return gradient_; }

  HookList after_accumulation;

 private:
  mutable std::mutex mutex_;
  Tensor type_;  // A placeholder, or undefined while gradients are refused.
  Tensor gradient_;
};

}  // namespace eagre::engine
