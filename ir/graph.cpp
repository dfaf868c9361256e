#include "ir/graph.hpp"

namespace eagre::ir {

std::vector<Node*> FuncGraph::nodes() const {
  std::vector<Node*> order;
  order.reserve(nodes_.size());
  for (Node& node : nodes_) order.push_back(&node);
  return order;
}

std::string scope_name(const Label& label) {
  const std::string path = core::path_of(label.scope.get());
  return !label.is_gradient ? path : path.empty() ? "Gradients" : "Gradients/" + path;
}

}  // namespace eagre::ir
