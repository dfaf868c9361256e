#include "ir/manager.hpp"

namespace eagre::ir {

FuncGraph& Manager::add_graph(std::string name) {
  nesting_.reset();
  FuncGraph& graph = graphs_.emplace_back(*this, std::move(name));
  Node& end = graph.nodes_.emplace_back(Operation{.kind = NodeKind::Return}, graph, next_id_++);
  end.place_ = graph.nodes_.begin();
  end.inputs_.resize(1);
  end.use_indices_.resize(1);
  graph.return_ = &end;
  return graph;
}

Node* Manager::add_parameter(FuncGraph& graph, Operation parameter) {
  parameter.kind = NodeKind::Parameter;
  Node& next =
      graph.parameters_.empty() ? graph.nodes_.front() : *std::next(graph.parameters_.back()->place_);
  return graph.parameters_.emplace_back(insert(next, std::move(parameter), {}));
}

Node* Manager::insert(Node& next, Operation operation, ArrayRef<Node*> inputs) {
  nesting_.reset();
  FuncGraph& graph = next.graph();
  const auto place = graph.nodes_.emplace(next.place_, std::move(operation), graph, next_id_++);
  place->place_ = place;
  std::vector<Node*>& index = index_of(place->kind, place->primitive);
  place->place_in_index_ = static_cast<uint32_t>(index.size());
  index.push_back(&*place);
  place->inputs_.resize(inputs.size());
  place->use_indices_.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) set_input(*place, i, inputs[i]);
  return &*place;
}

void Manager::set_input(Node& node, size_t position, Node* value) {
  nesting_.reset();
  if (Node* old = std::exchange(node.inputs_[position], value)) {
    const Use last = old->users_.back();
    const uint32_t hole = node.use_indices_[position];
    old->users_[hole] = last;
    last.user->use_indices_[last.position] = hole;
    old->users_.pop_back();
  }
  if (value == nullptr) return;
  node.use_indices_[position] = static_cast<uint32_t>(value->users_.size());
  value->users_.push_back({&node, static_cast<uint32_t>(position)});
}

void Manager::replace(Node& old, Node& value) {
  while (&old != &value && !old.users_.empty()) {
    const Use use = old.users_.back();
    set_input(*use.user, use.position, &value);
  }
}

void Manager::reorder(FuncGraph& graph, ArrayRef<Node*> order) {
  nesting_.reset();
  for (const Node* node : order) graph.nodes_.splice(graph.nodes_.end(), graph.nodes_, node->place_);
}

void Manager::remove_parameters(FuncGraph& graph, size_t first, size_t count) {
  const auto begin = graph.parameters_.begin() + static_cast<ptrdiff_t>(first);
  const auto end = begin + static_cast<ptrdiff_t>(count);
  for (auto parameter = begin; parameter != end; ++parameter) erase(**parameter);
  graph.parameters_.erase(begin, end);
}

void Manager::erase(Node& node) {
  nesting_.reset();
  std::vector<Node*>& index = index_of(node.kind, node.primitive);
  index.back()->place_in_index_ = node.place_in_index_;
  index[node.place_in_index_] = index.back();
  index.pop_back();
  node.graph().nodes_.erase(node.place_);
}

namespace {

NodeMap<bool> live_nodes(const FuncGraph& root) {
  NodeMap<bool> is_live(root.manager());
  std::vector<Node*> pending;
  const auto reach = [&](Node* node) {
    if (node != nullptr && !std::exchange(is_live[node], true)) pending.push_back(node);
  };
  reach(root.return_node());
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (Node* input : node->inputs()) reach(input);
    if (node->kind == NodeKind::Closure) reach(node->callee->return_node());
    if (node->kind != NodeKind::Return) continue;
    for (Node* other : node->graph().nodes()) {
      if (other->has_effect) reach(other);
    }
  }
  return is_live;
}

}  // namespace

void Manager::drop_unreachable(FuncGraph& root) {
  const NodeMap<bool> is_live = live_nodes(root);
  std::vector<Node*> dead;
  for (FuncGraph& graph : graphs_) {
    for (Node& node : graph.nodes_) {
      if (is_live[node.kind == NodeKind::Parameter ? graph.return_ : &node]) continue;
      for (size_t i = 0; i < node.inputs_.size(); ++i) set_input(node, i, nullptr);
      if (node.kind != NodeKind::Return) dead.push_back(&node);
    }
  }
  for (Node* node : dead) erase(*node);
  graphs_.remove_if([&](const FuncGraph& graph) { return !is_live[graph.return_]; });
}

std::vector<FuncGraph*> Manager::graphs() const {
  std::vector<FuncGraph*> all;
  for (FuncGraph& graph : graphs_) all.push_back(&graph);
  return all;
}

const Nesting& Manager::nesting() {
  if (!nesting_) nesting_.emplace(graphs());
  return *nesting_;
}

void Transaction::commit() {
  for (const Edit& edit : std::exchange(edits_, {})) {
    if (edit.position) {
      manager_.set_input(*edit.node, *edit.position, edit.value);
    } else {
      manager_.replace(*edit.node, *edit.value);
    }
  }
}

}  // namespace eagre::ir
