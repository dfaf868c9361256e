#include "ops/spatial.hpp"

#include "core/failure.hpp"
#include "eagre/ops/view.hpp"

namespace eagre::ops {

core::Shape per_dimension(std::string_view op, std::string_view name, IntArrayRef values, int64_t rank,
                          int64_t least) {
  if (values.size() != 1 && std::ssize(values) != rank)
    fail(op, "expected one ", name, ", or one for each of ", rank, " spatial dimensions, got ", values);
  core::Shape result;
  for (int64_t dim = 0; dim < rank; ++dim) {
    const int64_t value = values[values.size() == 1 ? 0 : dim];
    if (value < least) fail(op, name, " must be at least ", least, ", got ", values);
    // The product of two options then fits in 64 bits.
    if (value > INT32_MAX) fail(op, name, " must be at most ", INT32_MAX, ", got ", values);
    result.push_back(value);
  }
  return result;
}

Tensor with_batch(std::string_view op, const Tensor& input, int64_t rank) {
  if (input.dim() == rank + kFirstSpatialDim) return input;
  if (input.dim() != rank + 1) {
    fail(op, "expected an input of ", rank + kFirstSpatialDim, " dimensions, or ", rank + 1,
         " without the batch, got shape ", input.sizes());
  }
  return unsqueeze(input, 0);
}

Tensor batched_like(const Tensor& result, const Tensor& input) {
  return result.dim() == input.dim() ? result : squeeze(result, 0);
}

}  // namespace eagre::ops
