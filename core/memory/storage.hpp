#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "core/ref.hpp"

namespace eagre::core {

class Storage;

/// Where the elements of a storage truly lie. See `kernels/loop/hidden_order.hpp`.
class HiddenOrder {
 public:
  virtual ~HiddenOrder() = default;
  /// Moves them to where the strides of its tensors say, unless that has been done.
  virtual void reveal(Storage& storage) = 0;
};

/// What kernels have made from the elements of a storage. See `kernels/loop/packings.hpp`.
class Derived {
 public:
  virtual ~Derived() = default;
};

/// The memory behind a tensor and its views, with the version counter that they share.
class Storage : public RefCounted {
 public:
  /// Uninitialised memory, in one block with this header.
  static Ref<Storage> allocate(size_t bytes);
  /// Memory that belongs to someone else. `owner`, if any, is released with the storage.
  static Ref<Storage> borrow(void* data, size_t bytes, std::shared_ptr<void> owner);
  void destroy();

  /// Sets `is_exposed`. If a record may have saved this memory, its present contents are kept.
  void expose();
  /// Those contents, or null.
  Storage* before_exposure() const {
    return borrowed_ || !owner_ ? nullptr : static_cast<Ref<Storage>*>(owner_.get())->get();
  }

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  bool is_borrowed() const { return borrowed_; }

  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  void bump_version() { version_.fetch_add(1, std::memory_order_relaxed); }

  /// Leaves this memory out of `live_bytes`, because a cache holds it rather than the user.
  void stop_counting();

  /// For whoever reuses this memory for another value, which no version tells of.
  void forget_derived() {
    if (derived.load(std::memory_order_relaxed) != nullptr) delete derived.exchange(nullptr);
  }

  /// How many `Pin`s hold it.
  std::atomic<uint32_t> pins = 0;
  std::unique_ptr<HiddenOrder> hidden_order;
  std::atomic<Derived*> derived = nullptr;
  /// Its address has been given to the user, who may write through it at any time.
  std::atomic<bool> is_exposed;
  std::atomic<bool> was_saved = false;  ///< By a record, at some time.

 private:
  Storage(std::byte* data, size_t bytes, bool borrowed)
      : is_exposed(borrowed), borrowed_(borrowed), counted_(!borrowed), data_(data), bytes_(bytes) {}

  bool borrowed_;
  bool counted_;
  std::atomic<uint32_t> version_ = 0;
  std::byte* data_;
  size_t bytes_;
  std::shared_ptr<void> owner_;  // Of borrowed memory, or else of `before_exposure`.
};

}  // namespace eagre::core
