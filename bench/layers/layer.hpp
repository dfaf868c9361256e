// One layer of a real network, as the three passes of a training step and each way to run them.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace layers {

using Run = std::function<void()>;

/// The weight changes between calls, as it does in training.
struct Pass {
  Run chosen;  ///< As an op does it.
  Run own;     ///< By Eagre's own kernel.
  /// By oneDNN as Eagre calls it. Returns false at once where that has only its reference loops.
  std::function<bool()> onednn;
  Run plain;  ///< By oneDNN alone, with all set up and the weight already in the layout that it likes.
};

/// The forward pass, the input's gradient and the weight's gradient.
using Passes = std::array<Pass, 3>;

struct Layer {
  std::string name;
  /// With this much added to a size that varies in real use, such as the length of a sequence.
  std::function<Passes(int64_t extra)> make;
};

std::vector<Layer> convolutions();
std::vector<Layer> products();

}  // namespace layers
