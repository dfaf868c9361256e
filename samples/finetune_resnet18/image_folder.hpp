// A dataset of images, in one folder for each class.
#pragma once

#include <eagre/tensor.hpp>
#include <string>
#include <utility>
#include <vector>

namespace samples {

/// Reads each image when it is asked for, and prepares it as for a network trained on ImageNet.
struct Images {
  int64_t size() const { return std::ssize(files); }
  /// Floats of shape `[3, side, side]`, and the class.
  std::pair<eagre::Tensor, int64_t> get(int64_t index) const;

  std::vector<std::pair<std::string, int64_t>> files;
  int64_t side = 0;
  bool flips = false;  ///< Whether half of the reads are mirrored.
};

/// The PNG and JPEG files below each folder of `path`. Every fifth image of a class is held out.
struct ImageFolder {
  ImageFolder(const std::string& path, int64_t side);

  std::vector<std::string> classes;  ///< Sorted, as in torchvision.
  Images training, held_out;
};

}  // namespace samples
