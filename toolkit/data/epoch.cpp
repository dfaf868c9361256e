#include "toolkit/data/epoch.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops/random.hpp"
#include "eagre/random_stream.hpp"

namespace eagre::data {
namespace {

// Stands for the sampler where a batch's number is expected.
constexpr int64_t kSamplerStream = -1;

// A different seed for each cursor and batch. The odd multiplier and the shift each keep distinct values
// distinct.
uint64_t stream_seed(const Cursor& cursor, int64_t batch) {
  uint64_t seed = cursor.seed;
  for (const int64_t part : {cursor.peeks, cursor.epoch, batch}) {
    seed = (seed + static_cast<uint64_t>(part) + 1) * 0x9E3779B97F4A7C15U;
    seed ^= seed >> 32U;
  }
  return seed;
}

}  // namespace

std::vector<int64_t> BatchSource::order(const Cursor& cursor) const {
  const RandomStreamGuard stream(stream_seed(cursor, kSamplerStream));
  const int64_t examples = dataset_size();
  if (!options.sampler) return (options.shuffle ? randperm(examples) : arange(examples)).to_vector<int64_t>();
  std::vector<int64_t> indices = options.sampler(examples);
  for (const int64_t index : indices) {
    if (index < 0 || index >= examples)
      fail(kLoader, "the sampler gave index ", index, " for a dataset of ", examples, " examples");
  }
  return indices;
}

int64_t BatchSource::batches_in(size_t examples) const {
  const auto count = static_cast<int64_t>(examples);
  return count / options.batch_size + (!options.drop_last && count % options.batch_size != 0 ? 1 : 0);
}

int64_t BatchSource::batches_in_epoch(const Cursor& cursor) const {
  return batches_in(options.sampler ? order(cursor).size() : static_cast<size_t>(dataset_size()));
}

Epoch::Epoch(const BatchSource& source, const Cursor& cursor, bool records_gradients)
    : source_(&source),
      cursor_(cursor),
      indices_(source.order(cursor)),
      records_gradients_(records_gradients) {}

std::shared_ptr<void> Epoch::make(int64_t batch) const {
  const LoaderOptions& options = source_->options;
  const auto start = static_cast<size_t>(batch * options.batch_size);
  const IntArrayRef whole =
      IntArrayRef(indices_).slice(start, std::min<size_t>(options.batch_size, indices_.size() - start));
  const std::vector<int64_t> share = options.shard ? options.shard(whole) : whole.vec();
  // The first index tells the shares of one batch apart.
  const RandomStreamGuard stream(
      stream_seed({.seed = stream_seed(cursor_, batch), .epoch = share.empty() ? 0 : share[0]}, 0));
  const AutoGradMode mode(records_gradients_);
  return source_->fetch(share);
}

}  // namespace eagre::data
