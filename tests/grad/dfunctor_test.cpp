#include "grad/dfunctor.hpp"

#include "grad/passes/optimise.hpp"
#include "grad/passes/saved_values.hpp"
#include "grad/passes/simplify.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using namespace eagre::autodiff;
using namespace eagre::testing;

namespace {

// Numbers the ops as the records of a segment are.
ir::FuncGraph& gradient_of(ir::Manager& manager, std::string_view text, ArrayRef<uint8_t> wanted) {
  const ir::FuncGraph& forward = graph_of(manager, text);
  int32_t origin = 0;
  for (ir::Node* node : forward.nodes()) {
    if (node->kind == ir::NodeKind::Apply) node->label.origin = origin++;
  }
  ir::FuncGraph& gradient = gradient_graph(forward, wanted);
  manager.drop_unreachable(gradient);
  return gradient;
}

std::string recomputing_gradient(std::string_view text, ArrayRef<uint8_t> wanted) {
  ir::Manager manager;
  ir::FuncGraph& gradient = gradient_of(manager, text, wanted);
  optimise(gradient, Execution::Recorded);
  simplify(gradient);
  manager.drop_unreachable(gradient);
  return text_of(gradient);
}

}  // namespace

TEST_CASE("a saved result takes the place of its recomputation") {
  const std::string_view text = "graph f(x) { y = exp(x) r = (y) return r }";
  CHECK(recomputing_gradient(text, {1}) ==
        "graph f_gradient(dy, x) { y = exp(x) v1 = mul(dy, y) v2 = (v1) return v2 }");

  ir::Manager manager;
  ir::FuncGraph& gradient = gradient_of(manager, text, {1});
  replace_saved_values(gradient, 1, values_read(gradient));
  CHECK(text_of(gradient) == "graph f_gradient(dy, saved_y) { v1 = mul(dy, saved_y) v2 = (v1) return v2 }");
}

TEST_CASE("only what the wanted gradients read is saved") {
  ir::Manager manager;
  const auto read = values_read(gradient_of(
      manager, "graph f(x, w) { a = mul(x, w) b = add(a, x) y = sum<1, 1>(b) r = (y) return r }", {0, 1}));
  REQUIRE(read.size() == 2);
  CHECK((read[0].origin == 0 && read[0].slot == 0 && read[0].reads_data));
  CHECK((read[1].origin == 2 && read[1].slot == 0 && !read[1].reads_data));
}

TEST_CASE("terms are summed from the last use to the first") {
  CHECK(recomputing_gradient("graph f(x, w) { a = mul(x, w) y = sub(a, x) r = (y) return r }", {1, 0}) ==
        "graph f_gradient(dy, x, w) { v1 = neg(dy) v2 = mul(dy, w) v3 = add(v1, v2) v4 = (v3) return v4 }");
}

TEST_CASE("stop_gradient leaves the gradient absent") {
  CHECK(recomputing_gradient("graph f(x, w) { a = stop_gradient(x) y = add(a, w) r = (y) return r }",
                             {1, 1}) == "graph f_gradient(dy, x, w) { v1 = (none, dy) return v1 }");
}

TEST_CASE("the gradient of a free variable returns through the environment") {
  CHECK(recomputing_gradient(R"(
    graph f(x, w) { y = @g(x) r = (y) return r }
    graph g(a) { b = mul(a, w) return b })",
                             {1, 1}) ==
        "graph f_gradient(dy, x, w) { v1 = mul(dy, w) v2 = mul(dy, x) v3 = (v1, v2) return v3 }");
}

TEST_CASE("the gradient of a row is added into the sum in place") {
  ir::Manager manager;
  ir::FuncGraph& gradient =
      gradient_of(manager, "graph f(x: float32[3, 2]) { y = select<0>(x, [1]) r = (x, y) return r }", {1});
  replace_saved_values(gradient, 2, values_read(gradient));
  optimise(gradient, Execution::Kernels);
  CHECK_THAT(text_of(gradient), ContainsSubstring("accumulate select_gradient<0>(dx, dy, "));
}
