#include <algorithm>

#include "core/tensor_impl.hpp"
#include "engine/fused_loop.hpp"
#include "engine/plan.hpp"
#include "ir/manager.hpp"

namespace eagre::engine {
namespace {

using ir::Node, ir::NodeKind;

constexpr Operand kNothing = ~0;

size_t result_count(const Node& node) {
  switch (node.kind) {
    case NodeKind::Apply: return node.call->outputs.size();
    case NodeKind::LateRule: return node.wanted.size();
    case NodeKind::Call: return node.input(0)->callee->output()->inputs().size();
    default: return 1;
  }
}

class Lowering {
 public:
  Lowering(const ir::FuncGraph& graph, Execution execution)
      : graph_(graph), operands_(graph.manager(), kNothing), plan_{.execution = execution} {}

  Plan run() && {
    for (const Node* node : graph_.nodes()) place(*node);
    for (const Node* result : graph_.output()->inputs()) plan_.results.push_back(operands_[result]);
    assign_lifetimes();
    return std::move(plan_);
  }

 private:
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
      case NodeKind::Parameter: operands_[&node] = new_slots(1); break;
      case NodeKind::Constant: operands_[&node] = add_constant(node.example); break;
      case NodeKind::Get: operands_[&node] = operands_[node.input(0)] + node.index; break;
      case NodeKind::Closure:
      case NodeKind::Tuple:
      case NodeKind::Return: break;
      default: add_step(node);
    }
  }

  void add_step(const Node& node) {
    Step step{.kind = node.kind,
              .primitive = node.primitive,
              .attributes = node.attributes,
              .results = static_cast<uint32_t>(result_count(node)),
              .wanted = node.wanted,
              .origin = node.label.origin};
    for (const Node* input : node.inputs().slice(node.kind == NodeKind::Call ? 1 : 0))
      step.operands.push_back(input == nullptr ? kNothing : operands_[input]);
    step.first_result = operands_[&node] = new_slots(step.results);
    plan_.steps.push_back(std::move(step));
    sources_.push_back(&node);
  }

  void assign_lifetimes() {
    std::vector<uint8_t> is_read_later(plan_.slots);
    for (const Operand result : plan_.results) {
      if (result >= 0) is_read_later[result] = 1;
    }
    for (size_t i = plan_.steps.size(); i-- > 0;) {
      Step& step = plan_.steps[i];
      const std::vector<uint8_t> is_spare = expire(step, is_read_later);
      for (size_t k = 0; k < std::min<size_t>(is_spare.size(), 32); ++k)
        step.spare |= uint32_t{is_spare[k]} << k;
      if (step.kind == NodeKind::Call)
        step.loop = std::make_shared<FusedLoop>(*sources_[i]->input(0)->callee, is_spare);
    }
    for (Operand slot = 0; slot < std::ssize(graph_.parameters()); ++slot) {
      if (is_read_later[slot] == 0) plan_.unused_parameters.push_back(slot);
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
  ir::NodeMap<Operand> operands_;
  Plan plan_;
  std::vector<const Node*> sources_;
};

}  // namespace

Plan lower(const ir::FuncGraph& graph, Execution execution) { return Lowering(graph, execution).run(); }

size_t Plan::bytes() const {
  size_t total =
      sizeof(Plan) + constants.size() * sizeof(core::TensorImpl) + results.size() * sizeof(Operand);
  for (const Step& step : steps)
    total += sizeof(Step) + 2 * step.operands.size() * sizeof(Operand) + (step.loop ? step.loop->bytes() : 0);
  return total;
}

}  // namespace eagre::engine
