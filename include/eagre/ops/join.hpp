// Joining, repeating and rearranging tensors into new memory.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Joins tensors along a dim that they have (`cat`) or along a new one (`stack`).
Tensor cat(TensorList tensors, int64_t dim = 0);
inline Tensor concat(TensorList tensors, int64_t dim = 0) { return cat(tensors, dim); }
Tensor stack(TensorList tensors, int64_t dim = 0);
/// Joins tensors side by side, or as rows.
Tensor hstack(TensorList tensors);
Tensor vstack(TensorList tensors);

/// Repeats the whole tensor along each dim. `tile` also takes fewer counts than there are dims.
Tensor repeat(const Tensor& self, IntArrayRef repeats);
Tensor tile(const Tensor& self, IntArrayRef dims);
/// Repeats each element along `dim`, or of the flattened tensor.
Tensor repeat_interleave(const Tensor& self, int64_t repeats, std::optional<int64_t> dim = {});
Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim = {});

/// Reverses dims.
Tensor flip(const Tensor& self, IntArrayRef dims);
/// Turns the plane of two dims by `k` right angles, from the first towards the second.
Tensor rot90(const Tensor& self, int64_t k = 1, IntArrayRef dims = {0, 1});
/// Shifts dims circularly, or the flattened tensor if none is named.
Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims = {});

/// A matrix with a given diagonal, or a matrix's diagonal.
Tensor diag(const Tensor& self, int64_t diagonal = 0);
/// Matrices whose diagonals are the last dim of `self`.
Tensor diag_embed(const Tensor& self, int64_t offset = 0, int64_t dim1 = -2, int64_t dim2 = -1);
/// The lower or upper triangle of the last two dims, with zeros elsewhere.
Tensor tril(const Tensor& self, int64_t diagonal = 0);
Tensor triu(const Tensor& self, int64_t diagonal = 0);

}  // namespace eagre
