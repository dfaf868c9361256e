// The methods of `Tensor` that change its shape in place.
#include "eagre/ops/view.hpp"
#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"

namespace eagre {
namespace {

// Gives `self` the geometry and the history of one of its views.
const Tensor& become(std::string_view op, const Tensor& self, const Tensor& view) {
  if (view.is_same(self)) return self;
  if (core::thread_state().interpreter != nullptr || !core::has_data(view)) {
    fail(op, "cannot change the shape of a traced tensor in place; use the form without the underscore");
  }
  if (self.requires_grad() && !(ops::is_tracked(self) && !self.is_leaf())) {
    fail(op,
         "cannot change the shape of a tensor that requires a gradient, except a result while recording is "
         "on; use the form without the underscore");
  }
  core::TensorImpl& header = core::impl(self);
  // A record that saved this handle would find another shape.
  header.storage->bump_version();
  const core::TensorImpl& wanted = core::impl(view);
  header.sizes = wanted.sizes;
  header.strides = wanted.strides;
  header.contiguous = wanted.contiguous;
  engine::set_history(self, engine::edge_of(view));
  return self;
}

}  // namespace

const Tensor& Tensor::squeeze_() const { return become("squeeze_", *this, squeeze()); }
const Tensor& Tensor::squeeze_(IntArrayRef dim) const { return become("squeeze_", *this, squeeze(dim)); }
const Tensor& Tensor::unsqueeze_(int64_t dim) const { return become("unsqueeze_", *this, unsqueeze(dim)); }
const Tensor& Tensor::transpose_(int64_t dim0, int64_t dim1) const {
  return become("transpose_", *this, transpose(dim0, dim1));
}
const Tensor& Tensor::t_() const { return become("t_", *this, t()); }

}  // namespace eagre
