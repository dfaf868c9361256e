// Householder's reflections. Each is `I - v^T v` for a row `v` whose squares add up to two, or to zero if it
// changes nothing. A series of them is a block of such rows, in which row `k` is zero before column `k`.
//
// They act on lines, which are the columns of a matrix, stored as the rows of a block.
#pragma once

#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

/// `v = scale * (x - image * e1)`.
struct Reflection {
  double image, scale;
};

/// Writes to the zeroed `v` the reflection that leaves `x` only its first element, which becomes `image`.
/// The largest element of the matrix must be near one.
Reflection make_reflection(double* v, const double* x, int64_t count);

enum class Order : uint8_t { Forward, Backward };

/// Applies a series to each line.
void reflect(const Block& lines, const Block& reflections, Order order);

/// Replaces `lines` with those of R, where the matrix is Q R. The zeroed `reflections` receive the series
/// that gives Q when applied backward. They are as many as the lines, or as their length if that is less.
void triangularise(const Block& lines, const Block& reflections);

/// Writes to the zeroed `lines` the leading columns of that Q.
void multiply_out(const Block& lines, const Block& reflections);

}  // namespace eagre::kernels
