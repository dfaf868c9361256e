// Examples and datasets.
#pragma once

#include <memory>
#include <vector>

#include "eagre_torch/serialize.hpp"

namespace torch::data {

template <class Data = Tensor, class Target = Tensor>
struct Example {
  using DataType = Data;
  using TargetType = Target;

  Example() = default;
  Example(Data given_data, Target given_target)
      : data(std::move(given_data)), target(std::move(given_target)) {}

  Data data;
  Target target;
};

namespace example {
using NoTarget = void;
}

template <class Data>
struct Example<Data, example::NoTarget> {
  using DataType = Data;
  using TargetType = example::NoTarget;

  Example() = default;
  Example(Data given_data) : data(std::move(given_data)) {}

  operator Data&() { return data; }
  operator const Data&() const { return data; }

  Data data;
};

using TensorExample = Example<Tensor, example::NoTarget>;

namespace datasets {

template <class Source, class Transform>
class MapDataset;

/// A dataset that makes a whole batch from a request, which is by default a list of indices.
template <class Self, class Batch = std::vector<Example<>>, class Request = ArrayRef<size_t>>
class BatchDataset {
 public:
  using SelfType = Self;
  using BatchType = Batch;
  using BatchRequestType = Request;
  /// A dataset whose batches are optional ends each epoch itself, and needs no sampler.
  static constexpr bool is_stateful = requires(Batch batch) { batch = nullopt, batch.has_value(); };

  virtual ~BatchDataset() = default;

  virtual Batch get_batch(Request request) = 0;
  virtual optional<size_t> size() const = 0;

  /// This dataset, with `transform` applied to each batch.
  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) & {
    return {static_cast<Self&>(*this), std::move(transform)};
  }
  template <class Transform>
  MapDataset<Self, Transform> map(Transform transform) && {
    return {std::move(static_cast<Self&>(*this)), std::move(transform)};
  }
};

/// A dataset that gives one example at a time.
template <class Self, class SingleExample = Example<>>
class Dataset : public BatchDataset<Self, std::vector<SingleExample>> {
 public:
  using ExampleType = SingleExample;

  virtual SingleExample get(size_t index) = 0;

  std::vector<SingleExample> get_batch(ArrayRef<size_t> indices) override {
    std::vector<SingleExample> batch;
    batch.reserve(indices.size());
    for (const size_t index : indices) batch.push_back(get(index));
    return batch;
  }
};

/// A dataset that is asked for a number of examples, rather than for particular ones.
template <class Self, class Batch = std::vector<Example<>>>
using StreamDataset = BatchDataset<Self, Batch, size_t>;

/// A dataset that is `reset()` before each epoch, and ends it by giving no batch.
template <class Self, class Batch = std::vector<Example<>>, class Request = size_t>
class StatefulDataset : public BatchDataset<Self, optional<Batch>, Request> {
 public:
  virtual void reset() = 0;
  virtual void save(serialize::OutputArchive& archive) const = 0;
  virtual void load(serialize::InputArchive& archive) = 0;
};

template <class Source, class Transform>
using MappedBatch = std::conditional_t<Source::is_stateful, optional<typename Transform::OutputBatchType>,
                                       typename Transform::OutputBatchType>;

template <class Source, class Transform>
class MapDataset : public BatchDataset<MapDataset<Source, Transform>, MappedBatch<Source, Transform>,
                                       typename Source::BatchRequestType> {
 public:
  using DatasetType = Source;
  using TransformType = Transform;

  MapDataset(Source source, Transform applied) : source_(std::move(source)), transform_(std::move(applied)) {}

  MappedBatch<Source, Transform> get_batch(typename Source::BatchRequestType request) override {
    auto batch = source_.get_batch(std::move(request));
    if constexpr (Source::is_stateful) {
      if (!batch) return nullopt;
      return transform_.apply_batch(std::move(*batch));
    } else {
      return transform_.apply_batch(std::move(batch));
    }
  }
  optional<size_t> size() const override { return source_.size(); }
  void reset() { source_.reset(); }

  const Source& dataset() const noexcept { return source_; }
  const Transform& transform() const noexcept { return transform_; }

 private:
  Source source_;
  Transform transform_;
};

template <class Source, class Transform>
MapDataset<Source, Transform> map(Source source, Transform transform) {
  return {std::move(source), std::move(transform)};
}

/// A dataset whose copies, such as those of a loader's workers, are all the same one.
template <class Source>
class SharedBatchDataset : public BatchDataset<SharedBatchDataset<Source>, typename Source::BatchType,
                                               typename Source::BatchRequestType> {
 public:
  SharedBatchDataset(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  typename Source::BatchType get_batch(typename Source::BatchRequestType request) override {
    return source_->get_batch(std::move(request));
  }
  optional<size_t> size() const override { return source_->size(); }
  void reset() { source_->reset(); }

  Source& operator*() const { return *source_; }
  Source* operator->() const { return source_.get(); }

 private:
  std::shared_ptr<Source> source_;
};

template <class Source, class... Arguments>
SharedBatchDataset<Source> make_shared_dataset(Arguments&&... arguments) {
  return std::make_shared<Source>(std::forward<Arguments>(arguments)...);
}

/// The rows of one tensor.
struct TensorDataset : Dataset<TensorDataset, TensorExample> {
  explicit TensorDataset(Tensor rows) : tensor(std::move(rows)) {}
  explicit TensorDataset(const std::vector<Tensor>& rows);

  TensorExample get(size_t index) override { return tensor[static_cast<int64_t>(index)]; }
  optional<size_t> size() const override { return tensor.size(0); }

  Tensor tensor;
};

/// MNIST or a dataset of its format, from the four files in `root`. Pixels run from 0 to 1.
class MNIST : public Dataset<MNIST> {
 public:
  enum class Mode { kTrain, kTest };

  explicit MNIST(const std::string& root, Mode mode = Mode::kTrain);

  Example<> get(size_t index) override;
  optional<size_t> size() const override { return images_.size(0); }
  bool is_train() const noexcept { return mode_ == Mode::kTrain; }
  const Tensor& images() const { return images_; }
  const Tensor& targets() const { return targets_; }

 private:
  Mode mode_;
  Tensor images_, targets_;
};

}  // namespace datasets

using datasets::BatchDataset, datasets::Dataset;

}  // namespace torch::data
