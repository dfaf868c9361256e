// The precision in which ops compute: lower under autocast, or higher for want of a 16-bit kernel.
#pragma once

#include <optional>
#include <tuple>

#include "core/half.hpp"
#include "core/thread_state.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

using core::is_half;

inline bool is_autocasting() { return core::thread_state().autocast != Dtype{}; }

/// Suspends autocast for the rest of the enclosing block.
class NoAutocast {
  core::Override<Dtype> mode_{core::thread_state().autocast, {}};
};

/// The dtype in which a product reads an operand of `dtype` on this thread.
inline Dtype lowered_dtype(Dtype dtype) {
  return is_autocasting() && core::wide_dtype(dtype) == kFloat32 ? core::thread_state().autocast : dtype;
}

/// `x` in that dtype. The result for a parameter shares one cached copy, so it must not reach the user.
Tensor lowered(const Tensor& x);
/// As `lowered`, for an optional operand that the kernel rounds itself, so that its gradient is never
/// rounded.
Tensor lowered_weight(const Tensor& weight);
/// Whether a record holds nothing by saving `x`, which is a leaf or a view of one.
bool is_weight(const Tensor& x);

/// A 16-bit tensor as float32. Anything else, an undefined tensor included, as it is.
Tensor widened(const Tensor& x);
const auto& widened(const auto& other) { return other; }

/// What the tensors among an op's arguments hold.
class FloatOperands {
 public:
  void add(const Tensor& operand);
  void add(const auto& /*other*/) {}

  bool has_half() const { return has_half_; }
  /// Rounds a float32 result to the dtype that the operands promote to.
  void round(Tensor& result) const;
  template <class... Results>
  void round(std::tuple<Results...>& results) const {
    std::apply([this](auto&... each) { (this->round(each), ...); }, results);
  }

 private:
  bool has_half_ = false;
  // As in `common_dtype`, 0-d tensors count only if there is no other.
  std::optional<Dtype> of_arrays_, of_numbers_;
};

template <class Op, class... Arguments>
auto call_widened(bool rounds, const Op& op, const Arguments&... arguments) {
  FloatOperands operands;
  (operands.add(arguments), ...);
  std::optional<decltype(op(arguments...))> results;
  if (operands.has_half() || is_autocasting()) [[unlikely]] {
    const NoAutocast suspended;
    results = op(widened(arguments)...);
    if (rounds) operands.round(*results);
  }
  return results;
}

/// The first line of an op that has no 16-bit kernel, which passes itself as `op`. Unless there is nothing to
/// do, this calls it on float32 operands with autocast off, and rounds its results once.
template <class Op, class... Arguments>
auto through_float32(const Op& op, const Arguments&... arguments) {
  return call_widened(true, op, arguments...);
}

/// As `through_float32`, for an op such as a loss, whose results stay float32 under autocast.
template <class Op, class... Arguments>
auto in_float32(const Op& op, const Arguments&... arguments) {
  return call_widened(!is_autocasting(), op, arguments...);
}

}  // namespace eagre::ops
