// The gradient graph of one primitive. Its rule is traced once for each type of call, and copied from then
// on.
#pragma once

#include "ir/builder.hpp"

namespace eagre::autodiff {

class RuleGraph {
 public:
  /// `examples` are as `run_rule` takes its values.
  RuleGraph(const ir::Operation& application, ArrayRef<uint8_t> wanted, size_t outputs, TensorList examples);

  /// Adds its nodes under the builder's label, and returns the gradient of each input, or null.
  ir::Nodes insert(ir::Builder& builder, ArrayRef<ir::Node*> operands) const;
  size_t size() const { return nodes_.size(); }

 private:
  ir::Manager manager_;
  std::vector<ir::Node*> nodes_;  // The parameters come first.
  ir::Nodes gradients_;
};

/// From a bounded cache that all threads share.
std::shared_ptr<const RuleGraph> rule_graph(const ir::Operation& application, ArrayRef<uint8_t> wanted,
                                            size_t outputs, TensorList examples);

}  // namespace eagre::autodiff
