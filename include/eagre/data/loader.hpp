#pragma once

#include <memory>

#include "eagre/data/dataset.hpp"
#include "eagre/state_dict.hpp"

namespace eagre::data {

/// Returns the indices that one epoch visits, in order. Its random ops draw from a stream of that epoch's
/// own.
using Sampler = std::function<std::vector<int64_t>(int64_t dataset_size)>;

/// Draws `count` indices with probabilities in proportion to `weights`, as for classes of unequal size.
Sampler weighted_sampler(const Tensor& weights, int64_t count, bool replacement = true);

/// The options of `DataLoader`.
struct LoaderOptions {
  int64_t batch_size = 1;
  bool shuffle = false;
  Sampler sampler;  ///< Takes the place of `shuffle`.
  /// Picks this process's share of each batch's indices. The position still counts whole batches, so any
  /// number of processes can resume from it.
  std::function<std::vector<int64_t>(IntArrayRef batch)> shard;
  int64_t num_workers = 0;  ///< Threads that prepare batches ahead. They call the dataset at the same time.
  bool drop_last = false;
  int64_t prefetch_factor = 2;   ///< How many batches each worker may be ahead.
  std::optional<uint64_t> seed;  ///< By default it is drawn from the stream that `manual_seed` starts.
};

/// The part of a loader that does not depend on the type of its batches.
///
/// The order of an epoch, and the random ops within the dataset, depend only on the seed and the position:
/// not on the workers, and not on whether the run was resumed.
class LoaderBase : public Stateful {
 public:
  /// The number of batches in the current epoch.
  int64_t size() const;
  /// How many epochs are over, and how many batches of the current one have been handed out.
  int64_t epoch() const;
  int64_t position() const;

  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  /// The next loop continues where the saved one stood.
  void restore_state(const StateDict& state) override;

 protected:
  using Fetch = std::function<std::shared_ptr<void>(IntArrayRef indices)>;

  /// What an iterator does. It is a peek until it is advanced or compared with the end, and then a loop over
  /// the rest of an epoch, which ends with it.
  class Pass {
   public:
    explicit Pass(const LoaderBase& loader);

    /// The current batch. It throws what preparing that batch threw.
    void* batch() const;
    void advance();
    bool is_over() const;

   private:
    class State;
    std::shared_ptr<State> state_;
  };

  LoaderBase(std::function<int64_t()> dataset_size, Fetch fetch, LoaderOptions options);
  LoaderBase(const LoaderBase& other);
  LoaderBase& operator=(const LoaderBase& other);

 private:
  struct Progress;
  std::shared_ptr<Progress> progress_;  // Iterators share it, and so may outlive the loader.
};

namespace detail {

template <class Source>
concept Batches = requires(Source& dataset, IntArrayRef indices) {
  dataset.get_batch(indices);
};

template <class Source>
concept ConstDataset = Dataset<const Source> &&(Batches<const Source> || !Batches<Source>);

/// A dataset as a loader holds it. One that is not const gets as far as one error that says so.
template <class Source>
using HeldDataset = std::conditional_t<ConstDataset<Source>, const Source, Source>;

template <Dataset Source>
auto examples_of(Source& dataset, IntArrayRef indices) {
  std::vector<std::decay_t<decltype(dataset.get(0))>> examples;
  examples.reserve(indices.size());
  for (const int64_t index : indices) examples.push_back(dataset.get(index));
  return examples;
}

template <class Batch>
void drop_examples(Batch& batch) {
  if constexpr (std::is_same_v<Batch, Tensor>) {
    batch = batch.narrow(0, 0, 0);
  } else if constexpr (requires { batch.clear(); }) {
    batch.clear();
  } else {
    std::apply([](auto&... members) { (drop_examples(members), ...); }, batch);
  }
}

template <Dataset Source>
auto batch_of(Source& dataset, IntArrayRef indices) {
  if constexpr (Batches<Source>) {
    return dataset.get_batch(indices);
  } else {
    // An empty share of a batch takes its shapes from the first example.
    auto batch = default_collate(indices.empty() ? examples_of(dataset, {0}) : examples_of(dataset, indices));
    if (indices.empty()) drop_examples(batch);
    return batch;
  }
}

}  // namespace detail

/// Serves a dataset, which it holds by value, in batches. Each loop over it is one epoch:
///
///     data::DataLoader loader(data::TensorDataset(images, labels), {.batch_size = 64, .shuffle = true});
///     for (const auto& [x, y] : loader) ...
///
/// A loop that is left early ends its epoch there. `*loader.begin()` only peeks at a batch, and moves neither
/// `epoch()` nor `position()`.
template <class Batch>
class DataLoader : public LoaderBase {
 public:
  template <Dataset Source>
  explicit DataLoader(Source dataset, LoaderOptions options = {})
      : DataLoader(std::make_shared<detail::HeldDataset<Source>>(std::move(dataset)),
                   detail::batch_of<detail::HeldDataset<Source>>, std::move(options)) {}

  /// `collate` makes a batch of a `std::vector` of examples.
  template <Dataset Source, class Collate>
  DataLoader(Source dataset, LoaderOptions options, Collate collate)
      : DataLoader(
            std::make_shared<detail::HeldDataset<Source>>(std::move(dataset)),
            [collate](detail::HeldDataset<Source>& source, IntArrayRef indices) {
              return collate(detail::examples_of(source, indices));
            },
            std::move(options)) {}

  struct End {};

  class Iterator {
   public:
    explicit Iterator(DataLoader& loader) : pass_(loader) {}

    Batch& operator*() const& { return *static_cast<Batch*>(pass_.batch()); }
    /// The batch of a temporary iterator has to outlive it.
    Batch operator*() && { return std::move(**this); }
    Iterator& operator++() {
      pass_.advance();
      return *this;
    }
    bool operator==(End /*end*/) const { return pass_.is_over(); }

   private:
    Pass pass_;
  };

  Iterator begin() { return Iterator(*this); }
  static End end() { return {}; }

 private:
  template <class Source, class Make>
  DataLoader(const std::shared_ptr<Source>& dataset, Make make, LoaderOptions options)
      : LoaderBase(
            [dataset] { return static_cast<int64_t>(dataset->size()); },
            [dataset, make](IntArrayRef indices) { return std::make_shared<Batch>(make(*dataset, indices)); },
            std::move(options)) {
    static_assert(
        std::is_const_v<Source>,
        "declare the dataset's size, get and get_batch const, as in `Tensor get(int64_t index) const`: "
        "a loader's workers call them at the same time");
  }
};

template <Dataset Source>
DataLoader(Source, LoaderOptions = {})
    -> DataLoader<decltype(detail::batch_of(std::declval<detail::HeldDataset<Source>&>(), {}))>;

template <Dataset Source, class Collate>
DataLoader(Source, LoaderOptions, Collate) -> DataLoader<std::invoke_result_t<
    Collate, decltype(detail::examples_of(std::declval<detail::HeldDataset<Source>&>(), {}))>>;

}  // namespace eagre::data
