#include "grad/passes/saved_values.hpp"

#include <algorithm>
#include <map>

#include "core/failure.hpp"
#include "ir/builder.hpp"
#include "ir/text.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::autodiff {

using ir::Node, ir::NodeKind;

std::vector<SavedSlot> values_read(const ir::FuncGraph& gradient) {
  const auto reads_data = [](const ir::Use& use) { return !use.user->applies(ops::shape_of_primitive()); };
  std::vector<SavedSlot> slots;
  for (const Node* node : gradient.nodes()) {
    if (node->kind == NodeKind::Saved)
      slots.push_back({node->label.origin, node->index, std::ranges::any_of(node->users(), reads_data)});
  }
  std::ranges::sort(slots, {}, [](const SavedSlot& slot) { return std::pair(slot.origin, slot.slot); });
  return slots;
}

// Each rule reads the values of its own record, even where two records hold one value: only those have had
// their versions checked for it.
void replace_saved_values(ir::FuncGraph& gradient, size_t seeds, ArrayRef<SavedSlot> saved) {
  ir::Manager& manager = gradient.manager();
  manager.drop_unreachable(gradient);
  const size_t forward_parameters = gradient.parameters().size() - seeds;
  ir::Builder builder(gradient);
  std::map<std::pair<int32_t, int32_t>, Node*> parameters;
  for (const SavedSlot& slot : saved) parameters[{slot.origin, slot.slot}] = builder.parameter({});

  ir::Transaction edits(manager);
  for (Node* node : gradient.nodes()) {
    if (node->kind != NodeKind::Saved) continue;
    Node* parameter = parameters[{node->label.origin, node->index}];
    if (parameter == nullptr)
      fail("backward", "a gradient rule reads a value that it did not read when every gradient was wanted");
    parameter->example = node->example;
    parameter->label = node->label;
    parameter->name = core::text(ir::kSavedPrefix, node->input(0)->name);
    edits.replace(*node, *parameter);
  }
  edits.commit();
  manager.drop_unreachable(gradient);
  manager.remove_parameters(gradient, seeds, forward_parameters);
}

}  // namespace eagre::autodiff
