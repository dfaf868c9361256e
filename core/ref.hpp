#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace eagre::core {

/// The count behind `Ref`. An object starts with one reference.
class RefCounted {
 public:
  void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  /// For an object that no other thread can reach, and so without an atomic write.
  void retain_privately() const {
    references_.store(references_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  /// Returns whether that was the last reference. A sole owner skips the atomic write.
  bool release() const { return has_one_owner() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1; }
  bool has_owners(uint32_t count) const { return references_.load(std::memory_order_acquire) == count; }
  bool has_one_owner() const { return has_owners(1); }

 private:
  mutable std::atomic<uint32_t> references_{1};
};

/// Shared ownership in one word. `T` derives from `RefCounted` and frees itself in `destroy()`.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) noexcept : Ref(share(other.pointer_)) {}
  Ref(Ref&& other) noexcept : pointer_(other.leak()) {}
  template <class Derived>
  Ref(Ref<Derived> other) noexcept : pointer_(other.leak()) {}
  ~Ref() {
    if (pointer_ != nullptr && pointer_->release()) pointer_->destroy();
  }
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }

  /// Takes over the reference that the caller holds.
  static Ref adopt(T* pointer) {
    Ref ref;
    ref.pointer_ = pointer;
    return ref;
  }
  /// Adds a reference.
  static Ref share(T* pointer) {
    if (pointer != nullptr) pointer->retain();
    return adopt(pointer);
  }

  T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }
  T& operator*() const { return *pointer_; }
  explicit operator bool() const { return pointer_ != nullptr; }
  /// Hands the reference to the caller.
  T* leak() { return std::exchange(pointer_, nullptr); }

 private:
  T* pointer_ = nullptr;
};

}  // namespace eagre::core
