#include "eagre/data/image_transforms.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/ops.hpp"

namespace eagre::data {
namespace {

struct Size {
  int64_t height, width;
};

Size given_size(std::string_view transform, IntArrayRef size) {
  if (size.empty() || size.size() > 2 || std::ranges::min(size) < 1)
    fail(transform, "expected a positive size, or a height and a width, got ", size);
  return {size.front(), size.back()};
}

Size size_of(std::string_view transform, const Tensor& image) {
  if (image.dim() < 2 || image.size(-2) == 0 || image.size(-1) == 0)
    fail(transform, "expected an image of shape [..., height, width], got ", image.sizes());
  return {image.size(-2), image.size(-1)};
}

// Halves go to the even neighbour, as in Python.
int64_t rounded(double value) { return static_cast<int64_t>(std::nearbyint(value)); }

Tensor random_window(const Tensor& image, Size window) {
  const auto top = randint(image.size(-2) - window.height + 1, {}).item<int64_t>();
  const auto left = randint(image.size(-1) - window.width + 1, {}).item<int64_t>();
  return image.narrow(-2, top, window.height).narrow(-1, left, window.width);
}

bool is_nearest(std::string_view mode) { return mode == "nearest" || mode == "nearest-exact"; }

ResizeOptions checked(std::string_view transform, ResizeOptions options) {
  const std::string& mode = options.interpolation;
  if (is_nearest(mode)) {
    options.antialias = false;
  } else if (mode != "bilinear" && mode != "bicubic") {
    fail(transform, R"(interpolation must be "bilinear", "bicubic", "nearest" or "nearest-exact", got ")",
         mode, "\"");
  }
  return options;
}

Tensor resized(std::string_view transform, const Tensor& image, Size to, const ResizeOptions& options) {
  if (!is_nearest(options.interpolation) && !image.is_inexact() && image.dtype() != kUInt8) {
    fail(transform, "cannot blend ", image.dtype(),
         R"( values; resize a mask with {.interpolation = "nearest"}, and convert an image to floats)");
  }
  std::vector<int64_t> sizes = image.sizes().vec();
  const Tensor planes = image.reshape({-1, 1, image.size(-2), image.size(-1)});
  sizes.end()[-2] = to.height;
  sizes.end()[-1] = to.width;
  return interpolate(planes, {to.height, to.width}, {}, options.interpolation, {}, options.antialias)
      .reshape(sizes);
}

ImageTransform resize(IntArrayRef size, const ResizeOptions& given) {
  return [to = given_size("Resize", size), keeps_proportions = size.size() == 1,
          options = checked("Resize", given)](const Tensor& image) {
    const auto [height, width] = size_of("Resize", image);
    const int64_t shorter = std::min(height, width);
    return resized("Resize", image,
                   keeps_proportions ? Size{to.height * height / shorter, to.width * width / shorter} : to,
                   options);
  };
}

ImageTransform center_crop(Size to) {
  return [to](const Tensor& image) {
    const auto [height, width] = size_of("CenterCrop", image);
    // A negative count of padding crops.
    const auto before = [](int64_t growth) {
      return growth > 0 ? growth / 2 : rounded(static_cast<double>(growth) / 2);
    };
    const int64_t top = before(to.height - height), left = before(to.width - width);
    return pad(image, {left, to.width - width - left, top, to.height - height - top});
  };
}

ImageTransform random_crop(Size to, const RandomCropOptions& options) {
  constexpr std::string_view kName = "RandomCrop";
  if (options.padding < 0) fail(kName, "expected a padding of at least 0, got ", options.padding);
  if (options.padding_mode != "constant" && options.padding_mode != "edge" &&
      options.padding_mode != "reflect")
    fail(kName, R"(padding_mode must be "constant", "edge" or "reflect", got ")", options.padding_mode, "\"");
  return
      [=, mode = options.padding_mode == "edge" ? "replicate" : options.padding_mode](const Tensor& image) {
        const auto [height, width] = size_of(kName, image);
        const int64_t border = options.padding;
        if (height + 2 * border < to.height || width + 2 * border < to.width) {
          fail(kName, "a window of ", to.height, " by ", to.width, " does not fit an image of shape ",
               image.sizes(), " with a padding of ", border);
        }
        return random_window(
            border > 0 ? pad(image, {border, border, border, border}, mode, options.fill) : image, to);
      };
}

// Draws windows until one fits, and otherwise takes the largest of allowed proportions from the middle.
Tensor random_part(const Tensor& image, const RandomResizedCropOptions& options) {
  constexpr int64_t kAttempts = 10;
  const Size whole = size_of("RandomResizedCrop", image);
  const auto height = static_cast<double>(whole.height), width = static_cast<double>(whole.width);
  const auto [narrowest, widest] = options.ratio;
  const std::vector<double> draws = rand({kAttempts, 2}, kFloat64).to_vector<double>();
  for (int64_t attempt = 0; attempt < kAttempts; ++attempt) {
    const double area = height * width * std::lerp(options.scale[0], options.scale[1], draws[2 * attempt]);
    const double ratio = narrowest * std::pow(widest / narrowest, draws[2 * attempt + 1]);
    const Size window{rounded(std::sqrt(area / ratio)), rounded(std::sqrt(area * ratio))};
    if (window.height > 0 && window.height <= whole.height && window.width > 0 && window.width <= whole.width)
      return random_window(image, window);
  }
  return center_crop({rounded(std::clamp(width / narrowest, 1.0, height)),
                      rounded(std::clamp(height * widest, 1.0, width))})(image);
}

ImageTransform random_resized_crop(Size to, const RandomResizedCropOptions& options) {
  constexpr std::string_view kName = "RandomResizedCrop";
  for (const auto& [least, most] : {options.scale, options.ratio}) {
    if (!(least > 0 && least <= most && std::isfinite(most)))
      fail(kName, "expected ranges of positive numbers as scale and ratio, got ", least, " to ", most);
  }
  return [=, resizing = checked(kName, {options.interpolation, options.antialias})](const Tensor& image) {
    return resized(kName, random_part(image, options), to, resizing);
  };
}

ImageTransform random_flip(std::string_view transform, int64_t dim, double p) {
  if (!(p >= 0 && p <= 1)) fail(transform, "expected a probability between 0 and 1, got ", p);
  return [=](const Tensor& image) {
    size_of(transform, image);
    return rand({}, kFloat64).item<double>() < p ? image.flip(dim) : image;
  };
}

ImageTransform standardise(const Tensor& mean, const Tensor& deviation) {
  constexpr std::string_view kName = "Normalize";
  if (!mean.isfinite().all().item<bool>() || !((deviation > 0) & deviation.isfinite()).all().item<bool>())
    fail(kName, "expected finite means, and finite, positive deviations");
  return [=](const Tensor& image) {
    if (!image.is_floating_point())
      fail(kName, "expected floats, got ", image.dtype(), "; divide bytes by 255.0 first");
    const auto suits = [&](const Tensor& numbers) {
      return numbers.numel() == 1 || numbers.numel() == image.size(-3);
    };
    if (image.dim() < 3 || !suits(mean) || !suits(deviation)) {
      fail(kName, mean.numel(), " means and ", deviation.numel(), " deviations do not suit the shape ",
           image.sizes(), " as [..., channels, height, width]");
    }
    return (image - mean.to(image.dtype())) / deviation.to(image.dtype());
  };
}

Tensor for_channels(ArrayRef<double> numbers) { return tensor(numbers).unsqueeze(1).unsqueeze(1); }

}  // namespace

Compose::Compose(std::initializer_list<ImageTransform> transforms) : Compose(std::vector(transforms)) {}

Compose::Compose(std::vector<ImageTransform> transforms)
    : ImageTransform([transforms = std::move(transforms)](Tensor image) {
        for (const ImageTransform& transform : transforms) image = transform(image);
        return image;
      }) {}

Resize::Resize(IntArrayRef size, const ResizeOptions& options) : ImageTransform(resize(size, options)) {}

CenterCrop::CenterCrop(IntArrayRef size) : ImageTransform(center_crop(given_size("CenterCrop", size))) {}

RandomCrop::RandomCrop(IntArrayRef size, const RandomCropOptions& options)
    : ImageTransform(random_crop(given_size("RandomCrop", size), options)) {}

RandomResizedCrop::RandomResizedCrop(IntArrayRef size, const RandomResizedCropOptions& options)
    : ImageTransform(random_resized_crop(given_size("RandomResizedCrop", size), options)) {}

RandomHorizontalFlip::RandomHorizontalFlip(double p)
    : ImageTransform(random_flip("RandomHorizontalFlip", -1, p)) {}

RandomVerticalFlip::RandomVerticalFlip(double p) : ImageTransform(random_flip("RandomVerticalFlip", -2, p)) {}

Normalize::Normalize(ArrayRef<double> mean, ArrayRef<double> std)
    : ImageTransform(standardise(for_channels(mean), for_channels(std))) {}

}  // namespace eagre::data
