// A traced graph, and the plans that are made of it when they are first needed.
#pragma once

#include <algorithm>
#include <mutex>

#include "engine/plan/plan.hpp"
#include "ir/manager.hpp"

namespace eagre::engine {

/// One flag for each input or output of a program.
using Flags = core::SmallVector<uint8_t, 64>;

/// What has been built for each pattern of flags. Its owner locks it.
template <class T>
class PatternCache {
 public:
  template <class Build>
  std::shared_ptr<const T> get(const Flags& pattern, const Build& build) {
    const auto found = std::ranges::find(entries_, pattern, &Entry::first);
    if (found != entries_.end()) return found->second;
    if (entries_.size() == kMostPatterns) entries_.clear();
    std::shared_ptr<const T> built = build();
    return entries_.emplace_back(pattern, std::move(built)).second;
  }

 private:
  // A training loop has one or two.
  static constexpr size_t kMostPatterns = 32;
  using Entry = std::pair<Flags, std::shared_ptr<const T>>;

  std::vector<Entry> entries_;
};

/// A program differentiated, and cut in two where the forward pass ends.
class SplitProgram {
 public:
  /// `seeds` has the types of the first outputs, which are all that depend on a `wanted` input.
  SplitProgram(const ir::FuncGraph& graph, TensorList seeds, const Flags& wanted);

  /// Takes the inputs. Returns the outputs, and then the *residuals*: what the backward pass reads.
  const Plan& forward() const { return forward_; }
  /// Takes the gradient of each output that is `seeded`, then the residuals. Returns the gradient of each
  /// input that is `wanted`.
  std::shared_ptr<const Plan> backward(const Flags& seeded, const Flags& wanted) const;

 private:
  std::vector<Tensor> seeds_;
  Plan forward_;
  mutable std::mutex mutex_;
  ir::Manager manager_;
  const ir::FuncGraph* backpropagator_ = nullptr;
  mutable PatternCache<Plan> backward_plans_;
};

/// A function from arrays of fixed sizes to others. Several threads may use one at once.
class Program {
 public:
  /// The inputs are the parameters of `graph` and its `captures_of`. It returns a tuple with the types of
  /// `outputs`, in which those that are `differentiable` come first. No gradient flows through the others.
  Program(const ir::FuncGraph& graph, TensorList outputs, size_t differentiable);

  /// Placeholders.
  TensorList outputs() const { return outputs_; }
  size_t differentiable_outputs() const { return differentiable_; }
  bool is_random() const { return is_random_; }

  /// Takes the inputs and returns the outputs, for a call that needs no gradient.
  const Plan& plan() const;
  std::shared_ptr<const SplitProgram> split(const Flags& wanted) const;

  /// The program of a backward pass that is itself differentiated or traced.
  struct Gradient {
    /// Takes the gradient of each output that is `seeded`, then the inputs, and runs the forward pass again.
    std::shared_ptr<const Program> program;
    /// For each of its outputs, the input of which that is the gradient.
    std::vector<size_t> inputs;
  };
  /// If it `is_dense`, a gradient that turns out to be absent only at run time is zeros.
  std::shared_ptr<const Gradient> gradient(const Flags& seeded, const Flags& wanted, bool is_dense) const;

  ir::FuncGraph& copy_to(ir::Manager& manager) const;

 private:
  Gradient differentiate(const Flags& seeded, const Flags& wanted, bool is_dense) const;

  mutable std::mutex mutex_;
  ir::Manager manager_;
  ir::FuncGraph* graph_ = nullptr;
  std::vector<Tensor> outputs_;
  size_t differentiable_;
  bool is_random_ = false;
  mutable std::optional<Plan> plan_;
  mutable PatternCache<SplitProgram> splits_;
  mutable PatternCache<Gradient> gradients_;
};

}  // namespace eagre::engine
