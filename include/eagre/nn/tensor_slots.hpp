// Finds the tensors within a module's arguments and results, for hooks and for `bprop`.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::nn::detail {

using Slots = std::vector<Tensor*>;

/// A struct shows its tensors by a method `auto tensors() { return std::tie(first, second); }`.
template <class T>
concept ListsTensors = requires(T& value) {
  value.tensors();
};

template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};

template <class T>
inline constexpr bool kHoldsTensors = std::is_base_of_v<Tensor, T> || ListsTensors<T>;
template <class T>
inline constexpr bool kHoldsTensors<std::vector<T>> = kHoldsTensors<T>;
template <class T>
inline constexpr bool kHoldsTensors<std::optional<T>> = kHoldsTensors<T>;
template <class T, size_t Count>
inline constexpr bool kHoldsTensors<std::array<T, Count>> = kHoldsTensors<T>;
template <class First, class Second>
inline constexpr bool kHoldsTensors<std::pair<First, Second>> = kHoldsTensors<First> || kHoldsTensors<Second>;
template <class... Parts>
inline constexpr bool kHoldsTensors<std::tuple<Parts...>> = (kHoldsTensors<Parts> || ...);

/// Appends the address of each writable tensor in `value`.
template <class T>
void find_tensors([[maybe_unused]] T& value, [[maybe_unused]] Slots& slots) {
  [[maybe_unused]] const auto find_in_each = [&slots](auto&... parts) { (find_tensors(parts, slots), ...); };
  if constexpr (std::is_const_v<T> || !kHoldsTensors<T>) {
    return;
  } else if constexpr (std::is_base_of_v<Tensor, T>) {
    slots.push_back(&value);
  } else if constexpr (ListsTensors<T>) {
    std::apply(find_in_each, value.tensors());
  } else if constexpr (TupleLike<T>) {
    std::apply(find_in_each, value);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) find_tensors(*value, slots);
  } else {
    for (auto& item : value) find_tensors(item, slots);
  }
}

}  // namespace eagre::nn::detail
