// Metrics for TensorBoard.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// Writes a new event file in a folder, for `tensorboard --logdir FOLDER`. Each call reaches the file before
/// it returns, so a crash loses nothing. Several threads may share a writer.
///
/// A tag such as "train/loss" names a chart, and the part before the slash its group.
class SummaryWriter {
 public:
  /// Makes `folder` if it is missing. The files of earlier runs stay.
  explicit SummaryWriter(const std::string& folder);
  SummaryWriter(SummaryWriter&& other) noexcept;
  SummaryWriter& operator=(SummaryWriter&& other) noexcept;
  ~SummaryWriter();

  /// The file stores `value` as float32.
  void add_scalar(std::string_view tag, double value, int64_t step);
  /// `value` has one element.
  void add_scalar(std::string_view tag, const Tensor& value, int64_t step);
  /// Counts the elements of `values` in `bins` equal bins. NaN and infinities are left out.
  void add_histogram(std::string_view tag, const Tensor& values, int64_t step, int64_t bins = 64);
  /// `image` is as for `encode_png`.
  void add_image(std::string_view tag, const Tensor& image, int64_t step);

  /// The event file.
  const std::string& path() const;

 private:
  class File;

  File& file() const;

  std::unique_ptr<File> file_;
};

}  // namespace eagre::io
