// Where one cell graph ends and the next begins.
//
// The user's cells are the first guide. Short ones join their neighbours, and code without any is cut at its
// branches and at the turns of its loops. Each choice is made once, when the trie gains the op. It decides
// what a plan covers, and no bit of a result.
#pragma once

#include "engine/record/cell_graph.hpp"

namespace eagre::engine {

/// An op that has not followed `before` yet.
struct Continuation {
  const CellGraph& before;
  const Signature& signature;
  ArrayRef<Wire> wires;
  bool crosses_border;  ///< It is in another of the user's cells than the last op.
  bool is_product;
};

bool begins_new_graph(const Continuation& next);

/// Sets `is_complete` and `least_motif` of a graph that is otherwise defined.
void decide_whether_complete(CellGraph& graph);

}  // namespace eagre::engine
