#pragma once

#include "engine/record/origin.hpp"
#include "ops/watcher.hpp"

namespace eagre::engine {

/// Watches the forward function of a user's op, through which gradients flow only by its rule.
class ForwardWatcher final : ops::Watcher {
 public:
  /// If a gradient `may_be_wanted`, reading a tensor that requires one and is none of `inputs` is an error.
  ForwardWatcher(std::string_view op, TensorList inputs, bool may_be_wanted);

  /// What the function has computed from inputs that require a gradient, and kept apart from its `results`.
  std::vector<Tensor> put_aside(TensorList results);

 private:
  void before_read(const Tensor& tensor, ops::Reading reading) override;
  void before_write(const Tensor& target) override;
  void after_op(TensorList results) override;
  bool lends(const Tensor& tensor) const override;

  std::string_view op_;
  TensorList inputs_;
  bool may_be_wanted_;
  uint64_t start_;
  std::vector<Tensor> derived_;
  bool reads_derived_ = false;  // Of the op that is under way.
};

/// Whether `tensor` is one of `tensors`, or a view of one.
bool is_among(const Tensor& tensor, TensorList tensors);

}  // namespace eagre::engine
