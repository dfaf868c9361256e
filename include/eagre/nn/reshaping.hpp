// Layers without weights that change a tensor's shape, or nothing at all.
#pragma once

#include "eagre/nn/extent.hpp"
#include "eagre/nn/module.hpp"
#include "eagre/ops/convolution.hpp"
#include "eagre/ops/resample.hpp"

namespace eagre::nn {

/// Returns its input: a stand-in for a layer that is taken out.
class Identity final : public Module<Identity> {
 public:
  static Tensor forward(const Tensor& input) { return input; }
};

/// Merges a range of dims: by default, all but the batch.
class Flatten final : public Module<Flatten> {
 public:
  explicit Flatten(int64_t start_dim = 1, int64_t end_dim = -1) : start_dim_(start_dim), end_dim_(end_dim) {}
  Tensor forward(const Tensor& input) const { return input.flatten(start_dim_, end_dim_); }

 private:
  int64_t start_dim_, end_dim_;
};

/// Splits one dim into several.
class Unflatten final : public Module<Unflatten> {
 public:
  Unflatten(int64_t dim, IntArrayRef sizes) : dim_(dim), sizes_(sizes.vec()) {}
  Tensor forward(const Tensor& input) const { return input.unflatten(dim_, sizes_); }

 private:
  int64_t dim_;
  std::vector<int64_t> sizes_;
};

/// The options of `Upsample`, as in `interpolate`. Give either a size or a scale factor.
struct UpsampleOptions {
  std::vector<int64_t> size;
  std::optional<double> scale_factor;
  std::string mode = "nearest";
  std::optional<bool> align_corners;
};

/// Resizes the spatial dims.
class Upsample final : public Module<Upsample> {
 public:
  explicit Upsample(UpsampleOptions options) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input) const {
    const auto& [size, factor, mode, align_corners] = options_;
    const std::vector<double> factors(factor && input.dim() > 2 ? input.dim() - 2 : 0, factor.value_or(1));
    return interpolate(input, size, factors, mode, align_corners);
  }

 private:
  UpsampleOptions options_;
};

/// Moves channels into height and width.
class PixelShuffle final : public Module<PixelShuffle> {
 public:
  explicit PixelShuffle(int64_t upscale_factor) : factor_(upscale_factor) {}
  Tensor forward(const Tensor& input) const { return pixel_shuffle(input, factor_); }

 private:
  int64_t factor_;
};

/// Moves height and width into channels.
class PixelUnshuffle final : public Module<PixelUnshuffle> {
 public:
  explicit PixelUnshuffle(int64_t downscale_factor) : factor_(downscale_factor) {}
  Tensor forward(const Tensor& input) const { return pixel_unshuffle(input, factor_); }

 private:
  int64_t factor_;
};

/// The options of `Unfold` and `Fold`.
struct FoldOptions {
  Extent<2> dilation = 1;
  Extent<2> padding = 0;
  Extent<2> stride = 1;
};

/// `im2col`.
class Unfold final : public Module<Unfold> {
 public:
  explicit Unfold(Extent<2> kernel_size, FoldOptions options = {})
      : kernel_size_(kernel_size), options_(options) {}
  Tensor forward(const Tensor& input) const {
    return im2col(input, kernel_size_, options_.dilation, options_.padding, options_.stride);
  }

 private:
  Extent<2> kernel_size_;
  FoldOptions options_;
};

/// `col2im`.
class Fold final : public Module<Fold> {
 public:
  Fold(Extent<2> output_size, Extent<2> kernel_size, FoldOptions options = {})
      : output_size_(output_size), kernel_size_(kernel_size), options_(options) {}
  Tensor forward(const Tensor& input) const {
    return col2im(input, output_size_, kernel_size_, options_.dilation, options_.padding, options_.stride);
  }

 private:
  Extent<2> output_size_, kernel_size_;
  FoldOptions options_;
};

}  // namespace eagre::nn
