// Datasets that are made from others. They share their source among their copies, and copy no example.
#pragma once

#include <memory>

#include "eagre/data/loader.hpp"

namespace eagre::data {

/// What `get` of a dataset returns.
template <Dataset Source>
using ExampleOf = std::decay_t<decltype(std::declval<const Source&>().get(0))>;

namespace detail {
/// Returns `index`, which must be one of the `size` examples.
int64_t checked_index(std::string_view dataset, int64_t index, int64_t size);
std::vector<std::vector<int64_t>> split_indices(int64_t size, ArrayRef<Scalar> lengths, uint64_t seed);
/// The part that `index` lies in, given where each ends, and the index within it.
std::pair<size_t, int64_t> locate(IntArrayRef ends, int64_t index);
}  // namespace detail

/// What `map` and `map_input` return.
template <Dataset Source, class Function>
class MappedDataset {
 public:
  MappedDataset(Source dataset, Function function)
      : dataset_(std::make_shared<const Source>(std::move(dataset))), function_(std::move(function)) {}

  int64_t size() const { return static_cast<int64_t>(dataset_->size()); }
  auto get(int64_t index) const { return function_(dataset_->get(index)); }

 private:
  std::shared_ptr<const Source> dataset_;
  Function function_;
};

/// `function(example)` for each example, computed anew whenever it is asked for. A loader's workers call it
/// at the same time.
template <Dataset Source, class Function>
MappedDataset<Source, Function> map(Source dataset, Function function) {
  return {std::move(dataset), std::move(function)};
}

/// As `map`, for only the first member of each example, such as the image of an image and its class.
template <Dataset Source, class Function>
auto map_input(Source dataset, Function function) {
  return data::map(std::move(dataset), [function = std::move(function)](ExampleOf<Source> example) {
    std::get<0>(example) = function(std::get<0>(example));
    return example;
  });
}

/// The examples of a dataset at `indices`, in that order.
template <Dataset Source>
class Subset {
 public:
  Subset(Source dataset, std::vector<int64_t> indices)
      : Subset(std::make_shared<const Source>(std::move(dataset)), std::move(indices)) {}
  Subset(std::shared_ptr<const Source> dataset, std::vector<int64_t> indices)
      : dataset_(std::move(dataset)), indices_(std::move(indices)) {
    const auto size = static_cast<int64_t>(dataset_->size());
    for (const int64_t index : indices_) detail::checked_index("Subset", index, size);
  }

  int64_t size() const { return static_cast<int64_t>(indices_.size()); }
  auto get(int64_t index) const { return dataset_->get(in_source(index)); }
  auto get_batch(IntArrayRef indices) const requires detail::Batches<const Source> {
    std::vector<int64_t> chosen = indices.vec();
    for (int64_t& index : chosen) index = in_source(index);
    return dataset_->get_batch(chosen);
  }

  const Source& dataset() const { return *dataset_; }
  const std::vector<int64_t>& indices() const { return indices_; }

 private:
  int64_t in_source(int64_t index) const { return indices_[detail::checked_index("Subset", index, size())]; }

  std::shared_ptr<const Source> dataset_;
  std::vector<int64_t> indices_;
};

/// Deals the examples at random into subsets, whose `lengths` are counts that add up to the size, or shares
/// that add up to one: `auto [training, held_out] = random_split(dataset, {0.8, 0.2})`. The split follows
/// from the `seed` alone, so a resumed run and every rank hold out the same examples.
template <Dataset Source, size_t Count>
std::array<Subset<Source>, Count> random_split(Source dataset, const Scalar (&lengths)[Count],
                                               uint64_t seed = 0) {
  const auto shared = std::make_shared<const Source>(std::move(dataset));
  auto indices = detail::split_indices(static_cast<int64_t>(shared->size()), {&lengths[0], Count}, seed);
  return [&]<size_t... Part>(std::index_sequence<Part...>) {
    return std::array<Subset<Source>, Count>{Subset<Source>(shared, std::move(indices[Part]))...};
  }
  (std::make_index_sequence<Count>());
}

/// Datasets of any types, one after the other, whose examples convert to those of the first:
/// `ConcatDataset(photos, drawings)`.
template <class Example>
class ConcatDataset {
 public:
  template <Dataset... Sources>
  requires(sizeof...(Sources) > 1) explicit ConcatDataset(Sources... datasets) {
    (append(std::move(datasets)), ...);
  }
  template <Dataset Source>
  explicit ConcatDataset(std::vector<Source> datasets) {
    for (Source& dataset : datasets) append(std::move(dataset));
  }

  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  Example get(int64_t index) const {
    const auto [part, within] = detail::locate(ends_, detail::checked_index("ConcatDataset", index, size()));
    return parts_[part](within);
  }

 private:
  template <Dataset Source>
  void append(Source dataset) {
    ends_.push_back(size() + static_cast<int64_t>(dataset.size()));
    parts_.emplace_back([shared = std::make_shared<const Source>(std::move(dataset))](
                            int64_t index) -> Example { return shared->get(index); });
  }

  std::vector<std::function<Example(int64_t)>> parts_;
  std::vector<int64_t> ends_;
};

template <Dataset First, Dataset Second, Dataset... Rest>
ConcatDataset(First, Second, Rest...) -> ConcatDataset<ExampleOf<First>>;
template <Dataset Source>
ConcatDataset(std::vector<Source>) -> ConcatDataset<ExampleOf<Source>>;

}  // namespace eagre::data
