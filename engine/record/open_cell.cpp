#include "engine/record/open_cell.hpp"

#include <algorithm>

#include "core/thread_state.hpp"
#include "engine/record/cuts.hpp"

namespace eagre::engine {
namespace {

// In a description, where an input comes from: a new port, an earlier port, or a value of the graph.
constexpr uint16_t kNewPort = 0, kFirstPort = 1, kFirstValue = kFirstPort + kMostCellPorts;
// Or a newer cell, which another thread has begun. Backward runs cells from the newest, so none may read one.
constexpr uint16_t kNewerCell = UINT16_MAX;

// An op with more operands than about this has a trie to itself, or a few would push all other graphs out.
constexpr size_t kLongestSharedDescription = 4096;

const Record* producer_of(const core::TensorImpl& input) {
  const auto* origin = static_cast<const Origin*>(input.history.get());
  return origin->is_leaf() ? nullptr : static_cast<const Record*>(origin);
}

bool has_reader_among(const CellGraph* graph, OpSet ops, uint32_t port) {
  const auto reads = [&](Wire wire) { return wire.is_port() && wire.index == port; };
  for (; graph != nullptr; graph = graph->before) {
    if ((ops & op_bit(graph->position)) != 0 && std::ranges::any_of(graph->wires, reads)) return true;
  }
  return false;
}

}  // namespace

[[gnu::always_inline]] inline uint16_t OpenCell::source_of(const core::TensorImpl& input) const {
  if (graph_ == nullptr) return kNewPort;
  if (const Record* producer = producer_of(input)) {
    if (producer->call() == call_)
      return static_cast<uint16_t>(kFirstValue + producer->graph().first_value + input.history_output);
    if (producer->call() > call_) return kNewerCell;
  }
  for (uint32_t port = 0; port < graph_->ports; ++port) {
    if (ports_[port] == Port{input.history.get(), input.history_output})
      return static_cast<uint16_t>(kFirstPort + port);
  }
  return kNewPort;
}

Place OpenCell::extend(const ir::Call& call, ir::Outputs outputs, uint64_t sequence) {
  const core::Scope* scope = core::thread_state().scope;
  const bool crosses_border = std::exchange(scope_, scope) != scope;
  const CellGraph* next = expected(call, outputs, crosses_border);
  if (next == nullptr) [[unlikely]]
    next = &search(call, outputs, crosses_border);
  enter(*next, call, sequence);
  return {next, call_};
}

// Nearly every graph has one continuation, so that is compared without spelling out the description.
inline const CellGraph* OpenCell::expected(const ir::Call& call, ir::Outputs outputs,
                                           bool crosses_border) const {
  const CellGraph* next = graph_ == nullptr ? nullptr : graph_->first_child.load(std::memory_order_acquire);
  if (next == nullptr || next->is_exit() || next->description.size() != description_length(call, outputs))
    return nullptr;
  const uint64_t* known = next->description.data();
  uint64_t difference = 0;
  describe(
      call, outputs, crosses_border, [this](const core::TensorImpl& input) { return source_of(input); },
      [&](uint64_t word) { difference |= word ^ *known++; });
  return difference == 0 ? next : nullptr;
}

[[gnu::noinline]] const CellGraph& OpenCell::search(const ir::Call& call, ir::Outputs outputs,
                                                    bool crosses_border) {
  bool has_moved = description_length(call, outputs) > kLongestSharedDescription;
  if (has_moved) {
    graph_ = nullptr;
    trie_ = core::Ref<GraphTrie>::adopt(new GraphTrie);
    trie_->retire();
  }
  for (Description description;; description.clear()) {
    if (graph_ != nullptr && graph_->is_complete) graph_ = nullptr;
    if (graph_ == nullptr && !std::exchange(has_moved, true) && (!trie_ || trie_->is_full()))
      trie_ = GraphTrie::current();
    describe(
        call, outputs, crosses_border, [this](const core::TensorImpl& input) { return source_of(input); },
        [&](uint64_t word) { description.push_back(word); });
    const CellGraph* next = trie_->find(graph_, description);
    if (next == nullptr) {
      learn(call, outputs, description, crosses_border);
    } else if (next->is_exit()) {
      graph_ = nullptr;
    } else {
      return *next;
    }
  }
}

inline void OpenCell::enter(const CellGraph& next, const ir::Call& call, uint64_t sequence) {
  if (graph_ == nullptr) call_.start = sequence;
  const uint32_t known_ports = graph_ == nullptr ? 0 : graph_->ports;
  graph_ = &next;
  if (!next.opens_ports || next.is_complete) return;
  for (size_t i = 0; i < next.wires.size(); ++i) {
    if (!next.wires[i].is_port() || next.wires[i].index < known_ports) continue;
    const Signature::Edge& edge = next.signature->edges[i];
    const core::TensorImpl& input = core::impl(call.inputs[edge.input]);
    // A term that may be stacked has its port to itself.
    ports_[next.wires[i].index] = {edge.is_contraction ? nullptr : input.history.get(), input.history_output};
  }
}

OpenCell::Sources OpenCell::sources_of(const ir::Call& call) const {
  Sources sources;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const core::TensorImpl* input = core::TensorImpl::of(call.inputs[i]);
    if (input != nullptr && input->history) sources.push_back(source_of(*input));
  }
  return sources;
}

void OpenCell::learn(const ir::Call& call, ir::Outputs outputs, ArrayRef<uint64_t> description,
                     bool crosses_border) {
  const core::Ref<GraphTrie> trie = trie_;
  const CellGraph* const before = graph_;
  const Sources sources = sources_of(call);
  if (std::ranges::count(sources, kNewerCell) > 0)
    return trie->add(before, description, [](CellGraph& /*exit*/) {});

  const core::Ref<const Signature> signature = signature_of(call, outputs);
  const uint32_t known_ports = before == nullptr ? 0 : before->ports;
  core::SmallVector<Wire, 3> wires;
  uint32_t ports = known_ports;
  OpSet ancestors = 0;
  for (const Signature::Edge& edge : signature->edges) {
    const uint32_t source = sources[wires.size()];
    if (source < kFirstValue) {
      wires.push_back({.index = source == kNewPort || edge.is_contraction ? ports++ : source - kFirstPort});
      continue;
    }
    const CellGraph& producer = producer_of(core::impl(call.inputs[edge.input]))->graph();
    wires.push_back({producer.position, source - kFirstValue});
    ancestors |= producer.ancestors | op_bit(producer.position);
  }
  for (Wire& wire : wires)
    wire.is_borrowed = wire.is_port() && has_reader_among(before, ancestors, wire.index);

  const bool is_product = call.primitive.flops(call) > 0;
  trie->add(before, description, [&](CellGraph& graph) {
    if (before != nullptr && begins_new_graph({*before, *signature, wires, crosses_border, is_product}))
      return;
    graph.signature = signature;
    graph.wires = wires;
    graph.position = before == nullptr ? 0 : before->position + 1;
    graph.first_value = before == nullptr ? 0 : before->values();
    graph.ancestors = ancestors;
    graph.ports = ports;
    graph.opens_ports = ports > known_ports;
    graph.is_one_cell = before == nullptr ? crosses_border && core::thread_state().scope != nullptr
                                          : before->is_one_cell && !crosses_border;
    decide_whether_complete(graph);
  });
}

}  // namespace eagre::engine
