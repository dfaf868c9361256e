// An optimised graph as a flat list of steps over numbered slots, with a plan of its own for each graph of
// which it makes a closure. A plan holds no tensor of any run, and several threads may run one at once.
#pragma once

#include <memory>
#include <vector>

#include "core/threads/task_graph.hpp"
#include "grad/passes/optimise.hpp"

namespace eagre::engine {

using autodiff::Execution;

class Block;
class FusedLoop;
struct Plan;

/// The slots of one run. The caller fills the first ones with the arguments.
using Frame = std::vector<Tensor>;

/// A slot of the frame or, as its bitwise complement, a constant of the plan.
using Operand = int32_t;
/// What is absent or left out.
inline constexpr Operand kNothing = ~0;

struct Step {
  /// A call of a closure, its first operand, rather than of a fused loop.
  bool is_jump() const { return kind == ir::NodeKind::Call && !loop; }

  ir::NodeKind kind = ir::NodeKind::Apply;
  bool may_be_absent = false;  ///< An operand may be, and then the results are.
  bool is_tail_call = false;   ///< The callee returns in the place of this plan, and takes over its slots.
  int32_t index = 0;
  const ir::Primitive* primitive = nullptr;
  ir::Attributes attributes;
  core::SmallVector<Operand, 4> operands;
  uint32_t first_result = 0;
  uint32_t results = 1;
  uint32_t spare = 0;                     ///< As `ir::Call::spare`.
  core::SmallVector<Operand, 4> expired;  ///< The slots that no later step reads.
  core::SmallVector<uint8_t, 4> wanted;   ///< Of a late rule.
  std::shared_ptr<const FusedLoop> loop;
  std::shared_ptr<const Plan> unfused;  ///< The nodes of the loop, one by one.
  std::shared_ptr<const Block> block;   ///< That which begins here.
  const Plan* callee = nullptr;         ///< Of a closure, whose operands are what it captures.
  Tensor example;                       ///< Of a stack.
  int32_t origin = -1;
};

/// Steps that one thread runs in a row.
struct Strand {
  uint32_t begin = 0, end = 0;
  std::vector<int> awaited;  ///< Earlier strands.
  core::Nanoseconds cost = 0;
};

struct Plan {
  /// An estimate, for the cache's bound.
  size_t bytes() const;
  /// Whether a result is present, for a plan that is given no absent argument.
  bool gives(size_t result) const { return results[result] >= 0 || constants[~results[result]].defined(); }

  Execution execution = Execution::Kernels;
  /// It runs no user code and draws nothing, so any thread may run it, and `gives` is sure.
  bool is_portable = true;
  size_t slots = 0;
  std::vector<Operand> unused_parameters;
  std::vector<Step> steps;
  /// If there are any, they hold every step, in order, and no slot that several of them read expires.
  std::vector<Strand> strands;
  /// The first is undefined: see `kNothing`.
  std::vector<Tensor> constants{1};
  std::vector<Operand> results;
  /// For each result, whether it can leave its slot, which no later one names.
  std::vector<uint8_t> leaves_slot;
  /// The plans of all closures, at any depth. Each takes its arguments and then what it captures, and has one
  /// result. A closure is valid only while they live.
  std::vector<std::unique_ptr<Plan>> functions;
};

/// Whether the examples of a graph's nodes have the sizes of every run.
enum class Sizes : uint8_t { Free, Fixed };

/// Assigns slots and lifetimes. `graph` has no free variables, and returns a tuple.
Plan lower(const ir::FuncGraph& graph, Execution execution, Sizes sizes = Sizes::Free);

/// Whether this thread may now hand plans or their strands to others.
bool can_share_work();

/// Runs `plan` on the arguments in `frame`, which it leaves holding the results. Calls nest in `frame`
/// too, so their depth is bounded by memory and not by the C++ stack.
void execute(const Plan& plan, Frame& frame);

}  // namespace eagre::engine
