#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"

namespace eagre {

Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim) {
  constexpr std::string_view kOp = "linalg_cross";
  const int64_t axis = core::wrap_dim(kOp, dim, self.dim());
  if (self.dim() == 0 || self.dim() != other.dim() || self.sizes()[axis] != 3 || other.sizes()[axis] != 3) {
    fail(kOp, "expected tensors of one rank with size 3 in dimension ", dim, ", got ", self.sizes(), " and ",
         other.sizes());
  }
  if (self.dtype() != other.dtype())
    fail(kOp, "expected one dtype, got ", self.dtype(), " and ", other.dtype());
  core::broadcast_shapes(kOp, self.sizes(), other.sizes());
  const std::vector<Tensor> a = unbind(self, axis);
  const std::vector<Tensor> b = unbind(other, axis);
  return stack({a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}, axis);
}

}  // namespace eagre
