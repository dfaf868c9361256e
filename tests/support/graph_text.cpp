#include "support/graph_text.hpp"

#include <sstream>

#include "eagre/ops.hpp"
#include "ir/pass.hpp"
#include "ir/tracer.hpp"
#include "support/graph_parser.hpp"

namespace eagre::testing {
namespace {

// Primitives have no registry, so they are collected from a trace of the ops that use them.
std::vector<const ir::Primitive*> common_primitives() {
  ir::Manager manager;
  ir::Builder builder(manager.add_graph("vocabulary"));
  {
    ir::Tracer tracer(builder);
    const Tensor example = core::placeholder({2, 2}, kFloat32);
    const Tensor x = tracer.value_of(builder.parameter(example), example);
    const Tensor results[] = {
        x + x,      x - x, x * x,          -x,          exp(x), sin(x), sum_to_size(x, 1), t(x),
        x.detach(), x[0],  chunk(x, 2)[0], rand_like(x)};
  }
  std::vector<const ir::Primitive*> primitives;
  for (const ir::Node* node : builder.graph().nodes()) {
    if (node->primitive != nullptr) primitives.push_back(node->primitive);
  }
  return primitives;
}

}  // namespace

ir::FuncGraph& graph_of(ir::Manager& manager, std::string_view text) {
  return ir::parse(manager, text, common_primitives());
}

ir::Node& named(const ir::Manager& manager, std::string_view name) {
  for (const ir::FuncGraph* graph : manager.graphs()) {
    for (ir::Node* node : graph->nodes()) {
      if (node->name == name) return *node;
    }
  }
  throw std::logic_error("no such node");
}

std::string squeezed(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

std::string after(void (*pass)(ir::FuncGraph&), std::string_view text) {
  ir::Manager manager;
  ir::FuncGraph& graph = graph_of(manager, text);
  ir::run_passes(graph, ir::Pass{"tested", pass});
  return text_of(graph);
}

}  // namespace eagre::testing
