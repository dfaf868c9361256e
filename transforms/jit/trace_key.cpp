#include "transforms/jit/trace_key.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include "core/tensor_impl.hpp"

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

void add_type(TraceKey& key, const Tensor& value) {
  if (!value.defined()) return key.push_back(0);
  const core::TensorImpl& header = core::impl(value);
  key.push_back(1U | static_cast<uint64_t>(header.kind) << 8U | static_cast<uint64_t>(header.dtype) << 16U);
  add_list(key, header.sizes);
}

TraceKey key_of_graphs(const ir::Manager& manager) {
  // The key of a deferred trace never begins so.
  TraceKey key{UINT64_MAX};
  const std::vector<ir::FuncGraph*> graphs = manager.graphs();
  for (const ir::FuncGraph* graph : graphs) {
    const std::vector<ir::Node*> nodes = graph->nodes();
    key.push_back(nodes.size());
    for (const ir::Node* node : nodes) {
      const int64_t callee =
          node->callee == nullptr ? -1 : std::ranges::find(graphs, node->callee) - graphs.begin();
      key.insert(key.end(), {node->id(), static_cast<uint64_t>(node->kind),
                             reinterpret_cast<uintptr_t>(node->primitive)});
      if (node->kind == ir::NodeKind::Constant)
        std::ranges::copy(identity_of(node->example), std::back_inserter(key));
      add_list(key, {callee, node->index, int64_t{node->may_be_absent}, std::ssize(node->inputs())});
      for (const ir::Node* input : node->inputs()) key.push_back(input == nullptr ? UINT64_MAX : input->id());
      add_list(key, node->attributes);
      add_type(key, node->example);
      key.push_back(node->wanted.size());
      key.insert(key.end(), node->wanted.begin(), node->wanted.end());
    }
  }
  return key;
}

}  // namespace eagre::engine
