#include "eagre_torch/nn/reshaping.hpp"

namespace torch::nn {

Tensor detail::identity(const Tensor& input) { return input; }

Tensor detail::flatten(const Tensor& input, const FlattenOptions& options) {
  return input.flatten(options.start_dim(), options.end_dim());
}

Tensor detail::unflatten(const Tensor& input, const UnflattenOptions& options) {
  return input.unflatten(options.dim(), options.sizes());
}

namespace functional {

Tensor interpolate(const Tensor& input, const UpsampleOptions& options) {
  std::vector<int64_t> sizes = options.size().value_or(std::vector<int64_t>());
  std::vector<double> factors = options.scale_factor().value_or(std::vector<double>());
  if (options.recompute_scale_factor().value_or(false)) {
    for (const double factor : std::exchange(factors, {}))
      sizes.push_back(static_cast<int64_t>(factor * static_cast<double>(input.size(2 + std::ssize(sizes)))));
  }
  return eagre::interpolate(input, sizes, factors, options.mode().name, options.align_corners(),
                            options.antialias());
}

Tensor pixel_shuffle(const Tensor& input, const PixelShuffleOptions& options) {
  return eagre::pixel_shuffle(input, options.upscale_factor());
}

Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleOptions& options) {
  return eagre::pixel_unshuffle(input, options.downscale_factor());
}

Tensor unfold(const Tensor& input, const UnfoldOptions& options) {
  return eagre::im2col(input, options.kernel_size(), options.dilation(), options.padding(), options.stride());
}

Tensor fold(const Tensor& input, const FoldOptions& options) {
  return eagre::col2im(input, options.output_size(), options.kernel_size(), options.dilation(),
                       options.padding(), options.stride());
}

Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  return eagre::pad(input, options.pad(), options.mode().name,
                    options.value() == 0 ? nullopt : optional(options.value()));
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleFuncOptions& options) {
  return eagre::grid_sample(input, grid, options.mode().name, options.padding_mode().name,
                            options.align_corners().value_or(false));
}

}  // namespace functional
}  // namespace torch::nn
