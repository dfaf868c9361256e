#include "kernels/loop/hidden_order.hpp"

#include <algorithm>
#include <optional>

#include "kernels/loop/copy.hpp"

namespace eagre::kernels {
namespace {

using core::impl, core::Shape, core::TensorImpl;

// Where a view's elements truly are.
struct Place {
  Shape strides;
  std::byte* data;
};

class Permutation final : public core::HiddenOrder {
 public:
  // Neighbouring dimensions that lie together in both orders, such as height and width, count as one.
  Permutation(const TensorImpl& whole, IntArrayRef shown) : dtype_(whole.dtype) {
    for (const int64_t dim : core::memory_order(whole.sizes, shown)) {
      if (whole.sizes[dim] == 1) continue;
      if (!sizes_.empty() && strides_.back() == whole.sizes[dim] * whole.strides[dim]) {
        sizes_.back() *= whole.sizes[dim];
        strides_.back() = whole.strides[dim];
      } else {
        sizes_.push_back(whole.sizes[dim]);
        strides_.push_back(whole.strides[dim]);
      }
    }
    shown_ = core::contiguous_strides(sizes_);
  }

  // A view has true strides if each of its dimensions steps along one of ours, and never carries into the
  // next.
  std::optional<Place> place_of(const TensorImpl& view) const {
    Place place{view.strides, view.storage->data()};
    if (view.numel == 0) return place;
    const auto width = static_cast<int64_t>(element_size(dtype_));
    Shape last(sizes_.size());
    int64_t offset = (view.data - place.data) / width;
    for (size_t own = 0; own < sizes_.size(); offset %= shown_[own++]) {
      last[own] = offset / shown_[own];
      place.data += last[own] * strides_[own] * width;
    }
    for (size_t dim = 0; dim < view.sizes.size(); ++dim) {
      const int64_t stride = view.strides[dim];
      if (view.sizes[dim] == 1 || stride == 0) continue;
      const size_t own = std::ranges::lower_bound(shown_, stride, std::greater()) - shown_.begin();
      if (own == shown_.size() || stride % shown_[own] != 0) return std::nullopt;
      last[own] += (view.sizes[dim] - 1) * (stride / shown_[own]);
      if (last[own] >= sizes_[own]) return std::nullopt;
      place.strides[dim] = stride / shown_[own] * strides_[own];
    }
    return place;
  }

  bool is_revealed() const { return state_.load(std::memory_order_acquire) == kRevealed; }

  // Returns false if the storage has been revealed.
  bool begin_loan() {
    for (int state = state_.load(); state != kRevealed; state = state_.load()) {
      if (state == kMoving) {
        state_.wait(state);
      } else if (state_.compare_exchange_weak(state, state + 1)) {
        return true;
      }
    }
    return false;
  }

  void end_loan() {
    if (--state_ == 0) state_.notify_all();
  }

  void reveal(core::Storage& storage) override {
    if (is_revealed()) return;
    // All that can fail for lack of memory comes first.
    const Tensor moved = core::new_tensor(sizes_, dtype_);
    const Tensor to = core::tensor_on(storage, sizes_, dtype_);
    const Tensor from = core::alias(to, sizes_, strides_);
    for (int state = 0; !state_.compare_exchange_strong(state, kMoving); state = 0) {
      if (state == kRevealed) return;
      state_.wait(state);
    }
    copy(moved, from);
    copy(to, moved);
    storage.forget_derived();
    state_ = kRevealed;
    state_.notify_all();
  }

 private:
  static constexpr int kMoving = -1, kRevealed = -2;

  // From the outermost dimension that tensors show.
  Shape sizes_, shown_, strides_;
  Dtype dtype_;
  std::atomic<int> state_ = 0;  // Otherwise the number of loans.
};

Permutation* permutation_of(const Tensor& tensor) {
  if (!tensor.defined() || !impl(tensor).is_concealed) return nullptr;
  return static_cast<Permutation*>(impl(tensor).storage->hidden_order.get());
}

}  // namespace

void conceal(const Tensor& result, IntArrayRef strides) {
  TensorImpl& header = impl(result);
  header.is_concealed = header.numel > 0 && !core::have_same_places(header.sizes, header.strides, strides);
  header.storage->hidden_order =
      header.is_concealed ? std::make_unique<Permutation>(header, strides) : nullptr;
  header.strides.assign(strides);
  header.contiguous = core::is_contiguous(header.sizes, strides);
}

// Exchanges the shown place of a header for the true one, for as long as it lives.
class Loan::Item {
 public:
  // A `copy` of the header is made unless it is the only way to the memory.
  Item(const Tensor& tensor, Permutation& order, bool copies)
      : copy(copies ? core::alias(tensor) : Tensor()),
        header_(impl(copies ? copy : tensor)),
        order_(order),
        other_(*order.place_of(header_)),
        is_active_(order.begin_loan()) {
    if (is_active_) exchange();
  }
  Item(const Item&) = delete;
  Item& operator=(const Item&) = delete;
  ~Item() {
    if (!is_active_) return;
    exchange();
    order_.end_loan();
  }

  const Tensor copy;

 private:
  void exchange() {
    std::swap(header_.strides, other_.strides);
    std::swap(header_.data, other_.data);
    header_.contiguous = core::is_contiguous(header_.sizes, header_.strides);
    header_.is_concealed = !header_.is_concealed;
  }

  TensorImpl& header_;
  Permutation& order_;
  Place other_;
  bool is_active_;
};

Loan::~Loan() = default;

Loan::Loan(ir::Inputs tensors, uint32_t spare) {
  // Revealing waits for loans, so it precedes all of ours.
  for (size_t i = 0; i < tensors.size(); ++i) {
    items_.push_back(&tensors[i]);
    Permutation* order = permutation_of(tensors[i]);
    if (order != nullptr && !order->place_of(impl(tensors[i]))) order->reveal(*impl(tensors[i]).storage);
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    Permutation* order = permutation_of(tensors[i]);
    if (order == nullptr || order->is_revealed()) continue;
    const bool is_spare = i < 32 && ((spare >> i) & 1U) != 0 && core::is_sole_owner(tensors[i]);
    lent_.push_back(std::make_unique<Item>(tensors[i], *order, !is_spare));
    if (!is_spare) items_[i] = &lent_.back()->copy;
  }
}

void copy_unrevealed(const Tensor& destination, const Tensor& source) {
  const std::array tensors{&destination, &source};
  const Loan loan({tensors.data(), tensors.size()});
  copy(loan[0], loan[1]);
}

}  // namespace eagre::kernels
