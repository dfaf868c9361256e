// Running results. The gradients of running products are linear recurrences, which never divide and so are
// exact at zeros, to any order.
#include "kernels/reduce/scan.hpp"

#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/in_place.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/resample/pad.hpp"
#include "ops/shape/pairs.hpp"
#include "ops/shape/zero_dim.hpp"

namespace eagre {
namespace ops {
namespace {

using kernels::Scan;

constexpr int64_t kForward = 1;
constexpr int64_t kBackward = -1;

kernels::Lanes lanes_of(const Call& call) {
  return kernels::Lanes::along(core::impl(call.inputs[0]).sizes, call.attributes[0]);
}

// Attributes: the dimension and the direction. Inputs: the factors and the terms of
// `y[i] = terms[i] + factors[i] * y[i - direction]`.
struct Recurrence final : Primitive {
  constexpr Recurrence() : Primitive("linear_recurrence") {}

  // How much each `y[i]` counts, directly and through the later ones.
  static Tensor adjoint(const Tensor& factors, const Tensor& dy, int64_t dim, int64_t direction) {
    return apply<Recurrence>({dim, -direction}, shift(factors, dim, -direction, 0), dy);
  }

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[1]);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::linear_recurrence(outputs[0], row_major(call.inputs[0]), row_major(call.inputs[1]),
                               lanes_of(call), call.attributes[1] == kBackward);
  }
  void gradient(const Backward& backward) const override {
    const int64_t dim = backward.attributes[0];
    const int64_t direction = backward.attributes[1];
    const Tensor weights = adjoint(backward.inputs[0], backward.dy(), dim, direction);
    if (backward.wants(0)) backward.set(0, weights * shift(backward.y(), dim, direction, 0));
    if (backward.wants(1)) backward.set(1, weights);
  }

  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

// Attributes: the dimension and the direction, which only a sum takes backward.
template <Scan Kind>
struct Running final : Primitive {
  static constexpr bool kGivesPositions = Kind == Scan::ArgMax || Kind == Scan::ArgMin;
  static constexpr std::array<std::string_view, 5> kNames{"cumsum", "cumprod", "logcumsumexp", "cummax",
                                                          "cummin"};

  constexpr Running()
      : Primitive(kNames[static_cast<size_t>(Kind)], {.rule = kGivesPositions ? Rule::None : Rule::Traced}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[0], kGivesPositions ? kInt64 : call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::scan(outputs[0], row_major(call.inputs[0]), lanes_of(call), Kind,
                  call.attributes[1] == kBackward);
  }
  void gradient(const Backward& backward) const override {
    const int64_t dim = backward.attributes[0];
    const Tensor& x = backward.inputs[0];
    const Tensor& y = backward.y();
    if constexpr (Kind == Scan::Sum) {
      backward.set(0, apply<Running>({dim, -backward.attributes[1]}, backward.dy()));
    } else if constexpr (Kind == Scan::Product) {
      backward.set(0, shift(y, dim, kForward, 1) * Recurrence::adjoint(x, backward.dy(), dim, kForward));
    } else if constexpr (Kind == Scan::LogSumExp) {
      const Tensor decay = exp(y - shift(y, dim, kBackward, HUGE_VAL));
      backward.set(0, exp(x - y) * apply<Recurrence>({dim, kBackward}, decay, backward.dy()));
    }
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

template <Scan Kind>
Tensor run_along(const Tensor& self, int64_t dim) {
  dim = core::wrap_dim(kPrimitive<Running<Kind>>.name(), dim, self.dim());
  if (self.numel() == 0 && !Running<Kind>::kGivesPositions) return clone(self);
  return with_rank_of(self, apply<Running<Kind>>({dim, kForward}, at_least_1d(self)));
}

template <Scan Kind>
Tensor accumulate_as(const Tensor& self, int64_t dim, std::optional<Dtype> dtype) {
  const Dtype result = dtype.value_or(self.is_inexact() ? self.dtype() : kInt64);
  if (is_complex(result)) {
    if (Kind != Scan::Sum) core::fail_dtype("cumprod", result);
    const int64_t along = core::wrap_dim("cumsum", dim, self.dim());
    return with_rank_of(self,
                        from_pairs(run_along<Kind>(view_as_real(at_least_1d(to(self, result))), along)));
  }
  return to(run_along<Kind>(to(to(self, result), accumulator_for(result)), dim), result);
}

template <Scan Kind>
std::tuple<Tensor, Tensor> running_extreme(const Tensor& self, int64_t dim) {
  const Tensor positions = run_along<Kind>(widened(self), dim);
  return {gather(self, dim, positions), positions};
}

}  // namespace
}  // namespace ops

using kernels::Scan;

Tensor cumsum(const Tensor& self, int64_t dim, std::optional<Dtype> dtype) {
  return ops::accumulate_as<Scan::Sum>(self, dim, dtype);
}

Tensor cumprod(const Tensor& self, int64_t dim, std::optional<Dtype> dtype) {
  return ops::accumulate_as<Scan::Product>(self, dim, dtype);
}

Tensor logcumsumexp(const Tensor& self, int64_t dim) {
  if (!self.is_floating_point()) core::fail_dtype("logcumsumexp", self.dtype());
  return ops::accumulate_as<Scan::LogSumExp>(self, dim, {});
}

std::tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim) {
  return ops::running_extreme<Scan::ArgMax>(self, dim);
}

std::tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim) {
  return ops::running_extreme<Scan::ArgMin>(self, dim);
}

Tensor diff(const Tensor& self, int64_t n, int64_t dim) {
  if (self.dim() == 0) fail("diff", "expected at least one dimension, got a 0-d tensor");
  if (n < 0) fail("diff", "the order must not be negative, got ", n);
  dim = core::wrap_dim("diff", dim, self.dim());
  n = std::min(n, self.sizes()[dim]);
  Tensor result = n == 0 ? clone(self) : self;
  for (int64_t order = 0; order < n; ++order) {
    const Tensor later = slice(result, dim, 1);
    const Tensor earlier = slice(result, dim, 0, -1);
    result = self.dtype() == kBool ? logical_xor(later, earlier) : later - earlier;
  }
  return result;
}

Tensor Tensor::cumsum(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::cumsum(*this, dim, dtype);
}
Tensor Tensor::cumprod(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::cumprod(*this, dim, dtype);
}
Tensor Tensor::logcumsumexp(int64_t dim) const { return eagre::logcumsumexp(*this, dim); }
std::tuple<Tensor, Tensor> Tensor::cummax(int64_t dim) const { return eagre::cummax(*this, dim); }
std::tuple<Tensor, Tensor> Tensor::cummin(int64_t dim) const { return eagre::cummin(*this, dim); }
Tensor Tensor::diff(int64_t n, int64_t dim) const { return eagre::diff(*this, n, dim); }

const Tensor& Tensor::cumsum_(int64_t dim, std::optional<Dtype> dtype) const {
  return ops::overwrite("cumsum_", *this, [&] { return eagre::cumsum(*this, dim, dtype); });
}

const Tensor& Tensor::cumprod_(int64_t dim, std::optional<Dtype> dtype) const {
  return ops::overwrite("cumprod_", *this, [&] { return cumprod(dim, dtype); });
}

}  // namespace eagre
