// NumPy-style subscripts: `x.index({Slice(1, None), Ellipsis, None, mask})` is `x[1:, ..., None, mask]`.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "eagre/tensor.hpp"

namespace eagre::indexing {

/// The type of `Ellipsis`.
struct EllipsisIndex {};

/// Python's `start:stop:step`. The step must be positive.
class Slice {
 public:
  explicit Slice(std::optional<int64_t> start = {}, std::optional<int64_t> stop = {},
                 std::optional<int64_t> step = {})
      : start_(start), stop_(stop), step_(step.value_or(1)) {}

  std::optional<int64_t> start() const { return start_; }
  std::optional<int64_t> stop() const { return stop_; }
  int64_t step() const { return step_; }

 private:
  std::optional<int64_t> start_;
  std::optional<int64_t> stop_;
  int64_t step_;
};

/// One subscript: an integer, a bool, a `Slice`, `None`, `Ellipsis` or "...", or an integer or bool tensor.
class TensorIndex {
 public:
  enum class Kind : uint8_t { None, Ellipsis, Integer, Boolean, Slice, Tensor };

  TensorIndex(std::nullopt_t /*none*/) : kind_(Kind::None) {}
  TensorIndex(EllipsisIndex /*ellipsis*/) : kind_(Kind::Ellipsis) {}
  TensorIndex(const char* dots) : kind_(Kind::Ellipsis) {
    if (std::string_view(dots) != "...") throw Error(R"(index: the only text subscript is "...")");
  }
  template <std::integral T>
  TensorIndex(T value)
      : kind_(std::is_same_v<T, bool> ? Kind::Boolean : Kind::Integer),
        integer_(static_cast<int64_t>(value)) {}
  TensorIndex(Slice slice) : kind_(Kind::Slice), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(Kind::Tensor), tensor_(std::move(tensor)) {}

  Kind kind() const { return kind_; }

  /// The value of a subscript of that kind.
  int64_t integer() const { return integer_; }
  bool boolean() const { return integer_ != 0; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  Kind kind_;
  int64_t integer_ = 0;
  Slice slice_;
  Tensor tensor_;
};

/// A new dim of size 1 or, in a `Slice`, a bound left out.
inline constexpr std::nullopt_t None = std::nullopt;  // NOLINT(readability-identifier-naming)
/// As many whole dims as the other subscripts leave.
inline constexpr EllipsisIndex Ellipsis;  // NOLINT(readability-identifier-naming)

}  // namespace eagre::indexing
