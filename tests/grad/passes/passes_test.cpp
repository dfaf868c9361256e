#include "grad/passes/fusion.hpp"
#include "grad/passes/inliner.hpp"
#include "grad/passes/simplify.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using namespace eagre::autodiff;
using namespace eagre::testing;

TEST_CASE("calls are inlined, with their free variables and the closures that they return") {
  CHECK(after(inline_calls, R"(
    graph f(x, w) { scale: any = @make(x) y = scale(x) return y }
    graph make(a) { b = exp(a) return @apply }
    graph apply(c) { d = mul(c, b) e = add(d, w) return e })") ==
        "graph f(x, w) { b = exp(x) d = mul(x, b) e = add(d, w) return e }");
}

TEST_CASE("a recursive graph and a fused one stay calls") {
  const std::string recursive = "graph f(x) { y = @g(x) return y } graph g(a) { b = @g(a) return b }";
  CHECK(after(inline_calls, recursive) == recursive);

  const std::string kept = "graph f(x) { y = @g(x) return y } graph g(a) { b = exp(a) return b }";
  ir::Manager manager;
  ir::FuncGraph& graph = graph_of(manager, kept);
  manager.graphs()[1]->is_fused = true;
  inline_calls(graph);
  CHECK(text_of(graph) == kept);
}

TEST_CASE("equal subexpressions and constants are merged") {
  CHECK(
      after(
          merge_common_subexpressions,
          "graph f(x) { a = mul(x, 2) b = mul(x, 2) c = mul(x, 3) d = add(a, b) e = add(d, c) return e }") ==
      "graph f(x) { a = mul(x, 2) c = mul(x, 3) d = add(a, a) e = add(d, c) return e }");
}

TEST_CASE("the two zeros, and calls with other attributes, are not merged") {
  const std::string zeros = "graph f(x) { a = mul(x, 0) b = mul(x, -0) r = (a, b) return r }";
  CHECK(after(merge_common_subexpressions, zeros) == zeros);
  const std::string sums = "graph f(x) { a = sum<1, 1>(x) b = sum<1, 0>(x) r = (a, b) return r }";
  CHECK(after(merge_common_subexpressions, sums) == sums);
}

TEST_CASE("simplification removes only what changes no bit") {
  CHECK(after(simplify, "graph f(x) { a = exp(x) b = neg(a) c = neg(b) d = mul(c, 1) return d }") ==
        "graph f(x) { a = exp(x) return a }");
  CHECK(after(simplify, "graph f(x, y) { a = neg(y) b = add(x, a) return b }") ==
        "graph f(x, y) { v1 = sub(x, y) return v1 }");
  CHECK(after(simplify, "graph f(x: float32[2, 3]) { a = permute<1, 0>(x) b = permute<1, 0>(a) return b }") ==
        "graph f(x) { return x }");
  const std::string inexact = "graph f(x) { a = mul(x, 0) b = add(a, 0) c = sub(b, b) return c }";
  CHECK(after(simplify, inexact) == inexact);
}

TEST_CASE("a chain and the column sum that ends it become one loop") {
  CHECK(after(fuse_loops, R"(
    graph f(x: float32[4, 3], row: float32[3]) {
      scale = exp(row)
      a = mul(x, scale)
      b = sin(a)
      total = sum<1, 1>(b)
      r = (a, total)
      return r
    })") == squeezed(R"(
    graph f(x, row) {
      scale = exp(row)
      v1 = @fused(x, scale)
      v2 = v1.0
      v3 = v1.1
      r = (v2, v3)
      return r
    }
    graph fused(x1, scale1) {
      a = mul(x1, scale1)
      b = sin(a)
      total = sum<1, 1>(b)
      v4 = (a, total)
      return v4
    })"));
}

TEST_CASE("a loop never holds both ends of a path that leaves it") {
  const std::string text = "graph f(x) { a = exp(x) total = sum<1, 1>(a) b = mul(a, total) return b }";
  CHECK(after(fuse_loops, text) == text);
}
