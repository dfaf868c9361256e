// Graphs as text, for tests that read "this graph before, this graph after".
#pragma once

#include <string>
#include <string_view>

#include "ir/text.hpp"

namespace eagre::testing {

/// Parses graphs over the common primitives.
ir::FuncGraph& graph_of(ir::Manager& manager, std::string_view text);

/// The node of this name, in any graph.
ir::Node& named(const ir::Manager& manager, std::string_view name);

/// `text` with each run of blanks and line ends as one space.
std::string squeezed(std::string_view text);

inline std::string text_of(const ir::FuncGraph& graph) { return squeezed(ir::print(graph)); }

/// What `pass` makes of the graphs in `text`, once their dead code is gone.
std::string after(void (*pass)(ir::FuncGraph&), std::string_view text);

}  // namespace eagre::testing
