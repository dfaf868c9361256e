#include "engine/record/gradient_sum.hpp"

#include <cstring>

#include "eagre/ops.hpp"
#include "grad/passes/stack_contractions.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/call_span.hpp"
#include "ops/product/product.hpp"

namespace eagre::engine {
namespace {

using autodiff::kEfficientRows, autodiff::kMostRows;
using core::impl;

int64_t rows_of(const Tensor& factor) { return core::product(factor.sizes().slice(0, factor.dim() - 1)); }

int64_t flops_for(int64_t rows, const Tensor& left, const Tensor& right) {
  return 2 * rows * left.sizes().back() * right.sizes().back();
}

}  // namespace

Tensor add_gradients(Tensor a, Tensor b) {
  if (!a.defined() || !b.defined()) return a.defined() ? std::move(a) : std::move(b);
  return std::move(a) + std::move(b);
}

Tensor as_private(Tensor gradient) {
  const core::TensorImpl& header = impl(gradient);
  const bool is_private = header.storage && !header.history && core::is_sole_owner(gradient) &&
                          header.storage->bytes() == gradient.nbytes() &&
                          (header.contiguous || core::is_dense(header.sizes, header.strides));
  return is_private ? std::move(gradient) : clone(gradient);
}

void RowStack::add(Tensor left, Tensor right) {
  const int64_t rows = rows_of(left);
  // A weight may be used both inside and outside autocast.
  if (rows >= kEfficientRows || (!left_.empty() && left_[0].rows.dtype() != left.dtype())) flush();
  const auto push = [](std::vector<Factor>& factors, Tensor& factor) {
    const int64_t version = factor.version();
    factors.push_back({std::move(factor), version});
  };
  push(left_, left);
  push(right_, right);
  rows_ += rows;
  if (rows >= kEfficientRows || rows_ >= kMostRows) flush();
}

Tensor RowStack::finish() && {
  flush();
  return std::move(sum_);
}

int64_t RowStack::flops_of_adding(const Tensor& left, const Tensor& right) const {
  const int64_t rows = rows_of(left);
  return rows >= kEfficientRows || rows_ + rows >= kMostRows ? flops_for(rows_ + rows, left, right) : 0;
}

int64_t RowStack::flops_of_finishing() const {
  return left_.empty() ? 0 : flops_for(rows_, left_[0].rows, right_[0].rows);
}

Tensor RowStack::stacked(const std::vector<Factor>& factors) const {
  for (const Factor& factor : factors) {
    if (factor.rows.version() != factor.version)
      fail("backward", "a hook changed in place a tensor that the gradient of a weight still needs");
  }
  const Tensor& first = factors[0].rows;
  if (factors.size() == 1) return first;
  Tensor stack = core::new_tensor({rows_, first.sizes().back()}, first.dtype());
  int64_t offset = 0;
  for (const Factor& factor : factors) {
    const core::TensorImpl& rows = impl(factor.rows);
    if (rows.contiguous) {
      std::memcpy(impl(stack).data + offset * first.element_size(), rows.data_as<void>(),
                  factor.rows.nbytes());
    } else {
      kernels::copy(core::alias(stack, rows.sizes, core::contiguous_strides(rows.sizes), offset),
                    factor.rows);
    }
    offset += rows.numel;
  }
  return stack;
}

void RowStack::flush() {
  if (left_.empty()) return;
  const Tensor left = stacked(std::exchange(left_, {}));
  const Tensor right = stacked(std::exchange(right_, {}));
  rows_ = 0;
  if (!sum_.defined()) {
    sum_ = ops::contract_rows(left, right);
    return;
  }
  const std::array factors{&left, &right};
  const ir::Primitive& contraction = ops::contract_rows_primitive();
  const ir::Call call{contraction, {}, {factors.data(), factors.size()}};
  const core::Span span = ops::call_span(call, {&sum_, 1});
  contraction.accumulate(call, sum_);
}

}  // namespace eagre::engine
