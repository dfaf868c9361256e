#include <algorithm>

#include "core/tensor_impl.hpp"
#include "engine/plan/block.hpp"
#include "engine/plan/fused_loop.hpp"
#include "engine/plan/plan.hpp"
#include "engine/plan/strands.hpp"
#include "grad/passes/inliner.hpp"

namespace eagre::engine {
namespace {

using ir::Node, ir::NodeKind;

bool is_loop(const Node& function) { return function.callee != nullptr && function.callee->is_fused; }

// Whether each item of the node's tuple has a slot of its own, so that the tuple is never made.
bool is_spread(const Node& node) {
  if (node.kind == NodeKind::Call) return is_loop(*node.input(0));
  return node.kind == NodeKind::Apply || node.kind == NodeKind::LateRule;
}

size_t result_count(const Node& node) {
  if (!is_spread(node)) return 1;
  if (node.kind == NodeKind::Call) return node.input(0)->callee->output()->inputs().size();
  return node.kind == NodeKind::Apply ? node.call->outputs.size() : node.wanted.size();
}

// A primitive with a late rule may run a whole program.
bool is_portable(const Node& node) {
  if (node.may_be_absent || node.kind == NodeKind::LateRule) return false;
  if (node.primitive == nullptr) return node.kind == NodeKind::Sum || is_spread(node);
  const ir::Traits& traits = node.primitive->traits();
  return traits.rule != ir::Rule::Late && !traits.may_draw();
}

// The plans of the closures that have been met, which are filled in later.
class Functions {
 public:
  const Plan* plan_of(const ir::FuncGraph& graph) {
    const auto [entry, is_new] = positions_.try_emplace(&graph, plans.size());
    if (is_new) {
      graphs.push_back(&graph);
      plans.push_back(std::make_unique<Plan>());
    }
    return plans[entry->second].get();
  }

  std::vector<const ir::FuncGraph*> graphs;
  std::vector<std::unique_ptr<Plan>> plans;

 private:
  std::unordered_map<const ir::FuncGraph*, size_t> positions_;
};

class Lowering {
 public:
  Lowering(const ir::FuncGraph& graph, Execution execution, Functions& functions)
      : graph_(graph), functions_(functions), plan_{.execution = execution} {}

  Plan as_root(Sizes sizes) && {
    place_parameters({});
    const Node* output = graph_.output();
    for (const Node* node : graph_.nodes()) {
      if (node != output || output->users().size() > 1) place(*node);
    }
    for (const Node* result : output->inputs()) plan_.results.push_back(operand_of(result));
    if (sizes == Sizes::Fixed) divide_into_strands(plan_, sources_);
    assign_lifetimes();
    mark_blocks();
    return std::move(plan_);
  }

  Plan as_function() && {
    place_parameters(autodiff::captures_of(graph_));
    for (const Node* node : graph_.nodes()) place(*node);
    plan_.results.push_back(operand_of(graph_.output()));
    if (!sources_.empty() && sources_.back() == graph_.output())
      plan_.steps.back().is_tail_call =
          !is_spread(*graph_.output()) && graph_.output()->kind == NodeKind::Call;
    assign_lifetimes();
    mark_blocks();
    return std::move(plan_);
  }

 private:
  void place_parameters(ArrayRef<Node*> captures) {
    for (const Node* parameter : graph_.parameters()) operands_[parameter] = new_slots(1);
    for (const Node* captured : captures) operands_[captured] = new_slots(1);
    parameters_ = static_cast<Operand>(plan_.slots);
  }

  // Each plan has its own list of constants, whichever graph they belong to.
  Operand operand_of(const Node* node) {
    if (node == nullptr) return kNothing;
    if (node->kind == NodeKind::Constant && !operands_.contains(node))
      operands_[node] = add_constant(node->example);
    return operands_.at(node);
  }

  Operand new_slots(size_t count) {
    return static_cast<Operand>(std::exchange(plan_.slots, plan_.slots + count));
  }

  // A constant that only the plan holds is not the user's memory.
  Operand add_constant(const Tensor& value) {
    if (!value.defined()) return kNothing;
    if (core::has_data(value) && core::impl(value).storage->has_one_owner())
      core::impl(value).storage->stop_counting();
    plan_.constants.push_back(value);
    return ~static_cast<Operand>(plan_.constants.size() - 1);
  }

  void place(const Node& node) {
    switch (node.kind) {
      case NodeKind::Parameter:
      case NodeKind::Constant:
      case NodeKind::Return: return;
      case NodeKind::Closure:
        if (!is_loop(node))
          add_step(node, autodiff::captures_of(*node.callee)).callee = functions_.plan_of(*node.callee);
        return;
      case NodeKind::Get:
        if (!is_spread(*node.input(0))) break;
        operands_[&node] = operand_of(node.input(0)) + node.index;
        return;
      default: break;
    }
    add_step(node, node.inputs().slice(node.kind == NodeKind::Call && is_spread(node) ? 1 : 0));
  }

  Step& add_step(const Node& node, ArrayRef<Node*> inputs) {
    Step step{.kind = node.kind,
              .may_be_absent = node.may_be_absent,
              .index = node.index,
              .primitive = node.primitive,
              .attributes = node.attributes,
              .results = static_cast<uint32_t>(result_count(node)),
              .wanted = node.wanted,
              .example = node.kind == NodeKind::Stack ? core::placeholder_like(node.example) : Tensor(),
              .origin = node.label.origin};
    for (const Node* input : inputs) step.operands.push_back(operand_of(input));
    step.first_result = operands_[&node] = new_slots(step.results);
    sources_.push_back(&node);
    plan_.is_portable = plan_.is_portable && is_portable(node);
    return plan_.steps.emplace_back(std::move(step));
  }

  void assign_lifetimes() {
    std::vector<uint8_t> is_read_later(plan_.slots);
    plan_.leaves_slot.resize(plan_.results.size());
    for (size_t i = plan_.results.size(); i-- > 0;) {
      const Operand result = plan_.results[i];
      plan_.leaves_slot[i] =
          static_cast<uint8_t>(result >= 0 && std::exchange(is_read_later[result], 1) == 0);
    }
    keep_shared_slots(is_read_later);
    for (size_t i = plan_.steps.size(); i-- > 0;) {
      Step& step = plan_.steps[i];
      const std::vector<uint8_t> is_spare = expire(step, is_read_later);
      for (size_t k = 0; k < std::min<size_t>(is_spare.size(), 32); ++k)
        step.spare |= uint32_t{is_spare[k]} << k;
      if (step.kind != NodeKind::Call || !is_spread(*sources_[i])) continue;
      const ir::FuncGraph& body = *sources_[i]->input(0)->callee;
      step.loop = std::make_shared<FusedLoop>(body, is_spare);
      step.unfused = std::make_shared<Plan>(lower(body, Execution::Kernels));
    }
    for (Operand slot = 0; slot < parameters_; ++slot) {
      if (is_read_later[slot] == 0) plan_.unused_parameters.push_back(slot);
    }
  }

  void mark_blocks() {
    if (plan_.execution != Execution::Kernels) return;
    const std::span steps(plan_.steps);
    if (plan_.strands.empty()) find_blocks(steps);
    for (const Strand& strand : plan_.strands)
      find_blocks(steps.subspan(strand.begin, strand.end - strand.begin));
  }

  // No one can tell which of several strands will read a slot last.
  void keep_shared_slots(std::vector<uint8_t>& is_read_later) const {
    std::vector<const Strand*> readers(plan_.slots);
    for (const Strand& strand : plan_.strands) {
      for (uint32_t step = strand.begin; step < strand.end; ++step) {
        for (const Operand operand : plan_.steps[step].operands) {
          const Strand* earlier = operand < 0 ? nullptr : std::exchange(readers[operand], &strand);
          if (earlier != nullptr && earlier != &strand) is_read_later[operand] = 1;
        }
      }
    }
  }

  // Returns, for each operand, whether this is the one last read of it.
  static std::vector<uint8_t> expire(Step& step, std::vector<uint8_t>& is_read_later) {
    for (uint32_t slot = step.first_result; slot < step.first_result + step.results; ++slot) {
      if (is_read_later[slot] == 0) step.expired.push_back(static_cast<Operand>(slot));
    }
    std::vector<uint8_t> is_spare;
    for (const Operand operand : step.operands) {
      const bool is_last = operand >= 0 && std::exchange(is_read_later[operand], 1) == 0;
      if (is_last) step.expired.push_back(operand);
      is_spare.push_back(static_cast<uint8_t>(is_last && std::ranges::count(step.operands, operand) == 1));
    }
    return is_spare;
  }

  const ir::FuncGraph& graph_;
  Functions& functions_;
  std::unordered_map<const Node*, Operand> operands_;
  Operand parameters_ = 0;
  Plan plan_;
  std::vector<const Node*> sources_;
};

}  // namespace

Plan lower(const ir::FuncGraph& graph, Execution execution, Sizes sizes) {
  Functions functions;
  Plan plan = Lowering(graph, execution, functions).as_root(sizes);
  for (size_t i = 0; i < functions.graphs.size(); ++i) {
    Plan function = Lowering(*functions.graphs[i], execution, functions).as_function();
    *functions.plans[i] = std::move(function);
  }
  plan.functions = std::move(functions.plans);
  return plan;
}

size_t Plan::bytes() const {
  size_t total =
      sizeof(Plan) + constants.size() * sizeof(core::TensorImpl) + results.size() * sizeof(Operand);
  for (const Step& step : steps)
    total += sizeof(Step) + 2 * step.operands.size() * sizeof(Operand) + (step.block ? sizeof(Block) : 0) +
             (step.loop ? step.loop->bytes() + step.unfused->bytes() : 0);
  for (const auto& function : functions) total += function->bytes();
  return total;
}

}  // namespace eagre::engine
