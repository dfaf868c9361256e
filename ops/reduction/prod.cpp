#include <bit>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

// At each position along `dim`, the product of the elements before it.
Tensor product_before(const Tensor& x, int64_t dim) {
  return cumprod(cat({ones_like(narrow(x, dim, 0, 1)), slice(x, dim, 0, -1)}, dim), dim);
}

Tensor product_of_others(const Tensor& x, int64_t dim) {
  return product_before(x, dim) * flip(product_before(flip(x, dim), dim), dim);
}

// Over one dimension or over all.
struct Prod final : Reducer {
  constexpr Prod() : Reducer("prod", {.rule = Rule::Late, .reads_outputs = 1}) {}

  void compute(const Call& call, Outputs outputs) const override {
    compute_fold(call, outputs[0], kernels::Fold::Product, 1);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    const Tensor dy = kept(backward.dy(), backward);
    // Dividing is faster, but fails at zeros, which a tracer cannot look for.
    if (x.numel() == 0 || (!is_traced(x) && all(x).item<bool>())) {
      return backward.set(0, dy * (kept(backward.y(), backward) / x));
    }
    const auto dims = static_cast<core::DimSet>(backward.attributes[0]);
    backward.set(0, dy * (std::has_single_bit(dims) ? product_of_others(x, std::countr_zero(dims))
                                                    : reshape(product_of_others(flatten(x), 0), x.sizes())));
  }
  bool batch(Batching& batching) const override {
    if (std::has_single_bit(static_cast<core::DimSet>(batching.call.attributes[0])))
      return Reducer::batch(batching);
    return batching.finish(
        prod(reshape(batching.input(0), {batching.size, batching.call.inputs[0].numel()}), 1));
  }
};

Tensor product_over(const Tensor& x, core::DimSet dims, bool keepdim, std::optional<Dtype> dtype) {
  const Dtype result = dtype.value_or(x.is_floating_point() ? x.dtype() : kInt64);
  return to(apply<Prod>({dims, keepdim ? 0 : dims}, to(to(x, result), accumulator_for(result))), result);
}

}  // namespace
}  // namespace ops

Tensor prod(const Tensor& self, std::optional<Dtype> dtype) {
  return ops::product_over(self, core::first_dims(self.dim()), false, dtype);
}

Tensor prod(const Tensor& self, int64_t dim, bool keepdim, std::optional<Dtype> dtype) {
  return ops::product_over(self, core::dim_set("prod", dim, self.dim()), keepdim, dtype);
}

Tensor Tensor::prod(std::optional<Dtype> dtype) const { return eagre::prod(*this, dtype); }
Tensor Tensor::prod(int64_t dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::prod(*this, dim, keepdim, dtype);
}

}  // namespace eagre
