#pragma once

#include <algorithm>
#include <any>
#include <vector>

#include "eagre_torch/check.hpp"

namespace torch {

/// Entries in the order of their insertion, for `pickle_save` and `pickle_load`.
template <class Key, class Value>
class Dict {
 public:
  struct Entry {
    const Key& key() const { return first; }
    const Value& value() const { return second; }

    Key first;
    Value second;
  };

  /// A key that is there keeps its value.
  void insert(Key key, Value value) {
    if (!contains(key)) entries_.push_back({std::move(key), std::move(value)});
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  const Value& at(const Key& key) const {
    if (!contains(key)) detail::fail("Dict", "there is no such key");
    return find(key)->value();
  }
  auto find(const Key& key) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.key() == key; });
  }
  size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

/// Nothing, a number, a string, a tensor, a list or a dictionary: what a custom function's context or an
/// archive holds.
class IValue {
 public:
  IValue() = default;
  IValue(nullopt_t /*none*/) {}
  IValue(Scalar number) : held_(number) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> IValue(Number number) : IValue(Scalar(number)) {}
  IValue(Tensor tensor) : held_(std::move(tensor)) {}
  IValue(std::string text) : held_(std::move(text)) {}
  IValue(const char* text) : IValue(std::string(text)) {}
  IValue(Dtype type) : held_(type) {}
  template <class Item>
  IValue(std::vector<Item> items) : held_(std::move(items)) {}
  template <class Item>
  IValue(ArrayRef<Item> items) : held_(items.vec()) {}
  template <class Key, class Value>
  IValue(const Dict<Key, Value>& entries) {
    auto& generic = held_.emplace<Dict<IValue, IValue>>();
    for (const auto& entry : entries) generic.insert(entry.key(), entry.value());
  }
  template <class Held>
  IValue(const optional<Held>& value) : IValue(value ? IValue(*value) : IValue()) {}

  bool isNone() const { return !held_.has_value(); }
  bool isTensor() const { return holds<Tensor>(); }
  bool isString() const { return holds<std::string>(); }
  bool isGenericDict() const { return holds<Dict<IValue, IValue>>(); }
  bool isScalar() const { return holds<Scalar>(); }
  bool isBool() const { return isScalar() && toScalar().dtype() == kBool; }
  bool isInt() const { return isScalar() && toScalar().dtype() == kInt64; }
  bool isDouble() const { return isScalar() && toScalar().is_floating_point(); }

  const Tensor& toTensor() const { return get<Tensor>(); }
  const std::string& toStringRef() const { return get<std::string>(); }
  Dict<IValue, IValue> toGenericDict() const { return get<Dict<IValue, IValue>>(); }
  Scalar toScalar() const { return get<Scalar>(); }
  Dtype toScalarType() const { return get<Dtype>(); }
  bool toBool() const { return to<bool>(); }
  int64_t toInt() const { return to<int64_t>(); }
  double toDouble() const { return to<double>(); }
  std::vector<int64_t> toIntVector() const { return get<std::vector<int64_t>>(); }
  std::vector<double> toDoubleVector() const { return get<std::vector<double>>(); }
  std::vector<Tensor> toTensorVector() const { return get<std::vector<Tensor>>(); }

  /// Compares the keys of dictionaries, which are strings.
  bool operator==(const IValue& other) const { return toStringRef() == other.toStringRef(); }

  template <class Held>
  Held to() const {
    if constexpr (std::is_arithmetic_v<Held>) {
      if (isDouble() && std::is_integral_v<Held>) detail::fail("IValue", "it holds a double, not an integer");
      return toScalar().to<Held>();
    } else {
      return get<Held>();
    }
  }

 private:
  template <class Held>
  bool holds() const {
    return held_.type() == typeid(Held);
  }
  template <class Held>
  const Held& get() const {
    if (!holds<Held>()) detail::fail("IValue", isNone() ? "it is empty" : "it holds a value of another type");
    return *std::any_cast<Held>(&held_);
  }

  std::any held_;
};

}  // namespace torch
