// Integrals of sampled functions by the trapezoidal rule.
#include <algorithm>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"

namespace eagre {
namespace {

// Counts from the end, so that it stays right when `y` is broadcast.
int64_t checked_dim(std::string_view op, const Tensor& y, int64_t dim) {
  if (y.dim() == 0 || y.dtype() == kBool)
    fail(op, "expected numbers in at least one dimension, got ", y.dtype(), " of shape ", y.sizes());
  return core::wrap_dim(op, dim, y.dim()) - y.dim();
}

Tensor neighbour_sums(const Tensor& y, int64_t dim) { return slice(y, dim, 0, -1) + slice(y, dim, 1); }

// The width of each interval, in a shape that broadcasts to `y`.
Tensor widths(std::string_view op, const Tensor& y, const Tensor& x, int64_t dim) {
  core::Shape sizes = x.sizes();
  if (x.dim() == 1) sizes.append(core::Shape(-1 - dim, 1));
  if (std::ssize(sizes) < -dim || sizes[sizes.size() + dim] != y.size(dim) || x.dtype() == kBool)
    fail(op, "expected a point for each of the ", y.size(dim), " samples in ", y.sizes(), ", got ", x.dtype(),
         " of shape ", x.sizes());
  const Tensor points = reshape(x, sizes);
  return slice(points, dim, 1) - slice(points, dim, 0, -1);
}

}  // namespace

Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  dim = checked_dim("trapezoid", y, dim);
  const Tensor steps = widths("trapezoid", y, x, dim);
  if (y.size(dim) < 2) return sum(neighbour_sums(y, dim) * steps, dim) / 2;
  // Weighing each sample by the intervals beside it reads `y` once, and so does the gradient.
  core::Shape margins(-2 * dim, 0);
  margins[margins.size() - 2] = margins.back() = 1;
  return sum(y * neighbour_sums(constant_pad_nd(steps, margins, 0), dim), dim) / 2;
}

Tensor trapezoid(const Tensor& y, Scalar dx, int64_t dim) {
  dim = checked_dim("trapezoid", y, dim);
  // The two ends count half. Taking that half from the whole sum would make NaN of an infinity.
  const int64_t length = y.size(dim), last = std::max<int64_t>(length - 1, 1);
  const Tensor ends = slice(y, dim, 0, length == 1 ? 0 : length, last);
  return (sum(slice(y, dim, 1, last), dim) + sum(ends, dim) * 0.5) * dx;
}

Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  dim = checked_dim("cumulative_trapezoid", y, dim);
  return cumsum(neighbour_sums(y, dim) * widths("cumulative_trapezoid", y, x, dim), dim) / 2;
}

Tensor cumulative_trapezoid(const Tensor& y, Scalar dx, int64_t dim) {
  dim = checked_dim("cumulative_trapezoid", y, dim);
  return cumsum(neighbour_sums(y, dim), dim) * (dx.to<double>() / 2);
}

}  // namespace eagre
