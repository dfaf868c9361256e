// What each tensor that a trace has met stands for.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/hash.hpp"
#include "core/tensor_impl.hpp"
#include "ir/graph.hpp"

namespace eagre::engine {

struct Binding {
  Tensor value;              ///< Holding it keeps its address from being reused.
  ir::Node* node = nullptr;  ///< Null for as long as the trace defers its graph.
  const ir::FuncGraph* home = nullptr;
  bool carries_gradient = false;
  bool is_parameter = false;
  std::optional<uint32_t> input;
  /// Its place in the order of binding, or that of the binding whose alias it is.
  uint32_t number = 0;

  /// What a placeholder was linked to when the trace ended.
  bool is_tracked = false;
  bool is_stale = false;
  const Binding* base = nullptr;
};

/// Bindings by tensor. Every op of every call looks some up, so this is open addressing over a deque.
class Bindings {
 public:
  Binding* find(const Tensor& value) { return slot_of(value); }

  Binding& add(Binding binding) {
    if (2 * all_.size() >= slots_.size()) {
      slots_.assign(4 * slots_.size(), nullptr);
      for (Binding& known : all_) slot_of(known.value) = &known;
    }
    binding.number = static_cast<uint32_t>(all_.size());
    Binding& added = all_.emplace_back(std::move(binding));
    return *(slot_of(added.value) = &added);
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

  std::deque<Binding> all_;
  std::vector<Binding*> slots_ = std::vector<Binding*>(128);
};

}  // namespace eagre::engine
