#include "ops/reduction/sum.hpp"

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/reduction/total.hpp"
#include "ops/shape/pairs.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

// Plans fuse this plain sum into the loop that makes its terms, which are then gone if it overflows. The
// public sum of floats is therefore `Total::Sum`, which can look at them again.
struct PlainSum final : Reducer {
  constexpr PlainSum() : Reducer("sum") {}

  void compute(const Call& call, Outputs outputs) const override {
    compute_fold(call, outputs[0], kernels::Fold::Sum, 0);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    backward.set(0, spread(to(backward.dy(), x.dtype()), backward.attributes[1], shape_of(x)));
  }
};

Tensor sum_as(const Tensor& self, core::DimSet dims, bool keepdim, Dtype dtype) {
  if (is_complex(dtype)) {
    return from_pairs(sum_as(view_as_real(to(self, dtype)), dims & core::first_dims(self.dim()), keepdim,
                             real_type_of(dtype)));
  }
  const Tensor terms = to(to(self, dtype), term_dtype(dtype));
  return to(is_floating_point(dtype) ? total(Total::Sum, terms, dims, keepdim)
                                     : apply<PlainSum>({dims, keepdim ? 0 : dims}, terms),
            dtype);
}

}  // namespace

const Primitive& sum_primitive() { return kPrimitive<PlainSum>; }

Tensor sum_dims(const Tensor& x, core::DimSet dims, core::DimSet dropped) {
  if (dims == 0) return x;
  return x.is_complex() ? from_pairs(sum_dims(view_as_real(x), dims, dropped))
                        : to(wide_sums(x, dims, dropped), x.dtype());
}

Tensor wide_sums(const Tensor& x, core::DimSet dims, core::DimSet dropped) {
  if (dims == 0) return widened(x);
  return apply<PlainSum>({dims, dropped}, x.dtype() == kFloat16 ? widened(x) : x);
}

Tensor unbroadcast(const Tensor& gradient, core::DimSet dims, int64_t rank) {
  return sum_dims(gradient, dims, core::first_dims(gradient.dim() - rank));
}

}  // namespace ops

Tensor sum(const Tensor& self, std::optional<Dtype> dtype) { return sum(self, {}, false, dtype); }

Tensor sum(const Tensor& self, IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) {
  return ops::sum_as(self, core::dim_set("sum", dim, self.dim()), keepdim,
                     dtype.value_or(self.is_inexact() ? self.dtype() : kInt64));
}

Tensor mean(const Tensor& self, std::optional<Dtype> dtype) { return mean(self, {}, false, dtype); }

Tensor mean(const Tensor& self, IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) {
  const Dtype result = dtype.value_or(self.dtype());
  if (!is_inexact(result))
    fail("mean", "expected a floating-point dtype, got ", result, "; pass one or convert the input");
  const core::DimSet dims = core::dim_set("mean", dim, self.dim());
  const auto count = static_cast<double>(ops::reduced_count(self.sizes(), dims));
  if (is_complex(result)) {
    return ops::from_pairs(ops::total(ops::Total::Mean, view_as_real(to(self, result)),
                                      dims & core::first_dims(self.dim()), keepdim, count));
  }
  return to(
      ops::total(ops::Total::Mean,
                 to(self, result == self.dtype() ? ops::term_dtype(result) : ops::accumulator_for(result)),
                 dims, keepdim, count),
      result);
}

Tensor nansum(const Tensor& self, IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) {
  core::dim_set("nansum", dim, self.dim());
  return sum(self.is_inexact() ? where(isnan(self), 0, self) : self, dim, keepdim, dtype);
}

Tensor count_nonzero(const Tensor& self, IntArrayRef dim) {
  return ops::sum_as(ne(self, false), core::dim_set("count_nonzero", dim, self.dim()), false, kInt64);
}

Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim) {
  if (auto wide = ops::through_float32(logsumexp, self, dim, keepdim)) return *wide;
  if (self.is_complex()) core::fail_dtype("logsumexp", self.dtype());
  const core::DimSet dims = core::dim_set("logsumexp", dim, self.dim());
  const Tensor x = self.is_floating_point() ? self : to(self, kFloat32);
  if (x.numel() == 0) return log(sum(x, dim, keepdim));
  // The result does not depend on the shift, so no gradient goes through it.
  const Tensor largest = amax(x.detach(), dim, true);
  const Tensor shift = where(isinf(largest), 0, largest);
  const Tensor result = sum((x - shift).exp(), dim, true).log() + shift;
  return keepdim || dims == 0 ? result : ops::remove_dims(result, dims);
}

Tensor sum_to_size(const Tensor& self, IntArrayRef size) {
  if (!core::broadcasts_to(size, self.sizes()))
    fail("sum_to_size", size, " does not broadcast to the input's shape ", self.sizes());
  const core::DimSet dims = core::broadcast_dims(size, self.sizes());
  return ops::unbroadcast(dims == 0 || self.is_inexact() ? self : to(self, kInt64), dims, std::ssize(size));
}

Tensor Tensor::sum(std::optional<Dtype> dtype) const { return eagre::sum(*this, dtype); }
Tensor Tensor::sum(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::sum(*this, dim, keepdim, dtype);
}
Tensor Tensor::nansum(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::nansum(*this, dim, keepdim, dtype);
}
Tensor Tensor::mean(std::optional<Dtype> dtype) const { return eagre::mean(*this, dtype); }
Tensor Tensor::mean(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::mean(*this, dim, keepdim, dtype);
}
Tensor Tensor::sum_to_size(IntArrayRef size) const { return eagre::sum_to_size(*this, size); }
Tensor Tensor::logsumexp(IntArrayRef dim, bool keepdim) const {
  return eagre::logsumexp(*this, dim, keepdim);
}
Tensor Tensor::count_nonzero(IntArrayRef dim) const { return eagre::count_nonzero(*this, dim); }

}  // namespace eagre
