// A module's call when it has hooks or a `bprop`.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/jit.hpp"
#include "eagre/nn/module_call.hpp"
#include "toolkit/nn/module/access.hpp"

namespace eagre::nn {
namespace {

using Tensors = std::vector<Tensor>;
using detail::Slots;
using Hook = ModuleBase::Hook;
using Moment = HookEntry::Moment;

Tensors read(const Slots& slots) {
  Tensors values;
  values.reserve(slots.size());
  for (const Tensor* slot : slots) values.push_back(*slot);
  return values;
}

void write(const Slots& slots, const Tensors& values) {
  for (size_t i = 0; i < slots.size(); ++i) *slots[i] = values[i];
}

Slots defined_slots(Slots slots) {
  std::erase_if(slots, [](const Tensor* slot) { return !slot->defined(); });
  return slots;
}

// Calls `watch` with the gradients of all `slots` together, which it may replace. Returns false if none of
// them will have one.
bool watch_gradients(const Slots& slots, std::function<void(Tensors&)> watch) {
  Slots tracked;
  std::vector<size_t> positions;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i]->defined() || !slots[i]->requires_grad()) continue;
    tracked.push_back(slots[i]);
    positions.push_back(i);
  }
  if (tracked.empty()) return false;

  const auto pass_on = [](TensorList values) { return values.vec(); };
  auto backward = [watch = std::move(watch), positions, count = slots.size()](TensorList, TensorList,
                                                                              TensorList given) {
    Tensors all(count), passed_on;
    for (size_t i = 0; i < positions.size(); ++i) all[positions[i]] = given[i];
    watch(all);
    for (const size_t position : positions) passed_on.push_back(all[position]);
    return passed_on;
  };
  write(tracked, autograd::custom_op("backward hook", read(tracked), pass_on, std::move(backward),
                                     {.saves_inputs = false, .saves_outputs = false}));
  return true;
}

// One call. It keeps the list of hooks that the call began with, and outlives the module if backward needs
// it.
class Interception {
 public:
  explicit Interception(const ModuleBase& module) : entries_(ModuleAccess::switches(module)->hooks) {}

  bool has(Moment moment) const {
    return std::any_of(entries_.begin(), entries_.end(),
                       [&](const auto& entry) { return entry->moment == moment && entry->hook; });
  }

  void run(Moment moment, TensorList given, Tensors& values) const {
    const size_t count = values.size();
    for (const auto& entry : entries_) {
      // The copy keeps a hook alive while it removes itself.
      const std::shared_ptr<Hook> hook = entry->hook;
      if (entry->moment != moment || !hook) continue;
      (*hook)(given, values);
      if (values.size() != count)
        fail("module hook", "a hook may replace tensors but not add or drop them: it got ", count,
             " and left ", values.size());
    }
  }

  void run(Moment moment, TensorList given, const Slots& slots) const {
    Tensors values = read(slots);
    run(moment, given, values);
    write(slots, values);
  }

  Tensors output_gradients;

 private:
  std::vector<std::shared_ptr<HookEntry>> entries_;
};

HookHandle add_hook(const ModuleBase& module, Moment moment, Hook hook) {
  if (!hook) fail("module hook", "the hook is an empty function");
  auto& hooks = ModuleAccess::switches(module)->hooks;
  std::erase_if(hooks, [](const auto& old) { return !old->hook; });
  hooks.push_back(std::make_shared<HookEntry>(HookEntry{moment, std::make_shared<Hook>(std::move(hook))}));
  return HookHandle([added = std::weak_ptr(hooks.back())] {
    if (const auto held = added.lock()) held->hook = nullptr;
  });
}

Hook widened(ModuleBase::PreHook hook) {
  if (!hook) return nullptr;
  return [hook = std::move(hook)](TensorList /*given*/, Tensors& values) { hook(values); };
}

Slots run_with_bprop(const ModuleBase& module, const Slots& inputs, const std::function<Slots()>& forward,
                     const std::function<detail::Bprop()>& make_bprop) {
  Tensors operands = read(inputs);
  const size_t input_count = operands.size();
  for (const Tensor& parameter : module.parameters()) operands.push_back(parameter);

  Slots outputs;
  const auto bprop = std::make_shared<detail::Bprop>();
  const auto run = [&](TensorList /*operands*/) {
    outputs = defined_slots(forward());
    *bprop = make_bprop();
    return read(outputs);
  };
  const auto backward = [bprop, input_count](TensorList given, TensorList results, TensorList gradients) {
    return (*bprop)(given.slice(0, input_count), results, gradients);
  };
  const Tensors results = autograd::custom_op(module.type_name() + "::bprop", operands, run, backward);
  write(outputs, results);
  return outputs;
}

}  // namespace

HookHandle ModuleBase::register_forward_pre_hook(PreHook hook) {
  return add_hook(*this, Moment::BeforeForward, widened(std::move(hook)));
}
HookHandle ModuleBase::register_forward_hook(Hook hook) {
  return add_hook(*this, Moment::AfterForward, std::move(hook));
}
HookHandle ModuleBase::register_backward_pre_hook(PreHook hook) {
  return add_hook(*this, Moment::BeforeBackward, widened(std::move(hook)));
}
HookHandle ModuleBase::register_backward_hook(Hook hook) {
  return add_hook(*this, Moment::AfterBackward, std::move(hook));
}

void detail::ModuleCall::intercept(const Slots& all_inputs, const std::function<Slots()>& forward,
                                   const std::function<Bprop()>& make_bprop) const {
  if (eagre::detail::is_making_graph() && has_hooks_)
    fail("jit", "a hook would run only while it is traced; remove it, or call this module outside jit");
  const auto call = std::make_shared<Interception>(module_);
  call->run(Moment::BeforeForward, {}, defined_slots(all_inputs));
  const Slots inputs = defined_slots(all_inputs);

  const bool watches_inputs =
      is_grad_enabled() && call->has(Moment::AfterBackward) &&
      watch_gradients(inputs, [call](Tensors& gradients) {
        call->run(Moment::AfterBackward, std::exchange(call->output_gradients, {}), gradients);
      });

  const Slots outputs =
      make_bprop ? run_with_bprop(module_, inputs, forward, make_bprop) : defined_slots(forward());
  call->run(Moment::AfterForward, read(inputs), outputs);

  if (!is_grad_enabled() || !(call->has(Moment::BeforeBackward) || call->has(Moment::AfterBackward))) return;
  watch_gradients(outputs, [call, watches_inputs, input_count = inputs.size()](Tensors& gradients) {
    call->run(Moment::BeforeBackward, {}, gradients);
    if (watches_inputs) {
      call->output_gradients = gradients;
    } else {
      Tensors absent(input_count);
      call->run(Moment::AfterBackward, gradients, absent);
    }
  });
}

}  // namespace eagre::nn
