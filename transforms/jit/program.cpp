#include "transforms/jit/program.hpp"

#include <algorithm>

#include "engine/plan/plan_cache.hpp"
#include "grad/absence.hpp"
#include "grad/dfunctor.hpp"
#include "grad/passes/inliner.hpp"
#include "grad/passes/recompute.hpp"
#include "grad/passes/simplify.hpp"
#include "grad/passes/stack_contractions.hpp"
#include "ir/tracer.hpp"

namespace eagre::engine {
namespace {

using ir::Builder, ir::FuncGraph, ir::Node, ir::Nodes;

Flags joined(Flags first, const Flags& second) {
  first.append(second);
  return first;
}

bool has_effects(const FuncGraph* graph) { return std::ranges::any_of(graph->nodes(), &Node::has_effect); }

// A registered kernel does not count: most draw nothing, and a random program cannot be differentiated within
// a trace.
bool has_random_ops(const FuncGraph* graph) {
  return std::ranges::any_of(graph->nodes(), [](const Node* node) {
    return node->has_effect && node->kind != ir::NodeKind::Call &&
           (node->primitive == nullptr || !node->primitive->traits().runs_user_code);
  });
}

// Which graph a call reaches may be known only at run time, so if any inner graph has effects, every call
// has.
void mark_calls_with_effects(const FuncGraph& root) {
  const std::vector<FuncGraph*> graphs = root.manager().graphs();
  if (std::ranges::none_of(graphs,
                           [&](const FuncGraph* graph) { return graph != &root && has_effects(graph); }))
    return;
  for (const FuncGraph* graph : graphs) {
    for (Node* node : graph->nodes()) node->has_effect |= node->kind == ir::NodeKind::Call;
  }
}

// Leaves a graph that can still be differentiated.
void tidy(FuncGraph& root) {
  ir::run_passes(root, {{"inline", &autodiff::inline_calls},
                        {"fix_shapes", &autodiff::fix_shapes},
                        {"simplify", &autodiff::simplify},
                        {"merge_common_subexpressions", &autodiff::merge_common_subexpressions}});
}

Plan compile(FuncGraph& root) {
  ir::run_passes(root, {{"drop_gradient_markers", &autodiff::drop_gradient_markers},
                        {"stack_contractions", &autodiff::stack_contractions}});
  autodiff::optimise(root, Execution::Kernels);
  ++plan_cache().plans_compiled;
  return lower(root, Execution::Kernels, Sizes::Fixed);
}

// Whatever the caller is in the middle of, passes trace nothing but their own ops.
class [[nodiscard]] CompilerState {
  core::Override<core::ThreadState> state_{core::thread_state(), {.grad_enabled = false}};
};

}  // namespace

SplitProgram::SplitProgram(const FuncGraph& graph, TensorList seeds, const Flags& wanted)
    : seeds_(seeds.vec()) {
  FuncGraph& forward =
      autodiff::dfunctor(graph, wanted, {.may_lack_seeds = seeds.size() > 1, .defers_failures = true});
  tidy(forward);
  ir::run_passes(forward, {{"drop_gradient_markers", &autodiff::drop_gradient_markers},
                           {"recompute_in_backward", &autodiff::recompute_in_backward}});

  const FuncGraph& backpropagator = *forward.output()->input(1)->callee;
  Nodes results(forward.output()->input(0)->inputs());
  results.append(autodiff::captures_of(backpropagator));
  backpropagator_ = &autodiff::copy_closed(backpropagator, manager_);
  Builder builder(forward);
  builder.finish(builder.tuple(results));
  forward_ = compile(forward);
}

std::shared_ptr<const Plan> SplitProgram::backward(const Flags& seeded, const Flags& wanted) const {
  const std::scoped_lock lock(mutex_);
  return backward_plans_.get(joined(seeded, wanted), [&] {
    const CompilerState state;
    ir::Manager manager;
    const FuncGraph& general = autodiff::copy_closed(*backpropagator_, manager);
    Builder builder(manager.add_graph(general.name));
    Nodes seeds;
    for (size_t i = 0; i < seeded.size(); ++i)
      seeds.push_back(seeded[i] != 0 ? builder.parameter(seeds_[i], "dy") : builder.absent());
    Nodes arguments{builder.tuple(seeds)};
    for (const Node* residual : general.parameters().slice(1))
      arguments.push_back(manager.add_parameter(builder.graph(), *residual));
    Node* all = autodiff::inline_body(builder, general, arguments);
    Nodes gradients;
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i] != 0) gradients.push_back(builder.get(all, i + 1));
    }
    builder.finish(builder.tuple(gradients));
    return std::make_shared<Plan>(compile(builder.graph()));
  });
}

Program::Program(const FuncGraph& graph, TensorList outputs, size_t differentiable)
    : differentiable_(differentiable) {
  const CompilerState state;
  graph_ = &autodiff::copy_closed(graph, manager_);
  Builder builder(*graph_);
  Nodes items;
  for (const Tensor& output : outputs) {
    outputs_.push_back(core::placeholder_like(output));
    items.push_back(builder.get(graph_->output(), items.size(), outputs_.back()));
  }
  builder.finish(builder.tuple(items));
  mark_calls_with_effects(*graph_);
  tidy(*graph_);
  is_random_ = std::ranges::any_of(manager_.graphs(), has_random_ops);
}

const Plan& Program::plan() const {
  const std::scoped_lock lock(mutex_);
  if (!plan_) {
    const CompilerState state;
    ir::Manager manager;
    plan_ = compile(autodiff::copy_closed(*graph_, manager));
  }
  return *plan_;
}

std::shared_ptr<const SplitProgram> Program::split(const Flags& wanted) const {
  const std::scoped_lock lock(mutex_);
  return splits_.get(wanted, [&] {
    const CompilerState state;
    ir::Manager manager;
    return std::make_shared<SplitProgram>(autodiff::copy_closed(*graph_, manager),
                                          outputs().slice(0, differentiable_), wanted);
  });
}

std::shared_ptr<const Program::Gradient> Program::gradient(const Flags& seeded, const Flags& wanted,
                                                           bool is_dense) const {
  Flags pattern = joined(seeded, wanted);
  pattern.push_back(static_cast<uint8_t>(is_dense));
  const std::scoped_lock lock(mutex_);
  return gradients_.get(pattern,
                        [&] { return std::make_shared<Gradient>(differentiate(seeded, wanted, is_dense)); });
}

Program::Gradient Program::differentiate(const Flags& seeded, const Flags& wanted, bool is_dense) const {
  const CompilerState state;
  ir::Manager manager;
  FuncGraph& forward = autodiff::copy_closed(*graph_, manager);
  Nodes results;
  for (size_t i = 0; i < seeded.size(); ++i) {
    if (seeded[i] != 0) results.push_back(forward.output()->input(i));
  }
  Builder(forward).finish(Builder(forward).tuple(results));

  Builder builder(autodiff::gradient_graph(forward, wanted, {.defers_failures = true}));
  Gradient gradient;
  std::vector<Tensor> types;
  Nodes outputs;
  for (size_t input = 0, item = 0; input < wanted.size(); ++input) {
    Node* output = wanted[input] != 0 ? builder.graph().output()->input(item++) : nullptr;
    if (output == nullptr || output->is_absent()) continue;
    gradient.inputs.push_back(input);
    types.push_back(forward.parameters()[input]->example);
    outputs.push_back(is_dense ? autodiff::or_zeros(builder, output, types.back()) : output);
  }
  builder.finish(builder.tuple(outputs));
  gradient.program = std::make_shared<Program>(builder.graph(), types, types.size());
  return gradient;
}

FuncGraph& Program::copy_to(ir::Manager& manager) const {
  const std::scoped_lock lock(mutex_);
  return autodiff::copy_closed(*graph_, manager);
}

}  // namespace eagre::engine
