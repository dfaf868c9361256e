#include "grad/passes/recompute.hpp"

#include <algorithm>

#include "grad/passes/fusion.hpp"
#include "ir/builder.hpp"
#include "ops/elementwise/arithmetic.hpp"

namespace eagre::autodiff {
namespace {

using ir::FuncGraph, ir::Node, ir::NodeKind;

constexpr size_t kNoLoop = SIZE_MAX;
// A function such as tanh takes about as long on this many elements as their allocation does.
constexpr int64_t kFewElements = 256;

bool is_cheap(const Node& node) {
  return node.example.numel() <= kFewElements ||
         ops::arithmetic_of(*node.primitive) != kernels::Arithmetic::None;
}

class Recomputation {
 public:
  explicit Recomputation(FuncGraph& forward)
      : forward_(forward), backward_(*forward.output()->input(1)->callee), facts_(forward.manager()) {
    const auto loops = find_loops(forward);
    for (size_t loop = 0; loop < loops.size(); ++loop) {
      for (const Node* member : loops[loop]) facts_[member].loop = loop;
    }
    for (const Node* captured : forward.manager().nesting().free_variables(backward_))
      facts_[captured].is_kept = true;
  }

  void run() {
    const std::vector<Node*> nodes = forward_.nodes();
    for (const Node* node : nodes) decide(*node);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (!facts_[*node].is_copied) continue;
      for (const Node* input : (*node)->inputs()) facts_[input].is_copied |= is_computed_for(*input, **node);
    }

    ir::Builder builder(*backward_.nodes()[backward_.parameters().size()]);
    ir::Transaction edits(forward_.manager());
    for (const Node* node : nodes) {
      if (facts_[node].is_copied) copy(*node, builder, edits);
    }
    edits.commit();
  }

 private:
  struct Facts {
    size_t loop = kNoLoop;
    bool is_kept = false;        // The backpropagator can read it at no further cost.
    bool is_computable = false;  // From such values, by nodes of its own loop.
    bool is_copied = false;
    Node* copy = nullptr;
  };

  bool is_computed_for(const Node& input, const Node& user) const {
    return !facts_[&input].is_kept && facts_[&input].is_computable &&
           facts_[&input].loop == facts_[&user].loop;
  }

  void decide(const Node& node) {
    Facts& facts = facts_[&node];
    if (node.kind == NodeKind::Parameter || node.kind == NodeKind::Constant) facts.is_kept = true;
    if (facts.loop == kNoLoop || !is_loop_body(node) || !is_cheap(node)) return;
    facts.is_computable = std::ranges::all_of(node.inputs(), [&](const Node* input) {
      const bool is_small = input->example.defined() && input->example.numel() < node.example.numel();
      return facts_[input].is_kept || is_small || is_computed_for(*input, node);
    });
    const auto takes_tiles = [&](const ir::Use& use) {
      return &use.user->graph() == &backward_ ? is_loop_body(*use.user) : facts_[use.user].loop == facts.loop;
    };
    facts.is_copied = facts.is_kept && facts.is_computable && std::ranges::all_of(node.users(), takes_tiles);
    facts.is_kept = facts.is_kept && !facts.is_copied;
  }

  void copy(const Node& node, ir::Builder& builder, ir::Transaction& edits) {
    ir::Nodes inputs;
    for (Node* input : node.inputs()) inputs.push_back(facts_[input].is_copied ? facts_[input].copy : input);
    Node* twin = facts_[&node].copy = builder.add(node, inputs);
    for (const ir::Use& use : node.users()) {
      if (&use.user->graph() == &backward_) edits.set_input(*use.user, use.position, twin);
    }
  }

  FuncGraph& forward_;
  FuncGraph& backward_;
  ir::NodeMap<Facts> facts_;
};

}  // namespace

void recompute_in_backward(FuncGraph& forward) { Recomputation(forward).run(); }

}  // namespace eagre::autodiff
