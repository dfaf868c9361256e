// The published datasets of small images.
#include <filesystem>

#include "eagre/data/adapters.hpp"
#include "eagre/data/image_datasets.hpp"
#include "eagre/io/idx.hpp"
#include "eagre/ops.hpp"
#include "toolkit/io/input_file.hpp"

namespace eagre::data {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

// Where the files lie, within the user's folder.
struct Location {
  std::string find(const std::string& name) const {
    for (const fs::path& place : {folder, folder / subfolder}) {
      for (const std::string& file : {name, name + ".gz"}) {
        if (is_present(place / file)) return place / file;
      }
    }
    fail(dataset, (folder / name).string(), ": there is no such file, with or without .gz, nor in ",
         subfolder);
  }

  std::string_view dataset;
  fs::path folder;
  std::string subfolder;
};

void check_classes(std::string_view dataset, const std::string& path, const Tensor& labels, int64_t classes) {
  if (const auto largest = labels.max().item<int64_t>(); largest >= classes)
    fail(dataset, path, ": expected labels from 0 to ", classes - 1, ", got ", largest);
}

StoredImages read_mnist(std::string_view dataset, const std::string& folder, SplitOptions options) {
  const Location location{dataset, folder, core::text(dataset, "/raw")};
  const std::string part = options.train ? "train" : "t10k";
  const std::string images_path = location.find(part + "-images-idx3-ubyte"),
                    labels_path = location.find(part + "-labels-idx1-ubyte");
  const Tensor images = io::read_idx(images_path), labels = io::read_idx(labels_path);

  if (images.dtype() != kUInt8 || images.dim() != 3 || images.size(1) != 28 || images.size(2) != 28)
    fail(dataset, images_path, ": expected uint8 images of 28 by 28 pixels, got ", images.dtype(),
         " of shape ", images.sizes());
  if (images.size(0) == 0) fail(dataset, images_path, ": it holds no images");
  if (labels.dtype() != kUInt8 || labels.dim() != 1)
    fail(dataset, labels_path, ": expected a list of uint8 labels, got ", labels.dtype(), " of shape ",
         labels.sizes());
  if (labels.size(0) != images.size(0))
    fail(dataset, labels_path, ": it has ", labels.size(0), " labels, but ", images_path, " has ",
         images.size(0), " images");
  check_classes(dataset, labels_path, labels, 10);
  return {images.unsqueeze(1), labels};
}

// A record is some bytes of labels, of which the last counts, and three planes of 32 by 32 pixels.
constexpr int64_t kCifarPixels = 3 * 32 * 32;

struct CifarFormat {
  int64_t label_bytes, classes;
  std::string_view python_folder;
};

Tensor read_records(const io::InputFile& file, int64_t width) {
  // The files have no header, and a gzipped one does not tell its size.
  if (file.path().ends_with(".gz")) file.fail("unpack it first");
  const auto size = static_cast<int64_t>(file.size());
  if (size % width != 0)
    file.fail("the file is cut short or of another dataset: its ", size, " bytes are no whole records of ",
              width);
  Tensor records = empty({size / width, width}, kUInt8);
  file.read(0, records.transient_data(), file.size());
  return records;
}

StoredImages read_cifar(const Location& location, const CifarFormat& format,
                        const std::vector<std::string>& names) {
  if (is_present(location.folder / format.python_folder) &&
      !is_present(location.folder / location.subfolder) && !is_present(location.folder / names[0])) {
    fail(location.dataset, location.folder.string(), ": it holds the Python version, ", format.python_folder,
         "; unpack the binary version there, which makes ", location.subfolder);
  }
  std::vector<Tensor> images, labels;
  for (const std::string& name : names) {
    const std::string path = location.find(name);
    const Tensor records = io::naming_the_file(location.dataset, path, [&] {
      return read_records(io::InputFile(location.dataset, path), format.label_bytes + kCifarPixels);
    });
    check_classes(location.dataset, path, labels.emplace_back(records.select(1, format.label_bytes - 1)),
                  format.classes);
    images.push_back(records.narrow(1, format.label_bytes, kCifarPixels));
  }
  return {cat(images).view({-1, 3, 32, 32}), cat(labels)};
}

std::vector<std::string> cifar10_files(SplitOptions options) {
  if (!options.train) return {"test_batch.bin"};
  return {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin"};
}

}  // namespace

StoredImages::StoredImages(const Tensor& images, const Tensor& targets) : images_(images) {
  if (images.dtype() != kUInt8 || images.dim() != 4 || targets.is_inexact() ||
      targets.sizes() != images.sizes().slice(0, 1)) {
    fail("StoredImages",
         "expected uint8 of shape [count, channels, height, width] and an integer for each, got ",
         images.dtype(), " of shape ", images.sizes(), " and ", targets.dtype(), " of shape ",
         targets.sizes());
  }
  targets_ = targets.to(kInt64);
}

std::pair<Tensor, int64_t> StoredImages::get(int64_t index) const {
  detail::checked_index("StoredImages", index, size());
  return {images_[index] / 255.0, targets_[index].item<int64_t>()};
}

std::tuple<Tensor, Tensor> StoredImages::get_batch(IntArrayRef indices) const {
  const Tensor index = tensor(indices);
  return {images_.index_select(0, index) / 255.0, targets_.index_select(0, index)};
}

MNIST::MNIST(const std::string& folder, SplitOptions options)
    : StoredImages(read_mnist("MNIST", folder, options)) {}

FashionMNIST::FashionMNIST(const std::string& folder, SplitOptions options)
    : StoredImages(read_mnist("FashionMNIST", folder, options)) {}

CIFAR10::CIFAR10(const std::string& folder, SplitOptions options)
    : StoredImages(read_cifar({"CIFAR10", folder, "cifar-10-batches-bin"}, {1, 10, "cifar-10-batches-py"},
                              cifar10_files(options))) {}

CIFAR100::CIFAR100(const std::string& folder, SplitOptions options)
    : StoredImages(read_cifar({"CIFAR100", folder, "cifar-100-binary"}, {2, 100, "cifar-100-python"},
                              {options.train ? "train.bin" : "test.bin"})) {}

}  // namespace eagre::data
