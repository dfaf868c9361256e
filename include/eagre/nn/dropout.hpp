// Layers that drop values at random while training, and do nothing otherwise.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// Zeroes each element with probability `p`, and scales the others by `1 / (1 - p)`.
class Dropout final : public Module<Dropout> {
 public:
  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& input) const;
  std::string extra_repr() const override;

 private:
  bool depends_on_mode() const override { return true; }

  double p_;
};

/// As `Dropout`, for whole channels of a `[batch, channels, height, width]` input.
class Dropout2d final : public Module<Dropout2d> {
 public:
  explicit Dropout2d(double p = 0.5);

  Tensor forward(const Tensor& input) const;
  std::string extra_repr() const override;

 private:
  bool depends_on_mode() const override { return true; }

  double p_;
};

}  // namespace eagre::nn
