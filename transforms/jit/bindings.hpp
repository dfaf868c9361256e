// What each tensor that a trace has met stands for.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "core/hash.hpp"
#include "core/tensor_impl.hpp"
#include "transforms/jit/op_list.hpp"

namespace eagre::engine {

struct Binding {
  Tensor value;              ///< Holding it keeps its address from being reused.
  ir::Node* node = nullptr;  ///< Null for as long as the trace defers its graph.
  const ir::FuncGraph* home = nullptr;
  bool carries_gradient = false;
  bool is_parameter = false;
  std::optional<uint32_t> input;
  ValueId id = 0;  ///< What it stands for while the trace defers its graph.

  /// What a placeholder was linked to when the trace ended.
  bool is_tracked = false;
  bool is_stale = false;
  const Binding* base = nullptr;
};

/// Bindings by tensor. Most placeholders are only read just after they are made, so they join the table late.
class Bindings {
 public:
  Binding* find(const Tensor& value) {
    for (Binding* recent : recent_) {
      if (recent != nullptr && recent->value.is_same(value)) return recent;
    }
    if (Binding* found = slot_of(value); found != nullptr || core::has_data(value)) return found;
    for (; entered_ < all_.size(); ++entered_) enter(all_[entered_]);
    return slot_of(value);
  }

  Binding& add(Binding binding) {
    Binding& added = all_.emplace_back(std::move(binding));
    if (added.input) {
      enter(added);
    } else {
      recent_ = {&added, recent_[0], recent_[1], recent_[2]};
    }
    return added;
  }

  Binding& operator[](size_t number) { return all_[number]; }
  size_t size() const { return all_.size(); }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

 private:
  Binding*& slot_of(const Tensor& value) {
    for (size_t probe = core::mix(0, reinterpret_cast<uintptr_t>(&core::impl(value)));; ++probe) {
      Binding*& slot = slots_[probe & (slots_.size() - 1)];
      if (slot == nullptr || slot->value.is_same(value)) return slot;
    }
  }

  void enter(Binding& binding) {
    if (2 * ++entries_ > slots_.size()) {
      for (Binding* known : std::exchange(slots_, Slots(4 * slots_.size()))) {
        if (known != nullptr) slot_of(known->value) = known;
      }
    }
    slot_of(binding.value) = &binding;
  }

  // Open addressing, over a power of two of entries.
  using Slots = core::SmallVector<Binding*, 64>;

  std::deque<Binding> all_;
  std::array<Binding*, 4> recent_{};
  Slots slots_ = Slots(64);
  size_t entries_ = 0;
  size_t entered_ = 0;  // All before this one are in the table.
};

}  // namespace eagre::engine
