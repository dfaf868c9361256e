// The normalisations of each row of the last dimensions.
#include <limits>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops/normalization.hpp"
#include "ops/normalization/norm.hpp"

namespace eagre {
namespace ops {
namespace {

Tensor normalize_rows(std::string_view op, NormKind kind, const Tensor& x, IntArrayRef row,
                      const Tensor& weight, const Tensor& bias, double epsilon) {
  const IntArrayRef sizes = x.sizes();
  if (row.empty() || row.size() > sizes.size() || !(sizes.slice(sizes.size() - row.size()) == row))
    fail(op, "normalized_shape ", row, " is not one or more of the last sizes of the input's shape ", sizes);
  check_norm_parameter(op, "weight", weight, row, x);
  check_norm_parameter(op, "bias", bias, row, x);
  const int64_t rows = core::product(sizes.slice(0, sizes.size() - row.size()));
  return apply_norm(op, kind, {rows, 1, 1, core::product(row), 1}, x, weight, bias, epsilon).result;
}

}  // namespace
}  // namespace ops

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, const Tensor& weight, const Tensor& bias,
                  double eps) {
  return ops::normalize_rows("layer_norm", ops::NormKind::Rows, input, normalized_shape, weight, bias, eps);
}

Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape, const Tensor& weight,
                std::optional<double> eps) {
  const double machine_epsilon = input.dtype() == kFloat64 ? std::numeric_limits<double>::epsilon()
                                                           : std::numeric_limits<float>::epsilon();
  return ops::normalize_rows("rms_norm", ops::NormKind::RowsAboutZero, input, normalized_shape, weight, {},
                             eps.value_or(machine_epsilon));
}

}  // namespace eagre
