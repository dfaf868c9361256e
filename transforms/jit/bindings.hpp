// What each tensor that a trace has met stands for.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/hash.hpp"
#include "core/tensor_impl.hpp"
#include "transforms/jit/op_list.hpp"

namespace eagre::engine {

struct Binding {
  Tensor value;                         ///< Holding it keeps its address from being reused.
  ir::Node* node = nullptr;             ///< Null for as long as the trace defers its graph.
  const ir::FuncGraph* home = nullptr;  ///< Null for the outermost graph.
  std::optional<uint32_t> input;
  ValueId id = 0;  ///< What it stands for while the trace defers its graph.
  bool carries_gradient = false;
  bool is_parameter = false;

  /// What a placeholder was linked to when the trace ended.
  bool is_tracked = false;
  bool is_stale = false;
  const Binding* base = nullptr;
};

/// Bindings by number and by tensor. They stay where they are.
class Bindings {
 public:
  Binding* find(const Tensor& value) {
    const uint32_t number = core::impl(value).binding;
    if (number < size_ && core::have_one_header((*this)[number].value, value)) return &(*this)[number];
    return slot_of(value);
  }

  /// For a placeholder that this trace has made, which carries its number.
  Binding& add_own(const Tensor& placeholder) {
    core::impl(placeholder).binding = size_;
    return add(placeholder);
  }

  /// For any other tensor, which other traces and threads may be using too.
  Binding& add_captured(const Tensor& value) {
    if (2 * ++captured_ > slots_.size()) {
      for (Binding* known : std::exchange(slots_, Slots(4 * slots_.size()))) {
        if (known != nullptr) slot_of(known->value) = known;
      }
    }
    Binding*& slot = slot_of(value);
    slot = &add(value);
    return *slot;
  }

  Binding& operator[](size_t number) {
    return number < kPage ? first_page_[number] : (*later_pages_[number / kPage - 1])[number % kPage];
  }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kPage = 128;
  using Page = core::SmallVector<Binding, kPage>;
  // Open addressing, over a power of two of entries.
  using Slots = core::SmallVector<Binding*, 64>;

  Binding& add(const Tensor& value) {
    if (size_ % kPage == 0 && size_ > 0) later_pages_.push_back(std::make_unique<Page>());
    Page& page = size_++ < kPage ? first_page_ : *later_pages_.back();
    page.push_back({value});
    return page.back();
  }

  Binding*& slot_of(const Tensor& value) {
    for (size_t probe = core::mix(0, reinterpret_cast<uintptr_t>(core::TensorImpl::of(value)));; ++probe) {
      Binding*& slot = slots_[probe & (slots_.size() - 1)];
      if (slot == nullptr || core::have_one_header(slot->value, value)) return slot;
    }
  }

  uint32_t size_ = 0;
  size_t captured_ = 0;
  Slots slots_ = Slots(64);
  std::vector<std::unique_ptr<Page>> later_pages_;
  Page first_page_;
};

}  // namespace eagre::engine
