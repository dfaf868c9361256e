// The owner of a set of graphs: every edit goes through it, so it knows each node's users and when its
// analyses are out of date.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "ir/nesting.hpp"

namespace eagre::ir {

class Manager {
 public:
  Manager() = default;
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;

  /// A graph without parameters, whose return has no input yet.
  FuncGraph& add_graph(std::string name);
  /// Appends a parameter.
  Node* add_parameter(FuncGraph& graph, Operation parameter);
  /// Inserts a node in front of `next`.
  Node* insert(Node& next, Operation operation, ArrayRef<Node*> inputs);

  void set_input(Node& node, size_t position, Node* value);
  /// Makes every user of `old` use `value`.
  void replace(Node& old, Node& value);
  /// Puts the nodes of a graph in `order`, which holds each of them once.
  void reorder(FuncGraph& graph, ArrayRef<Node*> order);
  /// Removes parameters that have no users.
  void remove_parameters(FuncGraph& graph, size_t first, size_t count);

  /// Drops every graph, and every node but parameters, that neither the result nor the effects of `root`
  /// depend on.
  void drop_unreachable(FuncGraph& root);

  std::vector<FuncGraph*> graphs() const;
  /// The applications of `primitive` or, if that is null, the nodes of another `kind`. They are in no order.
  ArrayRef<Node*> nodes_like(NodeKind kind, const Primitive* primitive) { return index_of(kind, primitive); }
  /// One more than the largest node id so far.
  size_t node_count() const { return next_id_; }
  /// Computed on demand. An edit invalidates the reference.
  const Nesting& nesting();

 private:
  std::vector<Node*>& index_of(NodeKind kind, const Primitive* primitive) {
    return kind == NodeKind::Apply ? applications_[primitive] : others_[static_cast<size_t>(kind)];
  }
  void erase(Node& node);

  mutable std::list<FuncGraph> graphs_;
  std::unordered_map<const Primitive*, std::vector<Node*>> applications_;
  std::array<std::vector<Node*>, static_cast<size_t>(NodeKind::Custom) + 1> others_;
  uint32_t next_id_ = 0;
  std::optional<Nesting> nesting_;
};

/// Edits that take effect together, in the order given. Until then the graphs, and so the user lists that a
/// pass may be walking, stay as they are. Without a `commit` nothing happens.
class Transaction {
 public:
  explicit Transaction(Manager& manager) : manager_(manager) {}

  void replace(Node& old, Node& value) { edits_.push_back({&old, std::nullopt, &value}); }
  void set_input(Node& node, size_t position, Node* value) { edits_.push_back({&node, position, value}); }
  void commit();

 private:
  struct Edit {
    Node* node;
    std::optional<size_t> position;
    Node* value;
  };

  Manager& manager_;
  std::vector<Edit> edits_;
};

/// A value for each node that a manager has made so far.
template <class T>
class NodeMap {
 public:
  explicit NodeMap(const Manager& manager) : cells_(manager.node_count()) {}
  NodeMap(const Manager& manager, const T& initial) : cells_(manager.node_count(), {initial}) {}

  T& operator[](const Node* node) { return cells_[node->id()].value; }
  const T& operator[](const Node* node) const { return cells_[node->id()].value; }

 private:
  // Keeps `std::vector<bool>` out.
  struct Cell {
    T value;
  };
  std::vector<Cell> cells_;
};

}  // namespace eagre::ir
