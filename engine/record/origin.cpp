#include "engine/record/origin.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/record/gradient_sum.hpp"

namespace eagre::engine {
namespace {

bool have_one_type(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.sizes() == b.sizes();
}

}  // namespace

HookHandle HookList::add(uint32_t output, Hook hook) {
  const auto shared = std::make_shared<Hook>(std::move(hook));
  const std::scoped_lock lock(state_->mutex);
  state_->entries.push_back({output, shared});
  has_had_any_ = true;
  return HookHandle([weak_state = std::weak_ptr(state_), weak_hook = std::weak_ptr(shared)] {
    // The closure is destroyed after the lock is released, since that may run any code.
    const auto removed = weak_hook.lock();
    const auto state = weak_state.lock();
    if (!state) return;
    const std::scoped_lock state_lock(state->mutex);
    std::erase_if(state->entries, [&](const Entry& entry) { return entry.hook == removed; });
  });
}

Tensor HookList::run(uint32_t output, Tensor gradient) const {
  std::unique_lock lock(state_->mutex);
  const std::vector<Entry> entries = state_->entries;
  lock.unlock();
  for (const Entry& entry : entries) {
    if (entry.output != output) continue;
    if (output == kShared) {
      (*entry.hook)(gradient);
      continue;
    }
    if (core::thread_state().trace != nullptr)
      fail("hook",
           "a gradient taken inside jit reaches a tensor with a hook, which would run only once; remove it");
    const Tensor type = core::placeholder_like(gradient);
    gradient = as_private(std::move(gradient));
    if (Tensor replacement = (*entry.hook)(gradient); replacement.defined())
      gradient = std::move(replacement);
    if (!have_one_type(gradient, type)) {
      fail("hook", "a hook replaced a gradient of ", type.dtype(), type.sizes(), " with one of ",
           gradient.dtype(), gradient.sizes());
    }
    gradient = as_private(std::move(gradient));
  }
  return gradient;
}

Origin::~Origin() { delete attachments(); }

Attachments& Origin::attach() {
  if (attachments() == nullptr) {
    auto fresh = std::make_unique<Attachments>();
    Attachments* none = nullptr;
    if (attachments_.compare_exchange_strong(none, fresh.get())) return *fresh.release();
  }
  return *attachments_.load(std::memory_order_acquire);
}

void Leaf::abandon() noexcept {
  Tensor dropped;
  const std::scoped_lock lock(mutex_);
  type_ = Tensor();
  dropped = std::move(gradient_);
}

void Leaf::accept(const Tensor& tensor) {
  const std::scoped_lock lock(mutex_);
  type_ = core::placeholder_like(tensor);
}

void Leaf::refuse() {
  const std::scoped_lock lock(mutex_);
  type_ = Tensor();
}

bool Leaf::accepts() const {
  const std::scoped_lock lock(mutex_);
  return type_.defined();
}

void Leaf::accumulate(Tensor gradient) {
  std::unique_lock lock(mutex_);
  if (!type_.defined()) return;
  for (const Tensor* value : {&gradient, &gradient_}) {
    if (value->defined() && !have_one_type(*value, type_)) {
      fail("backward", "a tensor of ", type_.dtype(), type_.sizes(),
           value == &gradient ? " was given" : " holds", " a gradient of ", value->dtype(), value->sizes());
    }
  }
  if (!gradient_.defined()) {
    gradient_ = gradient.is_contiguous() ? as_private(std::move(gradient)) : contiguous(gradient);
  } else if (is_grad_enabled() || gradient.element_size() < sizeof(float)) {
    gradient_ = add_gradients(gradient_, std::move(gradient));
  } else {
    gradient_.add_(gradient);
  }
  if (!after_accumulation.has_had_any()) return;
  Tensor total = gradient_;
  lock.unlock();
  after_accumulation.run(HookList::kShared, std::move(total));
}

Tensor Leaf::gradient() const {
  const std::scoped_lock lock(mutex_);
  return gradient_;
}

}  // namespace eagre::engine
