#include "finetune_resnet18/image_folder.hpp"

#include <algorithm>
#include <cctype>
#include <eagre/eagre.hpp>
#include <filesystem>
#include <set>

namespace samples {
namespace {

using namespace eagre;
namespace fs = std::filesystem;

// The part of the shorter side that the published weights were evaluated on.
constexpr double kCropFraction = 0.95;
constexpr size_t kHeldOutEvery = 5;

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

std::set<fs::path> images_below(const fs::path& folder) {
  std::set<fs::path> images;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    std::string ending = path.extension();
    for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (!is_hidden(path) && (ending == ".png" || ending == ".jpg" || ending == ".jpeg")) images.insert(path);
  }
  return images;
}

Tensor centre_square(const Tensor& image) {
  const int64_t height = image.size(1), width = image.size(2);
  const auto side = std::max<int64_t>(static_cast<int64_t>(kCropFraction * std::min(height, width)), 1);
  return image.narrow(1, (height - side) / 2, side).narrow(2, (width - side) / 2, side);
}

}  // namespace

std::pair<Tensor, int64_t> Images::get(int64_t index) const {
  const auto& [path, label] = files[index];
  const Tensor square =
      centre_square(io::read_image(path, io::ImageMode::Rgb, {.apply_exif_orientation = true})) / 255.0;
  // Averaging keeps a large photograph from aliasing.
  Tensor image =
      interpolate(square.unsqueeze(0), {side, side}, {}, square.size(1) > side ? "area" : "bicubic")[0];
  if (flips && eagre::rand({}).item<double>() < 0.5) image = image.flip(2);
  const Tensor mean = tensor({0.485, 0.456, 0.406}), deviation = tensor({0.229, 0.224, 0.225});
  return {(image - mean.view({3, 1, 1})) / deviation.view({3, 1, 1}), label};
}

ImageFolder::ImageFolder(const std::string& path, int64_t side)
    : training{.side = side, .flips = true}, held_out{.side = side} {
  if (!fs::is_directory(path)) throw Error(path + ": there is no such folder");
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(path), {})) {
    if (!fs::is_directory(folder) || is_hidden(folder)) continue;
    const std::set<fs::path> images = images_below(folder);
    if (images.size() < 2)
      throw Error(folder.string() + ": expected at least 2 PNG or JPEG files, got " +
                  std::to_string(images.size()));
    size_t position = 0;
    for (const fs::path& image : images)
      (position++ % kHeldOutEvery == 0 ? held_out : training).files.emplace_back(image, std::ssize(classes));
    classes.push_back(folder.filename());
  }
  if (classes.size() < 2)
    throw Error(path + ": expected a folder for each of at least 2 classes, got " +
                std::to_string(classes.size()));
}

}  // namespace samples
