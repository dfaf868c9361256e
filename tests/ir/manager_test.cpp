#include "ir/pass.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using namespace eagre::testing;

namespace {

constexpr std::string_view kNested = R"(
  graph outer(x, w) { r = @middle(x) return r }
  graph middle(a) { b = exp(a) s = @inner(b) return s }
  graph inner(c) { d = mul(c, w) e = add(d, b) t = @inner(e) return t })";

std::string names_of(ArrayRef<ir::Node*> nodes) {
  std::string names;
  for (const ir::Node* node : nodes) names += node->name;
  return names;
}

}  // namespace

TEST_CASE("free variables pass through the graphs in between") {
  ir::Manager manager;
  const ir::FuncGraph& outer = graph_of(manager, kNested);
  ir::FuncGraph& middle = *manager.graphs()[1];
  ir::FuncGraph& inner = *manager.graphs()[2];
  const ir::Nesting& nesting = manager.nesting();
  CHECK(names_of(nesting.free_variables(outer)).empty());
  CHECK(names_of(nesting.free_variables(middle)) == "w");
  CHECK(names_of(nesting.free_variables(inner)) == "wb");
  CHECK(nesting.captures(inner, middle));
  CHECK(!nesting.captures(middle, inner));
  CHECK(nesting.is_recursive(inner));
  CHECK(!nesting.is_recursive(middle));
}

TEST_CASE("a transaction changes nothing until it is committed, and then renews the analyses") {
  ir::Manager manager;
  graph_of(manager, kNested);
  const ir::FuncGraph& inner = *manager.graphs()[2];
  ir::Transaction edits(manager);
  edits.replace(named(manager, "w"), named(manager, "c"));
  CHECK(names_of(manager.nesting().free_variables(inner)) == "wb");
  edits.commit();
  CHECK(names_of(manager.nesting().free_variables(inner)) == "b");
  CHECK(named(manager, "w").users().empty());
  CHECK(named(manager, "c").users().size() == 2);
}

TEST_CASE("what the result does not depend on is dropped, graphs included") {
  ir::Manager manager;
  ir::FuncGraph& graph = graph_of(manager, R"(
    graph f(x, unused) { a = exp(x) b = @g(a) c = neg(x) return c }
    graph g(p) { q = add(p, x) return q })");
  manager.drop_unreachable(graph);
  CHECK(text_of(graph) == "graph f(x, unused) { c = neg(x) return c }");
  CHECK(manager.graphs().size() == 1);
  CHECK(named(manager, "x").users().size() == 1);
}

TEST_CASE("a node pass starts from its primitive, and goes on to what it has changed") {
  ir::Manager manager;
  ir::FuncGraph& graph =
      graph_of(manager, "graph f(x) { a = exp(x) b = exp(a) c = exp(b) d = neg(c) return d }");
  const auto skip_repeat = [](ir::Node& node, ir::Builder& /*builder*/) {
    return node.input(0)->primitive == node.primitive ? node.input(0) : nullptr;
  };
  ir::run_node_passes(
      graph, ir::NodePass{"skip_repeat", ir::NodeKind::Apply, named(manager, "a").primitive, skip_repeat});
  manager.drop_unreachable(graph);
  CHECK(text_of(graph) == "graph f(x) { a = exp(x) d = neg(a) return d }");
}
