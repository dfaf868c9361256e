// Complex products, each as one real product of twice the depth and twice the width.
#include "eagre/ops.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/shape/pairs.hpp"

namespace eagre {

// The real part of an element of `a` multiplies a row of `b`, and its imaginary part multiplies `i` times
// that row.
Tensor ops::complex_product(const Tensor& a, const Tensor& b) {
  const NoAutocast as_given;
  check_factor_dtypes("matmul", a.dtype(), b.dtype());
  if (a.size(-1) != b.size(-2)) {
    fail("matmul", "cannot multiply ", a.sizes(), " by ", b.sizes(), ": inner sizes ", a.size(-1), " and ",
         b.size(-2), " differ");
  }
  const Tensor rows = contiguous(b);
  const Tensor both = view_as_real(stack({rows, complex(-imag(rows), real(rows))}, -2));
  const Tensor product = matmul(flatten(view_as_real(contiguous(a)), -2), flatten(flatten(both, -2), -3, -2));
  return from_pairs(unflatten(product, -1, {b.size(-1), 2}));
}

Tensor vdot(const Tensor& self, const Tensor& other) { return dot(conj(self), other); }
Tensor Tensor::vdot(const Tensor& other) const { return eagre::vdot(*this, other); }

}  // namespace eagre
