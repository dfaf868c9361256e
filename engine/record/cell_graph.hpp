// The function graphs of the cells that have been recorded.
//
// A graph is a list of ops, and is known by its last one. Graphs that begin alike share that beginning, so
// all form one trie, which the recorder follows as ops run. A graph holds no size, number or tensor.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_set>

#include "core/function_ref.hpp"
#include "core/hash.hpp"
#include "engine/record/signature.hpp"

namespace eagre::engine {

/// A longer graph would gain little, and be missed by every change within it.
inline constexpr uint32_t kMostCellOps = 64;
/// More ports than this would take long to look through.
inline constexpr uint32_t kMostCellPorts = 32;

/// Ops of one graph: bit `i` stands for the one at position `i`.
using OpSet = uint64_t;
constexpr OpSet op_bit(uint32_t position) { return OpSet{1} << position; }

/// Where an input that requires a gradient comes from: an earlier op of the graph, or a *port*, through which
/// a value enters from outside. A captured weight is a port like any argument.
struct Wire {
  static constexpr uint32_t kOutside = UINT32_MAX;

  bool is_port() const { return op == kOutside; }

  uint32_t op = kOutside;
  uint32_t index = 0;  ///< Of the value or the port.
  /// An op that this one depends on reads the port too, and so keeps its origin alive.
  bool is_borrowed = false;
};

class GraphTrie;

struct CellGraph {
  /// It is no graph, but says that this op does not continue `before`.
  bool is_exit() const { return !signature; }
  uint32_t values() const { return first_value + signature->gradient_outputs; }

  // The last op.
  core::Ref<const Signature> signature;
  core::SmallVector<Wire, 3> wires;  ///< One for each edge of the signature.
  uint32_t position = 0;
  uint32_t first_value = 0;  ///< The results that take a gradient are numbered through the graph.
  OpSet ancestors = 0;       ///< The earlier ops that it depends on.

  // The whole.
  const CellGraph* before = nullptr;  ///< All but the last op, or null.
  uint32_t ports = 0;
  bool opens_ports = false;  ///< The last op has added some.
  bool is_complete = false;  ///< No op continues it.
  bool is_one_cell = false;  ///< It is one of the user's cells from its start, with no other inside.
  uint64_t least_motif = UINT64_MAX;
  uint64_t id = 0;  ///< Never reused.

  // Its place in the trie.
  GraphTrie* trie = nullptr;
  core::SmallVector<uint64_t, 8> description;
  mutable std::atomic<const CellGraph*> first_child = nullptr, sibling = nullptr;
};

/// It only grows, so that any thread can follow it without a lock. When it is full another takes its place,
/// and it lives on for as long as records use it.
class GraphTrie : public core::RefCounted {
 public:
  static constexpr size_t kCapacityBytes = size_t{16} << 20U;

  static core::Ref<GraphTrie> current();
  bool is_full() const { return bytes_.load(std::memory_order_relaxed) >= kCapacityBytes; }
  /// The graphs of earlier tries have lower numbers.
  uint64_t first_id() const { return first_id_; }
  /// Makes room for another.
  void retire() { bytes_ += kCapacityBytes; }
  void destroy() const { delete this; }

  /// What follows `before`, or begins a graph if that is null, for an op so described. Null if that is new.
  const CellGraph* find(const CellGraph* before, ArrayRef<uint64_t> description) const {
    const CellGraph* child = children(before, description).load(std::memory_order_acquire);
    while (child != nullptr && ArrayRef<uint64_t>(child->description) != description)
      child = child->sibling.load(std::memory_order_acquire);
    return child;
  }

  /// Makes `find` succeed. `define` fills in the op, or leaves an exit.
  void add(const CellGraph* before, ArrayRef<uint64_t> description,
           core::FunctionRef<void(CellGraph&)> define);

 private:
  std::atomic<const CellGraph*>& children(const CellGraph* before, ArrayRef<uint64_t> description) const {
    return before != nullptr ? before->first_child : roots_[core::hash_of(description) % roots_.size()];
  }

  static inline std::atomic<uint64_t> next_id_ = 0;

  const uint64_t first_id_ = next_id_;
  mutable std::array<std::atomic<const CellGraph*>, 1024> roots_{};
  std::mutex mutex_;
  std::deque<CellGraph> graphs_;
  std::unordered_set<const Signature*> signatures_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace eagre::engine
