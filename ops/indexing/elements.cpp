// Ops whose index has one entry for each element that they move.
#include <algorithm>
#include <limits>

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

// Refuses an index that reaches beyond `tensor` in a dimension other than `free_dim`.
void require_within(Indexer indexer, const Tensor& index, std::string_view role, const Tensor& tensor,
                    int64_t free_dim) {
  bool fits = index.dim() == tensor.dim();
  for (int64_t dim = 0; fits && dim < index.dim(); ++dim)
    fits = dim == free_dim || index.sizes()[dim] <= tensor.sizes()[dim];
  if (fits) return;
  fail(name_of(indexer), "an index of shape ", index.sizes(), " does not fit ", role, " of shape ",
       tensor.sizes(), ": it needs the same rank and no larger sizes",
       free_dim < 0 ? "" : core::text(", apart from dimension ", free_dim));
}

// An empty index may have any shape, as in PyTorch.
Tensor element_index(Indexer indexer, const Tensor& whole, int64_t dim, const Tensor& index) {
  if (index.numel() == 0) return zeros(core::Shape(whole.dim(), 0), kInt64);
  Tensor checked = at_least_1d(as_index(indexer, index));
  require_within(indexer, checked, "the input", whole, dim);
  return checked;
}

Tensor read_elements(Indexer indexer, const Tensor& self, int64_t dim, const Tensor& index) {
  dim = core::wrap_dim(name_of(indexer), dim, self.dim());
  const Tensor whole = at_least_1d(self);
  Tensor result = read({indexer, core::dim_bit(dim)}, whole, element_index(indexer, whole, dim, index));
  return result.sizes() == index.sizes() ? result : reshape(result, index.sizes());
}

Update element_update(Indexer indexer, const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  dim = core::wrap_dim(name_of(indexer), dim, self.dim());
  const Tensor target = at_least_1d(self);
  return {target,
          {indexer, core::dim_bit(dim)},
          {element_index(indexer, target, dim, index)},
          rounded_constant(name_of(indexer), value, self.dtype())};
}

// Only the corner of `source` that has the shape of the index is used.
Update element_update(Indexer indexer, const Tensor& self, int64_t dim, const Tensor& index,
                      const Tensor& source, Combine combine) {
  Update update = element_update(indexer, self, dim, index, 0);
  const IntArrayRef sizes = update.indices[0].sizes();
  update.combine = combine;
  update.values = index.numel() == 0 ? reshape(slice(flatten(source), 0, 0, 0), sizes) : at_least_1d(source);
  require_within(indexer, update.indices[0], "the source", update.values, -1);
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    if (update.values.sizes()[d] != sizes[d]) update.values = slice(update.values, d, 0, sizes[d]);
  }
  return update;
}

Combine parse_reduction(std::string_view reduce) {
  if (reduce == "sum" || reduce == "mean") return Combine::Add;
  if (reduce == "prod") return Combine::Multiply;
  if (reduce == "amax") return Combine::Max;
  if (reduce == "amin") return Combine::Min;
  fail("scatter_reduce", R"(reduce must be "sum", "prod", "mean", "amax" or "amin", got ")", reduce, "\"");
}

template <class T>
Scalar bound_of(bool lowest) {
  using Limits = std::numeric_limits<T>;
  return lowest ? Limits::min() : Limits::max();
}

// The value that `combine` leaves others unchanged by.
Scalar identity_of(Combine combine, Dtype dtype) {
  if (combine == Combine::Add || combine == Combine::Multiply) return combine == Combine::Add ? 0 : 1;
  const bool lowest = combine == Combine::Max;
  if (is_floating_point(dtype)) return (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  if (dtype == kInt64) return bound_of<int64_t>(lowest);
  return dtype == kInt32 ? bound_of<int32_t>(lowest) : bound_of<uint8_t>(lowest);
}

// How many values each element of the target is the mean of. One that no index names keeps its value.
Tensor mean_counts(Update update, bool include_self) {
  update.target = full(update.target.sizes(), include_self ? 1 : 0, kInt64);
  update.values = core::constant(1, kInt64);
  return clamp_min(update.result(), 1);
}

}  // namespace
}  // namespace ops

using ops::Combine;
using ops::Indexer;

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index) {
  return ops::read_elements(Indexer::Gather, self, dim, index);
}

Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim) {
  if (!dim) return ops::read_elements(Indexer::TakeAlongDim, flatten(self), 0, flatten(indices));
  if (self.dim() != indices.dim())
    fail("take_along_dim", "expected indices of rank ", self.dim(), ", got shape ", indices.sizes());
  const int64_t along = core::wrap_dim("take_along_dim", *dim, self.dim());
  if (self.dim() == 0) return ops::read_elements(Indexer::TakeAlongDim, self, 0, indices);
  core::Shape sizes = self.sizes();
  sizes[along] = indices.sizes()[along];
  const core::Shape index_sizes = core::broadcast_shapes("take_along_dim", sizes, indices.sizes());
  sizes = index_sizes;
  sizes[along] = self.sizes()[along];
  return ops::read_elements(Indexer::TakeAlongDim, self.sizes() == sizes ? self : expand(self, sizes), along,
                            expand(indices, index_sizes));
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return ops::with_rank_of(
      self, ops::element_update(Indexer::Scatter, self, dim, index, src, Combine::Replace).result());
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  return ops::with_rank_of(self, ops::element_update(Indexer::Scatter, self, dim, index, value).result());
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return ops::with_rank_of(
      self, ops::element_update(Indexer::ScatterAdd, self, dim, index, src, Combine::Add).result());
}

Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self) {
  const Combine combine = ops::parse_reduction(reduce);
  ops::Update update = ops::element_update(Indexer::ScatterReduce, self, dim, index, src, combine);
  if (!include_self) {
    const Scalar identity = ops::identity_of(combine, self.dtype());
    update.target = ops::element_update(Indexer::ScatterReduce, self, dim, index, identity).result();
  }
  Tensor result = update.result();
  if (reduce == "mean") {
    const Tensor counts = ops::mean_counts(update, include_self);
    result = self.is_floating_point() ? result / counts : to(floor_divide(result, counts), self.dtype());
  }
  return ops::with_rank_of(self, result);
}

Tensor one_hot(const Tensor& self, int64_t num_classes) {
  const Tensor classes = ops::as_index(Indexer::OneHot, self);
  if (num_classes == -1 && self.numel() == 0)
    fail("one_hot", "cannot tell the number of classes from an empty tensor; pass num_classes");
  if (num_classes == -1)
    num_classes = std::clamp<int64_t>(max(classes).item<int64_t>(), 0, INT64_MAX - 1) + 1;
  if (num_classes <= 0) fail("one_hot", "num_classes must be positive or -1, got ", num_classes);
  core::Shape sizes = self.sizes();
  sizes.push_back(num_classes);
  Tensor result = classes.new_zeros(sizes);
  ops::element_update(Indexer::OneHot, result, -1, unsqueeze(classes, -1), 1).write("one_hot");
  return result;
}

const Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Tensor& src) const {
  ops::element_update(Indexer::Scatter, *this, dim, index, src, Combine::Replace).write("scatter_");
  return *this;
}

const Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, Scalar value) const {
  ops::element_update(Indexer::Scatter, *this, dim, index, value).write("scatter_");
  return *this;
}

const Tensor& Tensor::scatter_add_(int64_t dim, const Tensor& index, const Tensor& src) const {
  ops::element_update(Indexer::ScatterAdd, *this, dim, index, src, Combine::Add).write("scatter_add_");
  return *this;
}

Tensor Tensor::gather(int64_t dim, const Tensor& index) const { return eagre::gather(*this, dim, index); }
Tensor Tensor::take_along_dim(const Tensor& indices, std::optional<int64_t> dim) const {
  return eagre::take_along_dim(*this, indices, dim);
}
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

const Tensor& Tensor::scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& src,
                                      std::string_view reduce, bool include_self) const {
  return ops::overwrite("scatter_reduce_", *this,
                        [&] { return eagre::scatter_reduce(*this, dim, index, src, reduce, include_self); });
}

}  // namespace eagre
