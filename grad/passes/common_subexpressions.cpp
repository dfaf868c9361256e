#include <cstring>
#include <map>

#include "core/tensor_impl.hpp"
#include "grad/passes/simplify.hpp"
#include "ir/manager.hpp"

namespace eagre::autodiff {
namespace {

using ir::Node, ir::NodeKind;

// Equal for two nodes only if they have equal values. Empty for a node that is never merged.
std::vector<int64_t> identity_of(const Node& node) {
  std::vector<int64_t> words{static_cast<int64_t>(node.kind), node.index};
  if (node.kind == NodeKind::Constant && node.example.defined()) {
    const core::TensorImpl& value = core::impl(node.example);
    const bool is_number = is_fixed_number(node);
    if (!is_number && value.kind != core::ValueKind::Ints) return {};
    int64_t bits = 0;
    if (is_number) std::memcpy(&bits, value.data_as<std::byte>(), element_size(value.dtype));
    words.insert(words.end(), {static_cast<int64_t>(value.kind), static_cast<int64_t>(value.dtype), bits});
    words.insert(words.end(), value.sizes.begin(), value.sizes.end());
    return words;
  }
  if (node.kind == NodeKind::Apply) {
    const ir::Traits& traits = node.primitive->traits();
    if (traits.may_draw() || traits.rule == ir::Rule::Late) return {};
    words.insert(words.end(), {reinterpret_cast<intptr_t>(node.primitive), std::ssize(node.attributes)});
    words.insert(words.end(), node.attributes.begin(), node.attributes.end());
  } else if (node.kind != NodeKind::Get && node.kind != NodeKind::Tuple) {
    return {};
  }
  for (const Node* input : node.inputs()) words.push_back(input == nullptr ? -1 : int64_t{input->id()});
  return words;
}

}  // namespace

void merge_common_subexpressions(ir::FuncGraph& root) {
  for (const ir::FuncGraph* graph : root.manager().graphs()) {
    std::map<std::vector<int64_t>, Node*> first_with;
    for (Node* node : graph->nodes()) {
      std::vector<int64_t> identity = identity_of(*node);
      if (!identity.empty())
        root.manager().replace(*node, *first_with.try_emplace(std::move(identity), node).first->second);
    }
  }
}

}  // namespace eagre::autodiff
