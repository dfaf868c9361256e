// The Kronecker product, and the trace.
#include <algorithm>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"
#include "ops/precision.hpp"

namespace eagre {

Tensor kron(const Tensor& self, const Tensor& other) {
  core::Shape blocks;
  core::Shape within_block;
  core::Shape sizes;
  for (int64_t dim = -std::max(self.dim(), other.dim()); dim < 0; ++dim) {
    const int64_t outer_size = -dim <= self.dim() ? self.size(dim) : 1;
    const int64_t inner_size = -dim <= other.dim() ? other.size(dim) : 1;
    blocks.append({outer_size, 1});
    within_block.append({1, inner_size});
    sizes.push_back(core::checked_product("kron", {outer_size, inner_size}));
  }
  return reshape(reshape(self, blocks) * reshape(other, within_block), sizes);
}

Tensor trace(const Tensor& self) {
  if (auto wide = ops::in_float32(trace, self)) return *wide;
  if (self.dim() != 2) fail("trace", "expected a matrix, got shape ", self.sizes());
  return sum(diagonal(self));
}

Tensor Tensor::kron(const Tensor& other) const { return eagre::kron(*this, other); }
Tensor Tensor::trace() const { return eagre::trace(*this); }

}  // namespace eagre
