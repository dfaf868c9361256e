#include "engine/custom/forward_watcher.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "engine/record/recorder.hpp"

namespace eagre::engine {
namespace {

using core::impl;

bool is_ours_alone(const Tensor& tensor) { return impl(tensor).has_one_owner(); }

}  // namespace

bool is_among(const Tensor& tensor, TensorList tensors) {
  return std::ranges::any_of(
      tensors, [&](const Tensor& other) { return other.is_same(tensor) || other.is_same(owner_of(tensor)); });
}

ForwardWatcher::ForwardWatcher(std::string_view op, TensorList inputs, bool may_be_wanted)
    : op_(op), inputs_(inputs), may_be_wanted_(may_be_wanted), start_(ir::record_mark()) {}

void ForwardWatcher::before_read(const Tensor& tensor, ops::Reading reading) {
  if (!may_be_wanted_ || reading == ops::Reading::Constant) return;
  const Origin* origin = origin_of(tensor);
  const auto is_given = [&](const Tensor& input) {
    return input.defined() && origin_of(input) == origin &&
           impl(input).history_output == impl(tensor).history_output;
  };
  const bool is_trainable = origin != nullptr && !is_made_since(origin, start_);
  if (is_trainable && std::ranges::none_of(inputs_, is_given)) {
    fail(op_, "forward reads a tensor, ", impl(tensor).dtype, impl(tensor).sizes,
         ", that requires a gradient but is none of its inputs, and so would get none; pass it as an input, "
         "or read its detach()");
  }
  if (reading == ops::Reading::Differentiable && (is_trainable || is_among(tensor, derived_)))
    reads_derived_ = true;
}

void ForwardWatcher::before_write(const Tensor& target) { after_op(owner_of(target)); }

void ForwardWatcher::after_op(TensorList results) {
  if (!std::exchange(reads_derived_, false)) return;
  std::erase_if(derived_, is_ours_alone);
  for (const Tensor& result : results) {
    if (result.is_inexact() && !is_among(result, derived_)) derived_.push_back(result);
  }
}

bool ForwardWatcher::lends(const Tensor& tensor) const {
  return std::ranges::any_of(inputs_, [&](const Tensor& input) {
    return input.requires_grad() && core::have_one_storage(input, tensor);
  });
}

std::vector<Tensor> ForwardWatcher::put_aside(TensorList results) {
  // Views go first, since they hold their bases.
  while (std::erase_if(derived_, is_ours_alone) > 0) continue;
  for (const Tensor& result : results) {
    const bool was_derived =
        std::erase_if(derived_, [&](const Tensor& other) { return other.is_same(result); }) > 0;
    if (was_derived && !is_ours_alone(result)) derived_.push_back(result);
  }
  return std::move(derived_);
}

}  // namespace eagre::engine
