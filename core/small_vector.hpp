#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

#include "eagre/tensor/array_ref.hpp"

namespace eagre::core {

/// A vector that keeps its first `N` items inline, so that shapes and argument lists cost no allocation.
template <class T, size_t N>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): a defaulted one lets `{}` zero the buffer.
  explicit SmallVector(size_t count) { resize(count); }
  SmallVector(size_t count, const T& value) { resize(count, value); }
  SmallVector(std::initializer_list<T> items) { append(items); }
  SmallVector(ArrayRef<T> items) { append(items); }
  SmallVector(const SmallVector& other) {
    // Moving the whole of a short buffer takes less than counting its items.
    if constexpr (std::is_trivial_v<T> && sizeof(buffer_) <= 64) {
      if (other.size_ <= N) [[likely]] {
        std::memcpy(buffer_, other.data_, sizeof(buffer_));
        size_ = other.size_;
        return;
      }
    }
    append(other);
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { reset(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t capacity) {
    if (capacity > capacity_) [[unlikely]]
      grow(capacity);
  }
  void push_back(T item) {
    if (size_ == capacity_) [[unlikely]]
      grow(size_t{size_} + 1);
    new (data_ + size_++) T(std::move(item));
  }
  void pop_back() { data_[--size_].~T(); }
  void clear() {
    if constexpr (std::is_trivially_destructible_v<T>) size_ = 0;
    while (size_ > 0) pop_back();
  }
  void resize(size_t count, const T& value = T()) {
    reserve(count);
    while (size_ > count) pop_back();
    for (size_t i = size_; i < count; ++i) new (data_ + i) T(value);
    size_ = static_cast<uint32_t>(count);
  }
  void append(ArrayRef<T> items) {
    reserve(size_ + items.size());
    T* next = end();
    for (const T& item : items) {
      new (next++) T(item);
      asm("");  // Keeps the compiler from turning a copy of two or three items into a call to memmove.
    }
    size_ += static_cast<uint32_t>(items.size());
  }
  /// Makes the size `count`, for a caller that then writes every item.
  T* overwrite(size_t count) requires std::is_trivial_v<T> {
    reserve(count);
    size_ = static_cast<uint32_t>(count);
    return data_;
  }
  void assign(ArrayRef<T> items) {
    clear();
    append(items);
  }
  void insert_at(size_t index, T item) {
    push_back(std::move(item));
    for (size_t i = size_ - 1; i > index; --i) std::swap(data_[i], data_[i - 1]);
  }
  void erase_at(size_t index) {
    for (size_t i = index; i + 1 < size_; ++i) data_[i] = std::move(data_[i + 1]);
    pop_back();
  }

 private:
  T* buffer() { return reinterpret_cast<T*>(buffer_); }

  void move_items_to(T* destination) {
    for (size_t i = 0; i < size_; ++i) {
      new (destination + i) T(std::move(data_[i]));
      data_[i].~T();
    }
  }

  [[gnu::noinline]] void grow(size_t needed) {
    const size_t capacity = needed > 2 * size_t{capacity_} ? needed : 2 * size_t{capacity_};
    auto* larger = static_cast<T*>(::operator new(sizeof(T[1]) * capacity));
    move_items_to(larger);
    if (capacity_ > N) ::operator delete(data_);
    data_ = larger;
    capacity_ = static_cast<uint32_t>(capacity);
  }

  void take(SmallVector& other) {
    if (other.capacity_ > N) {
      data_ = std::exchange(other.data_, other.buffer());
      capacity_ = std::exchange(other.capacity_, N);
    } else {
      other.move_items_to(data_);
    }
    size_ = std::exchange(other.size_, 0);
  }

  void reset() {
    clear();
    if (capacity_ > N) [[unlikely]] {
      ::operator delete(std::exchange(data_, buffer()));
      capacity_ = N;
    }
  }

  T* data_ = buffer();
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
  alignas(T) std::byte buffer_[sizeof(T[N])];
};

template <class T, size_t N>
bool operator==(const SmallVector<T, N>& a, const SmallVector<T, N>& b) {
  return ArrayRef<T>(a) == ArrayRef<T>(b);
}

}  // namespace eagre::core
