#pragma once

#include "core/tensor_impl.hpp"

namespace eagre::core {

/// Keeps the values that a tensor has now. They are copied only if its memory is about to change.
class Pin {
 public:
  /// The values, for reading. The pin does not protect a loan, so the reader checks it afterwards.
  struct Loan {
    bool is_intact() const { return impl(value).storage->version() == version; }

    Tensor value;
    uint32_t version;
  };

  /// Whether `tensor` is the whole of its memory, in no hidden order, and every write would be seen coming.
  static bool can_hold(const Tensor& tensor);
  /// Precedes a write to `memory`, or the giving out of its address: its pins move to a copy.
  static void leave(Storage& memory) {
    if (memory.pins.load(std::memory_order_acquire) > 0) [[unlikely]]
      move_to_copy(memory);
  }

  explicit Pin(const Tensor& tensor);
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

  Loan lend() const;

 private:
  static void move_to_copy(Storage& memory);

  Tensor value_;
};

}  // namespace eagre::core
