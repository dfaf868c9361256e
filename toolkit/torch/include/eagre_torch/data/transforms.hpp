// What a dataset's `map` takes.
#pragma once

#include <functional>

#include "eagre/ops/creation.hpp"
#include "eagre/ops/join.hpp"
#include "eagre_torch/data/dataset.hpp"

namespace torch::data::transforms {

/// Changes a whole batch.
template <class InputBatch, class OutputBatch>
class BatchTransform {
 public:
  using InputBatchType = InputBatch;
  using OutputBatchType = OutputBatch;

  virtual ~BatchTransform() = default;

  virtual OutputBatch apply_batch(InputBatch batch) = 0;
};

/// Changes each example of a batch.
template <class Input, class Output>
class Transform : public BatchTransform<std::vector<Input>, std::vector<Output>> {
 public:
  using InputType = Input;
  using OutputType = Output;

  virtual Output apply(Input input) = 0;

  std::vector<Output> apply_batch(std::vector<Input> batch) override {
    std::vector<Output> outputs;
    outputs.reserve(batch.size());
    for (Input& input : batch) outputs.push_back(apply(std::move(input)));
    return outputs;
  }
};

/// Changes the data of each example, and leaves its target.
template <class Target = Tensor>
class TensorTransform : public Transform<Example<Tensor, Target>, Example<Tensor, Target>> {
 public:
  virtual Tensor operator()(Tensor input) = 0;

  Example<Tensor, Target> apply(Example<Tensor, Target> input) override {
    input.data = (*this)(std::move(input.data));
    return input;
  }
};

/// @name Transforms that are given as functions
/// @{
template <class Input, class Output = Input>
class BatchLambda : public BatchTransform<Input, Output> {
 public:
  explicit BatchLambda(std::function<Output(Input)> function) : function_(std::move(function)) {}
  Output apply_batch(Input batch) override { return function_(std::move(batch)); }

 private:
  std::function<Output(Input)> function_;
};

template <class Input, class Output = Input>
class Lambda : public Transform<Input, Output> {
 public:
  explicit Lambda(std::function<Output(Input)> function) : function_(std::move(function)) {}
  Output apply(Input input) override { return function_(std::move(input)); }

 private:
  std::function<Output(Input)> function_;
};

template <class Target = Tensor>
class TensorLambda : public TensorTransform<Target> {
 public:
  explicit TensorLambda(std::function<Tensor(Tensor)> function) : function_(std::move(function)) {}
  Tensor operator()(Tensor input) override { return function_(std::move(input)); }

 private:
  std::function<Tensor(Tensor)> function_;
};
/// @}

/// Subtracts a mean from `[channels, height, width]` data, and divides by a deviation: one, or one a channel.
template <class Target = Tensor>
struct Normalize : TensorTransform<Target> {
  Normalize(ArrayRef<double> means, ArrayRef<double> deviations)
      : mean(eagre::tensor(means, kFloat32).view({-1, 1, 1})),
        stddev(eagre::tensor(deviations, kFloat32).view({-1, 1, 1})) {}

  Tensor operator()(Tensor input) override { return input.sub(mean).div(stddev); }

  Tensor mean, stddev;
};

/// Joins the examples of a batch into one value.
template <class Joined, class Batch = std::vector<Joined>>
using Collation = BatchTransform<Batch, Joined>;
template <class Joined, class Batch = std::vector<Joined>>
using Collate = BatchLambda<Batch, Joined>;

/// Stacks the data, and the targets if there are any.
template <class Stacked = Example<>>
struct Stack : Collation<Stacked> {
  Stacked apply_batch(std::vector<Stacked> examples) override {
    const auto stacked = [&examples](Tensor Stacked::*part) {
      std::vector<Tensor> parts;
      parts.reserve(examples.size());
      for (Stacked& example : examples) parts.push_back(std::move(example.*part));
      return eagre::stack(parts);
    };
    if constexpr (std::is_void_v<typename Stacked::TargetType>) {
      return stacked(&Stacked::data);
    } else {
      return {stacked(&Stacked::data), stacked(&Stacked::target)};
    }
  }
};

}  // namespace torch::data::transforms
