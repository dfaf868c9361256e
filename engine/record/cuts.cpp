#include "engine/record/cuts.hpp"

#include <algorithm>

namespace eagre::engine {
namespace {

// A shorter cell is not worth a plan of its own, and joins the next.
constexpr uint32_t kShortestCell = 8;
// Unless the next does not read it: the two may then run at once.
constexpr uint32_t kShortestBranch = 2;
// A loop is cut into runs of at least this many ops.
constexpr uint32_t kShortestRunOfTurns = 40;
// A motif is this many ops in a row, which nearly always tell the lines of a body apart.
constexpr uint32_t kMotifLength = 3;
// Leaves room for the number of a value in a description.
constexpr uint32_t kMostValues = 1024;

// A late rule is user code, or decides only at run time which gradients it gives.
bool stands_alone(const Signature& signature) {
  return signature.primitive->traits().rule == ir::Rule::Late || signature.edges.size() > kMostCellPorts;
}

// The terms of such a matrix may be stacked, which happens between plans.
bool multiplies_by_own_matrix(const Continuation& next) {
  for (size_t edge = 0; edge < next.wires.size(); ++edge) {
    if (next.signature.edges[edge].is_contraction && !next.wires[edge].is_port()) return true;
  }
  return false;
}

bool has_continuation(const CellGraph& graph) {
  const CellGraph* child = graph.first_child.load(std::memory_order_acquire);
  while (child != nullptr && child->is_exit()) child = child->sibling;
  return child != nullptr;
}

}  // namespace

bool begins_new_graph(const Continuation& next) {
  const uint32_t length = next.before.position + 1;
  if (stands_alone(next.signature) || multiplies_by_own_matrix(next)) return true;
  if (next.before.ports + next.wires.size() > kMostCellPorts) return true;
  const bool is_independent = std::ranges::all_of(next.wires, &Wire::is_port);
  if (is_independent && length >= kShortestBranch && (next.crosses_border || next.is_product)) return true;
  // In a recursion, or under random branches, no long run of ops comes twice. So a graph that is not one cell
  // keeps the first way in which it went on, and ends where a program leaves that.
  return length >= kShortestCell &&
         (next.crosses_border || (!next.before.is_one_cell && has_continuation(next.before)));
}

// A loop is cut where the least hash of a motif recurs. That is always the same line of its body, so all its
// graphs but the outer two are alike, whatever the number of turns.
void decide_whether_complete(CellGraph& graph) {
  const uint32_t length = graph.position + 1;
  graph.is_complete =
      stands_alone(*graph.signature) || length == kMostCellOps || graph.values() > kMostValues;
  if (length < kMotifLength) return;
  uint64_t motif = 0;
  for (const CellGraph* op = &graph; op != nullptr && op->position + kMotifLength >= length; op = op->before)
    motif = core::mix(motif, op->signature->fingerprint);
  graph.least_motif = std::min(motif, graph.before->least_motif);
  if (length >= kShortestRunOfTurns && motif == graph.before->least_motif) graph.is_complete = true;
}

}  // namespace eagre::engine
