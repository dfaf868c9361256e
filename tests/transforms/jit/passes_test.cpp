#include "eagre/ops.hpp"
#include "grad/dfunctor.hpp"
#include "grad/passes/inliner.hpp"
#include "grad/passes/recompute.hpp"
#include "grad/passes/simplify.hpp"
#include "grad/passes/stack_contractions.hpp"
#include "ir/tracer.hpp"
#include "ops/product/product.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using eagre::testing::after, eagre::testing::graph_of, eagre::testing::text_of;

TEST_CASE("a backpropagator recomputes what only its loops read") {
  CHECK(after(&autodiff::recompute_in_backward, R"(
          graph f(x) { a = sin(x)  b = mul(a, a)  y = exp(b)  r = (y, @back)  return r }
          graph back(dy) { u = mul(dy, y)  v = mul(u, b)  return v })") ==
        "graph f(x) { a = sin(x) b = mul(a, a) y = exp(b) r = (y, @back) return r } "
        "graph back(dy) { a1 = sin(x) b1 = mul(a1, a1) u = mul(dy, y) v = mul(u, b1) return v }");
}

TEST_CASE("nothing is recomputed from a value that would have to be kept for it") {
  const std::string text =
      "graph f(x) { p = permute<0>(x) a = sin(p) y = exp(a) r = (y, @back) return r } "
      "graph back(dy) { v = mul(dy, a) return v }";
  CHECK(after(&autodiff::recompute_in_backward, text) == text);
}

TEST_CASE("a large value is recomputed only by arithmetic") {
  const auto backward_for = [](const std::string& op) {
    const std::string text = after(&autodiff::recompute_in_backward,
                                   "graph f(x: float32[4096]) { a = " + op +
                                       "(x) y = exp(a) r = (y, @back) return r } "
                                       "graph back(dy: float32[4096]) { v = mul(dy, a) return v }");
    return text.substr(text.find("graph back"));
  };
  CHECK_THAT(backward_for("neg"), ContainsSubstring("a1 = neg(x) v = mul(dy, a1)"));
  CHECK_THAT(backward_for("sin"), ContainsSubstring("{ v = mul(dy, a) "));
}

TEST_CASE("stop_gradient goes once nothing will be differentiated") {
  CHECK(after(&autodiff::drop_gradient_markers,
              "graph f(x) { s = stop_gradient(x)  y = mul(s, x)  return y }") ==
        "graph f(x) { y = mul(x, x) return y }");
}

TEST_CASE("only the choice that was taken gets a gradient") {
  ir::Manager manager;
  const ir::FuncGraph& graph =
      graph_of(manager, "graph f(i: int64[], a, b) { y = switch(i, a, b)  r = (y)  return r }");
  ir::FuncGraph& gradient = autodiff::gradient_graph(graph, std::vector<uint8_t>{0, 1, 1});
  manager.drop_unreachable(gradient);
  CHECK(text_of(gradient) ==
        "graph f_gradient(dy, i, a, b) { v1 = switch(i, dy) v2 = switch<1>(i, dy) v3 = (v1, v2) return v3 }");
}

TEST_CASE("a closed copy takes what the original captures") {
  ir::Manager manager;
  const ir::FuncGraph& outer =
      graph_of(manager, "graph f(x, w) { y = @g(x)  return y }  graph g(a) { b = mul(a, w)  return b }");
  ir::Manager other;
  CHECK(text_of(autodiff::copy_closed(*outer.output()->input(0)->callee, other)) ==
        "graph g(a, w) { b = mul(a, w) return b }");
}

TEST_CASE("the small terms of a weight's gradient become one product") {
  ir::Manager manager;
  ir::Builder builder(manager.add_graph("f"));
  {
    ir::Tracer tracer(builder);
    const Tensor rows = core::placeholder({2, 3}, kFloat32);
    const Tensor a = tracer.value_of(builder.parameter(rows, "a"), rows);
    const Tensor b = tracer.value_of(builder.parameter(rows, "b"), rows);
    ir::Node* first = tracer.node_of(ops::contract_rows(a, b));
    builder.finish(builder.sum(first, tracer.node_of(ops::contract_rows(b, b))));
  }
  CHECK(text_of(builder.graph()) ==
        "graph f(a, b) { v1 = contract_rows(a, b) v2 = contract_rows(b, b) v3 = gradient_sum(v1, v2) return "
        "v3 }");
  ir::run_passes(builder.graph(), ir::Pass{"stack_contractions", &autodiff::stack_contractions});
  CHECK(text_of(builder.graph()) ==
        "graph f(a, b) { v1 = cat<0>([2, 2], a, b) v2 = cat<0>([2, 2], b, b) v3 = contract_rows(v1, v2) "
        "return v3 }");
}
