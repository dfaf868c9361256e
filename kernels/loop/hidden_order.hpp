// Memory whose elements lie in another order than its tensors say.
//
// Convolutions run fastest on channels-last memory, where a program expects row-major. Their results are
// therefore *concealed*: the strides are the expected ones, and they alone decide about views and copies,
// while the storage knows where the elements are. Kernels that ask are *lent* the true strides. Any other
// access *reveals* the storage, which moves the elements, once and in place, to where the strides say.
#pragma once

#include <memory>
#include <vector>

#include "core/tensor_impl.hpp"
#include "ir/primitive.hpp"

namespace eagre::kernels {

/// Gives `result`, which is dense and has its storage to itself, other dense strides. No element moves.
void conceal(const Tensor& result, IntArrayRef strides);

inline bool any_concealed(ir::Inputs tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const core::TensorImpl* header = core::TensorImpl::of(tensors[i]);
    if (header != nullptr && header->is_concealed) return true;
  }
  return false;
}

/// Whether a `Loan` made `tensor`, and it is not row-major.
inline bool is_lent(const Tensor& tensor) {
  const core::TensorImpl& header = core::impl(tensor);
  return !header.contiguous && !header.is_concealed && header.storage && header.storage->hidden_order;
}

/// Tensors with their true strides. While it lives, a thread that would reveal one of them waits.
class Loan {
 public:
  /// A view that no strides describe, such as a flattened image, is revealed. Bit `i` of `spare` is as in
  /// `ir::Call`: such a tensor keeps its header, so that a result can still take its memory.
  explicit Loan(ir::Inputs tensors, uint32_t spare = 0);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  ir::Inputs tensors() const { return {items_.data(), items_.size()}; }
  const Tensor& operator[](size_t index) const { return *items_[index]; }

 private:
  class Item;

  core::SmallVector<const Tensor*, 8> items_;
  std::vector<std::unique_ptr<Item>> lent_;
};

/// As `copy`, with both tensors lent.
void copy_unrevealed(const Tensor& destination, const Tensor& source);

}  // namespace eagre::kernels
