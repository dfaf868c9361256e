#include "eagre/error.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using namespace eagre::testing;

TEST_CASE("printing gives back the text that was parsed") {
  const std::string_view text = R"(
    graph f(x, w) {
      y = mul(x, 0.5)
      s = sum<1, 1>(y)
      t = @g(s, none, [2, 3])
      u = t.1
      return u
    }
    graph g(a, b, c) {
      d = add(a, w)
      r = (d, b)
      return r
    })";
  ir::Manager manager;
  CHECK(text_of(graph_of(manager, text)) == squeezed(text));
}

TEST_CASE("parsing runs the shape rules") {
  ir::Manager manager;
  const ir::FuncGraph& graph =
      graph_of(manager, "graph f(a: float64[4, 1], b: float64[3]) { y = add(a, b) return y }");
  CHECK(graph.output()->example.sizes().vec() == std::vector<int64_t>{4, 3});
  CHECK(graph.output()->example.dtype() == kFloat64);
  CHECK_THROWS_AS(graph_of(manager, "graph f(a: float32[4], b) { y = add(a, b) return y }"), Error);
}

TEST_CASE("faulty text is refused") {
  for (const char* text :
       {"", "graph f(x) { return y }", "graph f(x) { y = nothing(x) return y }",
        "graph f(x) { y = @missing(x) return y }", "graph f(x) { y = exp(x", "graph f(x: int[2])"}) {
    ir::Manager manager;
    CHECK_THROWS_AS(graph_of(manager, text), Error);
  }
}
