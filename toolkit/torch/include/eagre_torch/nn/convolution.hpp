// Convolutions and their transposes: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

/// Sizes, or `kValid` or `kSame`.
template <size_t Dims>
struct ConvPadding : ExpandingArray<Dims> {
  using ExpandingArray<Dims>::ExpandingArray;
  ConvPadding(ExpandingArray<Dims> sizes) : ExpandingArray<Dims>(sizes) {}
  ConvPadding(Choice named) : ExpandingArray<Dims>(0), rule(named) {}

  optional<Choice> rule;
};

template <size_t Dims>
struct ConvOptions {
  using padding_mode_t = Choice;
  using padding_t = ConvPadding<Dims>;

  ConvOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<Dims> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  std::string describe() const;
  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<Dims>, kernel_size);
  TORCH_ARG(ExpandingArray<Dims>, stride) = 1;
  TORCH_ARG(ConvPadding<Dims>, padding) = 0;
  TORCH_ARG(ExpandingArray<Dims>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(Choice, padding_mode) = kZeros;
};
using Conv1dOptions = ConvOptions<1>;
using Conv2dOptions = ConvOptions<2>;
using Conv3dOptions = ConvOptions<3>;

template <size_t Dims>
struct ConvTransposeOptions {
  using padding_mode_t = Choice;

  ConvTransposeOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<Dims> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  std::string describe() const;
  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<Dims>, kernel_size);
  TORCH_ARG(ExpandingArray<Dims>, stride) = 1;
  TORCH_ARG(ExpandingArray<Dims>, padding) = 0;
  TORCH_ARG(ExpandingArray<Dims>, output_padding) = 0;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(ExpandingArray<Dims>, dilation) = 1;
  TORCH_ARG(Choice, padding_mode) = kZeros;
};
using ConvTranspose1dOptions = ConvTransposeOptions<1>;
using ConvTranspose2dOptions = ConvTransposeOptions<2>;
using ConvTranspose3dOptions = ConvTransposeOptions<3>;

namespace functional {

template <size_t Dims>
struct ConvFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<Dims>, stride) = 1;
  TORCH_ARG(ConvPadding<Dims>, padding) = 0;
  TORCH_ARG(ExpandingArray<Dims>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};
using Conv1dFuncOptions = ConvFuncOptions<1>;
using Conv2dFuncOptions = ConvFuncOptions<2>;
using Conv3dFuncOptions = ConvFuncOptions<3>;

template <size_t Dims>
struct ConvTransposeFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<Dims>, stride) = 1;
  TORCH_ARG(ExpandingArray<Dims>, padding) = 0;
  TORCH_ARG(ExpandingArray<Dims>, output_padding) = 0;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(ExpandingArray<Dims>, dilation) = 1;
};
using ConvTranspose1dFuncOptions = ConvTransposeFuncOptions<1>;
using ConvTranspose2dFuncOptions = ConvTransposeFuncOptions<2>;
using ConvTranspose3dFuncOptions = ConvTransposeFuncOptions<3>;

Tensor conv1d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<1>& options = {});
Tensor conv2d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<2>& options = {});
Tensor conv3d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<3>& options = {});
Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<1>& options = {});
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<2>& options = {});
Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<3>& options = {});

}  // namespace functional

namespace detail {

template <size_t Dims>
struct Convolution : Layer<ConvOptions<Dims>> {
  using Layer<ConvOptions<Dims>>::Layer;

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input) const;

  Tensor weight, bias;
};

template <size_t Dims>
struct TransposedConvolution : Layer<ConvTransposeOptions<Dims>> {
  using Layer<ConvTransposeOptions<Dims>>::Layer;

  void reset() override;
  void reset_parameters();
  /// An `output_size` takes the place of the options' `output_padding`.
  Tensor forward(const Tensor& input, const optional<IntArrayRef>& output_size = nullopt) const;

  Tensor weight, bias;
};

}  // namespace detail

EAGRE_TORCH_LAYER(Conv1d, detail::Convolution<1>);
EAGRE_TORCH_LAYER(Conv2d, detail::Convolution<2>);
EAGRE_TORCH_LAYER(Conv3d, detail::Convolution<3>);
EAGRE_TORCH_LAYER(ConvTranspose1d, detail::TransposedConvolution<1>);
EAGRE_TORCH_LAYER(ConvTranspose2d, detail::TransposedConvolution<2>);
EAGRE_TORCH_LAYER(ConvTranspose3d, detail::TransposedConvolution<3>);

}  // namespace torch::nn
