#include "core/failure.hpp"
#include "eagre/ops.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"

namespace eagre {

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, const Tensor& bias) {
  if (weight.dim() != 3 || input1.dim() == 0 || input2.dim() == 0 ||
      ops::leading_sizes(input1, 1) != ops::leading_sizes(input2, 1) || input1.size(-1) != weight.size(1) ||
      input2.size(-1) != weight.size(2)) {
    fail("bilinear", "expected shapes [..., in1] and [..., in2], and a weight of [out, in1, in2], got ",
         input1.sizes(), ", ", input2.sizes(), " and ", weight.sizes());
  }
  if (bias.defined() && bias.sizes() != weight.sizes().slice(0, 1))
    fail("bilinear", "expected a bias of shape [", weight.size(0), "], got ", bias.sizes());
  ops::check_factor_dtypes("bilinear", ops::lowered_dtype(input1.dtype()),
                           ops::lowered_dtype(input2.dtype()));
  // One large product does nearly all the work. Its other operand or its result is the large temporary.
  if (weight.size(2) <= weight.size(0))
    return linear(flatten(unsqueeze(input1, -1) * unsqueeze(input2, -2), -2), flatten(weight, 1), bias);
  const Tensor halves = unflatten(linear(input2, flatten(weight, 0, 1)), -1, weight.sizes().slice(0, 2));
  const Tensor result = sum(halves * unsqueeze(ops::lowered(input1), -2), -1);
  return bias.defined() ? result + ops::lowered(bias) : result;
}

}  // namespace eagre
