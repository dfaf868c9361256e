#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "core/failure.hpp"
#include "eagre/data/adapters.hpp"
#include "eagre/data/image_datasets.hpp"
#include "eagre/io/image.hpp"
#include "eagre/ops/operators.hpp"

namespace eagre::data {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kName = "ImageFolder";
constexpr std::array<std::string_view, 3> kReadable = {".png", ".jpg", ".jpeg"};
// torchvision takes these too, so passing them by would change a dataset without a word.
constexpr std::array<std::string_view, 6> kUnreadable = {".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"};

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

bool is_image(const fs::path& path) {
  std::string ending = path.extension();
  for (char& letter : ending) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  if (std::ranges::count(kUnreadable, ending) > 0)
    fail(kName, path.string(), ": only PNG and JPEG can be read; convert it, or move it away");
  return std::ranges::count(kReadable, ending) > 0;
}

// Adds each image as its folder and its name, which sorts a folder's own before those of its subfolders.
void find_images(const fs::path& folder, std::set<std::pair<std::string, std::string>>& images) {
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (is_hidden(path)) continue;
    if (fs::is_directory(path)) {
      find_images(path, images);
    } else if (is_image(path)) {
      images.emplace(folder, path.filename());
    }
  }
}

std::vector<std::string> classes_in(const fs::path& folder) {
  std::vector<std::string> classes;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (!is_hidden(path) && fs::is_directory(path)) classes.push_back(path.filename());
  }
  if (classes.empty()) fail(kName, folder.string(), ": expected a folder for each class, and found none");
  std::ranges::sort(classes);
  return classes;
}

}  // namespace

ImageFolder::ImageFolder(const std::string& folder, ImageFolderOptions options) : options_(options) {
  try {
    classes_ = classes_in(folder);
    for (int64_t label = 0; label < std::ssize(classes_); ++label) {
      const fs::path own = fs::path(folder) / classes_[label];
      std::set<std::pair<std::string, std::string>> images;
      find_images(own, images);
      if (images.empty()) fail(kName, own.string(), ": the class has no PNG or JPEG files");
      for (const auto& [place, name] : images) samples_.emplace_back(fs::path(place) / name, label);
    }
  } catch (const fs::filesystem_error& error) {
    fail(kName, error.path1().empty() ? folder : error.path1().string(),
         ": cannot list it: ", error.code().message());
  }
}

std::pair<Tensor, int64_t> ImageFolder::get(int64_t index) const {
  const auto& [path, label] = samples_[detail::checked_index(kName, index, size())];
  const Tensor bytes = io::read_image(path, options_.gray ? io::ImageMode::Gray : io::ImageMode::Rgb,
                                      {.apply_exif_orientation = options_.apply_exif_orientation});
  return {bytes / 255.0, label};
}

}  // namespace eagre::data
