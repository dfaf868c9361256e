// Dropouts: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

struct DropoutOptions {
  DropoutOptions(double p = 0.5) : p_(p) {}
  std::string describe() const { return detail::settings("p=", p_, ", inplace=", inplace_); }
  TORCH_ARG(double, p);
  TORCH_ARG(bool, inplace) = false;
};
using Dropout2dOptions = DropoutOptions;
using Dropout3dOptions = DropoutOptions;
using AlphaDropoutOptions = DropoutOptions;
using FeatureAlphaDropoutOptions = DropoutOptions;

namespace functional {

template <bool TrainsByDefault>
struct DroppingOptions {
  TORCH_ARG(double, p) = 0.5;
  TORCH_ARG(bool, training) = TrainsByDefault;
  TORCH_ARG(bool, inplace) = false;
};
using DropoutFuncOptions = DroppingOptions<true>;
using Dropout2dFuncOptions = DropoutFuncOptions;
using Dropout3dFuncOptions = DropoutFuncOptions;
using AlphaDropoutFuncOptions = DroppingOptions<false>;
using FeatureAlphaDropoutFuncOptions = AlphaDropoutFuncOptions;

Tensor dropout(const Tensor& input, const DropoutFuncOptions& options = {});
Tensor dropout2d(const Tensor& input, const DropoutFuncOptions& options = {});
Tensor dropout3d(const Tensor& input, const DropoutFuncOptions& options = {});
Tensor alpha_dropout(const Tensor& input, const AlphaDropoutFuncOptions& options = {});
Tensor feature_alpha_dropout(const Tensor& input, const AlphaDropoutFuncOptions& options = {});

}  // namespace functional

namespace detail {

Tensor drop(Tensor (*op)(const Tensor&, double, bool), const Tensor& input, double p, bool training,
            bool in_place);

template <auto Op>
struct Dropping : Layer<DropoutOptions> {
  using Layer::Layer;

  void reset() override {
    if (!(options.p() >= 0 && options.p() <= 1))
      fail("Dropout", "expected a probability from 0 to 1, got ", options.p());
  }
  Tensor forward(const Tensor& input) const {
    const eagre::CellGuard cell = open_cell();
    return drop(Op, input, options.p(), is_training(), options.inplace());
  }
};

}  // namespace detail

EAGRE_TORCH_LAYER(Dropout, detail::Dropping<eagre::dropout>);
EAGRE_TORCH_LAYER(Dropout2d, detail::Dropping<eagre::dropout2d>);
EAGRE_TORCH_LAYER(Dropout3d, detail::Dropping<eagre::dropout3d>);
EAGRE_TORCH_LAYER(AlphaDropout, detail::Dropping<eagre::alpha_dropout>);
EAGRE_TORCH_LAYER(FeatureAlphaDropout, detail::Dropping<eagre::feature_alpha_dropout>);

}  // namespace torch::nn
