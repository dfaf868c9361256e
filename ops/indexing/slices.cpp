// Ops whose indices choose whole slices of one dimension.
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/fill_value.hpp"
#include "ops/in_place.hpp"
#include "ops/indexing/read.hpp"
#include "ops/indexing/update.hpp"
#include "ops/shape/zero_dim.hpp"

namespace eagre {
namespace ops {
namespace {

Tensor as_vector_index(Indexer indexer, const Tensor& index) {
  if (index.dim() > 1) fail(name_of(indexer), "expected a 1-d index, got shape ", index.sizes());
  return at_least_1d(as_index(indexer, index));
}

Update slice_update(Indexer indexer, const Tensor& self, int64_t dim, const Tensor& index, Tensor values,
                    Combine combine = Combine::Replace) {
  dim = core::wrap_dim(name_of(indexer), dim, self.dim());
  return {at_least_1d(self),
          {indexer, core::dim_bit(dim)},
          {as_vector_index(indexer, index)},
          std::move(values),
          combine};
}

// As `slice_update`, for a source that must hold exactly one slice for each index.
Update source_update(Indexer indexer, const Tensor& self, int64_t dim, const Tensor& index,
                     const Tensor& source, Combine combine) {
  Update update = slice_update(indexer, self, dim, index, at_least_1d(source), combine);
  core::Shape sizes = update.target.sizes();
  sizes[core::wrap_dim(name_of(indexer), dim, self.dim())] = index.numel();
  if (update.values.sizes() != sizes)
    fail(name_of(indexer), "expected a source of shape ", sizes, ", got ", source.sizes());
  return update;
}

Update add_update(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha) {
  const bool is_scaled = alpha.real() != 1 || alpha.imag() != 0;
  return source_update(Indexer::IndexAdd, self, dim, index,
                       is_scaled ? source * core::constant(alpha, source.dtype()) : source, Combine::Add);
}

Update fill_update(const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  return slice_update(Indexer::IndexFill, self, dim, index,
                      rounded_constant("index_fill", value, self.dtype()));
}

}  // namespace
}  // namespace ops

using ops::Indexer;

Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx) {
  const core::Shape& sizes = core::impl(weight).sizes;
  if (sizes.size() != 2) fail("embedding", "expected a 2-d weight, got shape ", sizes);
  if (padding_idx >= sizes[0])
    fail("embedding", "padding_idx ", padding_idx, " is out of range for ", sizes[0], " rows");
  return ops::read({Indexer::Embedding, core::dim_bit(0), padding_idx < 0 ? -1 : padding_idx}, weight,
                   ops::as_index(Indexer::Embedding, indices));
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = core::wrap_dim("index_select", dim, self.dim());
  if (self.dim() == 0 && index.numel() != 1)
    fail("index_select", "a 0-d tensor takes one index, got ", index.numel());
  return ops::with_rank_of(self, ops::read({Indexer::IndexSelect, core::dim_bit(dim)}, ops::at_least_1d(self),
                                           ops::as_vector_index(Indexer::IndexSelect, index)));
}

Tensor take(const Tensor& self, const Tensor& index) {
  return ops::read({Indexer::Take, core::dim_bit(0)}, flatten(self), ops::as_index(Indexer::Take, index));
}

Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha) {
  return ops::with_rank_of(self, ops::add_update(self, dim, index, source, alpha).result());
}

Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return ops::with_rank_of(
      self, ops::source_update(Indexer::IndexCopy, self, dim, index, source, ops::Combine::Replace).result());
}

Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  return ops::with_rank_of(self, ops::fill_update(self, dim, index, value).result());
}

// A mask counts a slice that is named twice only once in the gradient of `value`.
Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value) {
  if (value.dim() != 0) fail("index_fill", "expected a 0-d value, got shape ", value.sizes());
  dim = core::wrap_dim("index_fill", dim, self.dim());
  core::Shape sizes(self.dim(), 1);
  if (self.dim() > 0) sizes[dim] = self.sizes()[dim];
  return where(index_fill(zeros(sizes, kBool), dim, index, true), to(value, self.dtype()), self);
}

const Tensor& Tensor::index_add_(int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha) const {
  ops::add_update(*this, dim, index, source, alpha).write("index_add_");
  return *this;
}

const Tensor& Tensor::index_copy_(int64_t dim, const Tensor& index, const Tensor& source) const {
  ops::source_update(Indexer::IndexCopy, *this, dim, index, source, ops::Combine::Replace)
      .write("index_copy_");
  return *this;
}

const Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, Scalar value) const {
  ops::fill_update(*this, dim, index, value).write("index_fill_");
  return *this;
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
Tensor Tensor::take(const Tensor& index) const { return eagre::take(*this, index); }

const Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const {
  return ops::overwrite("index_fill_", *this, [&] { return eagre::index_fill(*this, dim, index, value); });
}

}  // namespace eagre
