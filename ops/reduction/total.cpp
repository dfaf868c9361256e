// The plain sum comes first. Only if a result shows that it has left the range of the dtype is it taken
// again, of terms that a power of two has brought into that range.
#include "ops/reduction/total.hpp"

#include "core/half.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/reduce/sum.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::ops {
namespace {

struct Range {
  static Range of(Dtype dtype) {
    return dtype == kFloat64 ? Range{0x1p-480, 0x1p700} : Range{0x1p-50, 0x1p90};
  }

  // A smaller root may have lost digits to squares that underflowed.
  double least_root;
  // The smallest number times this, and the largest over it, have normal squares with room to add them up.
  double rescue;
};

// Inputs: x and, unless the kind is `Sum`, the divisor.
class Totals final : public Reducer {
 public:
  constexpr Totals(std::string_view name, Total kind) : Reducer(name), kind_(kind) {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    if (add_up(call, x, outputs[0]) || x.numel() == 0 || divisor_of(call) == 0) return;

    const core::Shape sizes = reduced_sizes(x.sizes(), call.attributes[0], 0);
    const auto with_all_dims = [&](const Tensor& result) {
      return core::alias(result, sizes, core::contiguous_strides(sizes));
    };
    const Tensor first = with_all_dims(outputs[0]);
    const double rescue = Range::of(x.dtype()).rescue;
    const Tensor scale =
        where(abs(first) < least(x.dtype()), rescue, where(isfinite(first), ones_like(first), 1 / rescue));
    const Tensor scaled = core::placeholder_like(outputs[0]);
    add_up(call, to(dense(x), scale.dtype()) * scale, scaled);
    const Tensor second = with_all_dims(scaled) / scale;
    kernels::copy(first, kind_ == Total::MeanSquare ? second / scale : second);
  }

  void gradient(const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    const Tensor dy = kind_ == Total::Sum ? backward.dy() : backward.dy() / backward.inputs[1];
    if (!takes_squares())
      return backward.set(0, spread(to(dy, x.dtype()), backward.attributes[1], shape_of(x)));
    if (kind_ == Total::MeanSquare) return backward.set(0, x * (2 * kept(dy, backward)));
    // The root is masked too, so that higher orders meet no division by zero.
    const Tensor root = kept(backward.y(), backward);
    const Tensor is_zero = root == 0;
    backward.set(0, x / where(is_zero, 1, root) * where(is_zero, 0, kept(dy, backward)));
  }

  bool batch(Batching& batching) const override {
    if (kind_ == Total::Sum) return Reducer::batch(batching);
    return batching.repeat(batching.shifted_sets(2), {batching.input(0), batching.call.inputs[1]});
  }

 private:
  bool takes_squares() const { return kind_ == Total::MeanSquare || kind_ == Total::RootOfSquares; }
  double least(Dtype dtype) const { return kind_ == Total::RootOfSquares ? Range::of(dtype).least_root : 0; }
  double divisor_of(const Call& call) const {
    return kind_ == Total::Sum ? 1 : call.inputs[1].item<double>();
  }

  // Fills the placeholder `result` from `x`, and returns whether all of it is in range.
  bool add_up(const Call& call, const Tensor& x, const Tensor& result) const {
    // Single elements pass through a fold untouched.
    const bool squares_first = takes_squares() && reduced_count(x.sizes(), call.attributes[0]) == 1;
    const Tensor squares = squares_first ? x * x : Tensor();
    const Tensor* terms = squares_first ? &squares : &x;
    compute_fold({*this, call.attributes, {&terms, 1}}, result,
                 takes_squares() ? kernels::Fold::SumOfSquares : kernels::Fold::Sum, 0);
    return kernels::finish_sums(result, divisor_of(call), kind_ == Total::RootOfSquares, least(x.dtype()));
  }

  Total kind_;
};

// In the order of `Total`.
constexpr std::array kTotals = {Totals("sum", Total::Sum), Totals("mean", Total::Mean),
                                Totals("mean_square", Total::MeanSquare),
                                Totals("root_of_squares", Total::RootOfSquares)};

}  // namespace

Tensor total(Total kind, const Tensor& x, core::DimSet dims, bool keepdim, double divisor) {
  const Totals& primitive = kTotals[static_cast<size_t>(kind)];
  const core::DimSet dropped = keepdim ? 0 : dims;
  if (kind == Total::Sum) return apply(primitive, {dims, dropped}, x);
  return apply(primitive, {dims, dropped}, x, core::constant(divisor, core::wide_dtype(x.dtype())));
}

}  // namespace eagre::ops
