// Words that are equal only for traces that make the same program.
#pragma once

#include <vector>

#include "ir/manager.hpp"

namespace eagre::engine {

using TraceKey = std::vector<uint64_t>;

inline void add_list(TraceKey& key, IntArrayRef numbers) {
  key.push_back(numbers.size());
  key.insert(key.end(), numbers.begin(), numbers.end());
}

/// The kind, dtype and sizes of a value, which may be undefined.
void add_type(TraceKey& key, const Tensor& value);

/// Every node of every graph, without their labels.
TraceKey key_of_graphs(const ir::Manager& manager);

}  // namespace eagre::engine
