#include "eagre/nn/dropout.hpp"

#include <array>

#include "eagre/ops/random.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

struct Variant {
  std::string_view name;
  Tensor (*drop)(const Tensor& input, double p, bool train);
};

// In the order of `DropoutKind`.
constexpr std::array<Variant, 6> kVariants = {{{"Dropout", dropout},
                                               {"Dropout1d", dropout1d},
                                               {"Dropout2d", dropout2d},
                                               {"Dropout3d", dropout3d},
                                               {"AlphaDropout", alpha_dropout},
                                               {"FeatureAlphaDropout", feature_alpha_dropout}}};

const Variant& variant_of(DropoutKind kind) { return kVariants[static_cast<size_t>(kind)]; }

}  // namespace

template <DropoutKind Kind>
BasicDropout<Kind>::BasicDropout(double p) : p_(dropout_probability(variant_of(Kind).name, p)) {}

template <DropoutKind Kind>
Tensor BasicDropout<Kind>::forward(const Tensor& input) const {
  return variant_of(Kind).drop(input, p_, this->is_training());
}

template <DropoutKind Kind>
std::string BasicDropout<Kind>::type_name() const {
  return std::string(variant_of(Kind).name);
}

template <DropoutKind Kind>
std::string BasicDropout<Kind>::extra_repr() const {
  return core::text("p=", p_);
}

template class BasicDropout<DropoutKind::Elements>;
template class BasicDropout<DropoutKind::Channels1d>;
template class BasicDropout<DropoutKind::Channels2d>;
template class BasicDropout<DropoutKind::Channels3d>;
template class BasicDropout<DropoutKind::Alpha>;
template class BasicDropout<DropoutKind::FeatureAlpha>;

}  // namespace eagre::nn
