// How `jit` and the control-flow constructs see into arguments and results.
//
// A *structure* is a tensor, a number, an enumerator or a string, or a tuple, pair, array, vector, optional
// or plain struct of structures. Its tensors are traced. All else about it is fixed when it is traced.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::detail {

/// The defined tensors of a structure, and words that are equal only if all else about it is.
struct Leaves {
  std::vector<Tensor> tensors;
  std::vector<uint64_t> words;
};

/// A structure of any type.
struct Packed : Leaves {
  /// A copy of the structure without its tensors, and which of their places they came from.
  std::shared_ptr<const void> skeleton;
  std::vector<bool> is_filled;
};

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr size_t count_fields() {
  if constexpr (requires { T{Fields()..., AnyField()}; }) {
    return count_fields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <class T>
auto tie_fields(T& value) {
  constexpr size_t kCount = count_fields<std::remove_const_t<T>>();
  static_assert(kCount <= 8, "a traced struct has at most eight fields; nest structs for more");
  if constexpr (kCount == 0) {
    return std::tie();
  } else if constexpr (kCount == 1) {
    auto& [a] = value;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = value;
    return std::tie(a, b, c, d, e, f, g);
  } else {
    auto& [a, b, c, d, e, f, g, h] = value;
    return std::tie(a, b, c, d, e, f, g, h);
  }
}

/// Calls `on_tensor` for each tensor in `value`, defined or not, and `on_word` for all else.
template <class T, class OnTensor, class OnWord>
void walk(T& value, const OnTensor& on_tensor, const OnWord& on_word) {
  using Plain = std::remove_const_t<T>;
  [[maybe_unused]] const auto walk_each = [&](auto&... parts) { (walk(parts, on_tensor, on_word), ...); };
  if constexpr (std::is_base_of_v<Tensor, Plain>) {
    on_tensor(value);
  } else if constexpr (std::is_floating_point_v<Plain>) {
    on_word(std::bit_cast<uint64_t>(static_cast<double>(value)));
  } else if constexpr (std::is_integral_v<Plain> || std::is_enum_v<Plain>) {
    on_word(static_cast<uint64_t>(value));
  } else if constexpr (ComplexNumber<Plain>) {
    on_word(std::bit_cast<uint64_t>(double{value.real()}));
    on_word(std::bit_cast<uint64_t>(double{value.imag()}));
  } else if constexpr (std::is_same_v<Plain, Scalar>) {
    on_word(static_cast<uint64_t>(value.dtype()));
    on_word(is_inexact(value.dtype()) ? std::bit_cast<uint64_t>(value.real())
                                      : static_cast<uint64_t>(value.template to<int64_t>()));
    if (value.is_complex()) on_word(std::bit_cast<uint64_t>(value.imag()));
  } else if constexpr (std::is_convertible_v<const Plain&, std::string_view>) {
    on_word(std::string_view(value).size());
    for (const char letter : std::string_view(value)) on_word(static_cast<unsigned char>(letter));
  } else if constexpr (requires { value.has_value(); }) {
    on_word(uint64_t{value.has_value()});
    if (value) walk(*value, on_tensor, on_word);
  } else if constexpr (requires { std::tuple_size<Plain>::value; }) {
    std::apply(walk_each, value);
  } else if constexpr (requires { value.size(), value.begin(); }) {
    on_word(static_cast<uint64_t>(value.size()));
    for (auto&& item : value) walk(item, on_tensor, on_word);
  } else {
    static_assert(std::is_aggregate_v<Plain>,
                  "a traced value is made of tensors, numbers, strings, tuples, vectors, optionals and plain "
                  "structs; capture anything else in the lambda");
    std::apply(walk_each, tie_fields(value));
  }
}

template <class T>
void add_leaves(const T& value, Leaves& leaves) {
  const auto on_tensor = [&](const Tensor& tensor) {
    leaves.words.push_back(uint64_t{tensor.defined()});
    if (tensor.defined()) leaves.tensors.push_back(tensor);
  };
  walk(value, on_tensor, [&](uint64_t word) { leaves.words.push_back(word); });
}

template <class T>
Packed pack(T value) {
  Packed packed;
  add_leaves(value, packed);
  const auto empty = [&](Tensor& tensor) {
    packed.is_filled.push_back(std::exchange(tensor, Tensor()).defined());
  };
  walk(value, empty, [](uint64_t /*word*/) {});
  packed.skeleton = std::make_shared<T>(std::move(value));
  return packed;
}

/// The structure that `packed` was made from, around `tensors`.
template <class T>
T unpack(const Packed& packed, TensorList tensors) {
  T value = *static_cast<const T*>(packed.skeleton.get());
  size_t place = 0;
  const Tensor* next = tensors.data();
  const auto fill = [&](Tensor& tensor) {
    if (packed.is_filled[place++]) tensor = *next++;
  };
  walk(value, fill, [](uint64_t /*word*/) {});
  return value;
}

template <class T>
T unpack(const Packed& packed) {
  if constexpr (!std::is_void_v<T>) return unpack<T>(packed, packed.tensors);
}

/// What `body` returns, which may be nothing, as a `Result`.
template <class Result, class Body>
Packed pack_result(const Body& body) {
  if constexpr (std::is_void_v<Result>) {
    body();
    return {};
  } else {
    return pack<Result>(body());
  }
}

}  // namespace eagre::detail
