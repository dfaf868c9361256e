// From a segment to its plan. Everything read here is part of the segment's key, except the names of scopes.
#include <algorithm>

#include "engine/backward/segment.hpp"
#include "grad/dfunctor.hpp"
#include "ir/builder.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::engine {

using ir::Node;

namespace {

// The parameter is given the formula's source, which has the same shape. Its other readers get the formula's
// value, which is computed just before the first of them.
void compute_from_source(Node& parameter, const Formula& formula) {
  ir::FuncGraph& graph = parameter.graph();
  std::vector<ir::Use> uses(parameter.users().begin(), parameter.users().end());
  std::erase_if(uses, [](const ir::Use& use) { return use.user->applies(ops::shape_of_primitive()); });
  const std::vector<Node*> nodes = graph.nodes();
  const auto first = std::ranges::find_first_of(nodes, uses, {}, {}, &ir::Use::user);
  ir::Builder builder = first == nodes.end() ? ir::Builder(graph) : ir::Builder(**first);
  Node* value = formula.build(builder, parameter);
  for (const ir::Use& use : uses) graph.manager().set_input(*use.user, use.position, value);
}

}  // namespace

ir::FuncGraph& Segment::forward_graph(ir::Manager& manager, std::vector<uint8_t>& wanted) const {
  ir::Builder builder(manager.add_graph("segment"));
  std::unordered_map<uint32_t, Node*> values;
  for (const Wiring::External& external : wiring.externals) values[external.target] = builder.parameter({});
  // Each stacked term has a parameter of its own, so that it is summed with nothing.
  std::unordered_map<const Link*, Node*> stacked_uses;
  for (const Link* link : wiring.stacked) stacked_uses[link] = builder.parameter({});
  wanted.assign(builder.graph().parameters().size(), 1);
  const auto value_of = [&](const Op& op, size_t edge) -> Node* {
    const Link link = link_of(op, edge);
    if (link.target == kNone) return nullptr;
    if (!link.is_stacked) return values.at(link.target);
    return stacked_uses.at(&schedule_.links_of(*op.visit)[op.record->graph().wires[edge].index]);
  };

  for (size_t origin = ops_.size(); origin-- > 0;) {
    const Op& op = ops_[origin];
    const Signature& signature = op.record->signature();
    const ir::CallExample& example = *signature.example;
    ir::Nodes inputs(signature.inputs());
    for (size_t edge = signature.edges.size(); edge-- > 0;) {
      const uint32_t input = signature.edges[edge].input;
      Node* value = inputs[input] = value_of(op, edge);
      if (value != nullptr && !value->example.defined()) value->example = example.inputs[input];
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr && example.inputs[i].defined())
        inputs[i] = builder.parameter(example.inputs[i]);
    }
    builder.label = {static_cast<int32_t>(origin), core::Ref<core::Scope>::share(op.record->scope())};
    const ir::Nodes results = builder.results(
        builder.apply(*signature.primitive, signature.attributes, inputs, signature.example), example);
    for (uint32_t output = 0; output < signature.gradient_outputs; ++output)
      values[op.first_target() + output] = results[output];
  }
  wanted.resize(builder.graph().parameters().size(), 0);

  // Returning an external value makes its running sum the first term of its gradient.
  ir::Nodes seeded;
  for (const uint32_t target : wiring.seeds) seeded.push_back(values.at(target));
  builder.label = {};
  builder.finish(builder.tuple(seeded));
  return builder.graph();
}

ir::FuncGraph& Segment::gradient_graph(ir::Manager& manager) const {
  std::vector<uint8_t> wanted;
  const ir::FuncGraph& forward = forward_graph(manager, wanted);
  ir::FuncGraph& gradient = autodiff::gradient_graph(forward, wanted);

  ir::Builder builder(gradient);
  ir::Nodes results(gradient.output()->inputs().slice(0, wiring.externals.size()));
  for (Node* term : gradient.output()->inputs().slice(wiring.externals.size()))
    results.append(term->is_absent() ? ir::Nodes{term, term} : ir::Nodes(term->inputs()));
  builder.finish(builder.tuple(results));

  std::vector<autodiff::SavedSlot> saved;
  for (size_t origin = 0; origin < ops_.size(); ++origin) {
    for (const Signature::Saved& slot : ops_[origin].record->signature().saved)
      saved.push_back({static_cast<int32_t>(origin), slot.slot, slot.reads_data});
  }
  autodiff::replace_saved_values(gradient, wiring.seeds.size(), saved);
  for (const auto& [position, formula] : formulas)
    compute_from_source(*gradient.parameters()[wiring.seeds.size() + position], *formula);
  if (!formulas.empty()) manager.drop_unreachable(gradient);
  return gradient;
}

Plan Segment::compile() const {
  ir::Manager manager;
  ir::FuncGraph& gradient = gradient_graph(manager);
  autodiff::optimise(gradient, execution_);
  return lower(gradient, execution_);
}

}  // namespace eagre::engine
