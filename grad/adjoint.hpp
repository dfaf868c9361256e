#pragma once

#include "ir/builder.hpp"

namespace eagre::autodiff {

/// The gradients of the nodes that one graph uses, each summed in the order in which its terms are given.
class Adjoints {
 public:
  explicit Adjoints(ir::Builder& builder) : builder_(builder) {}

  /// A null or absent `gradient` adds nothing.
  void add(const ir::Node* node, ir::Node* gradient);
  void add_to_item(const ir::Node* tuple, size_t index, ir::Node* gradient);

  /// The sum so far, or null.
  ir::Node* total(const ir::Node* node);
  /// The same for the first `count` items of a tuple.
  ir::Nodes items(const ir::Node* tuple, size_t count);

 private:
  // The items of a tuple are summed apart, so that no tuple is made for one that is only taken apart again.
  struct Adjoint {
    ir::Node* whole = nullptr;
    std::vector<ir::Node*> items;
  };

  ir::Node* plus(ir::Node* sum, ir::Node* term);

  ir::Builder& builder_;
  std::unordered_map<const ir::Node*, Adjoint> adjoints_;
};

}  // namespace eagre::autodiff
