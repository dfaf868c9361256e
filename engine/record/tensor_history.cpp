// The members of `Tensor` that concern its history and its gradient.
#include <algorithm>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "engine/record/recorder.hpp"

namespace eagre {
namespace {

using core::impl;

engine::Origin& tracked_origin(std::string_view op, const Tensor& tensor) {
  // A backward pass outside `vmap` goes through the batches, and never meets a sample.
  if (core::thread_state().trace != nullptr || !core::has_data(tensor))
    fail(op, "cannot watch a gradient inside jit or vmap; return the tensor, and watch it outside");
  engine::Origin* origin = engine::origin_of(tensor);
  if (origin == nullptr) fail(op, "the tensor does not require a gradient");
  return *origin;
}

// In-place writes to the old base are still noticed, through the version counter.
void stop_being_a_view(const Tensor& tensor) {
  impl(tensor).base = Tensor();
  impl(tensor).is_untracked_view = false;
}

// An argument of a trace is a placeholder with the history of the tensor that it stands for.
engine::Leaf* leaf_behind(const Tensor& tensor) {
  if (impl(tensor).gradient_slot || core::has_data(tensor)) return nullptr;
  engine::Origin* origin = engine::origin_of(tensor);
  return origin != nullptr && origin->is_leaf() ? static_cast<engine::Leaf*>(origin) : nullptr;
}

}  // namespace

bool Tensor::requires_grad() const { return defined() && engine::requires_grad(*this); }
bool Tensor::is_leaf() const {
  return engine::origin_of(*this) == nullptr || engine::origin_of(*this)->is_leaf();
}

const Tensor& Tensor::requires_grad_(bool required) const {
  if (required == (engine::origin_of(*this) != nullptr)) return *this;
  if (!is_leaf()) fail("requires_grad_", "only a leaf can stop requiring a gradient; use detach()");
  if (!is_inexact()) fail("requires_grad_", "only floating-point tensors have gradients, got ", dtype());
  engine::Leaf& leaf = engine::gradient_slot(*this);
  if (!required) {
    leaf.refuse();
    engine::set_history(*this, {});
    return *this;
  }
  stop_being_a_view(*this);
  leaf.accept(*this);
  engine::set_history(*this, {core::Ref<engine::Origin>::share(&leaf)});
  ++impl_->history_epoch;
  return *this;
}

// NOLINTNEXTLINE(readability-const-return-type)
const Tensor Tensor::grad() const {
  if (const engine::Leaf* leaf = leaf_behind(*this)) return leaf->gradient();
  return impl(*this).gradient_slot ? engine::gradient_slot(*this).gradient() : Tensor();
}

Tensor& Tensor::mutable_grad() const {
  engine::Leaf* leaf = leaf_behind(*this);
  return (leaf != nullptr ? *leaf : engine::gradient_slot(*this)).slot();
}

void Tensor::retain_grad() const {
  engine::Origin& origin = tracked_origin("retain_grad", *this);
  if (origin.is_leaf()) return;
  engine::Leaf& slot = engine::gradient_slot(*this);
  slot.accept(*this);
  engine::Attachments& attached = origin.attach();
  attached.is_observed = true;
  if (std::ranges::none_of(attached.retained,
                           [&](const auto& retained) { return retained.slot.get() == &slot; }))
    attached.retained.push_back({impl_->history_output, core::Ref<engine::Leaf>::share(&slot)});
}

HookHandle Tensor::add_hook(std::function<Tensor(const Tensor&)> hook) const {
  engine::Attachments& attached = tracked_origin("register_hook", *this).attach();
  attached.is_observed = true;
  return attached.hooks.add(impl_->history_output, std::move(hook));
}

HookHandle Tensor::register_post_accumulate_grad_hook(std::function<void(const Tensor&)> hook) const {
  engine::Origin& origin = tracked_origin("register_post_accumulate_grad_hook", *this);
  if (!hook) fail("register_post_accumulate_grad_hook", "the hook is an empty function");
  if (!origin.is_leaf()) fail("register_post_accumulate_grad_hook", "expected a leaf; use register_hook");
  return static_cast<engine::Leaf&>(origin).after_accumulation.add(
      engine::HookList::kShared, [hook = std::move(hook)](const Tensor& gradient) {
        hook(gradient);
        return Tensor();
      });
}

const Tensor& Tensor::detach_() const {
  if (!core::has_data(*this) && !is_leaf())
    fail("detach_", "cannot change a traced tensor's history; use detach()");
  if (is_leaf()) requires_grad_(false);
  stop_being_a_view(*this);
  engine::set_history(*this, {});
  return *this;
}

void Tensor::set_data(const Tensor& source) const {
  if (!is_leaf()) fail("set_data", "expected a leaf; use copy_ or detach()");
  if (!core::has_data(*this) && core::thread_state().interpreter != nullptr)
    fail("set_data", "inside jit or vmap, cannot give a traced tensor other memory; use copy_");
  if (!core::has_data(source)) fail("set_data", "a traced tensor has no memory");
  if (requires_grad() && !source.is_inexact())
    fail("set_data", "a tensor that requires a gradient cannot hold ", source.dtype());
  core::adopt_memory(*this, source);
  stop_being_a_view(*this);
  if (requires_grad()) engine::gradient_slot(*this).accept(*this);
}

}  // namespace eagre
