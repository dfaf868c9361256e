// Ops on a table of weights, other than `linear` and `embedding`.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// `input1 @ weight[i] @ input2 + bias[i]` for each output `i`, along the last dims of the inputs.
Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, const Tensor& bias = {});

/// The "sum", "mean" or "max" of the rows of `weight` in each bag, and zeros for an empty one. A bag is a row
/// of 2-d `indices`, or the part of 1-d ones from one of the `offsets` to the next. With
/// `include_last_offset` the last offset only ends a bag. A sum may be weighted. An index that is
/// `padding_idx` is in no bag.
Tensor embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets = {},
                     std::string_view mode = "mean", const Tensor& per_sample_weights = {},
                     bool include_last_offset = false, std::optional<int64_t> padding_idx = {});

/// Shortens the rows that `indices` names to a norm of `max_norm`, if they are longer. It is not recorded.
const Tensor& embedding_renorm_(const Tensor& self, const Tensor& indices, double max_norm,
                                double norm_type = 2);

}  // namespace eagre
