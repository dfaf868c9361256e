#include "engine/record/cell_graph.hpp"

namespace eagre::engine {

core::Ref<GraphTrie> GraphTrie::current() {
  // Never destroyed, so that ops work in static destructors.
  static auto* const mutex = new std::mutex;
  static auto* const trie = new core::Ref<GraphTrie>;
  const std::scoped_lock lock(*mutex);
  if (!*trie || (*trie)->is_full()) *trie = core::Ref<GraphTrie>::adopt(new GraphTrie);
  return *trie;
}

void GraphTrie::add(const CellGraph* before, ArrayRef<uint64_t> description,
                    core::FunctionRef<void(CellGraph&)> define) {
  const std::scoped_lock lock(mutex_);
  if (find(before, description) != nullptr) return;
  CellGraph& graph = graphs_.emplace_back();
  graph.before = before;
  graph.id = next_id_++;
  graph.trie = this;
  graph.description.append(description);
  define(graph);

  const bool has_new_signature = !graph.is_exit() && signatures_.insert(graph.signature.get()).second;
  bytes_ += sizeof(CellGraph) + description.size() * (has_new_signature ? kSignatureBytesPerWord : 16);
  // It goes last, since the way that was taken first is the likeliest.
  std::atomic<const CellGraph*>* end = &children(before, description);
  while (const CellGraph* child = end->load(std::memory_order_relaxed)) end = &child->sibling;
  end->store(&graph, std::memory_order_release);
}

}  // namespace eagre::engine
