// Products in the forms that gradient rules use. Transposes are flags, so no rule makes or records a view.
#pragma once

#include "core/tensor_impl.hpp"
#include "ir/primitive.hpp"
#include "kernels/loop/bound_kernel.hpp"

namespace eagre::ops {

/// `x @ matrix + bias`, for x of shape [..., in] and an optional bias of shape [out]. A `transposed` matrix
/// is [out, in], as in `linear`, rather than [in, out], as in `matmul`. The gradient of the matrix is exactly
/// one application of `contract_rows`. With a 16-bit x, the matrix and the bias may be float32, and are
/// rounded as they are read.
Tensor multiply_rows(const Tensor& x, const Tensor& matrix, bool transposed, const Tensor& bias = {});

/// `multiply_rows` for the public `op`: under autocast it lowers `x`, and otherwise it wants one dtype.
Tensor apply_matrix(std::string_view op, const Tensor& x, const Tensor& matrix, bool transposed,
                    const Tensor& bias = {});

/// The sum over all leading dimensions of `outer(a[..., :], b[..., :])`: for matrices, `a.T @ b`.
/// So the sum of several calls is one call on their concatenated rows. 16-bit rows give float32.
Tensor contract_rows(const Tensor& a, const Tensor& b);

/// Inputs: a and b, with equal leading sizes. It has no attributes, and it implements `accumulate`.
const ir::Primitive& contract_rows_primitive();

/// Whether it is the primitive of `multiply_rows` or of `contract_rows`.
bool is_row_product(const ir::Primitive& primitive);
/// The kernel of such a call, for operands laid out like these. Empty if one would have to be copied.
kernels::BoundKernel bind_row_product(const ir::Call& call, const Tensor& result);

/// `a @ b` for equal batches of matrices, either of which may be read transposed.
Tensor batched_product(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b);

/// `a @ b` for complex tensors, of which `b` has at least two dimensions.
Tensor complex_product(const Tensor& a, const Tensor& b);

/// Repeats `matrices` so that the sizes before their last two are `batch`.
Tensor expand_batch(const Tensor& matrices, IntArrayRef batch);

/// The rows of a tensor that is read as a matrix, with its last dimension for columns.
inline int64_t row_count(const Tensor& x) {
  const IntArrayRef sizes = core::impl(x).sizes;
  return core::product(sizes.slice(0, sizes.size() - 1));
}

}  // namespace eagre::ops
