#include "transforms/jit/trace_key.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace eagre::engine {
namespace {

// A number counts by its value. Anything larger counts by its address, which the program that holds it keeps
// from being reused.
std::array<uint64_t, 2> identity_of(const Tensor& constant) {
  if (!constant.defined() || !core::has_data(constant)) return {};
  const core::TensorImpl& header = core::impl(constant);
  if (header.kind != core::ValueKind::Array || header.numel != 1)
    return {reinterpret_cast<uintptr_t>(header.data)};
  std::array<uint64_t, 2> bits{};
  std::memcpy(bits.data(), header.data_as<void>(), element_size(header.dtype));
  return bits;
}

}  // namespace

void add_graphs(TraceKey& key, const ir::Manager& manager) {
  const std::vector<ir::FuncGraph*> graphs = manager.graphs();
  key.push_back(graphs.size());
  for (const ir::FuncGraph* graph : graphs) {
    const std::vector<ir::Node*> nodes = graph->nodes();
    key.push_back(nodes.size());
    for (const ir::Node* node : nodes) {
      const int64_t callee =
          node->callee == nullptr ? -1 : std::ranges::find(graphs, node->callee) - graphs.begin();
      key.append(
          {node->id(), static_cast<uint64_t>(node->kind), reinterpret_cast<uintptr_t>(node->primitive)});
      if (node->kind == ir::NodeKind::Constant) key.append(identity_of(node->example));
      ir::add_list(
          key, IntArrayRef{callee, node->index, int64_t{node->may_be_absent}, std::ssize(node->inputs())});
      for (const ir::Node* input : node->inputs()) key.push_back(input == nullptr ? UINT64_MAX : input->id());
      ir::add_list(key, node->attributes);
      ir::add_type(key, node->example);
      ir::add_list(key, node->wanted);
    }
  }
}

}  // namespace eagre::engine
