// What the options of layers, optimisers and loaders are made of.
#pragma once

#include <algorithm>
#include <array>

#include "eagre_torch/check.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares the option `name`, with a getter and a setter that chains. A default may follow: `= 1`.
#define TORCH_ARG(Type, name)                   \
 public:                                        \
  auto name(Type new_##name)->decltype(*this) { \
    this->name##_ = std::move(new_##name);      \
    return *this;                               \
  }                                             \
  const Type& name() const { return name##_; }  \
  Type& name() { return name##_; }              \
                                                \
 private:                                       \
  Type name##_
// NOLINTEND(bugprone-macro-parentheses)

namespace torch {

/// A value of an option such as `mode`. Eagre's ops take its name, and refuse one that they do not know.
struct Choice {
  bool operator==(const Choice&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, Choice choice) { return stream << choice.name; }

  std::string_view name;
};

inline constexpr Choice kNone{"none"}, kMean{"mean"}, kSum{"sum"}, kMax{"max"}, kBatchMean{"batchmean"};
inline constexpr Choice kValid{"valid"}, kSame{"same"};
inline constexpr Choice kZeros{"zeros"}, kConstant{"constant"}, kReflect{"reflect"}, kReplicate{"replicate"},
    kCircular{"circular"}, kBorder{"border"}, kReflection{"reflection"};
inline constexpr Choice kNearest{"nearest"}, kNearestExact{"nearest-exact"}, kLinear{"linear"},
    kBilinear{"bilinear"}, kBicubic{"bicubic"}, kTrilinear{"trilinear"}, kArea{"area"};
inline constexpr Choice kFanIn{"fan_in"}, kFanOut{"fan_out"};
inline constexpr Choice kSigmoid{"sigmoid"}, kTanh{"tanh"}, kReLU{"relu"}, kLeakyReLU{"leaky_relu"},
    kGELU{"gelu"};
inline constexpr Choice kConv1D{"conv1d"}, kConv2D{"conv2d"}, kConv3D{"conv3d"},
    kConvTranspose1D{"conv_transpose1d"}, kConvTranspose2D{"conv_transpose2d"},
    kConvTranspose3D{"conv_transpose3d"};

/// A value for each of `Dims` dims: `3` for all of them, or `{3, 5}`.
template <size_t Dims, class Value = int64_t>
class ExpandingArray {
 public:
  template <class Number>
  requires std::is_convertible_v<Number, double> ExpandingArray(Number all) {
    values_.fill(static_cast<Value>(all));
  }
  ExpandingArray(ArrayRef<Value> values) {
    if (values.size() != Dims)
      detail::fail("ExpandingArray", "expected ", Dims, " values, got ", values.size());
    std::ranges::copy(values, values_.begin());
  }
  ExpandingArray(std::initializer_list<Value> values) : ExpandingArray(ArrayRef<Value>(values)) {}
  ExpandingArray(const std::vector<Value>& values) : ExpandingArray(ArrayRef<Value>(values)) {}
  ExpandingArray(const std::array<Value, Dims>& values) : values_(values) {}

  std::array<Value, Dims>& operator*() { return values_; }
  const std::array<Value, Dims>& operator*() const { return values_; }
  std::array<Value, Dims>* operator->() { return &values_; }
  const std::array<Value, Dims>* operator->() const { return &values_; }
  operator ArrayRef<Value>() const { return values_; }
  static constexpr size_t size() { return Dims; }

 private:
  std::array<Value, Dims> values_{};
};

template <size_t Dims>
std::ostream& operator<<(std::ostream& stream, const ExpandingArray<Dims>& sizes) {
  return Dims == 1 ? stream << sizes->front() : stream << IntArrayRef(*sizes);
}

}  // namespace torch
