// Layers that pad the last one, two or three dims.
#pragma once

#include "eagre/nn/extent.hpp"
#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// What fills the border.
enum class PadKind : uint8_t { Zero, Constant, Reflection, Replication, Circular };

/// `pad`, with one count for all sides or, from the last dim backwards, a count before and after each.
template <PadKind Kind, size_t Dims>
class Pad final : public Module<Pad<Kind, Dims>> {
 public:
  explicit Pad(Extent<2 * Dims> padding) requires(Kind != PadKind::Constant) : padding_(padding) {}
  Pad(Extent<2 * Dims> padding, double value) requires(Kind == PadKind::Constant)
      : padding_(padding), value_(value) {}

  Tensor forward(const Tensor& input) const;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  Extent<2 * Dims> padding_;
  double value_ = 0;
};

using ZeroPad1d = Pad<PadKind::Zero, 1>;
using ZeroPad2d = Pad<PadKind::Zero, 2>;
using ZeroPad3d = Pad<PadKind::Zero, 3>;
using ConstantPad1d = Pad<PadKind::Constant, 1>;
using ConstantPad2d = Pad<PadKind::Constant, 2>;
using ConstantPad3d = Pad<PadKind::Constant, 3>;
using ReflectionPad1d = Pad<PadKind::Reflection, 1>;
using ReflectionPad2d = Pad<PadKind::Reflection, 2>;
using ReflectionPad3d = Pad<PadKind::Reflection, 3>;
using ReplicationPad1d = Pad<PadKind::Replication, 1>;
using ReplicationPad2d = Pad<PadKind::Replication, 2>;
using ReplicationPad3d = Pad<PadKind::Replication, 3>;
using CircularPad1d = Pad<PadKind::Circular, 1>;
using CircularPad2d = Pad<PadKind::Circular, 2>;
using CircularPad3d = Pad<PadKind::Circular, 3>;

}  // namespace eagre::nn
