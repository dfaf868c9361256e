#include "grad/passes/fusion.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <queue>

#include "core/tensor_impl.hpp"
#include "ir/builder.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::FuncGraph, ir::Node, ir::NodeKind, ir::NodeMap;
using Group = std::vector<Node*>;

// A loop numbers its registers in 16 bits, and each node needs at most five.
constexpr size_t kLargestGroup = 4096;

// Whether `user` can take `value` tile by tile, as it is computed.
bool can_share_loop(const Node& value, const Node& user) {
  if (!is_loop_body(value) || &value.graph() != &user.graph()) return false;
  if (!is_loop_body(user)) return summed_leading_dims(user) > 0;
  for (size_t i = 0; i < user.inputs().size(); ++i) {
    if (user.input(i) == &value && !is_full_input(user, i)) return false;
  }
  return true;
}

// Numbers the nodes so that every edge that cannot lie within a loop leads to a later stage. No path can then
// leave a group of one stage and come back to it.
NodeMap<int> assign_stages(const FuncGraph& graph, const ir::Nesting& nesting) {
  const std::vector<Node*> nodes = graph.nodes();
  NodeMap<int> stage(graph.manager(), 0);
  const auto gap = [](const Node* value, const Node* user) { return can_share_loop(*value, *user) ? 0 : 1; };
  for (const Node* node : nodes) {
    for (const Node* input : nesting.dependencies(*node))
      stage[node] = std::max(stage[node], stage[input] + gap(input, node));
  }
  // A node that reads nothing from a loop of its own stage is better computed in the loop that needs it.
  NodeMap<bool> is_anchored(graph.manager());
  for (const Node* node : nodes) {
    for (const Node* input : nesting.dependencies(*node)) {
      const bool is_given = input->kind == NodeKind::Parameter || input->kind == NodeKind::Constant;
      is_anchored[node] |= is_loop_body(*input) ? is_anchored[input] : !is_given;
    }
    is_anchored[node] |= !is_loop_body(*node);
  }
  NodeMap<int> latest(graph.manager(), INT32_MAX);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto takes_tiles = [&](const ir::Use& use) { return can_share_loop(**node, *use.user); };
    if (!is_anchored[*node] && std::ranges::any_of((*node)->users(), takes_tiles))
      stage[*node] = latest[*node];
    for (const Node* input : nesting.dependencies(**node))
      latest[input] = std::min(latest[input], stage[*node] - gap(input, *node));
  }
  return stage;
}

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  uint32_t find(uint32_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void unite(uint32_t a, uint32_t b) { parents_[find(a)] = find(b); }

 private:
  std::vector<uint32_t> parents_;
};

// Within a stage, a node joins the nodes that it reads, and those that read the same full input.
std::vector<Group> find_groups(const FuncGraph& graph, const ir::Nesting& nesting) {
  const NodeMap<int> stage = assign_stages(graph, nesting);
  DisjointSets sets(graph.manager().node_count());
  std::map<std::pair<uint32_t, int>, uint32_t> first_reader;
  const std::vector<Node*> nodes = graph.nodes();
  for (const Node* node : nodes) {
    if (!is_loop_body(*node) && summed_leading_dims(*node) == 0) continue;
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      const Node* input = node->input(i);
      if (can_share_loop(*input, *node) && stage[input] == stage[node]) {
        sets.unite(node->id(), input->id());
      } else if (is_loop_body(*node) && is_full_input(*node, i)) {
        sets.unite(node->id(),
                   first_reader.try_emplace({input->id(), stage[node]}, node->id()).first->second);
      }
    }
  }
  std::vector<Group> groups;
  std::unordered_map<uint32_t, size_t> open_group;
  NodeMap<size_t> group_of(graph.manager(), SIZE_MAX);
  for (Node* node : nodes) {
    if (!is_loop_body(*node) && summed_leading_dims(*node) == 0) continue;
    size_t& open = open_group.try_emplace(sets.find(node->id()), groups.size()).first->second;
    if (open < groups.size() && groups[open].size() == kLargestGroup) open = groups.size();
    if (open == groups.size()) groups.emplace_back();
    if (is_loop_body(*node) || group_of[node->input(0)] == open)
      groups[group_of[node] = open].push_back(node);
  }
  std::erase_if(groups, [](const Group& group) { return group.size() < 2; });
  return groups;
}

// The call takes the place of the last member, which may be after a user of an earlier one.
void outline(const Group& group) {
  ir::Manager& manager = group[0]->graph().manager();
  Builder body(manager.add_graph("fused"));
  body.graph().is_fused = true;
  std::unordered_map<const Node*, Node*> inside;
  ir::Nodes arguments;
  for (const Node* member : group) {
    ir::Nodes inputs;
    for (Node* input : member->inputs()) {
      if (!inside.contains(input)) {
        inside[input] = body.parameter(input->example, input->name, input->may_be_absent);
        arguments.push_back(input);
      }
      inputs.push_back(inside[input]);
    }
    inside[member] = body.add(*member, inputs);
  }

  Builder outside(*group.back());
  // Cells follow each other, so if one has most of the members, profiles charge the loop to it.
  outside.label = group[(group.size() - 1) / 2]->label;
  Node* call = outside.call(outside.closure(body.graph()), arguments);
  call->may_be_absent = std::ranges::any_of(arguments, &Node::may_be_absent);
  const auto is_outside = [&](const ir::Use& use) { return !inside.contains(use.user); };
  ir::Nodes results;
  ir::Transaction edits(manager);
  for (Node* member : group) {
    if (std::ranges::none_of(member->users(), is_outside)) continue;
    edits.replace(*member, *outside.get(call, results.size(), member->example));
    results.push_back(inside[member]);
  }
  body.finish(body.tuple(results));
  edits.commit();
}

// Of the nodes whose inputs are ready, the one that was earliest runs next.
void restore_order(FuncGraph& graph) {
  const std::vector<Node*> nodes = graph.nodes();
  const ir::Nesting& nesting = graph.manager().nesting();
  NodeMap<size_t> missing(graph.manager());
  NodeMap<std::vector<size_t>> waiting(graph.manager());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t position = 0; position < nodes.size(); ++position) {
    for (const Node* input : nesting.dependencies(*nodes[position])) {
      ++missing[nodes[position]];
      waiting[input].push_back(position);
    }
    if (missing[nodes[position]] == 0) ready.push(position);
  }
  std::vector<Node*> order;
  while (!ready.empty()) {
    order.push_back(nodes[ready.top()]);
    ready.pop();
    for (const size_t position : waiting[order.back()]) {
      if (--missing[nodes[position]] == 0) ready.push(position);
    }
  }
  graph.manager().reorder(graph, order);
}

}  // namespace

bool is_loop_body(const Node& node) {
  if (node.kind != NodeKind::Apply || !node.primitive->traits().elementwise) return false;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (is_full_input(node, i)) return true;
  }
  return false;
}

std::vector<Group> find_loops(const FuncGraph& graph) {
  return graph.is_fused ? std::vector<Group>() : find_groups(graph, graph.manager().nesting());
}

bool is_full_input(const Node& node, size_t input) {
  return core::impl(node.call->inputs[input]).sizes == core::impl(node.call->outputs[0]).sizes;
}

int64_t summed_leading_dims(const Node& node) {
  if (!node.applies(ops::sum_primitive()) || !node.example.is_floating_point()) return 0;
  if (node.call->inputs[0].dtype() != node.example.dtype()) return 0;
  const auto dims = static_cast<core::DimSet>(node.attributes[0]);
  const int count = std::popcount(dims);
  return dims == core::first_dims(count) && count < node.call->inputs[0].dim() ? count : 0;
}

void fuse_loops(FuncGraph& root) {
  ir::Manager& manager = root.manager();
  std::vector<FuncGraph*> changed;
  for (FuncGraph* graph : manager.graphs()) {
    const std::vector<Group> groups = find_loops(*graph);
    for (const Group& group : groups) outline(group);
    if (!groups.empty()) changed.push_back(graph);
  }
  manager.drop_unreachable(root);
  for (FuncGraph* graph : changed) restore_order(*graph);
}

}  // namespace eagre::autodiff
