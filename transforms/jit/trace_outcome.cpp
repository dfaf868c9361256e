// Closes a trace: what it has read and written becomes the inputs and outputs of a program.
#include <numeric>

#include "eagre/autograd.hpp"
#include "grad/passes/inliner.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using ir::Node, ir::Nodes;

struct Output {
  Node* node;
  Tensor type;
  bool is_tracked;
};

// The `kept` outputs as a program lists them, with the differentiable ones first.
struct Arrangement {
  std::vector<size_t> places;
  std::vector<Tensor> types;
  Nodes nodes;
  size_t differentiable = 0;
};

Arrangement arrange(ArrayRef<Output> outputs, ArrayRef<size_t> kept) {
  Arrangement listed{.places = std::vector<size_t>(kept.size())};
  for (const bool is_tracked : {true, false}) {
    for (size_t i = 0; i < kept.size(); ++i) {
      const Output& output = outputs[kept[i]];
      if (output.is_tracked != is_tracked) continue;
      listed.places[i] = listed.nodes.size();
      listed.nodes.push_back(output.node);
      listed.types.push_back(output.type);
    }
    if (is_tracked) listed.differentiable = listed.nodes.size();
  }
  return listed;
}

// An input without a position has become a constant.
std::vector<Independence> renumbered(ArrayRef<Independence> assumed,
                                     ArrayRef<std::optional<size_t>> positions) {
  std::vector<Independence> kept;
  for (const auto& [value, is_constant, variables] : assumed) {
    const std::optional<size_t> place = positions[value];
    if (!place) continue;
    kept.push_back({*place, is_constant});
    for (const size_t variable : variables) {
      if (const std::optional<size_t> position = positions[variable])
        kept.back().variables.push_back(*position);
    }
  }
  return kept;
}

}  // namespace

Trace::Outcome Trace::finish(size_t arguments, detail::Packed result) {
  // The results, then the new value of each input that is written and that the caller can see.
  std::vector<Output> outputs;
  const auto add_output = [&](const Tensor& value, bool is_tracked) {
    const AutoGradMode recording(is_tracked);
    outputs.push_back({node_of(value), core::placeholder_like(value), is_tracked});
  };
  for (const Tensor& value : result.tensors) add_output(value, is_grad_enabled() && value.requires_grad());
  const size_t results = outputs.size();
  for (const Input& input : inputs_) {
    if (input.is_written) add_output(input.value, input.is_write_recorded);
  }
  const std::vector<Independence> assumed = std::exchange(assumptions, {}).of_inputs();
  restore_histories();
  result.tensors.clear();
  root_->undo_.clear();
  bindings_.clear();

  // A tensor that only the trace still holds was made within it, and is a constant.
  Outcome outcome{.structure = std::move(result)};
  ir::Builder closed(manager_.add_graph("jit"));
  Nodes values;
  std::vector<std::optional<size_t>> positions(inputs_.size());
  std::vector<size_t> kept(results);
  std::iota(kept.begin(), kept.end(), 0);
  for (size_t i = 0, written = results; i < inputs_.size(); written += inputs_[i++].is_written ? 1 : 0) {
    const Input& input = inputs_[i];
    if (i >= arguments && core::has_data(input.value) && impl(input.value).has_one_owner()) {
      values.push_back(closed.constant(core::alias(input.contents.defined() ? input.contents : input.value)));
      continue;
    }
    const size_t position = positions[i].emplace(closed.graph().parameters().size());
    if (input.is_written) {
      outcome.function.writes.push_back({position, kept.size(), input.is_write_recorded});
      kept.push_back(written);
    }
    values.push_back(closed.parameter(core::placeholder_like(input.value)));
    if (i >= arguments) outcome.captured.push_back(input.value);
  }

  outcome.function.assumed = renumbered(assumed, positions);

  const auto [places, types, nodes, differentiable] = arrange(outputs, kept);
  for (TracedFunction::Write& write : outcome.function.writes) write.output = places[write.output];
  outcome.function.results.assign(places.begin(), places.begin() + static_cast<ptrdiff_t>(results));

  root_->builder.finish(root_->builder.tuple(nodes));
  closed.finish(autodiff::inline_body(closed, root_->builder.graph(), values));
  outcome.function.program = std::make_shared<Program>(closed.graph(), types, differentiable);
  return outcome;
}

}  // namespace eagre::engine
