// Views: results that share memory with their input, so that a write to one shows in the other.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// The same elements in another shape, in which one size may be -1. `view` never copies and fails if it
/// would have to; the others copy then.
Tensor view(const Tensor& self, IntArrayRef size);
Tensor reshape(const Tensor& self, IntArrayRef shape);
Tensor flatten(const Tensor& self, int64_t start_dim = 0, int64_t end_dim = -1);
Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes);

/// Removes dims of size 1, all or those named, or inserts one.
Tensor squeeze(const Tensor& self);
Tensor squeeze(const Tensor& self, IntArrayRef dim);
Tensor unsqueeze(const Tensor& self, int64_t dim);

/// Reorders dims. `t` transposes a tensor of at most two.
Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1);
Tensor t(const Tensor& self);
Tensor permute(const Tensor& self, IntArrayRef dims);
Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination);
inline Tensor swapaxes(const Tensor& self, int64_t axis0, int64_t axis1) {
  return transpose(self, axis0, axis1);
}

/// Repeats dims of size 1 without copying. A size of -1 keeps that dim.
Tensor expand(const Tensor& self, IntArrayRef size);
inline Tensor broadcast_to(const Tensor& self, IntArrayRef size) { return expand(self, size); }
/// Expands every tensor to their common shape.
std::vector<Tensor> broadcast_tensors(TensorList tensors);
/// Coordinate grids from 1-d tensors. `indexing` is "ij" or "xy".
std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing = "ij");

/// Part of one dim. `slice` clips its bounds as Python does, and `select` removes the dim.
Tensor slice(const Tensor& self, int64_t dim = 0, std::optional<int64_t> start = {},
             std::optional<int64_t> end = {}, int64_t step = 1);
Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length);
Tensor select(const Tensor& self, int64_t dim, int64_t index);

/// Consecutive pieces of one dim: of a given size, of given sizes, at most `chunks`, or one per index.
std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim = 0);
std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes, int64_t dim = 0);
inline std::vector<Tensor> split(const Tensor& self, IntArrayRef split_sizes, int64_t dim = 0) {
  return split_with_sizes(self, split_sizes, dim);
}
std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim = 0);
std::vector<Tensor> unbind(const Tensor& self, int64_t dim = 0);
/// Exactly `sections` pieces, whose sizes differ by at most one, or the slices between `indices`.
std::vector<Tensor> tensor_split(const Tensor& self, int64_t sections, int64_t dim = 0);
std::vector<Tensor> tensor_split(const Tensor& self, IntArrayRef indices, int64_t dim = 0);
std::vector<Tensor> tensor_split(const Tensor& self, const Tensor& indices_or_sections, int64_t dim = 0);

/// A diagonal of two dims, as a new last dim. A positive `offset` lies above the main one.
Tensor diagonal(const Tensor& self, int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1);
/// Sliding windows over one dim, as a new last dim.
Tensor unfold(const Tensor& self, int64_t dimension, int64_t size, int64_t step);
/// Any view of the memory of `self`. Strides and the offset count elements.
Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                  std::optional<int64_t> storage_offset = {});

}  // namespace eagre
