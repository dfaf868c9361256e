// Rotary position embeddings (Su et al., 2021).
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The turns that belong to some positions. One serves the queries and the keys of every layer.
struct Rotation {
  /// Turns pairs of features of `[..., heads, length, width]`, and keeps the dtype. Features beyond those of
  /// the embedding stay as they are.
  Tensor operator()(const Tensor& heads) const;

  auto tensors() { return std::tie(cos, sin); }

  Tensor cos, sin;  ///< float64, of shape `[length, pairs]` or `[batch, 1, length, pairs]`.
  bool interleaved = false;
};

/// The options of `RotaryEmbedding`.
struct RotaryOptions {
  double base = 10000;  ///< Pair `i` of `n` turns by `base ^ (-i / n)` radians from a position to the next.
  /// Whether a pair is two neighbours, as in GPT-J, rather than a feature of each half, as in Llama.
  bool interleaved = false;
};

/// Gives the `Rotation` of positions `[length]` or `[batch, length]`. The product of a query and a key that
/// have been turned depends on their positions only through the distance between them.
class RotaryEmbedding final : public Module<RotaryEmbedding> {
 public:
  explicit RotaryEmbedding(int64_t dim, RotaryOptions options = {});

  Rotation forward(const Tensor& positions) const;
  std::string extra_repr() const override;

  /// The radians by which each pair turns for each position. Assign others to stretch a model's context. They
  /// are no buffer, so `to` cannot round them and `state_dict` leaves them out.
  Tensor frequencies;

 private:
  bool interleaved_;
};

}  // namespace eagre::nn
