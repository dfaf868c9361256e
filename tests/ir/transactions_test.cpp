// Random edits of random programs, with the manager's analyses compared with ones that are worked out
// plainly.
#include <algorithm>
#include <random>
#include <set>

#include "ir/builder.hpp"
#include "support/catch.hpp"

using namespace eagre;

namespace {

using ir::FuncGraph, ir::Node, ir::NodeKind;

std::set<const FuncGraph*> graphs_used(const FuncGraph& graph) {
  std::set<const FuncGraph*> used;
  for (const Node* node : graph.nodes()) {
    if (node->kind == NodeKind::Closure) used.insert(node->callee);
  }
  return used;
}

// The graphs at the end of a chain of one or more closures that does not enter `avoided`.
std::set<const FuncGraph*> reached_from(const FuncGraph& start, const FuncGraph* avoided = nullptr) {
  std::set<const FuncGraph*> reached;
  for (std::vector<const FuncGraph*> pending{&start}; !pending.empty();) {
    const std::set<const FuncGraph*> used = graphs_used(*pending.back());
    pending.pop_back();
    for (const FuncGraph* next : used) {
      if (next != avoided && reached.insert(next).second) pending.push_back(next);
    }
  }
  return reached;
}

// A node is free in a graph that can reach a use of it without passing through the graph that defines it.
bool is_free_in(const Node& node, const FuncGraph& graph) {
  if (&node.graph() == &graph) return false;
  std::set<const FuncGraph*> places = reached_from(graph, &node.graph());
  places.insert(&graph);
  return std::ranges::any_of(places, [&](const FuncGraph* place) {
    return std::ranges::any_of(
        place->nodes(), [&](const Node* user) { return std::ranges::count(user->inputs(), &node) > 0; });
  });
}

class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    for (int i = 0; i < 5; ++i) {
      ir::Builder builder(manager.add_graph("g" + std::to_string(i)));
      builder.finish(builder.parameter({}));
    }
    for (int i = 0; i < 20; ++i) add_node();
  }

  std::vector<Node*> nodes() const {
    std::vector<Node*> all;
    for (const FuncGraph* graph : manager.graphs())
      std::ranges::copy(graph->nodes(), std::back_inserter(all));
    return all;
  }

  void edit() {
    ir::Transaction edits(manager);
    for (size_t count = 1 + random_() % 3; count > 0; --count) {
      Node& node = *any_of(nodes());
      if (node.inputs().empty()) {
        edits.replace(node, *any_value());
      } else {
        edits.set_input(node, random_() % node.inputs().size(), any_value());
      }
    }
    if (random_() % 4 != 0) edits.commit();
    if (random_() % 2 == 0) add_node();
  }

  ir::Manager manager;

 private:
  template <class T>
  T any_of(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  Node* any_value() {
    std::vector<Node*> values = nodes();
    std::erase_if(values, [](const Node* node) { return node->kind == NodeKind::Return; });
    return any_of(values);
  }

  void add_node() {
    ir::Builder builder(*any_of(manager.graphs()));
    random_() % 4 == 0 ? builder.closure(*any_of(manager.graphs()))
                       : builder.tuple({any_value(), any_value()});
  }

  std::mt19937 random_;
};

bool users_are_exact(const std::vector<Node*>& nodes) {
  std::multiset<std::tuple<const Node*, const Node*, size_t>> listed, actual;
  for (const Node* node : nodes) {
    for (const ir::Use& use : node->users()) listed.emplace(node, use.user, use.position);
    for (size_t i = 0; i < node->inputs().size(); ++i) actual.emplace(node->input(i), node, i);
  }
  return listed == actual;
}

bool analyses_are_exact(RandomProgram& program, const FuncGraph& graph) {
  const ir::Nesting& kept = program.manager.nesting();
  std::vector<Node*> free = program.nodes();
  std::erase_if(free, [&](const Node* node) { return !is_free_in(*node, graph); });
  std::ranges::sort(free, {}, &Node::id);
  const ArrayRef<FuncGraph*> used = kept.graphs_used(graph);
  return std::ranges::equal(kept.free_variables(graph), free) &&
         std::set<const FuncGraph*>(used.begin(), used.end()) == graphs_used(graph) &&
         kept.is_recursive(graph) == reached_from(graph).contains(&graph);
}

}  // namespace

TEST_CASE("across random transactions, users and analyses equal those worked out from scratch") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    RandomProgram program(seed);
    for (int round = 0; round < 10; ++round) {
      CAPTURE(seed, round);
      program.edit();
      REQUIRE(users_are_exact(program.nodes()));
      for (const FuncGraph* graph : program.manager.graphs()) REQUIRE(analyses_are_exact(program, *graph));
    }
  }
}
