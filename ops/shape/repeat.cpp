// Copies that repeat a tensor or its elements.
#include <algorithm>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "core/tensor_impl.hpp"
#include "eagre/ops.hpp"

namespace eagre {
namespace {

using core::Shape;

// A row-major copy of `self` seen with sizes `spaced`, expanded to `repeated`, and then given `sizes`.
Tensor expanded_copy(const Tensor& self, IntArrayRef spaced, IntArrayRef repeated, IntArrayRef sizes) {
  const Tensor expanded = expand(reshape(self, spaced), repeated);
  return reshape(expanded.is_contiguous() ? clone(expanded) : contiguous(expanded), sizes);
}

int64_t repeat_dim(const Tensor& self, std::optional<int64_t> dim) {
  if (dim && self.dim() == 0) fail("repeat_interleave", "a 0-d tensor has no dimension ", *dim);
  return dim ? core::wrap_dim("repeat_interleave", *dim, self.dim()) : 0;
}

// Each position, as often as `repeats` says.
Tensor repeated_positions(const Tensor& repeats) {
  const std::vector<int64_t> counts = repeats.to_vector<int64_t>();
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0 || __builtin_add_overflow(total, count, &total))
      fail("repeat_interleave", "cannot repeat an element ", count, " times");
  }
  Tensor positions = core::new_tensor(total, kInt64);
  auto* next = core::data<int64_t>(positions);
  for (int64_t position = 0; position < std::ssize(counts); ++position)
    next = std::fill_n(next, counts[position], position);
  return positions;
}

}  // namespace

Tensor repeat(const Tensor& self, IntArrayRef repeats) {
  const int64_t added = std::ssize(repeats) - self.dim();
  if (added < 0) fail("repeat", "expected a count for each dimension of ", self.sizes(), ", got ", repeats);
  Shape spaced;
  Shape repeated;
  Shape sizes;
  for (int64_t dim = 0; dim < std::ssize(repeats); ++dim) {
    const int64_t size = dim < added ? 1 : self.sizes()[dim - added];
    if (repeats[dim] < 0) fail("repeat", "the counts must not be negative, got ", repeats);
    sizes.push_back(core::checked_product("repeat", {repeats[dim], size}));
    if (repeats[dim] != 1) {
      spaced.push_back(1);
      repeated.push_back(repeats[dim]);
    }
    spaced.push_back(size);
    repeated.push_back(size);
  }
  core::checked_product("repeat", sizes);
  return expanded_copy(self, spaced, repeated, sizes);
}

Tensor tile(const Tensor& self, IntArrayRef dims) {
  Shape repeats(std::max<int64_t>(self.dim() - std::ssize(dims), 0), 1);
  repeats.append(dims);
  return repeat(self, repeats);
}

Tensor repeat_interleave(const Tensor& self, int64_t repeats, std::optional<int64_t> dim) {
  if (repeats < 0) fail("repeat_interleave", "cannot repeat an element ", repeats, " times");
  const int64_t along = repeat_dim(self, dim);
  Shape sizes = dim ? Shape(self.sizes()) : Shape{self.numel()};
  Shape spaced = sizes;
  spaced.insert_at(along + 1, 1);
  Shape repeated = spaced;
  repeated[along + 1] = repeats;
  sizes[along] = core::checked_product("repeat_interleave", {sizes[along], repeats});
  return expanded_copy(self, spaced, repeated, sizes);
}

Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim) {
  const int64_t along = repeat_dim(self, dim);
  const Tensor source = dim ? self : flatten(self);
  if (repeats.dtype() != kInt64 && repeats.dtype() != kInt32)
    fail("repeat_interleave", "expected int64 or int32 counts, got ", repeats.dtype());
  if (repeats.dim() > 1 || (repeats.numel() != 1 && repeats.numel() != source.sizes()[along])) {
    fail("repeat_interleave", "expected one count or ", source.sizes()[along], ", got shape ",
         repeats.sizes());
  }
  if (repeats.numel() == 1) return repeat_interleave(self, repeats.item<int64_t>(), dim);
  return index_select(source, along, repeated_positions(repeats));
}

Tensor Tensor::repeat(IntArrayRef repeats) const { return eagre::repeat(*this, repeats); }
Tensor Tensor::tile(IntArrayRef dims) const { return eagre::tile(*this, dims); }
Tensor Tensor::repeat_interleave(int64_t repeats, std::optional<int64_t> dim) const {
  return eagre::repeat_interleave(*this, repeats, dim);
}
Tensor Tensor::repeat_interleave(const Tensor& repeats, std::optional<int64_t> dim) const {
  return eagre::repeat_interleave(*this, repeats, dim);
}

}  // namespace eagre
