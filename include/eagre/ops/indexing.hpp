// Reading and writing elements chosen by indices or masks.
#pragma once

#include "eagre/tensor.hpp"
#include "eagre/tensor/index.hpp"

namespace eagre {

/// `self[indices]`, as in NumPy. It is a view unless a subscript is a tensor or a bool.
Tensor index(const Tensor& self, ArrayRef<indexing::TensorIndex> indices);
/// A copy of `self` with `values` written to, or added to, `self[indices]`.
Tensor index_put(const Tensor& self, ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                 bool accumulate = false);
Tensor index_put(const Tensor& self, ArrayRef<indexing::TensorIndex> indices, Scalar value);

/// Reads or writes the slices of `dim` that a 1-d `index` names.
Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index);
Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha = 1);
Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value);
Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, Scalar value);

/// Reads one element for each of `index`, which replaces the position along `dim`.
Tensor gather(const Tensor& self, int64_t dim, const Tensor& index);
/// As `gather`, with broadcasting, or from the flattened tensor if there is no `dim`.
Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim = {});
/// Reads elements of the flattened tensor.
Tensor take(const Tensor& self, const Tensor& index);

/// The reverse of `gather`. `reduce` is "sum", "prod", "mean", "amax" or "amin".
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, Scalar value);
Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src);
Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self = true);

/// Reads the elements where `mask` holds, or replaces them by consecutive elements of `source`.
Tensor masked_select(const Tensor& self, const Tensor& mask);
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
/// The coordinates of the non-zero elements, one row each.
Tensor nonzero(const Tensor& self);

/// The rows of `weight` that `indices` names. Row `padding_idx`, unless negative, gets no gradient.
Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1);
/// A new last dim that is one at each class index. With -1, the largest index sets its size.
Tensor one_hot(const Tensor& self, int64_t num_classes = -1);

}  // namespace eagre
