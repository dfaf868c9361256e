// Where a loader stands, and which batches follow from that.
#pragma once

#include "eagre/data/loader.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::data {

inline constexpr std::string_view kLoader = "DataLoader";

/// All that a checkpoint needs to go on with the same batches.
struct Cursor {
  uint64_t seed = 0;
  int64_t epoch = 0, position = 0;
  /// Each peek between epochs draws the order anew, or a program that trains on `*loader.begin()` would see
  /// one batch for ever. A loop that starts without a peek of its own goes back to the first order.
  int64_t peeks = 0;

  Cursor next_epoch() const { return {.seed = seed, .epoch = epoch + 1}; }
};

/// A dataset and the options of its loader.
struct BatchSource {
  /// The indices that the epoch at `cursor` visits.
  std::vector<int64_t> order(const Cursor& cursor) const;
  int64_t batches_in(size_t examples) const;
  int64_t batches_in_epoch(const Cursor& cursor) const;

  std::function<int64_t()> dataset_size;
  std::function<std::shared_ptr<void>(IntArrayRef indices)> fetch;
  LoaderOptions options;
};

/// The batches of one epoch, which any threads may make in any order.
class Epoch {
 public:
  Epoch(const BatchSource& source, const Cursor& cursor, bool records_gradients);

  int64_t size() const { return source_->batches_in(indices_.size()); }
  std::shared_ptr<void> make(int64_t batch) const;

 private:
  const BatchSource* source_;
  Cursor cursor_;
  std::vector<int64_t> indices_;
  bool records_gradients_;
};

struct __attribute__((visibility("hidden"))) LoaderBase::Progress {
  BatchSource source;
  Cursor cursor;
  const void* loop = nullptr;  ///< The pass that moves the cursor.
};

}  // namespace eagre::data
#pragma GCC visibility pop
