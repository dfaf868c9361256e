// Convolution, pooling and resizing of `[batch, channels, ...]` arrays, by their definitions.
#pragma once

#include "support/op_table/plain/array.hpp"

namespace op_table::plain {

/// The same in every spatial dim.
struct Window {
  Int stride = 1;
  Int padding = 0;
  Int dilation = 1;
  Int groups = 1;
};

using LaneReduction = double (*)(const Lane&);

Array convolve(const Array& input, const Array& weight, Window window);
Array convolve_transposed(const Array& input, const Array& weight, Window window, Int output_padding);
Array plus_channel_bias(const Array& input, const Array& bias);

/// `combine` of the elements of each window that are not padding.
Array pool(Array input, Int kernel, Window window, LaneReduction combine);
Array adaptive_pool(Array input, const Shape& output_size, LaneReduction combine);

/// The value of a lane at a position that may lie between its elements or outside them.
using Interpolation = double (*)(const Lane&, double);
double linear_at(const Lane& lane, double position);
double cubic_at(const Lane& lane, double position);
double nearest_at(const Lane& lane, double position);

Array resize(Array input, const Shape& output_size, Interpolation value_at, bool align_corners = false);

}  // namespace op_table::plain
