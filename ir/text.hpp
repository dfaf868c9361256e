// The text form of graphs, for people and for tests.
//
//   graph f(x: float32[2, 3], w) {
//     y = mul(x, 2)              a primitive; `sum<1, 1>(y)` has attributes
//     t = (y, none)              a tuple, here with an absent gradient
//     u = t.0
//     r = @g(u, [2, 3], _)       a call, here with a list of integers and an input left out
//     h = switch(i, @g, @f)      one of several values
//     return r
//   }
//
// A graph's text follows that of the graphs whose nodes it uses, and names are unique within one text.
#pragma once

#include <string>
#include <unordered_map>

#include "ir/manager.hpp"

namespace eagre::ir {

/// How the name of a value begins if a record keeps it for backward.
inline constexpr std::string_view kSavedPrefix = "saved_";

/// Remarks on nodes, which are shown with them.
using Notes = std::unordered_map<const Node*, std::vector<std::string>>;

/// `root` and the graphs that it uses.
std::string print(const FuncGraph& root, const Notes& notes = {});

/// The value of a constant node, as `print` shows it.
std::string constant_text(const Tensor& value);

}  // namespace eagre::ir
