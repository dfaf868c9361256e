// Pools: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

template <size_t Dims>
struct MaxPoolOptions {
  MaxPoolOptions(ExpandingArray<Dims> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  std::string describe() const {
    return detail::settings("kernel_size=", kernel_size_, ", stride=", stride_, ", padding=", padding_,
                            ", dilation=", dilation_, ", ceil_mode=", ceil_mode_);
  }
  TORCH_ARG(ExpandingArray<Dims>, kernel_size);
  TORCH_ARG(ExpandingArray<Dims>, stride);
  TORCH_ARG(ExpandingArray<Dims>, padding) = 0;
  TORCH_ARG(ExpandingArray<Dims>, dilation) = 1;
  TORCH_ARG(bool, ceil_mode) = false;
};
using MaxPool1dOptions = MaxPoolOptions<1>;
using MaxPool2dOptions = MaxPoolOptions<2>;
using MaxPool3dOptions = MaxPoolOptions<3>;

template <size_t Dims>
struct AvgPoolOptions {
  AvgPoolOptions(ExpandingArray<Dims> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  std::string describe() const {
    return str("kernel_size=", kernel_size_, ", stride=", stride_, ", padding=", padding_);
  }
  TORCH_ARG(ExpandingArray<Dims>, kernel_size);
  TORCH_ARG(ExpandingArray<Dims>, stride);
  TORCH_ARG(ExpandingArray<Dims>, padding) = 0;
  TORCH_ARG(bool, ceil_mode) = false;
  TORCH_ARG(bool, count_include_pad) = true;
  TORCH_ARG(optional<int64_t>, divisor_override);
};
using AvgPool1dOptions = AvgPoolOptions<1>;
using AvgPool2dOptions = AvgPoolOptions<2>;
using AvgPool3dOptions = AvgPoolOptions<3>;

/// A size that is left out is that of the input.
template <size_t Dims>
struct AdaptivePoolOptions {
  using Sizes = ExpandingArray<Dims, optional<int64_t>>;

  AdaptivePoolOptions(Sizes output_size) : output_size_(output_size) {}
  std::string describe() const;
  TORCH_ARG(Sizes, output_size);
};
using AdaptiveAvgPool1dOptions = AdaptivePoolOptions<1>;
using AdaptiveAvgPool2dOptions = AdaptivePoolOptions<2>;
using AdaptiveAvgPool3dOptions = AdaptivePoolOptions<3>;
using AdaptiveMaxPool1dOptions = AdaptivePoolOptions<1>;
using AdaptiveMaxPool2dOptions = AdaptivePoolOptions<2>;
using AdaptiveMaxPool3dOptions = AdaptivePoolOptions<3>;

template <size_t Dims>
struct MaxUnpoolOptions {
  MaxUnpoolOptions(ExpandingArray<Dims> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  std::string describe() const {
    return str("kernel_size=", kernel_size_, ", stride=", stride_, ", padding=", padding_);
  }
  TORCH_ARG(ExpandingArray<Dims>, kernel_size);
  TORCH_ARG(ExpandingArray<Dims>, stride);
  TORCH_ARG(ExpandingArray<Dims>, padding) = 0;
  TORCH_ARG(optional<std::vector<int64_t>>, output_size);
};
using MaxUnpool1dOptions = MaxUnpoolOptions<1>;
using MaxUnpool2dOptions = MaxUnpoolOptions<2>;
using MaxUnpool3dOptions = MaxUnpoolOptions<3>;

namespace functional {

using MaxPool1dFuncOptions = MaxPoolOptions<1>;
using MaxPool2dFuncOptions = MaxPoolOptions<2>;
using MaxPool3dFuncOptions = MaxPoolOptions<3>;
using MaxUnpool1dFuncOptions = MaxUnpoolOptions<1>;
using MaxUnpool2dFuncOptions = MaxUnpoolOptions<2>;
using MaxUnpool3dFuncOptions = MaxUnpoolOptions<3>;
using AvgPool1dFuncOptions = AvgPoolOptions<1>;
using AvgPool2dFuncOptions = AvgPoolOptions<2>;
using AvgPool3dFuncOptions = AvgPoolOptions<3>;
using AdaptiveAvgPool1dFuncOptions = AdaptivePoolOptions<1>;
using AdaptiveAvgPool2dFuncOptions = AdaptivePoolOptions<2>;
using AdaptiveAvgPool3dFuncOptions = AdaptivePoolOptions<3>;
using AdaptiveMaxPool1dFuncOptions = AdaptivePoolOptions<1>;
using AdaptiveMaxPool2dFuncOptions = AdaptivePoolOptions<2>;
using AdaptiveMaxPool3dFuncOptions = AdaptivePoolOptions<3>;

Tensor max_pool1d(const Tensor& input, const MaxPoolOptions<1>& options);
Tensor max_pool2d(const Tensor& input, const MaxPoolOptions<2>& options);
Tensor max_pool3d(const Tensor& input, const MaxPoolOptions<3>& options);
std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& input, const MaxPoolOptions<1>& options);
std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& input, const MaxPoolOptions<2>& options);
std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& input, const MaxPoolOptions<3>& options);
Tensor avg_pool1d(const Tensor& input, const AvgPoolOptions<1>& options);
Tensor avg_pool2d(const Tensor& input, const AvgPoolOptions<2>& options);
Tensor avg_pool3d(const Tensor& input, const AvgPoolOptions<3>& options);
Tensor adaptive_avg_pool1d(const Tensor& input, const AdaptivePoolOptions<1>& options);
Tensor adaptive_avg_pool2d(const Tensor& input, const AdaptivePoolOptions<2>& options);
Tensor adaptive_avg_pool3d(const Tensor& input, const AdaptivePoolOptions<3>& options);
Tensor adaptive_max_pool1d(const Tensor& input, const AdaptivePoolOptions<1>& options);
Tensor adaptive_max_pool2d(const Tensor& input, const AdaptivePoolOptions<2>& options);
Tensor adaptive_max_pool3d(const Tensor& input, const AdaptivePoolOptions<3>& options);
std::tuple<Tensor, Tensor> adaptive_max_pool1d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<1>& options);
std::tuple<Tensor, Tensor> adaptive_max_pool2d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<2>& options);
std::tuple<Tensor, Tensor> adaptive_max_pool3d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<3>& options);
Tensor max_unpool1d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<1>& options);
Tensor max_unpool2d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<2>& options);
Tensor max_unpool3d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<3>& options);

}  // namespace functional

namespace detail {

template <auto Function, auto WithIndices, class Options>
struct MaxPooling : Mapping<Function, Options> {
  using Applying<Options, Function, Tensor>::Applying;

  std::tuple<Tensor, Tensor> forward_with_indices(const Tensor& input) const {
    const eagre::CellGuard cell = this->open_cell();
    return WithIndices(input, this->options);
  }
};

template <auto Function, class Options>
struct Unpooling : Layer<Options> {
  using Layer<Options>::Layer;

  Tensor forward(const Tensor& input, const Tensor& indices,
                 const optional<std::vector<int64_t>>& output_size = nullopt) const {
    const eagre::CellGuard cell = this->open_cell();
    return Function(input, indices,
                    output_size ? Options(this->options).output_size(output_size) : this->options);
  }
};

}  // namespace detail

EAGRE_TORCH_LAYER(
    MaxPool1d,
    detail::MaxPooling<functional::max_pool1d, functional::max_pool1d_with_indices, MaxPoolOptions<1>>);
EAGRE_TORCH_LAYER(
    MaxPool2d,
    detail::MaxPooling<functional::max_pool2d, functional::max_pool2d_with_indices, MaxPoolOptions<2>>);
EAGRE_TORCH_LAYER(
    MaxPool3d,
    detail::MaxPooling<functional::max_pool3d, functional::max_pool3d_with_indices, MaxPoolOptions<3>>);
EAGRE_TORCH_LAYER(AvgPool1d, detail::Mapping<functional::avg_pool1d, AvgPoolOptions<1>>);
EAGRE_TORCH_LAYER(AvgPool2d, detail::Mapping<functional::avg_pool2d, AvgPoolOptions<2>>);
EAGRE_TORCH_LAYER(AvgPool3d, detail::Mapping<functional::avg_pool3d, AvgPoolOptions<3>>);
EAGRE_TORCH_LAYER(AdaptiveAvgPool1d,
                  detail::Mapping<functional::adaptive_avg_pool1d, AdaptivePoolOptions<1>>);
EAGRE_TORCH_LAYER(AdaptiveAvgPool2d,
                  detail::Mapping<functional::adaptive_avg_pool2d, AdaptivePoolOptions<2>>);
EAGRE_TORCH_LAYER(AdaptiveAvgPool3d,
                  detail::Mapping<functional::adaptive_avg_pool3d, AdaptivePoolOptions<3>>);
EAGRE_TORCH_LAYER(AdaptiveMaxPool1d,
                  detail::MaxPooling<functional::adaptive_max_pool1d,
                                     functional::adaptive_max_pool1d_with_indices, AdaptivePoolOptions<1>>);
EAGRE_TORCH_LAYER(AdaptiveMaxPool2d,
                  detail::MaxPooling<functional::adaptive_max_pool2d,
                                     functional::adaptive_max_pool2d_with_indices, AdaptivePoolOptions<2>>);
EAGRE_TORCH_LAYER(AdaptiveMaxPool3d,
                  detail::MaxPooling<functional::adaptive_max_pool3d,
                                     functional::adaptive_max_pool3d_with_indices, AdaptivePoolOptions<3>>);
EAGRE_TORCH_LAYER(MaxUnpool1d, detail::Unpooling<functional::max_unpool1d, MaxUnpoolOptions<1>>);
EAGRE_TORCH_LAYER(MaxUnpool2d, detail::Unpooling<functional::max_unpool2d, MaxUnpoolOptions<2>>);
EAGRE_TORCH_LAYER(MaxUnpool3d, detail::Unpooling<functional::max_unpool3d, MaxUnpoolOptions<3>>);

}  // namespace torch::nn
