#include <algorithm>
#include <bit>
#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/lanes.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

// At each position along `dim`, the product of the elements before it.
Tensor product_before(const Tensor& x, int64_t dim) {
  return cumprod(cat({ones_like(narrow(x, dim, 0, 1)), slice(x, dim, 0, -1)}, dim), dim);
}

// In float64, since the two parts can leave the range of float32 where their product does not.
Tensor product_of_others(const Tensor& x, int64_t dim) {
  const Tensor wide = to(x, kFloat64);
  return to(product_before(wide, dim) * flip(product_before(flip(wide, dim), dim), dim), x.dtype());
}

// A product whose exponent has no bounds.
class LongProduct {
 public:
  void multiply(double factor) { fraction_ = moderated(fraction_ * moderated(factor)); }
  double value() const {
    return std::ldexp(fraction_, static_cast<int>(std::clamp<int64_t>(exponent_, INT16_MIN, INT16_MAX)));
  }

 private:
  // Moves the exponent of a number whose square would be out of range to `exponent_`.
  double moderated(double number) {
    constexpr double kModerate = 0x1p500;
    const double size = std::abs(number);
    if ((size < kModerate && size > 1 / kModerate) || size == 0 || !std::isfinite(size)) return number;
    int exponent = 0;
    const double fraction = std::frexp(number, &exponent);
    exponent_ += exponent;
    return fraction;
  }

  double fraction_ = 1;
  int64_t exponent_ = 0;
};

// Computes again each product that is zero or not finite, which it may have become only on the way.
template <class T>
void mend_products(const Tensor& result, const Tensor& x, core::DimSet dims) {
  const std::span products(core::data<T>(result), result.numel());
  const auto is_sound = [](T product) { return std::isnormal(product); };
  if (std::ranges::all_of(products, is_sound)) return;
  const Tensor factors = row_major(x);
  const kernels::Lanes lanes = std::has_single_bit(dims)
                                   ? kernels::Lanes::along(x.sizes(), std::countr_zero(dims))
                                   : kernels::Lanes{1, x.numel(), 1};
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    if (is_sound(products[lane])) continue;
    const T* const first = core::data<T>(factors) + lanes.start(lane);
    LongProduct product;
    for (int64_t i = 0; i < lanes.length; ++i) product.multiply(first[i * lanes.inner]);
    products[lane] = static_cast<T>(product.value());
  }
}

bool is_normal(const Tensor& x) {
  const double least =
      x.dtype() == kFloat64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  return all(isfinite(x) & (abs(x.detach()) >= least)).item<bool>();
}

// Over one dimension or over all.
struct Prod final : Reducer {
  constexpr Prod() : Reducer("prod", {.rule = Rule::Late, .reads_outputs = 1}) {}

  void compute(const Call& call, Outputs outputs) const override {
    compute_fold(call, outputs[0], kernels::Fold::Product, 1);
    if (!outputs[0].is_floating_point()) return;
    core::visit_float(name(), outputs[0].dtype(),
                      [&]<class T>() { mend_products<T>(outputs[0], call.inputs[0], call.attributes[0]); });
  }
  void gradient(const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    const Tensor dy = kept(backward.dy(), backward);
    // Dividing is faster, but fails for a product that is zero or out of range, which a tracer cannot look
    // for.
    if (x.numel() == 0 || (!is_traced(x) && is_normal(backward.y()))) {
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
  const Dtype result = dtype.value_or(!x.is_inexact()    ? kInt64
                                      : is_autocasting() ? core::wide_dtype(x.dtype())
                                                         : x.dtype());
  if (is_complex(result)) core::fail_dtype("prod", result);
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
