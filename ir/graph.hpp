// Function graphs in A-normal form.
//
// A graph is a list of nodes in the order in which they run. A node may use nodes of an enclosing graph, its
// *free variables*, and a graph becomes a value through a closure node, which captures them.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "core/scope.hpp"
#include "ir/primitive.hpp"

namespace eagre::ir {

class FuncGraph;
class Manager;

enum class NodeKind : uint8_t {
  Parameter,
  Constant,    ///< `example` is the value. An undefined one is an *absent* gradient.
  Closure,     ///< `callee`, with its free variables as they are here.
  Apply,       ///< A primitive. With several results it is a tuple. An absent input makes the results absent.
  Call,        ///< Calls the first input on the others.
  Tuple,       ///< Its inputs, as one value.
  Get,         ///< Item `index` of a tuple. A gradient may be short, and what it lacks is absent.
  Return,      ///< The last node of every graph.
  Saved,       ///< Its input, as a gradient rule reads it. `index` counts the op's inputs, then its results.
  Sum,         ///< Adds two gradients, either of which may be absent.
  Accumulate,  ///< Adds to its first input what a primitive that `accumulates` makes of the others.
  LateRule,    ///< Runs a primitive's rule on the op's inputs, results and result gradients. It is a tuple.
  Switch,      ///< Of the inputs after the first, number `first - index`. Absent if there is no such input.
  Unstack,     ///< The rows of an array as a list: see `ListLayout`.
  Stack,       ///< The rows in a list as one array, with zeros for those that are absent.
  /// Its second input, with a gradient of its own. The first is a closure that takes the value and its
  /// gradient, and returns a tuple of the gradients of the other inputs. DFunctor has mapped it `index`
  /// times.
  Custom,
};

/// A list is a chain of tuples, each holding the rest of the list and then a row of several arrays. So a loop
/// reads or adds a row in constant time, and so does its gradient. These are the attributes of the two nodes.
struct ListLayout {
  static ListLayout of(IntArrayRef attributes) { return {attributes[0], attributes[1] != 0}; }
  Attributes attributes() const { return {item, int64_t{is_reversed}}; }

  int64_t item = 1;          ///< Where each tuple holds the row.
  bool is_reversed = false;  ///< The last row comes first.
};

/// Placeholders on which a primitive's shape rule has succeeded. Only their dtypes, ranks and pattern of
/// broadcasting are binding: the node serves every size, and its neighbours' examples may have other sizes.
struct CallExample {
  std::vector<Tensor> inputs, outputs;
};

/// Where a node comes from. A gradient node has the origin and the scope of the op whose rule made it.
struct Label {
  int32_t origin = -1;  ///< The position of a record in its segment.
  core::Ref<core::Scope> scope;
  bool is_gradient = false;
};

/// What a node computes, apart from its inputs.
struct Operation {
  NodeKind kind = NodeKind::Constant;
  const Primitive* primitive = nullptr;
  Attributes attributes;
  std::shared_ptr<const CallExample> call;
  FuncGraph* callee = nullptr;
  int32_t index = 0;
  core::SmallVector<uint8_t, 4> wanted;  ///< For a late rule, the inputs whose gradients it is asked for.
  Tensor example;                        ///< The node's type. Undefined for tuples and closures.
  /// For a tuple, it or any of its items may be.
  bool may_be_absent = false;
  /// It may draw random numbers, so it runs even if its value is not used, and after the last such node.
  bool has_effect = false;
  Label label;
  std::string name;
};

class Node;

struct Use {
  Node* user;
  uint32_t position;
};

/// Edges are edited through the manager, which keeps both of their ends in step.
class Node : public Operation {
 public:
  Node(Operation operation, FuncGraph& graph, uint32_t id)
      : Operation(std::move(operation)), graph_(&graph), id_(id) {}

  FuncGraph& graph() const { return *graph_; }
  /// Small, unique within the manager, and in order of creation.
  uint32_t id() const { return id_; }
  /// An optional input that was left out is null.
  ArrayRef<Node*> inputs() const { return inputs_; }
  Node* input(size_t position) const { return inputs_[position]; }
  ArrayRef<Use> users() const { return users_; }

  bool applies(const Primitive& wanted_primitive) const {
    return kind == NodeKind::Apply && primitive == &wanted_primitive;
  }
  bool is_absent() const { return kind == NodeKind::Constant && !example.defined(); }

 private:
  friend class Manager;

  FuncGraph* graph_;
  uint32_t id_;
  core::SmallVector<Node*, 3> inputs_;
  core::SmallVector<uint32_t, 3> use_indices_;  // Where each input lists this node among its users.
  core::SmallVector<Use, 2> users_;
  std::list<Node>::iterator place_;
  uint32_t place_in_index_ = 0;
};

class FuncGraph {
 public:
  FuncGraph(Manager& manager, std::string graph_name) : name(std::move(graph_name)), manager_(&manager) {}

  Manager& manager() const { return *manager_; }
  ArrayRef<Node*> parameters() const { return parameters_; }
  /// Every node in order, from the parameters to the return. It is a copy, so that a pass may edit the graph.
  std::vector<Node*> nodes() const;
  Node* return_node() const { return return_; }
  Node* output() const { return return_->input(0); }

  std::string name;
  /// Elementwise nodes of one shape, and sums of them, that run as one loop.
  bool is_fused = false;

 private:
  friend class Manager;

  Manager* manager_;
  mutable std::list<Node> nodes_;
  std::vector<Node*> parameters_;
  Node* return_ = nullptr;
};

/// Such as "Net/encoder/linear" or "Gradients/Net/encoder/linear".
std::string scope_name(const Label& label);

}  // namespace eagre::ir
