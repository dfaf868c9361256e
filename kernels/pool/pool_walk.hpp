// The order in which the pooling kernels visit windows.
#pragma once

#include <span>
#include <vector>

#include "kernels/pool/pool.hpp"

namespace eagre::kernels {

/// One task's share of a pool: some rows of the output, counted through all samples, and a band of channels.
struct PoolPart {
  const PoolGeometry& geometry;
  int64_t channels;
  int64_t first_row;
  int64_t end_row;
  int64_t first_channel;
  int64_t end_channel;
};

/// Steps through the windows of a part. Offsets count elements, and are those of channel 0.
class PoolWalk {
 public:
  explicit PoolWalk(const PoolPart& part)
      : part_(part),
        row_(part.first_row - 1),
        width_(std::ssize(part.geometry[2].windows)),
        column_(width_) {}

  /// Moves to the next window, or to the first. Returns false after the last.
  bool next() {
    if (++column_ >= width_ && !next_row()) return false;
    across_ = &part_.geometry[2].windows[column_];
    if (across_->count != listed_columns_) list_taps();
    return true;
  }

  int64_t output() const { return (row_ * width_ + column_) * part_.channels; }
  /// Where the window starts in the input.
  int64_t input() const { return (row_start_ + across_->first) * part_.channels; }
  /// The window's elements, from its start.
  std::span<const int64_t> taps() const { return taps_; }
  int64_t divisor() const { return deep_->divisor * down_->divisor * across_->divisor; }

 private:
  bool next_row();
  void list_taps();

  PoolPart part_;
  int64_t row_;
  int64_t width_;
  int64_t column_;
  int64_t row_start_ = 0;
  const PoolWindow* deep_ = nullptr;
  const PoolWindow* down_ = nullptr;
  const PoolWindow* across_ = nullptr;
  // Neighbouring windows mostly have one shape, and so share one list.
  int64_t listed_columns_ = -1;
  std::vector<int64_t> taps_;
};

}  // namespace eagre::kernels
