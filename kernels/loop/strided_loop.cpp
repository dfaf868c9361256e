#include "kernels/loop/strided_loop.hpp"

namespace eagre::kernels {

core::Shape broadcast_strides(const Tensor& tensor, int64_t rank) {
  const core::TensorImpl& header = core::impl(tensor);
  core::Shape strides(static_cast<size_t>(rank - header.rank()), 0);
  for (size_t d = 0; d < header.sizes.size(); ++d)
    strides.push_back(header.sizes[d] == 1 ? 0 : header.strides[d]);
  return strides;
}

StridedLoop::StridedLoop(IntArrayRef sizes, IntArrayRef order, ArrayRef<core::Shape> strides)
    : strides_(strides.size()) {
  for (size_t position = order.size(); position-- > 0;) {
    const int64_t dim = order[position];
    if (sizes[dim] == 1) continue;
    bool continues_run = !sizes_.empty();
    for (size_t i = 0; continues_run && i < strides.size(); ++i) {
      continues_run = strides[i][dim] == strides_[i].back() * sizes_.back();
    }
    if (continues_run) {
      sizes_.back() *= sizes[dim];
    } else {
      sizes_.push_back(sizes[dim]);
      for (size_t i = 0; i < strides.size(); ++i) strides_[i].push_back(strides[i][dim]);
    }
  }
  if (sizes_.empty()) {
    sizes_.push_back(1);
    for (core::Shape& operand : strides_) operand.push_back(1);
  }
}

}  // namespace eagre::kernels
