#include "grad/row_stack.hpp"

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/call_span.hpp"
#include "ops/product/product.hpp"

namespace eagre::autodiff {
namespace {

using ops::row_count;

// A product over this many rows runs near the machine's peak, so a term that has them is not worth copying.
// A stack that has them is multiplied at once, while it is in the cache and the next is being made.
constexpr int64_t kEfficientRows = 128;

int64_t flops_for(int64_t rows, const Tensor& left, const Tensor& right) {
  return 2 * rows * left.sizes().back() * right.sizes().back();
}

uint64_t version_of(const Tensor& factor) { return core::has_data(factor) ? factor.version() : 0; }

}  // namespace

void RowStack::Factors::push(Tensor factor) {
  versions += version_of(factor);
  tensors.push_back(std::move(factor));
}

Tensor RowStack::Factors::take_stacked() {
  std::vector<Tensor> pieces = std::exchange(tensors, {});
  for (Tensor& piece : pieces) {
    versions -= version_of(piece);
    if (pieces.size() > 1 && piece.dim() != 2) piece = reshape(piece, {row_count(piece), piece.size(-1)});
  }
  if (versions != 0)
    fail("backward", "a hook changed in place a tensor that the gradient of a weight still needs");
  return pieces.size() == 1 ? std::move(pieces[0]) : cat(pieces);
}

bool RowStack::is_worth_stacking(const Tensor& factor) { return row_count(factor) < kEfficientRows; }

bool RowStack::is_completed_by(const Tensor& factor) const {
  return rows_ + row_count(factor) >= kEfficientRows;
}

void RowStack::add(Tensor left, Tensor right) {
  // A weight may be used both inside and outside autocast.
  if (!is_worth_stacking(left) || (!left_.tensors.empty() && left_.tensors[0].dtype() != left.dtype()))
    flush();
  const bool is_complete = is_completed_by(left);
  rows_ += row_count(left);
  left_.push(std::move(left));
  right_.push(std::move(right));
  if (is_complete) flush();
}

Tensor RowStack::finish() && {
  flush();
  return std::move(sum_);
}

int64_t RowStack::flops_of_adding(const Tensor& left, const Tensor& right) const {
  return is_completed_by(left) ? flops_for(rows_ + row_count(left), left, right) : 0;
}

int64_t RowStack::flops_of_finishing() const {
  return left_.tensors.empty() ? 0 : flops_for(rows_, left_.tensors[0], right_.tensors[0]);
}

void RowStack::flush() {
  if (left_.tensors.empty()) return;
  const Tensor left = left_.take_stacked();
  const Tensor right = right_.take_stacked();
  rows_ = 0;
  if (!sum_.defined()) {
    sum_ = ops::contract_rows(left, right);
  } else if (!core::has_data(sum_)) {
    sum_ = sum_ + ops::contract_rows(left, right);
  } else {
    const std::array factors{&left, &right};
    const ir::Primitive& contraction = ops::contract_rows_primitive();
    const ir::Call call{contraction, {}, {factors.data(), factors.size()}};
    const core::Span span = ops::call_span(call, {&sum_, 1});
    contraction.accumulate(call, sum_);
  }
}

}  // namespace eagre::autodiff
