// Datasets, and how their examples are joined into batches.
#pragma once

#include <array>
#include <concepts>
#include <tuple>
#include <vector>

#include "eagre/ops/creation.hpp"
#include "eagre/ops/join.hpp"

namespace eagre::data {

/// Any class with `size()` and `get(index)`. If it also has `get_batch(indices)`, a loader calls that
/// instead. A loader needs all three to be const, since its workers call them at the same time.
template <class T>
concept Dataset = requires(T& dataset, int64_t index) {
  { dataset.size() } -> std::convertible_to<int64_t>;
  dataset.get(index);
};

namespace detail {
int64_t common_length(TensorList tensors);
Tensor stack_examples(TensorList examples);
}  // namespace detail

/// Tensors whose first dim counts the examples: `TensorDataset(images, labels)`.
template <size_t Count>
class TensorDataset {
 public:
  template <std::convertible_to<Tensor>... Tensors>
  explicit TensorDataset(const Tensors&... tensors)
      : tensors_{tensors...}, size_(detail::common_length(tensors_)) {}

  int64_t size() const { return size_; }

  /// One row of each tensor.
  std::array<Tensor, Count> get(int64_t index) const {
    std::array<Tensor, Count> rows = tensors_;
    for (Tensor& row : rows) row = row[index];
    return rows;
  }

  /// Those rows of each tensor.
  std::array<Tensor, Count> get_batch(IntArrayRef indices) const {
    const Tensor index = tensor(indices);
    std::array<Tensor, Count> batch = tensors_;
    for (Tensor& rows : batch) rows = rows.index_select(0, index);
    return batch;
  }

 private:
  std::array<Tensor, Count> tensors_;
  int64_t size_;
};

template <std::convertible_to<Tensor>... Tensors>
TensorDataset(const Tensors&...) -> TensorDataset<sizeof...(Tensors)>;

/// Joins examples as PyTorch does. Tensors are stacked and numbers become a tensor. Pairs, tuples and arrays
/// are joined member by member, into a tuple. Anything else stays a vector.
template <class Example>
auto default_collate(std::vector<Example> examples) {  // NOLINT(*-value-param): some branches move from it.
  if constexpr (std::is_same_v<Example, Tensor>) {
    return detail::stack_examples(examples);
  } else if constexpr (Element<Example>) {
    return tensor(examples,
                  std::is_integral_v<Example> && sizeof(Example) > 1 ? kInt64 : dtype_of<Example>());
  } else if constexpr (requires { std::tuple_size<Example>::value; }) {
    const auto column = [&examples]<size_t Index>(std::integral_constant<size_t, Index>) {
      std::vector<std::tuple_element_t<Index, Example>> members;
      members.reserve(examples.size());
      for (Example& example : examples) members.push_back(std::move(std::get<Index>(example)));
      return default_collate(std::move(members));
    };
    return [&column]<size_t... Index>(std::index_sequence<Index...>) {
      return std::make_tuple(column(std::integral_constant<size_t, Index>())...);
    }
    (std::make_index_sequence<std::tuple_size_v<Example>>());
  } else {
    return examples;
  }
}

/// Stacks sequences of shape `[length, ...]` that differ in length, and fills up the short ones at their
/// ends.
Tensor pad_sequence(TensorList sequences, bool batch_first = false, Scalar padding_value = 0);

}  // namespace eagre::data
