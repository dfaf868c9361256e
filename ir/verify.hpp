// Checks the invariants that passes rely on and must keep.
#pragma once

#include "ir/graph.hpp"

namespace eagre::ir {

/// Throws, naming `stage`, unless the user lists, scopes and types in the manager of `root` are consistent.
void verify(const FuncGraph& root, std::string_view stage);

/// Whether `EAGRE_VERIFY_IR` asks for that after every pass. The tests set it.
bool verifies_passes();

}  // namespace eagre::ir
