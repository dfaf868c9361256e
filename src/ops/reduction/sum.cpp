#include "ops/reduction/sum.hpp"

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/kernels/copy.hpp"
#include "ops/kernels/sum.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

struct Sum final : Primitive {
  constexpr Sum() : Primitive("sum") {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    outputs[0] =
        core::placeholder(reduced_sizes(x.sizes(), call.attributes[0], call.attributes[1]), x.dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    if (call.inputs[0].numel() > 0)
      return reduce(outputs[0], call.inputs[0], call.attributes[0], &kernels::sum_middle);
    core::allocate(outputs[0]);
    kernels::clear(outputs[0]);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, spread(backward.dy(), backward.attributes[1], shape_of(backward.inputs[0])));
  }
};

Tensor sum_as(const Tensor& self, core::DimSet dims, bool keepdim, Dtype dtype) {
  const Dtype accumulator = dtype == kFloat64 ? kFloat64 : is_floating_point(dtype) ? kFloat32 : kInt64;
  return to(apply<Sum>({dims, keepdim ? 0 : dims}, to(to(self, dtype), accumulator)), dtype);
}

}  // namespace

const Primitive& sum_primitive() { return kPrimitive<Sum>; }

Tensor sum_dims(const Tensor& x, core::DimSet dims, core::DimSet dropped) {
  return dims == 0 ? x : apply<Sum>({dims, dropped}, x);
}

Tensor unbroadcast(const Tensor& gradient, core::DimSet dims, int64_t rank) {
  return sum_dims(gradient, dims, core::first_dims(gradient.dim() - rank));
}

}  // namespace ops

Tensor sum(const Tensor& self, std::optional<Dtype> dtype) { return sum(self, {}, false, dtype); }

Tensor sum(const Tensor& self, IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) {
  return ops::sum_as(self, core::dim_set("sum", dim, self.dim()), keepdim,
                     dtype.value_or(self.is_floating_point() ? self.dtype() : kInt64));
}

Tensor mean(const Tensor& self, std::optional<Dtype> dtype) { return mean(self, {}, false, dtype); }

Tensor mean(const Tensor& self, IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) {
  const Dtype result = dtype.value_or(self.dtype());
  if (!is_floating_point(result))
    fail("mean", "expected a floating-point dtype, got ", result, "; pass one or convert the input");
  const core::DimSet dims = core::dim_set("mean", dim, self.dim());
  int64_t count = 1;
  for (int64_t d = 0; d < self.dim(); ++d) count *= core::contains(dims, d) ? self.sizes()[d] : 1;
  return to(ops::sum_as(self, dims, keepdim, promote_types(result, kFloat32)) / count, result);
}

Tensor sum_to_size(const Tensor& self, IntArrayRef size) {
  if (!core::broadcasts_to(size, self.sizes()))
    fail("sum_to_size", size, " does not broadcast to the input's shape ", self.sizes());
  const core::DimSet dims = core::broadcast_dims(size, self.sizes());
  const bool is_summable = dims == 0 || self.dtype() == kFloat32 || self.dtype() == kFloat64;
  return ops::unbroadcast(is_summable ? self : to(self, self.is_floating_point() ? kFloat32 : kInt64), dims,
                          std::ssize(size));
}

}  // namespace eagre
