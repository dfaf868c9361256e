#include "eagre/accessor.hpp"

#include "core/failure.hpp"

namespace eagre::detail {

void check_accessor_rank(const Tensor& tensor, size_t rank) {
  if (tensor.sizes().size() != rank)
    fail("accessor", "expected ", rank, " dimensions, got shape ", tensor.sizes());
}

void fail_accessor_index(int64_t index, int64_t size) {
  fail("accessor", "index ", index, " is out of range for size ", size);
}

}  // namespace eagre::detail
