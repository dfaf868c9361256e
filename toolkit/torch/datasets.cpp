// The datasets and samplers that are not templates.
#include <algorithm>

#include "eagre/io/idx.hpp"
#include "eagre/ops.hpp"
#include "eagre/random_stream.hpp"
#include "eagre_torch/data/dataset.hpp"
#include "eagre_torch/data/samplers.hpp"

namespace torch::data {
namespace datasets {

TensorDataset::TensorDataset(const std::vector<Tensor>& rows) : TensorDataset(eagre::stack(rows)) {}

MNIST::MNIST(const std::string& root, Mode mode) : mode_(mode) {
  const std::string start = root + (is_train() ? "/train" : "/t10k");
  const Tensor pixels = eagre::io::read_idx(start + "-images-idx3-ubyte");
  targets_ = eagre::io::read_idx(start + "-labels-idx1-ubyte").to(kInt64);
  if (pixels.dim() != 3 || targets_.sizes() != pixels.size(0))
    detail::fail("MNIST", root, ": expected images and as many labels, got shapes ", pixels.sizes(), " and ",
                 targets_.sizes());
  images_ = pixels.unsqueeze(1).to(kFloat32).div_(255);
}

Example<> MNIST::get(size_t index) {
  return {images_[static_cast<int64_t>(index)], targets_[static_cast<int64_t>(index)]};
}

}  // namespace datasets

namespace samplers {
namespace {

size_t read_position(const serialize::InputArchive& archive, size_t limit) {
  Tensor saved;
  archive.read("index", saved);
  const auto position = saved.item<size_t>();
  if (position > limit)
    detail::fail("load", "a sampler of ", limit, " examples cannot stand at ", saved.item<int64_t>());
  return position;
}

}  // namespace

void IndexSampler::reset(optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  position_ = 0;
  order_.reset();
}

optional<std::vector<size_t>> IndexSampler::next(size_t batch_size) {
  if (!order_) order_ = order(static_cast<int64_t>(size_));
  const IntArrayRef batch =
      IntArrayRef(*order_).slice(position_, std::min(batch_size, order_->size() - position_));
  if (batch.empty()) return nullopt;
  position_ += batch.size();
  return std::vector<size_t>(batch.begin(), batch.end());
}

void IndexSampler::save(serialize::OutputArchive& archive) const {
  archive.write("index", eagre::scalar_tensor(position_, kInt64));
  if (order_) archive.write("indices", eagre::tensor(*order_));
}

void IndexSampler::load(serialize::InputArchive& archive) {
  Tensor indices;
  order_ = archive.try_read("indices", indices) ? indices.to_vector<int64_t>()
                                                : order(static_cast<int64_t>(size_));
  position_ = 0;  // Stays within the new order if the next line throws.
  position_ = read_position(archive, order_->size());
}

std::vector<int64_t> SequentialSampler::order(int64_t size) const {
  return eagre::arange(size).to_vector<int64_t>();
}

std::vector<int64_t> RandomSampler::order(int64_t size) const {
  return eagre::randperm(size).to_vector<int64_t>();
}

DistributedSequentialSampler::DistributedSequentialSampler(size_t size, size_t num_replicas, size_t rank,
                                                           bool allow_duplicates)
    : IndexSampler(size),
      replicas_(static_cast<int64_t>(num_replicas)),
      rank_(static_cast<int64_t>(rank)),
      allows_duplicates_(allow_duplicates) {
  if (rank >= num_replicas)
    detail::fail("DistributedSampler", "there is no rank ", rank, " among ", num_replicas);
}

std::vector<int64_t> DistributedSequentialSampler::order(int64_t size) const {
  std::vector<int64_t> share((size + (allows_duplicates_ ? replicas_ - 1 : 0)) / replicas_);
  for (int64_t i = 0; i < std::ssize(share); ++i) share[i] = (rank_ * std::ssize(share) + i) % size;
  return share;
}

std::vector<int64_t> DistributedRandomSampler::order(int64_t size) const {
  const eagre::RandomStreamGuard stream(epoch());
  return eagre::randperm(size)
      .index_select(0, eagre::tensor(DistributedSequentialSampler::order(size)))
      .to_vector<int64_t>();
}

void StreamSampler::reset(optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  position_ = 0;
}

optional<size_t> StreamSampler::next(size_t batch_size) {
  const size_t count = std::min(batch_size, size_ - position_);
  position_ += count;
  return count > 0 ? optional(count) : nullopt;
}

void StreamSampler::save(serialize::OutputArchive& archive) const {
  archive.write("index", eagre::scalar_tensor(position_, kInt64));
}

void StreamSampler::load(serialize::InputArchive& archive) { position_ = read_position(archive, size_); }

}  // namespace samplers
}  // namespace torch::data
