#include "ir/verify.hpp"

#include "core/tensor_impl.hpp"
#include "ir/pass.hpp"
#include "support/catch.hpp"
#include "support/graph_text.hpp"

using namespace eagre;
using namespace eagre::testing;

namespace {

constexpr std::string_view kProgram = R"(
  graph f(x, counts: int64[2]) { a = exp(x) b = @g(a) c = neg(b) return c }
  graph g(p) { q = add(p, x) return q })";

// What `run_passes` says of a pass that damages the program.
std::string complaint(void (*damage)(ir::FuncGraph&)) {
  ir::Manager manager;
  try {
    ir::run_passes(graph_of(manager, kProgram), ir::Pass{"the damage", damage});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void rewire(ir::FuncGraph& f, std::string_view user, size_t position, std::string_view value) {
  f.manager().set_input(named(f.manager(), user), position, &named(f.manager(), value));
}

}  // namespace

TEST_CASE("the verifier runs after each pass, and names what the pass broke") {
  CHECK(complaint([](ir::FuncGraph& f) { rewire(f, "c", 0, "a"); }).empty());
  CHECK(complaint([](ir::FuncGraph& f) { rewire(f, "a", 0, "c"); }) ==
        "verify: after the damage, node a of graph f comes before a value that it needs");
  CHECK_THAT(complaint([](ir::FuncGraph& f) { rewire(f, "q", 1, "c"); }),
             ContainsSubstring("comes before a value"));
  CHECK_THAT(complaint([](ir::FuncGraph& f) { rewire(f, "a", 0, "p"); }),
             ContainsSubstring("used outside the graph"));
  CHECK_THAT(complaint([](ir::FuncGraph& f) { rewire(f, "a", 0, "counts"); }),
             ContainsSubstring("input of the wrong"));
  CHECK_THAT(complaint([](ir::FuncGraph& f) { rewire(f, "b", 1, "counts"); }),
             ContainsSubstring("argument of the wrong"));
  CHECK_THAT(complaint([](ir::FuncGraph& f) { ir::Builder(*f.manager().graphs()[1]).parameter({}); }),
             ContainsSubstring("wrong number of arguments"));
}

TEST_CASE("the verifier knows the nodes of control flow and of custom rules") {
  using Damage = ir::Node* (*)(ir::Builder&, ir::Node * x, ir::Node * counts);
  const std::vector<std::pair<const char*, Damage>> damages = {
      {"selector", [](ir::Builder& b, ir::Node* x, ir::Node* counts) { return b.select(counts, x); }},
      {"choice",
       [](ir::Builder& b, ir::Node* x, ir::Node* counts) {
         return b.select(b.constant(core::constant(0, kInt64)), {x, counts});
       }},
      {"array of a list",
       [](ir::Builder& b, ir::Node* x, ir::Node* counts) { return b.stack(counts, {}, x->example); }},
      {"rows", [](ir::Builder& b, ir::Node* /*x*/,
                  ir::Node* /*counts*/) { return b.unstack(b.constant(core::constant(0, kFloat32)), {}); }},
      {"rule", [](ir::Builder& b, ir::Node* x, ir::Node* counts) {
         return b.add({.kind = ir::NodeKind::Custom}, {x, counts});
       }}};
  for (const auto& [problem, damage] : damages) {
    ir::Manager manager;
    ir::FuncGraph& f = graph_of(manager, kProgram);
    ir::Builder builder(f);
    builder.finish(damage(builder, f.parameters()[0], f.parameters()[1]));
    CHECK_THROWS_WITH(ir::verify(f, "the damage"), ContainsSubstring(problem));
  }
}
