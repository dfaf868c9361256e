// Datasets of images in a local folder. Nothing is downloaded. An example is an image of float32 from 0 to 1,
// whose shape is `[channels, height, width]`, and its class.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::data {

/// Images of one size, which are held in memory as bytes.
class StoredImages {
 public:
  /// Takes uint8 of shape `[count, channels, height, width]`, and an integer for each.
  StoredImages(const Tensor& images, const Tensor& targets);

  int64_t size() const { return targets_.size(0); }
  std::pair<Tensor, int64_t> get(int64_t index) const;
  std::tuple<Tensor, Tensor> get_batch(IntArrayRef indices) const;

  /// All the bytes, and all the classes in int64.
  const Tensor& images() const { return images_; }
  const Tensor& targets() const { return targets_; }

 private:
  Tensor images_, targets_;
};

/// Chooses one of the two parts in which a dataset is published.
struct SplitOptions {
  bool train = true;
};

/// Reads the published IDX files, plain or gzipped, from `folder` or from where torchvision puts them below
/// it. `MNIST` also reads any other set of ten classes in files of the same names, such as KMNIST.
struct MNIST : StoredImages {
  explicit MNIST(const std::string& folder, SplitOptions options = {});
};

/// As `MNIST`.
struct FashionMNIST : StoredImages {
  explicit FashionMNIST(const std::string& folder, SplitOptions options = {});
};

/// Reads the published binary version, from `folder` or from the folder that its archive makes there.
struct CIFAR10 : StoredImages {
  explicit CIFAR10(const std::string& folder, SplitOptions options = {});
};

/// As `CIFAR10`, with the hundred fine classes.
struct CIFAR100 : StoredImages {
  explicit CIFAR100(const std::string& folder, SplitOptions options = {});
};

/// The options of `ImageFolder`.
struct ImageFolderOptions {
  bool gray = false;                    ///< Gives one channel rather than three, whatever the files have.
  bool apply_exif_orientation = false;  ///< As in `io::read_image`.
};

/// The PNG and JPEG files below each folder of `folder`, which names their class. Each is read when it is
/// asked for. Hidden files and folders are passed by. A class without images, or an image of another format,
/// is an error.
class ImageFolder {
 public:
  explicit ImageFolder(const std::string& folder, ImageFolderOptions options = {});

  int64_t size() const { return static_cast<int64_t>(samples_.size()); }
  std::pair<Tensor, int64_t> get(int64_t index) const;

  /// The names of the classes, and the path and the class of each image. Both are sorted as in torchvision.
  const std::vector<std::string>& classes() const { return classes_; }
  const std::vector<std::pair<std::string, int64_t>>& samples() const { return samples_; }

 private:
  std::vector<std::string> classes_;
  std::vector<std::pair<std::string, int64_t>> samples_;
  ImageFolderOptions options_;
};

}  // namespace eagre::data
