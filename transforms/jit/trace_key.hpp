// Words that are equal only for traces that make the same program.
#pragma once

#include "ir/key_words.hpp"
#include "ir/manager.hpp"

namespace eagre::engine {

/// That of a few dozen ops needs no allocation.
using TraceKey = core::SmallVector<uint64_t, 512>;

/// Adds every node of every graph, without their labels.
void add_graphs(TraceKey& key, const ir::Manager& manager);

}  // namespace eagre::engine
