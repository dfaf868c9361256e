#include "grad/rule_graph.hpp"

#include <map>
#include <mutex>

#include "grad/rule.hpp"
#include "ir/key_words.hpp"
#include "ir/tracer.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::autodiff {
namespace {

using ir::Node, ir::NodeKind;
using Key = std::vector<uint64_t>;

// About 4 MB. A model needs a few hundred nodes.
constexpr size_t kMostCachedNodes = 4096;

// Sizes count, since the examples of the nodes have them. Empty for a call that holds a user's object.
Key key_of(const ir::Operation& application, ArrayRef<uint8_t> wanted, TensorList examples) {
  Key key{reinterpret_cast<uintptr_t>(application.primitive)};
  ir::add_list(key, application.attributes);
  ir::add_list(key, wanted);
  for (const Tensor& example : examples) {
    if (example.defined() && core::impl(example).kind == core::ValueKind::Box) return {};
    ir::add_type(key, example);
  }
  return key;
}

struct Cache {
  std::mutex mutex;
  std::map<Key, std::shared_ptr<const RuleGraph>> graphs;
  size_t nodes = 0;
};

// Never destroyed, so that backward works in static destructors.
Cache& cache() {
  static auto* const instance = new Cache;
  return *instance;
}

// Passes fold only a number that nothing else holds.
Tensor private_copy(const Tensor& constant) {
  Tensor copy = core::new_tensor(constant.sizes(), constant.dtype());
  kernels::copy(copy, constant);
  return copy;
}

bool holds_elements(const Node& node) {
  return node.kind == NodeKind::Constant && core::impl(node.example).kind == core::ValueKind::Array;
}

}  // namespace

RuleGraph::RuleGraph(const ir::Operation& application, ArrayRef<uint8_t> wanted, size_t outputs,
                     TensorList examples) {
  const core::Override<core::ThreadState> state(
      core::thread_state(),
      {.grad_enabled = false, .sizes_hidden = true, .scope = core::thread_state().scope});
  ir::Builder builder(manager_.add_graph("rule"));
  ir::Tracer tracer(builder);
  std::vector<Tensor> values;
  for (const Tensor& example : examples) {
    Node* parameter = builder.parameter(example);
    values.push_back(example.defined() ? tracer.value_of(parameter, example) : Tensor());
  }
  for (const Tensor& gradient :
       run_rule(*application.primitive, application.attributes, wanted, outputs, values))
    gradients_.push_back(tracer.node_of(gradient));
  nodes_ = builder.graph().nodes();
  nodes_.pop_back();
  for (const Node* node : nodes_) {
    if (holds_elements(*node)) core::impl(node->example).storage->stop_counting();
  }
}

ir::Nodes RuleGraph::insert(ir::Builder& builder, ArrayRef<Node*> operands) const {
  ir::NodeMap<Node*> copies(manager_);
  const auto copies_of = [&](ArrayRef<Node*> originals) {
    ir::Nodes found;
    for (const Node* original : originals) found.push_back(original == nullptr ? nullptr : copies[original]);
    return found;
  };
  for (size_t i = 0; i < operands.size(); ++i) copies[nodes_[i]] = operands[i];
  for (const Node* node : ArrayRef<Node*>(nodes_).slice(operands.size())) {
    ir::Operation operation = *node;
    operation.label = builder.label;
    if (holds_elements(*node)) operation.example = private_copy(node->example);
    copies[node] = builder.add(std::move(operation), copies_of(node->inputs()));
  }
  return copies_of(gradients_);
}

std::shared_ptr<const RuleGraph> rule_graph(const ir::Operation& application, ArrayRef<uint8_t> wanted,
                                            size_t outputs, TensorList examples) {
  Key key = key_of(application, wanted, examples);
  Cache& known = cache();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.graphs.find(key); found != known.graphs.end()) return found->second;
  lock.unlock();
  auto graph = std::make_shared<const RuleGraph>(application, wanted, outputs, examples);
  if (key.empty()) return graph;
  lock.lock();
  known.nodes += graph->size();
  if (known.nodes > kMostCachedNodes) {
    known.graphs.clear();
    known.nodes = graph->size();
  }
  return known.graphs[std::move(key)] = std::move(graph);
}

}  // namespace eagre::autodiff
