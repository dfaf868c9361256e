#include "eagre/optim/first_order.hpp"

#include <cmath>

#include "core/failure.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/parameter_update.hpp"
#include "ops/in_place.hpp"
#include "toolkit/optim/as_reals.hpp"

namespace eagre::optim {
namespace {

template <class Rule>
kernels::ParameterUpdates<Rule> begin_updates(std::string_view op, ArrayRef<Update> updates) {
  for (const Update& update : updates) ops::begin_write(op, update.parameter);
  return {op, updates.size()};
}

template <class Options>
kernels::GradientTerms gradient_terms(const Options& options) {
  return {.sign = options.maximize ? -1.0 : 1.0, .weight_decay = options.weight_decay};
}

void check_nesterov(const SGDOptions& options) {
  if (options.nesterov && (options.momentum <= 0 || options.dampening != 0)) {
    fail("SGD", "nesterov needs a positive momentum and no dampening, got momentum ", options.momentum,
         " and dampening ", options.dampening);
  }
}

std::vector<BufferName> adam_buffers() { return {{"exp_avg"}, {"exp_avg_sq"}, {"max_exp_avg_sq", false}}; }

template <class Options>
std::vector<Setting> adam_settings(Options& options) {
  return {{"lr", options.lr},
          {"beta1", options.betas[0], 1},
          {"beta2", options.betas[1], 1},
          {"eps", options.eps},
          {"weight_decay", options.weight_decay},
          {"amsgrad", options.amsgrad},
          {"maximize", options.maximize}};
}

template <class Options>
void update_adam(std::string_view op, const Options& options, kernels::AdamRule rule,
                 ArrayRef<Update> updates) {
  rule.beta1 = options.betas[0];
  rule.beta2 = options.betas[1];
  rule.eps = options.eps;
  auto pass = begin_updates<kernels::AdamRule>(op, updates);
  int64_t corrected_step = 0;
  for (const auto& [parameter, gradient, state] : updates) {
    // The powers cost more than the update of a small parameter, and most parameters share their step.
    if (std::exchange(corrected_step, state.step) != state.step) {
      const auto step = static_cast<double>(state.step);
      rule.step_size = options.lr / (1 - std::pow(rule.beta1, step));
      rule.root_correction = 1 / std::sqrt(1 - std::pow(rule.beta2, step));
    }
    Tensor* const buffers = state.buffers.data();
    pass.add(rule, parameter, gradient, {buffers, buffers + 1, options.amsgrad ? buffers + 2 : nullptr});
  }
  pass.run();
}

}  // namespace

std::vector<Setting> SGDOptions::settings() {
  return {{"lr", lr},
          {"momentum", momentum},
          {"dampening", dampening},
          {"weight_decay", weight_decay},
          {"nesterov", nesterov},
          {"maximize", maximize}};
}

SGD::SGD(const std::vector<ParamGroup<SGDOptions>>& groups)
    : BasicOptimizer("SGD", groups, {{"momentum_buffer", false}}) {
  for (const auto& group : groups) check_nesterov(group.options);
}

void SGD::update(const SGDOptions& options, ArrayRef<Update> updates) {
  check_nesterov(options);
  kernels::SgdRule rule{.gradient = gradient_terms(options),
                        .lr = options.lr,
                        .momentum = options.momentum,
                        .nesterov = options.nesterov};
  auto pass = begin_updates<kernels::SgdRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor& velocity = state.buffers[0];
    rule.gradient_share = velocity.defined() ? 1 - options.dampening : 1;
    pass.add(rule, parameter, gradient, {options.momentum != 0 ? &velocity : nullptr});
  }
  pass.run();
}

std::vector<Setting> AdamOptions::settings() { return adam_settings(*this); }

Adam::Adam(const std::vector<ParamGroup<AdamOptions>>& groups)
    : BasicOptimizer("Adam", groups, adam_buffers()) {}

void Adam::update(const AdamOptions& options, ArrayRef<Update> updates) {
  update_adam(name(), options, {.gradient = gradient_terms(options)}, updates);
}

std::vector<Setting> AdamWOptions::settings() { return adam_settings(*this); }

AdamW::AdamW(const std::vector<ParamGroup<AdamWOptions>>& groups)
    : BasicOptimizer("AdamW", groups, adam_buffers()) {}

void AdamW::update(const AdamWOptions& options, ArrayRef<Update> updates) {
  const kernels::AdamRule rule{.gradient = {.sign = gradient_terms(options).sign},
                               .shrink = 1 - options.lr * options.weight_decay};
  update_adam(name(), options, rule, updates);
}

std::vector<Setting> RMSpropOptions::settings() {
  return {{"lr", lr},
          {"alpha", alpha, 1},
          {"eps", eps},
          {"weight_decay", weight_decay},
          {"momentum", momentum},
          {"centered", centered},
          {"maximize", maximize}};
}

RMSprop::RMSprop(const std::vector<ParamGroup<RMSpropOptions>>& groups)
    : BasicOptimizer("RMSprop", groups,
                     {{"square_avg"}, {"grad_avg", false}, {"momentum_buffer", false}, {"variance", false}}) {
}

void RMSprop::update(const RMSpropOptions& options, ArrayRef<Update> updates) {
  const kernels::RmspropRule rule{.gradient = gradient_terms(options),
                                  .lr = options.lr,
                                  .alpha = options.alpha,
                                  .eps = options.eps,
                                  .momentum = options.momentum};
  auto pass = begin_updates<kernels::RmspropRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor* const buffers = state.buffers.data();
    Tensor &square = buffers[0], &mean = buffers[1], &velocity = buffers[2], &variance = buffers[3];
    if (!options.centered) {
      variance = {};
    } else if (square.defined() && !variance.defined()) {
      variance = square.clone();
      if (mean.defined()) as_reals(variance).sub_(as_reals(mean).square()).clamp_min_(0);
    }
    pass.add(rule, parameter, gradient,
             {&square, options.centered ? &mean : nullptr, options.momentum > 0 ? &velocity : nullptr,
              options.centered ? &variance : nullptr});
  }
  pass.run();
}

std::vector<Setting> AdagradOptions::settings() {
  return {{"lr", lr},
          {"lr_decay", lr_decay},
          {"weight_decay", weight_decay},
          {"initial_accumulator_value", initial_accumulator_value},
          {"eps", eps},
          {"maximize", maximize}};
}

Adagrad::Adagrad(const std::vector<ParamGroup<AdagradOptions>>& groups)
    : BasicOptimizer("Adagrad", groups, {{"sum"}}) {}

void Adagrad::update(const AdagradOptions& options, ArrayRef<Update> updates) {
  kernels::AdagradRule rule{.gradient = gradient_terms(options), .eps = options.eps};
  auto pass = begin_updates<kernels::AdagradRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor& sum = state.buffers[0];
    if (!sum.defined()) {
      sum = empty_like(parameter);
      as_reals(sum).fill_(options.initial_accumulator_value);
    }
    rule.lr = options.lr / (1 + static_cast<double>(state.step - 1) * options.lr_decay);
    pass.add(rule, parameter, gradient, {&sum});
  }
  pass.run();
}

}  // namespace eagre::optim
