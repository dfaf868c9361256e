#include "ops/shape/pairs.hpp"

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/shape/window.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using core::Shape;

// A hidden order counts elements of one size, so it cannot serve a view with another.
void share_as_other_type(const Tensor& view, const Tensor& source, IntArrayRef strides) {
  if (impl(source).is_concealed) impl(source).reveal();
  core::share_memory(view, source, strides);
}

// Like `reshape`, it copies where it has to, since a gradient may have any strides.
struct AsComplex final : Primitive {
  constexpr AsComplex() : Primitive("view_as_complex", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const core::TensorImpl& pairs = impl(call.inputs[0]);
    outputs[0] =
        core::placeholder(IntArrayRef(pairs.sizes).slice(0, pairs.rank() - 1), complex_type_of(pairs.dtype));
  }
  void compute(const Call& call, Outputs outputs) const override {
    Tensor pairs = call.inputs[0];
    if (!is_viewable_as_complex(pairs)) {
      pairs = core::new_tensor(pairs.sizes(), pairs.dtype());
      kernels::copy(pairs, call.inputs[0]);
    }
    Shape strides = pairs.strides().slice(0, pairs.dim() - 1);
    for (int64_t& stride : strides) stride /= 2;
    share_as_other_type(outputs[0], pairs, strides);
  }
  void gradient(const Backward& backward) const override { backward.set(0, view_as_real(backward.dy())); }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

struct AsReal final : Primitive {
  constexpr AsReal() : Primitive("view_as_real", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    Shape sizes = impl(call.inputs[0]).sizes;
    sizes.push_back(2);
    outputs[0] = core::placeholder(sizes, real_type_of(call.inputs[0].dtype()), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    share_as_other_type(outputs[0], call.inputs[0], strides_of_pairs(impl(call.inputs[0]).strides));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<AsComplex>({}, backward.dy()));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

void require_complex(std::string_view op, const Tensor& self) {
  if (!self.is_complex()) fail(op, "expected a complex tensor, got ", self.dtype());
}

}  // namespace

const Primitive& as_complex_primitive() { return kPrimitive<AsComplex>; }

Shape strides_of_pairs(IntArrayRef strides) {
  Shape doubled(strides);
  for (int64_t& stride : doubled) stride *= 2;
  doubled.push_back(1);
  return doubled;
}

bool is_viewable_as_complex(const Tensor& pairs) {
  const core::TensorImpl& header = impl(pairs);
  for (int64_t dim = 0; dim + 1 < header.rank(); ++dim) {
    if (header.sizes[dim] > 1 && header.strides[dim] % 2 != 0) return false;
  }
  return header.strides.back() == 1 && pairs.storage_offset() % 2 == 0 &&
         reinterpret_cast<uintptr_t>(header.data) % alignof(uint64_t) == 0;
}

Tensor from_pairs(const Tensor& pairs) {
  Tensor result = apply<AsComplex>({}, pairs);
  core::TensorImpl& header = impl(result);
  // A traced view keeps more than its strides there.
  if (header.base.defined()) header.strides.resize(header.sizes.size());
  header.base = Tensor();
  header.is_untracked_view = false;
  return result;
}

}  // namespace ops

Tensor view_as_real(const Tensor& self) {
  ops::require_complex("view_as_real", self);
  return ops::apply<ops::AsReal>({}, self);
}

Tensor view_as_complex(const Tensor& self) {
  constexpr std::string_view kOp = "view_as_complex";
  if (self.dtype() != kFloat32 && self.dtype() != kFloat64)
    fail(kOp, "expected float32 or float64, got ", self.dtype());
  if (self.dim() == 0 || self.size(-1) != 2)
    fail(kOp, "expected a last dimension of size 2, got shape ", self.sizes());
  if (core::has_data(self) && self.numel() > 0 && !ops::is_viewable_as_complex(self)) {
    fail(kOp, "the pairs are not adjacent and aligned: the strides are ", self.strides(),
         " and the offset is ", self.storage_offset(), "; use contiguous().clone()");
  }
  return ops::apply<ops::AsComplex>({}, self);
}

// `select` reads a size, which a traced gradient rule may not, although the last one is always 2 here.
static Tensor part_of(const Tensor& z, int64_t part) {
  return ops::select_unchecked(view_as_real(z), z.dim(), part);
}

Tensor real(const Tensor& self) { return self.is_complex() ? part_of(self, 0) : self; }

Tensor imag(const Tensor& self) {
  ops::require_complex("imag", self);
  return part_of(self, 1);
}

}  // namespace eagre
