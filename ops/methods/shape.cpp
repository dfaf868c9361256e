// The methods of `Tensor` that copy, view, rearrange or index it.
#include "core/failure.hpp"
#include "eagre/ops.hpp"

namespace eagre {

Tensor Tensor::clone() const { return eagre::clone(*this); }
Tensor Tensor::contiguous() const { return eagre::contiguous(*this); }
Tensor Tensor::to(Dtype dtype) const { return eagre::to(*this, dtype); }

Tensor Tensor::view(IntArrayRef size) const { return eagre::view(*this, size); }
Tensor Tensor::reshape(IntArrayRef shape) const { return eagre::reshape(*this, shape); }
Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim) const {
  return eagre::flatten(*this, start_dim, end_dim);
}
Tensor Tensor::unflatten(int64_t dim, IntArrayRef sizes) const { return eagre::unflatten(*this, dim, sizes); }
Tensor Tensor::squeeze() const { return eagre::squeeze(*this); }
Tensor Tensor::squeeze(IntArrayRef dim) const { return eagre::squeeze(*this, dim); }
Tensor Tensor::unsqueeze(int64_t dim) const { return eagre::unsqueeze(*this, dim); }
Tensor Tensor::transpose(int64_t dim0, int64_t dim1) const { return eagre::transpose(*this, dim0, dim1); }
Tensor Tensor::t() const { return eagre::t(*this); }
Tensor Tensor::permute(IntArrayRef dims) const { return eagre::permute(*this, dims); }
Tensor Tensor::movedim(IntArrayRef source, IntArrayRef destination) const {
  return eagre::movedim(*this, source, destination);
}
Tensor Tensor::swapaxes(int64_t axis0, int64_t axis1) const { return eagre::swapaxes(*this, axis0, axis1); }
Tensor Tensor::expand(IntArrayRef size) const { return eagre::expand(*this, size); }
Tensor Tensor::broadcast_to(IntArrayRef size) const { return eagre::broadcast_to(*this, size); }
Tensor Tensor::slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
                     int64_t step) const {
  return eagre::slice(*this, dim, start, end, step);
}
Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  return eagre::narrow(*this, dim, start, length);
}
Tensor Tensor::select(int64_t dim, int64_t index) const { return eagre::select(*this, dim, index); }
std::vector<Tensor> Tensor::split(int64_t split_size, int64_t dim) const {
  return eagre::split(*this, split_size, dim);
}
std::vector<Tensor> Tensor::split(IntArrayRef split_sizes, int64_t dim) const {
  return eagre::split(*this, split_sizes, dim);
}
std::vector<Tensor> Tensor::split_with_sizes(IntArrayRef split_sizes, int64_t dim) const {
  return eagre::split_with_sizes(*this, split_sizes, dim);
}
std::vector<Tensor> Tensor::chunk(int64_t chunks, int64_t dim) const {
  return eagre::chunk(*this, chunks, dim);
}
std::vector<Tensor> Tensor::unbind(int64_t dim) const { return eagre::unbind(*this, dim); }
Tensor Tensor::diagonal(int64_t offset, int64_t dim1, int64_t dim2) const {
  return eagre::diagonal(*this, offset, dim1, dim2);
}
Tensor Tensor::unfold(int64_t dimension, int64_t size, int64_t step) const {
  return eagre::unfold(*this, dimension, size, step);
}
Tensor Tensor::as_strided(IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset) const {
  return eagre::as_strided(*this, size, stride, storage_offset);
}

Tensor Tensor::repeat(IntArrayRef repeats) const { return eagre::repeat(*this, repeats); }
Tensor Tensor::tile(IntArrayRef dims) const { return eagre::tile(*this, dims); }
Tensor Tensor::repeat_interleave(int64_t repeats, std::optional<int64_t> dim) const {
  return eagre::repeat_interleave(*this, repeats, dim);
}
Tensor Tensor::repeat_interleave(const Tensor& repeats, std::optional<int64_t> dim) const {
  return eagre::repeat_interleave(*this, repeats, dim);
}
Tensor Tensor::flip(IntArrayRef dims) const { return eagre::flip(*this, dims); }
Tensor Tensor::roll(IntArrayRef shifts, IntArrayRef dims) const { return eagre::roll(*this, shifts, dims); }
Tensor Tensor::diag(int64_t diagonal) const { return eagre::diag(*this, diagonal); }
Tensor Tensor::diag_embed(int64_t offset, int64_t dim1, int64_t dim2) const {
  return eagre::diag_embed(*this, offset, dim1, dim2);
}
Tensor Tensor::tril(int64_t diagonal) const { return eagre::tril(*this, diagonal); }
Tensor Tensor::triu(int64_t diagonal) const { return eagre::triu(*this, diagonal); }

Tensor Tensor::index(ArrayRef<indexing::TensorIndex> indices) const { return eagre::index(*this, indices); }
Tensor Tensor::index_put(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                         bool accumulate) const {
  return eagre::index_put(*this, indices, values, accumulate);
}
Tensor Tensor::index_put(ArrayRef<indexing::TensorIndex> indices, Scalar value) const {
  return eagre::index_put(*this, indices, value);
}
Tensor Tensor::index_select(int64_t dim, const Tensor& index) const {
  return eagre::index_select(*this, dim, index);
}
Tensor Tensor::index_add(int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha) const {
  return eagre::index_add(*this, dim, index, source, alpha);
}
Tensor Tensor::index_copy(int64_t dim, const Tensor& index, const Tensor& source) const {
  return eagre::index_copy(*this, dim, index, source);
}
Tensor Tensor::index_fill(int64_t dim, const Tensor& index, const Tensor& value) const {
  return eagre::index_fill(*this, dim, index, value);
}
Tensor Tensor::index_fill(int64_t dim, const Tensor& index, Scalar value) const {
  return eagre::index_fill(*this, dim, index, value);
}
Tensor Tensor::gather(int64_t dim, const Tensor& index) const { return eagre::gather(*this, dim, index); }
Tensor Tensor::take_along_dim(const Tensor& indices, std::optional<int64_t> dim) const {
  return eagre::take_along_dim(*this, indices, dim);
}
Tensor Tensor::take(const Tensor& index) const { return eagre::take(*this, index); }
Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Tensor& src) const {
  return eagre::scatter(*this, dim, index, src);
}
Tensor Tensor::scatter(int64_t dim, const Tensor& index, Scalar value) const {
  return eagre::scatter(*this, dim, index, value);
}
Tensor Tensor::scatter_add(int64_t dim, const Tensor& index, const Tensor& src) const {
  return eagre::scatter_add(*this, dim, index, src);
}
Tensor Tensor::scatter_reduce(int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce,
                              bool include_self) const {
  return eagre::scatter_reduce(*this, dim, index, src, reduce, include_self);
}
Tensor Tensor::masked_select(const Tensor& mask) const { return eagre::masked_select(*this, mask); }
Tensor Tensor::masked_scatter(const Tensor& mask, const Tensor& source) const {
  return eagre::masked_scatter(*this, mask, source);
}
Tensor Tensor::masked_fill(const Tensor& mask, const Tensor& value) const {
  return eagre::masked_fill(*this, mask, value);
}
Tensor Tensor::masked_fill(const Tensor& mask, Scalar value) const {
  return eagre::masked_fill(*this, mask, value);
}
Tensor Tensor::nonzero() const { return eagre::nonzero(*this); }

Tensor Tensor::to(Dtype dtype, bool /*non_blocking*/, bool copy) const {
  return copy && dtype == this->dtype() ? clone() : to(dtype);
}
Tensor Tensor::to(TensorOptions options) const { return to(options.dtype_or(dtype())); }
Tensor Tensor::to(const Tensor& other) const { return to(other.dtype()); }
Tensor Tensor::type_as(const Tensor& other) const { return to(other.dtype()); }

Tensor Tensor::new_zeros(IntArrayRef size, TensorOptions options) const { return new_full(size, 0, options); }
Tensor Tensor::new_ones(IntArrayRef size, TensorOptions options) const { return new_full(size, 1, options); }

Tensor Tensor::view_as(const Tensor& other) const { return view(other.sizes()); }
Tensor Tensor::reshape_as(const Tensor& other) const { return reshape(other.sizes()); }
Tensor Tensor::expand_as(const Tensor& other) const { return expand(other.sizes()); }

Tensor Tensor::mT() const {
  if (dim() < 2) fail("mT", "expected a matrix or a batch of matrices, got ", dim(), " dimensions");
  return transpose(-2, -1);
}

Tensor Tensor::operator[](const Tensor& index) const { return eagre::index(*this, {index}); }

}  // namespace eagre
