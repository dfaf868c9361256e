#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <type_traits>
#include <vector>

#include "eagre/error.hpp"

namespace eagre {

/// A borrowed list, for arguments: pass `{2, 3}`, one value, or any contiguous container.
/// It owns nothing, so keep `vec()` rather than the `ArrayRef` itself.
template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(std::nullopt_t /*absent*/) {}
  constexpr ArrayRef(const T& one) : data_(&one), size_(1) {}
  constexpr ArrayRef(const std::initializer_list<T>& list) : ArrayRef(list.begin(), list.size()) {}

  // A template, so that `{0, 1}` is never taken for a null pointer and a size.
  template <class Pointee>
  requires std::is_same_v<std::remove_const_t<Pointee>, T>
  constexpr ArrayRef(Pointee* data, size_t size) : data_(data), size_(size) {}

  template <class Container>
  requires std::is_convertible_v<decltype(std::declval<const Container&>().data()), const T*>
  constexpr ArrayRef(const Container& values) : data_(values.data()), size_(values.size()) {}

  template <class Array>
  requires std::is_array_v<Array> && std::is_same_v<std::remove_extent_t<Array>, T>
  constexpr ArrayRef(const Array& values) : data_(values), size_(std::extent_v<Array>) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T& operator[](size_t index) const { return data_[index]; }
  /// As `[]`, after checking the index.
  constexpr const T& at(size_t index) const {
    if (index >= size_) throw Error("ArrayRef: the index is out of range");
    return data_[index];
  }
  constexpr const T& front() const { return data_[0]; }
  constexpr const T& back() const { return data_[size_ - 1]; }

  /// The items from `start` on, or `count` of them.
  constexpr ArrayRef slice(size_t start) const { return ArrayRef(data_ + start, size_ - start); }
  constexpr ArrayRef slice(size_t start, size_t count) const { return ArrayRef(data_ + start, count); }

  /// An owning copy.
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

  constexpr bool equals(ArrayRef other) const { return *this == other; }
  friend constexpr bool operator==(ArrayRef a, ArrayRef b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

using IntArrayRef = ArrayRef<int64_t>;

/// Prints `[2, 3]`.
std::ostream& operator<<(std::ostream& stream, IntArrayRef values);

}  // namespace eagre
