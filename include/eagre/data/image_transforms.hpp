// Preparing and augmenting images of shape `[..., channels, height, width]`, with torchvision's names and
// results. A size is `{height, width}`, or one number. Each call makes one random choice, so call those on
// single images.
#pragma once

#include <array>

#include "eagre/tensor.hpp"

namespace eagre::data {

/// Any function from an image to an image.
class ImageTransform {
 public:
  template <class Function>
  requires(!std::derived_from<Function, ImageTransform> &&
           std::is_invocable_r_v<Tensor, const Function&, const Tensor&>) ImageTransform(Function function)
      : function_(std::move(function)) {}

  Tensor operator()(const Tensor& image) const { return function_(image); }

 private:
  std::function<Tensor(const Tensor&)> function_;
};

/// Each transform in turn: `Compose{Resize(256), CenterCrop(224)}`.
struct Compose : ImageTransform {
  Compose(std::initializer_list<ImageTransform> transforms);
  explicit Compose(std::vector<ImageTransform> transforms);
};

/// The options of `Resize`.
struct ResizeOptions {
  std::string interpolation = "bilinear";  ///< Or "bicubic", or "nearest" or "nearest-exact" for masks.
  bool antialias = true;
};

/// Scales to `size`. One number is the size of the shorter side, and the proportions are kept.
struct Resize : ImageTransform {
  explicit Resize(IntArrayRef size, const ResizeOptions& options = {});
};

/// The middle of an image. One that is too small is padded with zeros.
struct CenterCrop : ImageTransform {
  explicit CenterCrop(IntArrayRef size);
};

/// The options of `RandomCrop`.
struct RandomCropOptions {
  int64_t padding = 0;  ///< Added to every side first.
  double fill = 0;
  std::string padding_mode = "constant";  ///< Or "edge" or "reflect".
};

/// A window at a random place.
struct RandomCrop : ImageTransform {
  explicit RandomCrop(IntArrayRef size, const RandomCropOptions& options = {});
};

/// The options of `RandomResizedCrop`.
struct RandomResizedCropOptions {
  std::array<double, 2> scale = {0.08, 1};        ///< The range of the window's share of the area.
  std::array<double, 2> ratio = {0.75, 4.0 / 3};  ///< The range of its width over its height.
  std::string interpolation = "bilinear";
  bool antialias = true;
};

/// A window of random place, area and proportions, scaled to `size`.
struct RandomResizedCrop : ImageTransform {
  explicit RandomResizedCrop(IntArrayRef size, const RandomResizedCropOptions& options = {});
};

/// Exchanges left and right with probability `p`.
struct RandomHorizontalFlip : ImageTransform {
  explicit RandomHorizontalFlip(double p = 0.5);
};

/// Exchanges top and bottom with probability `p`.
struct RandomVerticalFlip : ImageTransform {
  explicit RandomVerticalFlip(double p = 0.5);
};

/// `(image - mean) / std` of floats, with one number each for all channels or for every channel.
struct Normalize : ImageTransform {
  Normalize(ArrayRef<double> mean, ArrayRef<double> std);
};

}  // namespace eagre::data
