// Layers that drop values at random while training, and do nothing otherwise.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The dropout ops of `eagre/ops/random.hpp`.
enum class DropoutKind : uint8_t { Elements, Channels1d, Channels2d, Channels3d, Alpha, FeatureAlpha };

/// Drops each element, or each channel, with probability `p`.
template <DropoutKind Kind>
class BasicDropout final : public Module<BasicDropout<Kind>> {
 public:
  explicit BasicDropout(double p = 0.5);

  Tensor forward(const Tensor& input) const;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  bool depends_on_mode() const override { return true; }

  double p_;
};

using Dropout = BasicDropout<DropoutKind::Elements>;
using Dropout1d = BasicDropout<DropoutKind::Channels1d>;
using Dropout2d = BasicDropout<DropoutKind::Channels2d>;
using Dropout3d = BasicDropout<DropoutKind::Channels3d>;
using AlphaDropout = BasicDropout<DropoutKind::Alpha>;
using FeatureAlphaDropout = BasicDropout<DropoutKind::FeatureAlpha>;

}  // namespace eagre::nn
