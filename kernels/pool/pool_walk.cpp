#include "kernels/pool/pool_walk.hpp"

namespace eagre::kernels {

bool PoolWalk::next_row() {
  if (++row_ >= part_.end_row) return false;
  const auto& [depth, height, width] = part_.geometry;
  const int64_t plane = row_ / std::ssize(height.windows);
  const int64_t sample = plane / std::ssize(depth.windows);
  const PoolWindow& deep = depth.windows[plane % std::ssize(depth.windows)];
  const PoolWindow& down = height.windows[row_ % std::ssize(height.windows)];
  if (deep_ != nullptr && (deep.count != deep_->count || down.count != down_->count)) listed_columns_ = -1;
  deep_ = &deep;
  down_ = &down;
  row_start_ = ((sample * depth.input_size + deep.first) * height.input_size + down.first) * width.input_size;
  column_ = 0;
  return true;
}

void PoolWalk::list_taps() {
  const auto& [depth, height, width] = part_.geometry;
  taps_.clear();
  for (int64_t d = 0; d < deep_->count; ++d) {
    for (int64_t h = 0; h < down_->count; ++h) {
      const int64_t row = (d * depth.dilation * height.input_size + h * height.dilation) * width.input_size;
      for (int64_t w = 0; w < across_->count; ++w)
        taps_.push_back((row + w * width.dilation) * part_.channels);
    }
  }
  listed_columns_ = across_->count;
}

}  // namespace eagre::kernels
