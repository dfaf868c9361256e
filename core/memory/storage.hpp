#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "core/ref.hpp"

namespace eagre::core {

/// The memory behind a tensor and its views, with the version counter that they share.
class Storage : public RefCounted {
 public:
  /// Uninitialised memory, in one block with this header.
  static Ref<Storage> allocate(size_t bytes);
  /// Memory that belongs to someone else. `owner`, if any, is released with the storage.
  static Ref<Storage> borrow(void* data, size_t bytes, std::shared_ptr<void> owner);
  void destroy();

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  bool is_borrowed() const { return borrowed_; }

  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  void bump_version() { version_.fetch_add(1, std::memory_order_relaxed); }

  /// Leaves this memory out of `live_bytes`, because a cache holds it rather than the user.
  void stop_counting();

  /// The library, not the user, chose the order of the dimensions in memory. See `ops/layout.hpp`.
  bool has_library_layout = false;
  /// Writes are refused, because a copy stands in for a view of this memory and would not see them.
  std::atomic<bool> is_frozen = false;
  /// Its address has been given to the user, who may write through it at any time.
  std::atomic<bool> is_exposed = false;
  /// How many views and detached tensors of this memory the user may hold.
  std::atomic<uint32_t> aliases = 0;
  /// How many `Pin`s hold it.
  std::atomic<uint32_t> pins = 0;

 private:
  Storage(std::byte* data, size_t bytes, bool borrowed)
      : borrowed_(borrowed), counted_(!borrowed), data_(data), bytes_(bytes) {}

  std::atomic<uint32_t> version_ = 0;
  bool borrowed_;
  bool counted_;
  std::byte* data_;
  size_t bytes_;
  std::shared_ptr<void> owner_;
};

}  // namespace eagre::core
