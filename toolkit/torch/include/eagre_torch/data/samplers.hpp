// Samplers, which tell a loader what to ask of its dataset.
#pragma once

#include <vector>

#include "eagre_torch/serialize.hpp"

namespace torch::data::samplers {

template <class Request = std::vector<size_t>>
class Sampler {
 public:
  using BatchRequestType = Request;

  virtual ~Sampler() = default;

  /// Starts an epoch, perhaps over another number of examples.
  virtual void reset(optional<size_t> new_size) = 0;
  /// Nothing once the epoch is over.
  virtual optional<Request> next(size_t batch_size) = 0;
  virtual void save(serialize::OutputArchive& archive) const = 0;
  virtual void load(serialize::InputArchive& archive) = 0;
};

/// Hands out a list of indices, which `order` makes anew for each epoch.
class IndexSampler : public Sampler<> {
 public:
  void reset(optional<size_t> new_size = nullopt) override;
  optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
  /// How many indices of this epoch have been handed out.
  size_t index() const noexcept { return position_; }

 protected:
  explicit IndexSampler(size_t size) : size_(size) {}

 private:
  virtual std::vector<int64_t> order(int64_t size) const = 0;

  size_t size_, position_ = 0;
  optional<std::vector<int64_t>> order_;
};

class SequentialSampler : public IndexSampler {
 public:
  explicit SequentialSampler(size_t size) : IndexSampler(size) {}

 private:
  std::vector<int64_t> order(int64_t size) const override;
};

class RandomSampler : public IndexSampler {
 public:
  explicit RandomSampler(size_t size, Dtype /*index_dtype*/ = kInt64) : IndexSampler(size) {}

 private:
  std::vector<int64_t> order(int64_t size) const override;
};

/// One of `num_replicas` equal runs of indices. They wrap around if duplicates are allowed, and otherwise
/// leave the last few out.
class DistributedSequentialSampler : public IndexSampler {
 public:
  DistributedSequentialSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                               bool allow_duplicates = true);

  void set_epoch(size_t epoch) { epoch_ = epoch; }
  size_t epoch() const { return epoch_; }

 protected:
  std::vector<int64_t> order(int64_t size) const override;

 private:
  int64_t replicas_, rank_;
  bool allows_duplicates_;
  size_t epoch_ = 0;
};

/// The same, of a shuffle that depends only on the epoch, so that all replicas agree on it.
class DistributedRandomSampler : public DistributedSequentialSampler {
 public:
  using DistributedSequentialSampler::DistributedSequentialSampler;

 private:
  std::vector<int64_t> order(int64_t size) const override;
};

/// Asks a `StreamDataset` for `epoch_size` examples in all.
class StreamSampler : public Sampler<size_t> {
 public:
  explicit StreamSampler(size_t epoch_size) : size_(epoch_size) {}

  void reset(optional<size_t> new_size = nullopt) override;
  optional<size_t> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

 private:
  size_t size_, position_ = 0;
};

}  // namespace torch::data::samplers
