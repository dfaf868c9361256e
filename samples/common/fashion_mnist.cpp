#include "common/fashion_mnist.hpp"

#include <filesystem>
#include <sstream>

namespace samples {
namespace {

using eagre::Tensor;

template <class... Parts>
[[noreturn]] void refuse(const std::string& path, const Parts&... parts) {
  std::ostringstream message;
  ((message << path << ": ") << ... << parts);
  throw eagre::Error(message.str());
}

std::string plain_or_gzipped(const std::string& folder, const std::string& name) {
  const std::string path = std::filesystem::path(folder) / name;
  for (const std::string& candidate : {path, path + ".gz"}) {
    if (std::filesystem::exists(candidate)) return candidate;
  }
  refuse(path, "there is no such file, with or without .gz");
}

}  // namespace

LabelledImages read_fashion_mnist(const std::string& folder, const std::string& part) {
  const std::string images_path = plain_or_gzipped(folder, part + "-images-idx3-ubyte");
  const std::string labels_path = plain_or_gzipped(folder, part + "-labels-idx1-ubyte");
  const Tensor images = eagre::io::read_idx(images_path), labels = eagre::io::read_idx(labels_path);

  if (images.dtype() != eagre::kUInt8 || images.dim() != 3 || images.size(1) != 28 || images.size(2) != 28)
    refuse(images_path, "expected uint8 images of 28 by 28 pixels, got ", images.dtype(), " of shape ",
           images.sizes());
  if (images.size(0) == 0) refuse(images_path, "it holds no images");
  if (labels.dtype() != eagre::kUInt8 || labels.dim() != 1)
    refuse(labels_path, "expected a list of uint8 labels, got ", labels.dtype(), " of shape ",
           labels.sizes());
  if (labels.size(0) != images.size(0))
    refuse(labels_path, "it has ", labels.size(0), " labels, but ", images_path, " has ", images.size(0),
           " images");
  if (const auto largest = labels.max().item<int64_t>(); largest > 9)
    refuse(labels_path, "expected labels from 0 to 9, got ", largest);
  return {images.unsqueeze(1).to(eagre::kFloat32) / 255, labels.to(eagre::kInt64)};
}

}  // namespace samples
