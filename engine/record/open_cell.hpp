// The graph that a thread is recording: its cursor in the trie.
#pragma once

#include "engine/record/record.hpp"

namespace eagre::engine {

class OpenCell {
 public:
  /// Adds an op, whose record has that `sequence` number, to this graph or as the first of the next. For a
  /// graph that has been seen, that is one comparison.
  Place extend(const ir::Call& call, ir::Outputs outputs, uint64_t sequence);

  /// The next op begins a new graph.
  void close() {
    graph_ = nullptr;
    scope_ = nullptr;
  }

 private:
  // Only compared, since the value may be gone.
  struct Port {
    bool operator==(const Port&) const = default;

    const core::History* origin;
    uint32_t output;
  };

  using Sources = core::SmallVector<uint16_t, 4>;

  uint16_t source_of(const core::TensorImpl& input) const;
  Sources sources_of(const ir::Call& call) const;
  const CellGraph* expected(const ir::Call& call, ir::Outputs outputs, bool crosses_border) const;
  const CellGraph& search(const ir::Call& call, ir::Outputs outputs, bool crosses_border);
  void learn(const ir::Call& call, ir::Outputs outputs, ArrayRef<uint64_t> description, bool crosses_border);
  void enter(const CellGraph& next, const ir::Call& call, uint64_t sequence);

  static inline std::atomic<uint32_t> threads_ = 0;

  core::Ref<GraphTrie> trie_;
  const CellGraph* graph_ = nullptr;
  CellCall call_{.thread = threads_++};
  const core::Scope* scope_ = nullptr;  // Of the last op. Only compared.
  std::array<Port, kMostCellPorts> ports_{};
};

}  // namespace eagre::engine
