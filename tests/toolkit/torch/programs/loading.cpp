// Datasets, transforms, samplers and loaders.
#include "toolkit/torch/program.hpp"

namespace programs::loading {

namespace data = torch::data;
namespace transforms = data::transforms;

struct Squares : data::Dataset<Squares> {
  data::Example<> get(size_t index) override {
    scratch = static_cast<double>(index);  // Safe only because each worker has its own copy.
    TORCH_CHECK(index != broken, "cannot read example ", index);
    return {torch::full({1, 1, 2}, scratch * scratch), torch::tensor(static_cast<int64_t>(index))};
  }
  torch::optional<size_t> size() const override { return 7; }

  size_t broken = 99;
  double scratch = 0;
};

struct Negate : transforms::TensorTransform<> {
  Tensor operator()(Tensor input) override { return -input; }
};

struct Countdown : data::datasets::StatefulDataset<Countdown, std::vector<int>> {
  torch::optional<std::vector<int>> get_batch(size_t count) override {
    if (left == 0) return torch::nullopt;
    return std::vector<int>(count, left--);
  }
  torch::optional<size_t> size() const override { return torch::nullopt; }
  void reset() override { left = 3; }
  void save(torch::serialize::OutputArchive& /*archive*/) const override {}
  void load(torch::serialize::InputArchive& /*archive*/) override {}

  int left = 0;
};

struct Counter : data::datasets::StreamDataset<Counter, std::vector<size_t>> {
  std::vector<size_t> get_batch(size_t count) override { return std::vector<size_t>(count, next++); }
  torch::optional<size_t> size() const override { return torch::nullopt; }

  size_t next = 0;
};

void in_order(Run& run) {
  auto dataset = Squares()
                     .map(transforms::Normalize<>(2, 4))
                     .map(Negate())
                     .map(transforms::TensorLambda<>([](const Tensor& x) { return x + 1; }))
                     .map(transforms::Stack<>());
  run.say(dataset.size().value(), dataset.get_batch({4, 2}).target.sizes());
  for (const size_t workers : {0, 3}) {
    auto loader = data::make_data_loader<data::samplers::SequentialSampler>(
        dataset, data::DataLoaderOptions().batch_size(3).workers(workers).drop_last(workers > 0));
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (auto& batch : *loader) run.show("batch", batch.data + batch.target.view({-1, 1, 1, 1}));
    }
    Squares faulty;
    faulty.broken = 5;
    try {
      auto failing = data::make_data_loader<data::samplers::SequentialSampler>(
          faulty, data::DataLoaderOptions(2).workers(workers));
      for (const std::vector<data::Example<>>& examples : *failing) run.say(examples.size(), "examples");
    } catch (const std::exception& error) {
      run.say(std::string(error.what()).find("cannot read example 5") != std::string::npos);
    }
  }
}

void main(Run& run) {
  in_order(run);
  auto shuffled =
      data::make_data_loader(Squares().map(transforms::Stack<>()), data::DataLoaderOptions(7).workers(2));
  run.show("shuffled", std::get<0>(shuffled->begin()->target.sort()));

  auto rows = data::make_data_loader(
      data::datasets::TensorDataset(wave({5, 2})).map(transforms::Stack<data::TensorExample>()),
      data::samplers::DistributedSequentialSampler(5, 2, 1), 2);
  for (const auto& batch : *rows) run.show("a share", batch.data);
  data::samplers::DistributedRandomSampler share(7, 2, 0, /*allow_duplicates=*/false);
  share.set_epoch(1);
  share.reset();
  run.say(share.next(10)->size());
  run.say(share.next(10).has_value());

  const auto sum = [](const std::vector<int>& batch) {
    return std::accumulate(batch.begin(), batch.end(), 0);
  };
  auto stateful = data::make_data_loader(Countdown().map(transforms::Collate<int>(sum)),
                                         data::DataLoaderOptions(2).workers(1));
  for (int epoch = 0; epoch < 2; ++epoch) run.say(std::vector<int>(stateful->begin(), stateful->end()));
  auto stream = data::make_data_loader(Counter(), data::samplers::StreamSampler(5), 2);
  for (const std::vector<size_t>& batch : *stream) run.say(batch);
}

const Register registered{"loading", main};

}  // namespace programs::loading
