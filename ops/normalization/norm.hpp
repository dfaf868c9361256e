// The fused primitive behind batch, instance, group, layer and RMS normalisation.
#pragma once

#include <string_view>

#include "kernels/norm/norm.hpp"

namespace eagre::ops {

enum class NormKind : uint8_t {
  Channels,  ///< Dimension 1 holds the channels.
  Rows,      ///< The last dimensions do, and each row of them is a set of its own.
  RowsAboutZero,
};

struct Normalized {
  Tensor result;
  /// Of shape [sets, groups], without history. They are undefined if the input is empty.
  Tensor mean;
  Tensor variance;
};

/// `weight` and `bias` are optional, and have passed `check_norm_parameter`.
Normalized apply_norm(std::string_view op, NormKind kind, const kernels::NormShape& shape, const Tensor& x,
                      const Tensor& weight, const Tensor& bias, double epsilon);

/// Refuses an optional weight, bias or statistic that does not have `sizes`, or a dtype that suits `x`.
void check_norm_parameter(std::string_view op, std::string_view name, const Tensor& parameter,
                          IntArrayRef sizes, const Tensor& x);

/// For kernels: `x` in row-major or channels-last memory, copied only if it is in neither.
Tensor with_dense_channels(const Tensor& x);

}  // namespace eagre::ops
