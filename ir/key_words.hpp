// The words by which caches of graphs tell calls apart. `Words` is a list of `uint64_t`.
#pragma once

#include "core/tensor_impl.hpp"

namespace eagre::ir {

/// The length comes first, so that no list runs into the next.
template <class Words, class List>
void add_list(Words& key, const List& numbers) {
  key.push_back(numbers.size());
  for (const auto number : numbers) key.push_back(number);
}

/// The kind, dtype and sizes of a value, which may be undefined.
template <class Words>
void add_type(Words& key, const Tensor& value) {
  const core::TensorImpl* header = core::TensorImpl::of(value);
  if (header == nullptr) return key.push_back(0);
  key.push_back(1U | static_cast<uint64_t>(header->kind) << 8U | static_cast<uint64_t>(header->dtype) << 16U |
                header->sizes.size() << 32U);
  for (const int64_t size : header->sizes) key.push_back(size);
}

}  // namespace eagre::ir
