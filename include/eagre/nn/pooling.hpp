// Pooling layers, in one, two and three dims.
#pragma once

#include "eagre/nn/extent.hpp"
#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The options of the max pools. The stride defaults to the kernel size.
template <size_t Dims>
struct MaxPoolOptions {
  std::optional<Extent<Dims>> stride;
  Extent<Dims> padding = 0;
  Extent<Dims> dilation = 1;
  bool ceil_mode = false;
};

/// The largest value of each window.
template <size_t Dims>
class MaxPool final : public Module<MaxPool<Dims>> {
 public:
  explicit MaxPool(Extent<Dims> kernel_size, MaxPoolOptions<Dims> options = {})
      : kernel_size_(kernel_size), options_(options) {}
  /// Without this, `MaxPool1d({2})` could also be a copy.
  explicit MaxPool(const int64_t (&kernel_size)[1]) : MaxPool(kernel_size[0]) {}

  Tensor forward(const Tensor& input) const;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  Extent<Dims> kernel_size_;
  MaxPoolOptions<Dims> options_;
};

using MaxPool1d = MaxPool<1>;
using MaxPool2d = MaxPool<2>;
using MaxPool3d = MaxPool<3>;

/// The options of the average pools. The stride defaults to the kernel size.
template <size_t Dims>
struct AvgPoolOptions {
  std::optional<Extent<Dims>> stride;
  Extent<Dims> padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
};

/// The mean of each window.
template <size_t Dims>
class AvgPool final : public Module<AvgPool<Dims>> {
 public:
  explicit AvgPool(Extent<Dims> kernel_size, AvgPoolOptions<Dims> options = {})
      : kernel_size_(kernel_size), options_(options) {}
  /// Without this, `AvgPool1d({2})` could also be a copy.
  explicit AvgPool(const int64_t (&kernel_size)[1]) : AvgPool(kernel_size[0]) {}

  Tensor forward(const Tensor& input) const;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  Extent<Dims> kernel_size_;
  AvgPoolOptions<Dims> options_;
};

using AvgPool1d = AvgPool<1>;
using AvgPool2d = AvgPool<2>;
using AvgPool3d = AvgPool<3>;

/// What a pool takes from a window.
enum class Pooled : uint8_t { Mean, Largest };

/// Pools over windows that are chosen to give `output_size`.
template <size_t Dims, Pooled Value>
class AdaptivePool final : public Module<AdaptivePool<Dims, Value>> {
 public:
  explicit AdaptivePool(Extent<Dims> output_size) : output_size_(output_size) {}
  /// Without this, `AdaptiveAvgPool1d({1})` could also be a copy.
  explicit AdaptivePool(const int64_t (&output_size)[1]) : AdaptivePool(output_size[0]) {}

  Tensor forward(const Tensor& input) const;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  Extent<Dims> output_size_;
};

using AdaptiveAvgPool1d = AdaptivePool<1, Pooled::Mean>;
using AdaptiveAvgPool2d = AdaptivePool<2, Pooled::Mean>;
using AdaptiveAvgPool3d = AdaptivePool<3, Pooled::Mean>;
using AdaptiveMaxPool1d = AdaptivePool<1, Pooled::Largest>;
using AdaptiveMaxPool2d = AdaptivePool<2, Pooled::Largest>;
using AdaptiveMaxPool3d = AdaptivePool<3, Pooled::Largest>;

}  // namespace eagre::nn
