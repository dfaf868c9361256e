#include "eagre/nn/padding.hpp"

#include "core/failure.hpp"
#include "eagre/ops/resample.hpp"

namespace eagre::nn {
namespace {

struct Border {
  std::string_view name, mode;
};

// In the order of `PadKind`.
constexpr std::array<Border, 5> kBorders = {{{"Zero", "constant"},
                                             {"Constant", "constant"},
                                             {"Reflection", "reflect"},
                                             {"Replication", "replicate"},
                                             {"Circular", "circular"}}};

const Border& border_of(PadKind kind) { return kBorders[static_cast<size_t>(kind)]; }

}  // namespace

template <PadKind Kind, size_t Dims>
Tensor Pad<Kind, Dims>::forward(const Tensor& input) const {
  return pad(input, padding_, border_of(Kind).mode, value_);
}

template <PadKind Kind, size_t Dims>
std::string Pad<Kind, Dims>::type_name() const {
  return core::text(border_of(Kind).name, "Pad", Dims, "d");
}

template <PadKind Kind, size_t Dims>
std::string Pad<Kind, Dims>::extra_repr() const {
  return core::text(IntArrayRef(padding_), Kind == PadKind::Constant ? core::text(", value=", value_) : "");
}

template class Pad<PadKind::Zero, 1>;
template class Pad<PadKind::Zero, 2>;
template class Pad<PadKind::Zero, 3>;
template class Pad<PadKind::Constant, 1>;
template class Pad<PadKind::Constant, 2>;
template class Pad<PadKind::Constant, 3>;
template class Pad<PadKind::Reflection, 1>;
template class Pad<PadKind::Reflection, 2>;
template class Pad<PadKind::Reflection, 3>;
template class Pad<PadKind::Replication, 1>;
template class Pad<PadKind::Replication, 2>;
template class Pad<PadKind::Replication, 3>;
template class Pad<PadKind::Circular, 1>;
template class Pad<PadKind::Circular, 2>;
template class Pad<PadKind::Circular, 3>;

}  // namespace eagre::nn
