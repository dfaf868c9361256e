// Complex products, each as one real product. Either the right factor or the result is then needed twice,
// once of them times `i`.
#include <algorithm>

#include "eagre/ops.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/shape/pairs.hpp"

namespace eagre {
namespace {

int64_t rows_in(const Tensor& a) { return a.numel() / std::max<int64_t>(a.size(-1), 1); }

Tensor times_i(const Tensor& z) { return complex(-imag(z), real(z)); }

// `a @ b` for a real `a`.
Tensor real_times_complex(const Tensor& a, const Tensor& b) {
  return ops::from_pairs(unflatten(matmul(a, flatten(view_as_real(b), -2)), -1, {b.size(-1), 2}));
}

// The real part of an element of `a` multiplies a row of `b`, and its imaginary part `i` times that row.
Tensor with_doubled_factor(const Tensor& a, const Tensor& b) {
  const Tensor rows = contiguous(b);
  return real_times_complex(flatten(view_as_real(contiguous(a)), -2),
                            flatten(stack({rows, times_i(rows)}, -2), -3, -2));
}

// The real and the imaginary parts of `a` multiply `b` as rows of their own.
Tensor with_doubled_result(const Tensor& a, const Tensor& b) {
  const Tensor both = real_times_complex(flatten(movedim(view_as_real(a), -1, -3), -3, -2), contiguous(b));
  return narrow(both, -2, 0, a.size(-2)) + times_i(narrow(both, -2, a.size(-2), a.size(-2)));
}

}  // namespace

Tensor ops::complex_product(const Tensor& a, const Tensor& b) {
  const NoAutocast as_given;
  check_factor_dtypes("matmul", a.dtype(), b.dtype());
  if (a.size(-1) != b.size(-2)) {
    fail("matmul", "cannot multiply ", a.sizes(), " by ", b.sizes(), ": inner sizes ", a.size(-1), " and ",
         b.size(-2), " differ");
  }
  // Both have as many columns.
  const bool is_result_smaller = a.dim() > 1 && rows_in(a) <= rows_in(b) / 2;
  return is_result_smaller ? with_doubled_result(a, b) : with_doubled_factor(a, b);
}

Tensor vdot(const Tensor& self, const Tensor& other) { return dot(conj(self), other); }
Tensor Tensor::vdot(const Tensor& other) const { return eagre::vdot(*this, other); }

}  // namespace eagre
