#include "ops/shape/strided.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

// A placement, read from the last four inputs of a call. A gradient need not be laid out as its value was, so
// each kernel first lays it out so.
class Place {
 public:
  explicit Place(const Call& call)
      : base_sizes_(core::ints_of(call.inputs[call.inputs.size() - 4])),
        base_strides_(core::ints_of(call.inputs[call.inputs.size() - 3])),
        sizes_(core::ints_of(call.inputs[call.inputs.size() - 2])),
        strides_(core::ints_of(call.inputs.back()).slice(0, sizes_.size())),
        offset_(core::ints_of(call.inputs.back()).back()) {}

  IntArrayRef base_sizes() const { return base_sizes_; }
  IntArrayRef view_sizes() const { return sizes_; }
  // Anything outside the base must read as zero in a gradient.
  bool is_laid_out(const Tensor& base) const { return base.strides() == base_strides_ && is_enclosed(); }
  Tensor view_in(const Tensor& base) const { return core::alias(base, sizes_, strides_, offset_); }

  // Zeros in the layout of the base, with room for a view that reaches beyond it.
  Tensor blank(Dtype dtype) const {
    const int64_t before = std::max<int64_t>(-offset_, 0);
    const Tensor memory =
        core::new_tensor(before + std::max(core::span_of(base_sizes_, base_strides_), view_end()), dtype);
    kernels::clear(memory);
    return core::alias(memory, base_sizes_, base_strides_, before);
  }

  // Whether the view lies within a base without gaps, so that bases can follow one another in memory.
  bool is_enclosed() const {
    return offset_ >= 0 && view_end() <= core::product(base_sizes_) &&
           core::is_dense(base_sizes_, base_strides_);
  }

  // Repeats a call that has this placement on `values`, for a batch of bases.
  bool batch(Batching& batching, core::SmallVector<Tensor, 6> values) const {
    if (!is_enclosed()) return false;
    const int64_t step = core::product(base_sizes_);
    const std::array<int64_t, 4> fronts{batching.size, step, batching.size, step};
    const ir::Inputs parts = batching.call.inputs.from(values.size());
    for (size_t i = 0; i < fronts.size(); ++i) {
      core::Shape part(core::ints_of(parts[i]));
      part.insert_at(0, fronts[i]);
      values.push_back(core::ints(part));
    }
    return batching.repeat(values);
  }

  Tensor laid_out_copy(const Tensor& base) const {
    Tensor copy = blank(base.dtype());
    kernels::copy(copy, base);
    return copy;
  }

 private:
  int64_t view_end() const { return offset_ + core::span_of(sizes_, strides_); }

  IntArrayRef base_sizes_, base_strides_, sizes_, strides_;
  int64_t offset_;
};

template <class Op>
Tensor apply_placed(const Backward& backward, const auto&... values) {
  const TensorList place = backward.inputs.slice(backward.inputs.size() - 4);
  return apply<Op>({}, values..., place[0], place[1], place[2], place[3]);
}

// Attributes: none within a gradient, and one when the user asks for whatever lies in memory there.
struct StridedRead final : Primitive {
  constexpr StridedRead() : Primitive("as_strided", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(Place(call).view_sizes(), call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Place place(call);
    const Tensor& base = call.inputs[0];
    const bool in_place = !call.attributes.empty() || place.is_laid_out(base);
    core::adopt_memory(outputs[0], place.view_in(in_place ? base : place.laid_out_copy(base)));
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override {
    return Place(batching.call).batch(batching, {batching.input(0)});
  }
};

struct StridedSpread final : Primitive {
  constexpr StridedSpread() : Primitive("as_strided_gradient") {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(Place(call).base_sizes(), call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Place place(call);
    core::adopt_memory(outputs[0], place.blank(call.inputs[0].dtype()));
    kernels::add_into(place.view_in(outputs[0]), call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply_placed<StridedRead>(backward, backward.dy()));
  }
  bool batch(Batching& batching) const override {
    return Place(batching.call).batch(batching, {batching.input(0)});
  }
};

void StridedRead::gradient(const Backward& backward) const {
  backward.set(0, apply_placed<StridedSpread>(backward, backward.dy()));
}

struct StridedWrite final : Primitive {
  constexpr StridedWrite() : Primitive("write_view") {}

  void compute(const Call& call, Outputs outputs) const override {
    const Place place(call);
    const Tensor& base = call.inputs[0];
    // A buffer that is filled piece by piece thus costs each piece, not the whole, in backward.
    const bool reuses = (call.spare & 1U) != 0 && core::is_sole_owner(base) && place.is_laid_out(base);
    core::adopt_memory(outputs[0], reuses ? base : place.laid_out_copy(base));
    impl(outputs[0]).storage->forget_derived();
    kernels::copy(place.view_in(outputs[0]), call.inputs[1]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& dy = backward.dy();
    if (backward.wants(1)) backward.set(1, clone(apply_placed<StridedRead>(backward, dy)));
    if (backward.wants(0))
      backward.set(0, apply_placed<StridedWrite>(backward, dy, core::constant(0, dy.dtype())));
  }
  bool batch(Batching& batching) const override {
    const Place place(batching.call);
    return place.batch(batching, {batching.input(0), batching.expanded(1, place.view_sizes())});
  }
};

Placement make_placement(const Tensor& base, IntArrayRef sizes, core::Shape strides, int64_t offset) {
  strides.push_back(offset);
  return {core::ints(base.sizes()), core::ints(base.strides()), core::ints(sizes), core::ints(strides)};
}

}  // namespace

Placement placement_of(const Tensor& view, const Tensor& base) {
  if (view.dtype() != base.dtype()) {
    fail("view", "cannot follow an in-place change between a ", base.dtype(), " tensor and its ",
         view.dtype(), " view with gradients or in a trace; clone() the view first");
  }
  if (is_traced_view(view)) {
    return {core::ints(base.sizes()), core::ints(shown_strides(base)), core::ints(view.sizes()),
            core::ints(traced_geometry(view))};
  }
  return make_placement(base, view.sizes(), view.strides(), view.storage_offset() - base.storage_offset());
}

const Primitive& strided_read_primitive() { return kPrimitive<StridedRead>; }
const Primitive& strided_write_primitive() { return kPrimitive<StridedWrite>; }

}  // namespace ops

Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                  std::optional<int64_t> storage_offset) {
  if (!core::has_data(self))
    fail("as_strided", "a tensor inside jit or vmap has no layout yet; use slice, unfold or expand");
  const int64_t offset = storage_offset.value_or(self.storage_offset());
  const auto available = static_cast<int64_t>(core::impl(self).storage->bytes() / self.element_size());
  if (core::checked_span("as_strided", size, stride) > available - offset || offset < 0) {
    fail("as_strided", "shape ", size, " with strides ", stride, " at offset ", offset, " does not fit in ",
         available, " elements");
  }
  const core::TensorImpl& header = core::impl(self);
  const bool follows_base =
      header.base.defined() && !header.is_untracked_view && header.base.dtype() == header.dtype;
  const Tensor& base = follows_base ? header.base : self;
  if (ops::is_tracked(base) && kernels::overlaps_itself(base.sizes(), base.strides())) {
    fail("as_strided", "cannot differentiate through a tensor whose elements share memory; clone() it first");
  }
  const ops::Placement place = ops::make_placement(base, size, stride, offset - base.storage_offset());
  return ops::apply<ops::StridedRead>(int64_t{1}, base, place[0], place[1], place[2], place[3]);
}

Tensor Tensor::as_strided(IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset) const {
  return eagre::as_strided(*this, size, stride, storage_offset);
}

}  // namespace eagre
