// Graphs as Graphviz draws them. Cells are clusters, and a fused graph is one box.
#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/text.hpp"

namespace eagre::ir {

class Drawing {
 public:
  /// The shapes that stand for a value. There are none for a constant, which its users show.
  using Vertices = std::set<size_t>;

  /// Draws `root` and the graphs that it uses, and returns the items of its result. Its first parameters are
  /// `arguments`, where those are not empty. The scopes of its nodes must outlive the drawing.
  std::vector<Vertices> add(const FuncGraph& root, const Notes& notes = {},
                            ArrayRef<Vertices> arguments = {});
  void add_result(const std::string& name, const Vertices& sources);

  std::string dot() const;

 private:
  class Walk;

  size_t add_vertex(const std::vector<std::string>& lines, std::string_view style, const Label& label,
                    const Vertices& sources);

  std::string statements_;
  size_t vertices_ = 0;
  std::map<std::pair<const core::Scope*, bool>, size_t> clusters_;
};

/// One program by itself.
std::string draw(const FuncGraph& root);

}  // namespace eagre::ir
