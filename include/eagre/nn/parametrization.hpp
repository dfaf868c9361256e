// Layers whose `weight` is computed at each call. They have the keys of `torch.nn.utils.parametrizations`.
#pragma once

#include "eagre/nn/convolution.hpp"

namespace eagre::nn {

/// The options of `WeightNorm`.
struct WeightNormOptions {
  std::optional<int64_t> dim = 0;  ///< Each of its slices has a length. Without a dim, the whole has one.
};

/// The options of `SpectralNorm`.
struct SpectralNormOptions {
  int64_t n_power_iterations = 1;
  double eps = 1e-12;
  std::optional<int64_t> dim;  ///< The dim of the outputs: by default 0, or 1 in a transposed convolution.
};

/// A weight as a length and a direction (Salimans and Kingma, 2016).
class WeightNormState {
 public:
  Parameter weight_g, weight_v;

 protected:
  WeightNormState(const Tensor& weight, WeightNormOptions options);
  Tensor compute_weight(bool is_training) const;
  bool is_trainable() const { return weight_g.requires_grad() || weight_v.requires_grad(); }
  Members weight_members();

 private:
  std::optional<int64_t> dim_;
};

/// A weight over its largest singular value, whose vectors each call refines while training (Miyato et al.,
/// 2018).
class SpectralNormState {
 public:
  Parameter weight_orig;
  Tensor weight_u, weight_v;

 protected:
  SpectralNormState(const Tensor& weight, SpectralNormOptions options);
  Tensor compute_weight(bool is_training) const;
  bool is_trainable() const { return weight_orig.requires_grad(); }
  Members weight_members();

 private:
  Tensor as_matrix(const Tensor& weight) const;
  void refine(int64_t iterations) const;

  SpectralNormOptions options_;
};

/// What `WeightNorm` and `SpectralNorm` share. The other parts of the layer keep their keys.
template <class Self, class Inner, class State>
class Parametrized : public Module<Self>, public State {
 public:
  template <class... Arguments>
  auto forward(const Arguments&... arguments) const {
    Inner layer = layer_;
    if (layer.is_training() != this->is_training()) layer.train(this->is_training());
    static_cast<Tensor&>(layer.weight) = this->compute_weight(this->is_training());
    return layer.forward(arguments...);
  }

  /// The layer with the weight that it has now, as PyTorch's `remove_parametrizations` leaves it.
  Inner plain() const {
    Inner layer = layer_;
    layer.weight = Parameter(this->compute_weight(/*is_training=*/false), this->is_trainable());
    return layer;
  }

  Members members() override {
    Members all = layer_.members();
    for (Member& member : this->weight_members()) all.push_back(std::move(member));
    return all;
  }
  std::string type_name() const override { return "Parametrized" + layer_.type_name(); }
  std::string extra_repr() const override { return plain().extra_repr(); }

 protected:
  template <class Options>
  Parametrized(Inner layer, const Options& options) : State(layer.weight, options), layer_(std::move(layer)) {
    layer_.weight = Parameter();
  }

 private:
  Inner layer_;
};

/// Any layer that has a `weight`, with weight normalisation: `WeightNorm<Conv1d> conv{Conv1d(8, 8, 3)}`.
template <class Inner>
class WeightNorm final : public Parametrized<WeightNorm<Inner>, Inner, WeightNormState> {
 public:
  explicit WeightNorm(Inner layer, WeightNormOptions options = {})
      : WeightNorm::Parametrized(std::move(layer), options) {}
};

/// Any layer that has a `weight`, with spectral normalisation.
template <class Inner>
class SpectralNorm final : public Parametrized<SpectralNorm<Inner>, Inner, SpectralNormState> {
 public:
  explicit SpectralNorm(Inner layer, SpectralNormOptions options = {})
      : SpectralNorm::Parametrized(std::move(layer), with_dim(options)) {}

 private:
  static SpectralNormOptions with_dim(SpectralNormOptions options) {
    constexpr bool kIsTransposed = std::same_as<Inner, ConvTranspose1d> ||
                                   std::same_as<Inner, ConvTranspose2d> ||
                                   std::same_as<Inner, ConvTranspose3d>;
    if (!options.dim) options.dim = kIsTransposed ? 1 : 0;
    return options;
  }
};

}  // namespace eagre::nn
