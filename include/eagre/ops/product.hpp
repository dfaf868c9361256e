// Matrix and tensor products.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// The product of vectors, matrices or broadcast batches of matrices.
Tensor matmul(const Tensor& self, const Tensor& other);
/// `input @ weight.T + bias`.
Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {});

/// Products of fixed ranks: matrices, batches of matrices, a matrix and a vector, and two vectors.
Tensor mm(const Tensor& self, const Tensor& mat2);
Tensor bmm(const Tensor& self, const Tensor& mat2);
Tensor mv(const Tensor& self, const Tensor& vec);
Tensor dot(const Tensor& self, const Tensor& tensor);
Tensor outer(const Tensor& self, const Tensor& vec2);
/// `dot`, with `self` conjugated.
Tensor vdot(const Tensor& self, const Tensor& other);

/// `beta * self + alpha * product`. With a `beta` of zero, NaN in `self` is ignored.
Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta = 1, Scalar alpha = 1);
Tensor baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta = 1,
               Scalar alpha = 1);

/// A sum of products in Einstein's notation, such as "bij,bjk->bik".
Tensor einsum(std::string_view equation, TensorList tensors);
/// Contracts the named dims of two tensors.
Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self, IntArrayRef dims_other);
/// The Kronecker product.
Tensor kron(const Tensor& self, const Tensor& other);
/// The `p`-norm distance between every row of `x1` and every row of `x2`.
Tensor cdist(const Tensor& x1, const Tensor& x2, double p = 2);
/// The sum of a matrix's diagonal.
Tensor trace(const Tensor& self);

}  // namespace eagre
