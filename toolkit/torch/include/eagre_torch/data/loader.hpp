#pragma once

#include <chrono>
#include <functional>
#include <iterator>

#include "eagre_torch/data/dataset.hpp"
#include "eagre_torch/data/samplers.hpp"
#include "eagre_torch/options.hpp"

namespace torch::data {

/// Batches always come in order, which also satisfies `enforce_ordering(false)`. A `timeout` is an error.
struct DataLoaderOptions {
  DataLoaderOptions(size_t batch_size = 1) : batch_size_(batch_size) {}
  TORCH_ARG(size_t, batch_size);
  TORCH_ARG(size_t, workers) = 0;
  TORCH_ARG(optional<size_t>, max_jobs);
  TORCH_ARG(optional<std::chrono::milliseconds>, timeout);
  TORCH_ARG(bool, enforce_ordering) = true;
  TORCH_ARG(bool, drop_last) = false;
};

/// The options with their defaults filled in.
struct FullDataLoaderOptions {
  explicit FullDataLoaderOptions(const DataLoaderOptions& options);

  size_t batch_size, workers, max_jobs;
  bool enforce_ordering, drop_last;
};

namespace detail {

/// One epoch, whatever the type of its batches. With workers, it runs on Eagre's loader.
class Pass {
 public:
  /// Makes a batch, or null at the end of the epoch. No two jobs run at once with the same `worker`.
  using Job = std::function<std::shared_ptr<void>(size_t worker)>;

  /// `next_job` returns an empty function when there are no more.
  Pass(std::function<Job()> next_job, size_t workers, size_t max_jobs);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// The current batch, or null at the end.
  void* batch();
  void advance();
  /// Stops the workers, and ends the epoch.
  void close();

 private:
  class Workers;

  std::function<Job()> next_job_;
  std::unique_ptr<Workers> workers_;
  optional<std::shared_ptr<void>> batch_;
};

}  // namespace detail

template <class Batch>
class Iterator {
 public:
  using difference_type = std::ptrdiff_t;
  using value_type = Batch;
  using pointer = Batch*;
  using reference = Batch&;
  using iterator_category = std::input_iterator_tag;

  explicit Iterator(std::shared_ptr<detail::Pass> pass = nullptr) : pass_(std::move(pass)) {}

  Batch* operator->() const {
    if (is_over()) torch::detail::fail("DataLoader", "there is no batch left in this epoch");
    return static_cast<Batch*>(pass_->batch());
  }
  Batch& operator*() const { return *operator->(); }
  Iterator& operator++() {
    if (is_over()) torch::detail::fail("DataLoader", "cannot advance beyond the end of an epoch");
    pass_->advance();
    return *this;
  }
  bool operator==(const Iterator& other) const {
    return pass_ == other.pass_ || (is_over() && other.is_over());
  }

 private:
  bool is_over() const { return pass_ == nullptr || pass_->batch() == nullptr; }

  std::shared_ptr<detail::Pass> pass_;
};

/// Each loop over a loader is one epoch. A new one ends the one before.
template <class Batch>
class BasicDataLoader {
 public:
  using BatchType = Batch;

  BasicDataLoader(const BasicDataLoader&) = delete;
  BasicDataLoader& operator=(const BasicDataLoader&) = delete;
  virtual ~BasicDataLoader() = default;

  Iterator<Batch> begin() {
    join();
    reset();
    pass_ = std::make_shared<detail::Pass>([this] { return next_job(); }, workers_, options_.max_jobs);
    return Iterator<Batch>(pass_);
  }
  Iterator<Batch> end() { return Iterator<Batch>(); }
  /// Stops the workers.
  void join() {
    if (pass_ != nullptr) pass_->close();
  }
  const FullDataLoaderOptions& options() const noexcept { return options_; }

 protected:
  BasicDataLoader(const DataLoaderOptions& options, size_t workers) : options_(options), workers_(workers) {}

 private:
  virtual void reset() = 0;
  virtual detail::Pass::Job next_job() = 0;

  FullDataLoaderOptions options_;
  size_t workers_;
  std::shared_ptr<detail::Pass> pass_;
};

/// Asks a dataset for what a sampler chooses. Each worker has its own copy of the dataset.
template <class Source, class Sampler>
class StatelessDataLoader final : public BasicDataLoader<typename Source::BatchType> {
 public:
  StatelessDataLoader(Source dataset, Sampler sampler, const DataLoaderOptions& options)
      : StatelessDataLoader::BasicDataLoader(options, options.workers()), sampler_(std::move(sampler)) {
    if constexpr (std::is_copy_constructible_v<Source>) {
      while (copies_.size() + 1 < options.workers()) copies_.push_back(std::make_unique<Source>(dataset));
    } else if (options.workers() > 1) {
      torch::detail::fail("DataLoader", "several workers need a dataset that can be copied");
    }
    copies_.push_back(std::make_unique<Source>(std::move(dataset)));
  }
  ~StatelessDataLoader() override { this->join(); }

 private:
  static size_t count_of(size_t request) { return request; }
  static size_t count_of(const auto& request) { return request.size(); }

  void reset() override { sampler_.reset(nullopt); }
  detail::Pass::Job next_job() override {
    const FullDataLoaderOptions& options = this->options();
    auto request = sampler_.next(options.batch_size);
    if (!request || (options.drop_last && count_of(*request) < options.batch_size)) return nullptr;
    return [this, request = std::move(*request)](size_t worker) {
      return std::make_shared<typename Source::BatchType>(copies_[worker]->get_batch(request));
    };
  }

  Sampler sampler_;
  std::vector<std::unique_ptr<Source>> copies_;
};

/// Asks a dataset for batches until it has none. Each depends on the one before, so one worker makes all.
template <class Source>
class StatefulDataLoader final : public BasicDataLoader<typename Source::BatchType::value_type> {
 public:
  StatefulDataLoader(Source dataset, const DataLoaderOptions& options)
      : StatefulDataLoader::BasicDataLoader(options, options.workers() > 0 ? 1 : 0),
        dataset_(std::move(dataset)) {
    if (options.drop_last())
      torch::detail::fail("DataLoader",
                          "drop_last needs a sampler; a stateful dataset sizes its own batches");
  }
  ~StatefulDataLoader() override { this->join(); }

 private:
  void reset() override { dataset_.reset(); }
  detail::Pass::Job next_job() override {
    return [this](size_t /*worker*/) -> std::shared_ptr<void> {
      auto batch = dataset_.get_batch(this->options().batch_size);
      return batch ? std::make_shared<typename Source::BatchType::value_type>(std::move(*batch)) : nullptr;
    };
  }

  Source dataset_;
};

template <class Source, class Sampler>
std::unique_ptr<StatelessDataLoader<Source, Sampler>> make_data_loader(Source dataset, Sampler sampler,
                                                                       const DataLoaderOptions& options) {
  return std::make_unique<StatelessDataLoader<Source, Sampler>>(std::move(dataset), std::move(sampler),
                                                                options);
}

template <class Sampler = samplers::RandomSampler, class Source>
requires(!Source::is_stateful) std::unique_ptr<StatelessDataLoader<Source, Sampler>> make_data_loader(
    Source dataset, const DataLoaderOptions& options = {}) {
  const optional<size_t> size = dataset.size();
  if (!size) torch::detail::fail("make_data_loader", "the dataset has no size, so it needs a sampler");
  return make_data_loader(std::move(dataset), Sampler(*size), options);
}

template <class Source>
requires Source::is_stateful std::unique_ptr<StatefulDataLoader<Source>> make_data_loader(
    Source dataset, const DataLoaderOptions& options = {}) {
  return std::make_unique<StatefulDataLoader<Source>>(std::move(dataset), options);
}

}  // namespace torch::data
