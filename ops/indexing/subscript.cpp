// NumPy-style subscripts. Integers, slices and new dimensions make a view, which index tensors then choose
// from.
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/fill_value.hpp"
#include "ops/indexing/read.hpp"
#include "ops/indexing/update.hpp"
#include "ops/shape/shape.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

using indexing::TensorIndex;
using Kind = TensorIndex::Kind;

bool is_mask(const Tensor& index) { return index.dtype() == kBool || index.dtype() == kUInt8; }

// How many dimensions of the tensor a subscript uses up.
int64_t dims_taken(const TensorIndex& subscript) {
  if (subscript.kind() == Kind::Tensor) return is_mask(subscript.tensor()) ? subscript.tensor().dim() : 1;
  return subscript.kind() == Kind::Integer || subscript.kind() == Kind::Slice ? 1 : 0;
}

// A tensor with its subscripts applied, as far as a view can go.
class Subscripted {
 public:
  Subscripted(Indexer indexer, const Tensor& self, ArrayRef<TensorIndex> subscripts)
      : whole_(self), view_(self), selection_{indexer, 0}, unnamed_dims_(self.dim()) {
    for (const TensorIndex& subscript : subscripts) unnamed_dims_ -= dims_taken(subscript);
    if (unnamed_dims_ < 0) {
      fail(name_of(indexer), "too many subscripts for a tensor of shape ", self.sizes(), ": they index ",
           self.dim() - unnamed_dims_, " dimensions");
    }
    for (const TensorIndex& subscript : subscripts) {
      add(subscript);
      whole_dim_ += dims_taken(subscript);
    }
  }

  const Tensor& view() const { return view_; }
  bool is_view() const { return indices_.empty(); }
  Tensor chosen() const { return read(selection_, view_, indices_); }
  Update update(const Tensor& values, bool accumulate) const {
    return {view_, selection_, indices_, values, accumulate ? Combine::Add : Combine::Replace};
  }

 private:
  std::string_view op() const { return name_of(selection_.indexer); }

  void add(const TensorIndex& subscript) {
    switch (subscript.kind()) {
      case Kind::None: view_ = unsqueeze(view_, dim_++); return;
      case Kind::Ellipsis: return skip_unnamed_dims();
      case Kind::Integer: return add_integer(subscript.integer());
      case Kind::Boolean: return add_mask(core::constant(subscript.boolean(), kBool));
      case Kind::Slice: return add_slice(subscript.slice());
      case Kind::Tensor:
        return is_mask(subscript.tensor()) ? add_mask(subscript.tensor()) : add_tensor(subscript.tensor());
    }
  }

  void skip_unnamed_dims() {
    if (std::exchange(has_ellipsis_, true)) fail(op(), "a subscript may hold only one Ellipsis");
    dim_ += unnamed_dims_;
    whole_dim_ += unnamed_dims_;
  }

  void add_integer(int64_t position) {
    const int64_t size = view_.sizes()[dim_];
    if (position < -size || position >= size)
      fail(op(), "index ", position, " is out of range for dimension ", whole_dim_, " of ", whole_.sizes());
    view_ = select(view_, dim_, position);
  }

  void add_slice(const indexing::Slice& bounds) {
    if (bounds.start() || bounds.stop() || bounds.step() != 1)
      view_ = slice(view_, dim_, bounds.start(), bounds.stop(), bounds.step());
    ++dim_;
  }

  // A 0-d index whose value is known gives a view, as an integer does.
  void add_tensor(const Tensor& index) {
    Tensor positions = as_index(selection_.indexer, index);
    if (index.dim() == 0 && !is_traced(positions)) return add_integer(positions.item<int64_t>());
    selection_.dims |= core::dim_bit(dim_++);
    indices_.push_back(std::move(positions));
  }

  // A 0-d mask keeps or drops a new dimension.
  void add_mask(const Tensor& mask) {
    if (mask.dim() == 0) {
      view_ = unsqueeze(view_, dim_);
      return add_mask(unsqueeze(mask, 0));
    }
    if (mask.sizes() != view_.sizes().slice(dim_, mask.dim())) {
      fail(op(), "a mask of shape ", mask.sizes(), " does not match ", whole_.sizes(), " from dimension ",
           whole_dim_, " on");
    }
    for (const Tensor& coordinates : unbind(nonzero(mask), 1)) add_tensor(coordinates);
  }

  const Tensor& whole_;
  Tensor view_;
  Selection selection_;
  core::SmallVector<Tensor, 2> indices_;
  int64_t unnamed_dims_;
  int64_t dim_ = 0;        // The next dimension of `view_`.
  int64_t whole_dim_ = 0;  // The same in `whole_`.
  bool has_ellipsis_ = false;
};

// Leading dimensions of size 1 are dropped, as in NumPy, and a single number takes the target's dtype.
Tensor as_values(const Tensor& values, Dtype dtype) {
  int64_t ones = 0;
  while (ones < values.dim() && values.sizes()[ones] == 1) ++ones;
  const Tensor trimmed = remove_dims(values, core::first_dims(ones));
  return trimmed.dim() == 0 ? to(trimmed, dtype) : trimmed;
}

// `x[mask] = value` needs no coordinates, so it is one pass and can be traced. Returns the mask that serves.
Tensor fill_mask(const Tensor& self, ArrayRef<TensorIndex> subscripts, const Tensor& values,
                 bool accumulate) {
  if (accumulate || values.dim() != 0 || subscripts.size() != 1 || subscripts[0].kind() != Kind::Tensor)
    return {};
  const Tensor& mask = subscripts[0].tensor();
  if (mask.dtype() != kBool || mask.dim() > self.dim() || mask.sizes() != self.sizes().slice(0, mask.dim()))
    return {};
  return insert_dims(mask, core::first_dims(self.dim()) & ~core::first_dims(mask.dim()));
}

void put(const Subscripted& target, const Tensor& values, bool accumulate) {
  if (!target.is_view()) return target.update(values, accumulate).write("index_put_");
  if (!core::broadcasts_to(values.sizes(), target.view().sizes())) {
    fail("index_put", "cannot broadcast values of shape ", values.sizes(), " to the indexed shape ",
         target.view().sizes());
  }
  if (accumulate) {
    target.view().add_(values);
  } else {
    target.view().copy_(values);
  }
}

// `vmap` writes the values of samples only to a target that differs between samples too.
Tensor open_to(Tensor target, const Tensor& operand) {
  const std::array<const Tensor*, 2> both{&target, &operand};
  if (handler_of({both.data(), 1}) == handler_of({both.data(), 2})) return target;
  return where(operand.new_ones({}, kBool), target, target);
}

}  // namespace
}  // namespace ops

Tensor index(const Tensor& self, ArrayRef<indexing::TensorIndex> indices) {
  const ops::Subscripted subscripted(ops::Indexer::Index, self, indices);
  if (!subscripted.is_view()) return subscripted.chosen();
  return subscripted.view().is_same(self) ? expand(self, self.sizes()) : subscripted.view();
}

Tensor index_put(const Tensor& self, ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                 bool accumulate) {
  Tensor result = ops::open_to(clone(self), values);
  for (const indexing::TensorIndex& index : indices) {
    if (index.tensor().defined()) result = ops::open_to(std::move(result), index.tensor());
  }
  result.index_put_(indices, values, accumulate);
  return result;
}

Tensor index_put(const Tensor& self, ArrayRef<indexing::TensorIndex> indices, Scalar value) {
  return index_put(self, indices, ops::rounded_constant("index_put", value, self.dtype()));
}

const Tensor& Tensor::index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                                 bool accumulate) const {
  const Tensor source = ops::as_values(values, dtype());
  if (const Tensor mask = ops::fill_mask(*this, indices, source, accumulate); mask.defined())
    return masked_fill_(mask, source);
  ops::put({ops::Indexer::IndexPut, *this, indices}, source, accumulate);
  return *this;
}

const Tensor& Tensor::index_put_(ArrayRef<indexing::TensorIndex> indices, Scalar value) const {
  return index_put_(indices, ops::rounded_constant("index_put_", value, dtype()));
}

Tensor Tensor::index(ArrayRef<indexing::TensorIndex> indices) const { return eagre::index(*this, indices); }
Tensor Tensor::index_put(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                         bool accumulate) const {
  return eagre::index_put(*this, indices, values, accumulate);
}
Tensor Tensor::index_put(ArrayRef<indexing::TensorIndex> indices, Scalar value) const {
  return eagre::index_put(*this, indices, value);
}
Tensor Tensor::operator[](const Tensor& index) const { return eagre::index(*this, {index}); }

}  // namespace eagre
