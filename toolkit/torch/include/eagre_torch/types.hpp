// The types and constants of `torch`, `at` and `c10`, which are one namespace here.
//
// Names come in one by one. A using-directive would show `eagre::nn` beside `torch::nn`, and `nn` would be
// ambiguous in a program that is `using namespace torch`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "eagre/accessor.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops/loss.hpp"
#include "eagre/print.hpp"
#include "eagre/runtime.hpp"
#include "eagre/tensor.hpp"
#include "eagre/tensor/index.hpp"

/// Defined where Eagre stands in for libtorch.
#define EAGRE_TORCH 1

// The release whose interface this follows.
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 14
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.14.0"

#define TORCH_API

namespace torch {

using eagre::ArrayRef, eagre::Device, eagre::DeviceType, eagre::Dtype, eagre::Error, eagre::IntArrayRef,
    eagre::MemoryFormat, eagre::Scalar, eagre::ScalarType, eagre::Tensor, eagre::TensorAccessor,
    eagre::TensorList, eagre::TensorOptions;
using IntList = IntArrayRef;
using DeviceIndex = int8_t;
using Layout = eagre::TensorLayout;

using eagre::kBFloat16, eagre::kBool, eagre::kByte, eagre::kDouble, eagre::kFloat, eagre::kFloat16,
    eagre::kFloat32, eagre::kFloat64, eagre::kHalf, eagre::kInt, eagre::kInt32, eagre::kInt64, eagre::kLong,
    eagre::kUInt8;
using eagre::kComplexDouble, eagre::kComplexFloat;
using eagre::kCPU, eagre::kCUDA, eagre::kMPS, eagre::kXPU;
using eagre::kF16, eagre::kF32, eagre::kF64, eagre::kI32, eagre::kI64, eagre::kU8;
__attribute__((unavailable("Eagre has no such dtype; use kUInt8 or kInt32"))) extern const Dtype kInt8, kChar,
    kInt16, kShort;
inline constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse;

using eagre::AutoGradMode, eagre::InferenceMode, eagre::NoGradGuard;
using eagre::get_num_threads, eagre::manual_seed, eagre::set_num_threads;
using eagre::promote_types;
using std::make_optional, std::nullopt, std::nullopt_t, std::optional, std::string_view;

/// In libtorch this is a namespace, with a type of the same name in it.
namespace Reduction {
using eagre::Reduction;
inline constexpr Reduction None = Reduction::None, Mean = Reduction::Mean, Sum = Reduction::Sum;
}  // namespace Reduction

namespace indexing = eagre::indexing;  // NOLINT(misc-unused-alias-decls)

/// Options with one setting given.
using eagre::dtype, eagre::requires_grad;
inline TensorOptions device(Device place) { return place; }
inline TensorOptions layout(Layout kind) { return TensorOptions().layout(kind); }

/// Factories make float32, and no other default can be set.
void set_default_dtype(Dtype type);
constexpr Dtype get_default_dtype() { return kFloat32; }

/// libtorch has a second type for a dtype, and converts between them.
constexpr Dtype typeMetaToScalarType(Dtype type) { return type; }
constexpr Dtype scalarTypeToTypeMeta(Dtype type) { return type; }

/// The numbers from `first` up to `last`, for a range-based loop.
template <class Integer>
struct IntegerRange {
  struct Iterator {
    Integer operator*() const { return value; }
    Iterator& operator++() { return ++value, *this; }
    bool operator==(const Iterator&) const = default;

    Integer value;
  };

  Iterator begin() const { return {first}; }
  Iterator end() const { return {first < last ? last : first}; }

  Integer first, last;
};

template <std::integral Integer>
IntegerRange<Integer> irange(std::integral auto first, Integer last) {
  return {static_cast<Integer>(first), last};
}
auto irange(std::integral auto count) { return irange(0, count); }

}  // namespace torch

namespace at {
using namespace torch;
}

namespace caffe2 {
using TypeMeta = torch::Dtype;
}

namespace c10 {
using namespace torch;
}
