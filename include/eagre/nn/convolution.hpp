// Convolutions and their transposes, in one, two and three dims.
#pragma once

#include "eagre/nn/extent.hpp"
#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// Sizes as in `Extent`, or "valid" or "same".
template <size_t Dims>
struct Padding {
  template <std::integral... Sizes>
  Padding(Sizes... counts) : sizes(counts...) {}
  template <size_t Length>
  Padding(const char (&rule)[Length]) : name(rule) {}

  Extent<Dims> sizes = 0;
  std::string name;
};

/// The options of `Conv1d`, `Conv2d` and `Conv3d`.
template <size_t Dims>
struct ConvOptions {
  Extent<Dims> stride = 1;
  Padding<Dims> padding = 0;
  Extent<Dims> dilation = 1;
  int64_t groups = 1;
  bool bias = true;
  std::string padding_mode = "zeros";  ///< Or "reflect", "replicate" or "circular".
};

/// A convolution of `[batch, channels, ...]` inputs.
template <size_t Dims>
class Conv final : public Module<Conv<Dims>> {
 public:
  Conv(int64_t in_channels, int64_t out_channels, Extent<Dims> kernel_size, ConvOptions<Dims> options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string type_name() const override;
  std::string extra_repr() const override;

  Parameter weight, bias;

 private:
  ConvOptions<Dims> options_;
  std::vector<int64_t> border_;  ///< What `pad` adds first, unless the convolution pads by itself.
};

using Conv1d = Conv<1>;
using Conv2d = Conv<2>;
using Conv3d = Conv<3>;

/// The options of `ConvTranspose1d`, `ConvTranspose2d` and `ConvTranspose3d`.
template <size_t Dims>
struct ConvTransposeOptions {
  Extent<Dims> stride = 1;
  Extent<Dims> padding = 0;
  Extent<Dims> output_padding = 0;
  int64_t groups = 1;
  bool bias = true;
  Extent<Dims> dilation = 1;
};

/// The transpose of a convolution, which enlarges its input by `stride`.
template <size_t Dims>
class ConvTranspose final : public Module<ConvTranspose<Dims>> {
 public:
  ConvTranspose(int64_t in_channels, int64_t out_channels, Extent<Dims> kernel_size,
                ConvTransposeOptions<Dims> options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string type_name() const override;
  std::string extra_repr() const override;

  Parameter weight, bias;

 private:
  ConvTransposeOptions<Dims> options_;
};

using ConvTranspose1d = ConvTranspose<1>;
using ConvTranspose2d = ConvTranspose<2>;
using ConvTranspose3d = ConvTranspose<3>;

}  // namespace eagre::nn
