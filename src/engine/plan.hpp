// An optimised graph as a flat list of steps over numbered slots. A plan holds no tensor of any run, and
// several threads may run one at once.
#pragma once

#include <memory>
#include <vector>

#include "grad/optimise.hpp"

namespace eagre::engine {

using autodiff::Execution;

class FusedLoop;

/// The slots of one run. The caller fills the first ones with the arguments.
using Frame = std::vector<Tensor>;

/// A slot of the frame or, as its bitwise complement, a constant of the plan.
using Operand = int32_t;

struct Step {
  ir::NodeKind kind = ir::NodeKind::Apply;  ///< A call is always of a fused graph.
  const ir::Primitive* primitive = nullptr;
  ir::Attributes attributes;
  core::SmallVector<Operand, 4> operands;
  uint32_t first_result = 0;
  uint32_t results = 1;
  uint32_t spare = 0;                     ///< As `ir::Call::spare`.
  core::SmallVector<Operand, 4> expired;  ///< The slots that no later step reads.
  core::SmallVector<uint8_t, 4> wanted;   ///< Of a late rule.
  std::shared_ptr<const FusedLoop> loop;
  int32_t origin = -1;
};

struct Plan {
  /// An estimate, for the cache's bound.
  size_t bytes() const;

  Execution execution = Execution::Kernels;
  size_t slots = 0;
  std::vector<Operand> unused_parameters;
  std::vector<Step> steps;
  /// The first is undefined, and stands for whatever is absent or left out.
  std::vector<Tensor> constants{1};
  std::vector<Operand> results;
};

/// Assigns slots and lifetimes. `graph` has no free variables, and returns a tuple.
Plan lower(const ir::FuncGraph& graph, Execution execution);

/// Runs `plan` on the arguments in `frame`, which it leaves holding the results.
void execute(const Plan& plan, Frame& frame);

}  // namespace eagre::engine
