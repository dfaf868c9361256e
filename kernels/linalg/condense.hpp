// Reflects a matrix down to two diagonals. Its largest element must be near one.
#pragma once

#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

/// The diagonal of a square matrix, and the one above it, which is padded with a zero.
class Band {
 public:
  explicit Band(int64_t size) : numbers_(2, size) {}

  int64_t size() const { return numbers_.columns; }
  double& diagonal(int64_t i) const { return numbers_(0, i); }
  double& beside(int64_t i) const { return numbers_(1, i); }
  /// The diagonal as one column.
  Block values() const { return numbers_.rows_from(0, 1).transposed(); }

 private:
  Zeros numbers_;
};

/// For a symmetric matrix, which is overwritten. The square `reflections` receive a series that starts at
/// their second column.
void tridiagonalise(const Band& band, const Zeros& reflections, const Zeros& a);

/// For the `lines` of a matrix that is no wider than tall, which are overwritten. `left` has their shape, and
/// receives a series. The square `right` receives one that starts at its second column.
void bidiagonalise(const Band& band, const Zeros& left, const Zeros& right, const Zeros& lines);

}  // namespace eagre::kernels
