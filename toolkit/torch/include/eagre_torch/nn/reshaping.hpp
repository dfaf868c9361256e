// Padding, resizing and changes of shape: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

struct FlattenOptions {
  std::string describe() const { return str("start_dim=", start_dim_, ", end_dim=", end_dim_); }
  TORCH_ARG(int64_t, start_dim) = 1;
  TORCH_ARG(int64_t, end_dim) = -1;
};

struct UnflattenOptions {
  UnflattenOptions(int64_t dim, std::vector<int64_t> sizes) : dim_(dim), sizes_(std::move(sizes)) {}
  TORCH_ARG(int64_t, dim);
  TORCH_ARG(std::vector<int64_t>, sizes);
};

/// Give either a size or a scale factor, for each spatial dim.
struct UpsampleOptions {
  using mode_t = Choice;

  std::string describe() const { return str("mode=", mode_); }
  TORCH_ARG(optional<std::vector<int64_t>>, size);
  TORCH_ARG(optional<std::vector<double>>, scale_factor);
  TORCH_ARG(Choice, mode) = kNearest;
  TORCH_ARG(optional<bool>, align_corners);
  TORCH_ARG(optional<bool>, recompute_scale_factor);
  TORCH_ARG(bool, antialias) = false;
};

struct PixelShuffleOptions {
  PixelShuffleOptions(int64_t upscale_factor) : upscale_factor_(upscale_factor) {}
  std::string describe() const { return str("upscale_factor=", upscale_factor_); }
  TORCH_ARG(int64_t, upscale_factor);
};

struct PixelUnshuffleOptions {
  PixelUnshuffleOptions(int64_t downscale_factor) : downscale_factor_(downscale_factor) {}
  std::string describe() const { return str("downscale_factor=", downscale_factor_); }
  TORCH_ARG(int64_t, downscale_factor);
};

struct UnfoldOptions {
  UnfoldOptions(ExpandingArray<2> kernel_size) : kernel_size_(kernel_size) {}
  TORCH_ARG(ExpandingArray<2>, kernel_size);
  TORCH_ARG(ExpandingArray<2>, dilation) = 1;
  TORCH_ARG(ExpandingArray<2>, padding) = 0;
  TORCH_ARG(ExpandingArray<2>, stride) = 1;
};

struct FoldOptions {
  FoldOptions(ExpandingArray<2> output_size, ExpandingArray<2> kernel_size)
      : output_size_(output_size), kernel_size_(kernel_size) {}
  TORCH_ARG(ExpandingArray<2>, output_size);
  TORCH_ARG(ExpandingArray<2>, kernel_size);
  TORCH_ARG(ExpandingArray<2>, dilation) = 1;
  TORCH_ARG(ExpandingArray<2>, padding) = 0;
  TORCH_ARG(ExpandingArray<2>, stride) = 1;
};

/// A count before and a count after each dim, from the last backwards.
template <size_t Dims>
struct PadOptions {
  PadOptions(ExpandingArray<2 * Dims> padding) : padding_(padding) {}
  std::string describe() const { return str("padding=", padding_); }
  TORCH_ARG(ExpandingArray<2 * Dims>, padding);
};
using ReflectionPad1dOptions = PadOptions<1>;
using ReflectionPad2dOptions = PadOptions<2>;
using ReflectionPad3dOptions = PadOptions<3>;
using ReplicationPad1dOptions = PadOptions<1>;
using ReplicationPad2dOptions = PadOptions<2>;
using ReplicationPad3dOptions = PadOptions<3>;
using ZeroPad1dOptions = PadOptions<1>;
using ZeroPad2dOptions = PadOptions<2>;
using ZeroPad3dOptions = PadOptions<3>;

template <size_t Dims>
struct ConstantPadOptions {
  ConstantPadOptions(ExpandingArray<2 * Dims> padding, double value) : padding_(padding), value_(value) {}
  std::string describe() const { return str("padding=", padding_, ", value=", value_); }
  TORCH_ARG(ExpandingArray<2 * Dims>, padding);
  TORCH_ARG(double, value);
};
using ConstantPad1dOptions = ConstantPadOptions<1>;
using ConstantPad2dOptions = ConstantPadOptions<2>;
using ConstantPad3dOptions = ConstantPadOptions<3>;

namespace functional {

using InterpolateFuncOptions = UpsampleOptions;
using PixelShuffleFuncOptions = PixelShuffleOptions;
using PixelUnshuffleFuncOptions = PixelUnshuffleOptions;
using UnfoldFuncOptions = UnfoldOptions;
using FoldFuncOptions = FoldOptions;

struct PadFuncOptions {
  using mode_t = Choice;

  PadFuncOptions(std::vector<int64_t> pad) : pad_(std::move(pad)) {}
  TORCH_ARG(std::vector<int64_t>, pad);
  TORCH_ARG(Choice, mode) = kConstant;
  TORCH_ARG(double, value) = 0;
};

struct GridSampleFuncOptions {
  using mode_t = Choice;
  using padding_mode_t = Choice;

  TORCH_ARG(Choice, mode) = kBilinear;
  TORCH_ARG(Choice, padding_mode) = kZeros;
  TORCH_ARG(optional<bool>, align_corners);
};

Tensor interpolate(const Tensor& input, const UpsampleOptions& options = {});
Tensor pixel_shuffle(const Tensor& input, const PixelShuffleOptions& options);
Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleOptions& options);
Tensor unfold(const Tensor& input, const UnfoldOptions& options);
Tensor fold(const Tensor& input, const FoldOptions& options);
Tensor pad(const Tensor& input, const PadFuncOptions& options);
Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleFuncOptions& options = {});
using eagre::affine_grid;

}  // namespace functional

namespace detail {

Tensor identity(const Tensor& input);
Tensor flatten(const Tensor& input, const FlattenOptions& options);
Tensor unflatten(const Tensor& input, const UnflattenOptions& options);

template <size_t Dims, const Choice& Mode>
Tensor pad(const Tensor& input, const PadOptions<Dims>& options) {
  return eagre::pad(input, options.padding(), Mode.name);
}
template <size_t Dims>
Tensor pad_with_value(const Tensor& input, const ConstantPadOptions<Dims>& options) {
  return eagre::constant_pad_nd(input, options.padding(), options.value());
}

template <size_t Dims, const Choice& Mode>
using Padding = Mapping<&pad<Dims, Mode>, PadOptions<Dims>>;

}  // namespace detail

EAGRE_TORCH_LAYER(Identity, detail::Mapping<detail::identity>);
EAGRE_TORCH_LAYER(Flatten, detail::Mapping<detail::flatten, FlattenOptions>);
EAGRE_TORCH_LAYER(Unflatten, detail::Mapping<detail::unflatten, UnflattenOptions>);
EAGRE_TORCH_LAYER(Upsample, detail::Mapping<functional::interpolate, UpsampleOptions>);
EAGRE_TORCH_LAYER(PixelShuffle, detail::Mapping<functional::pixel_shuffle, PixelShuffleOptions>);
EAGRE_TORCH_LAYER(PixelUnshuffle, detail::Mapping<functional::pixel_unshuffle, PixelUnshuffleOptions>);
EAGRE_TORCH_LAYER(Unfold, detail::Mapping<functional::unfold, UnfoldOptions>);
EAGRE_TORCH_LAYER(Fold, detail::Mapping<functional::fold, FoldOptions>);
EAGRE_TORCH_LAYER(ReflectionPad1d, detail::Padding<1, kReflect>);
EAGRE_TORCH_LAYER(ReflectionPad2d, detail::Padding<2, kReflect>);
EAGRE_TORCH_LAYER(ReflectionPad3d, detail::Padding<3, kReflect>);
EAGRE_TORCH_LAYER(ReplicationPad1d, detail::Padding<1, kReplicate>);
EAGRE_TORCH_LAYER(ReplicationPad2d, detail::Padding<2, kReplicate>);
EAGRE_TORCH_LAYER(ReplicationPad3d, detail::Padding<3, kReplicate>);
EAGRE_TORCH_LAYER(ZeroPad1d, detail::Padding<1, kConstant>);
EAGRE_TORCH_LAYER(ZeroPad2d, detail::Padding<2, kConstant>);
EAGRE_TORCH_LAYER(ZeroPad3d, detail::Padding<3, kConstant>);
EAGRE_TORCH_LAYER(ConstantPad1d, detail::Mapping<&detail::pad_with_value<1>, ConstantPadOptions<1>>);
EAGRE_TORCH_LAYER(ConstantPad2d, detail::Mapping<&detail::pad_with_value<2>, ConstantPadOptions<2>>);
EAGRE_TORCH_LAYER(ConstantPad3d, detail::Mapping<&detail::pad_with_value<3>, ConstantPadOptions<3>>);

}  // namespace torch::nn
