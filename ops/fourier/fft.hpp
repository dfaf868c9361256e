#pragma once

#include "eagre/ops/fft.hpp"

namespace eagre::ops {

/// `fft::rfft(frames * window)` in one pass. The window has the dtype of the frames, and the size of their
/// last dimension.
Tensor windowed_rfft(const Tensor& frames, const Tensor& window, fft::Norm norm);

}  // namespace eagre::ops
