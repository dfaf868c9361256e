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

// Those that all of Adam's family have, and `own`.
template <class Options>
std::vector<Setting> adam_settings(Options& options, std::vector<Setting> own) {
  own.insert(own.begin(), {{"lr", options.lr},
                           {"beta1", options.betas[0], 1},
                           {"beta2", options.betas[1], 1},
                           {"eps", options.eps},
                           {"weight_decay", options.weight_decay},
                           {"maximize", options.maximize}});
  return own;
}

// All of the rule that does not depend on the step.
template <class Options>
kernels::AdamRule adam_rule(const Options& options, bool decouples_decay) {
  kernels::AdamRule rule{.gradient = gradient_terms(options),
                         .beta1 = options.betas[0],
                         .beta2 = options.betas[1],
                         .eps = options.eps};
  if (decouples_decay) rule.shrink = 1 - options.lr * std::exchange(rule.gradient.weight_decay, 0);
  return rule;
}

// The share of its weight that a running mean which starts from zero has gathered.
double gathered(double beta, int64_t step) { return 1 - std::pow(beta, static_cast<double>(step)); }

template <class Options>
void update_adam(std::string_view op, const Options& options, bool decouples_decay,
                 ArrayRef<Update> updates) {
  kernels::AdamRule rule = adam_rule(options, decouples_decay);
  auto pass = begin_updates<kernels::AdamRule>(op, updates);
  int64_t corrected_step = 0;
  for (const auto& [parameter, gradient, state] : updates) {
    // The powers cost more than the update of a small parameter, and most parameters share their step.
    if (std::exchange(corrected_step, state.step) != state.step) {
      rule.step_size = options.lr / gathered(rule.beta1, state.step);
      rule.root_correction = 1 / std::sqrt(gathered(rule.beta2, state.step));
    }
    Tensor* const buffers = state.buffers.data();
    pass.add(rule, parameter, gradient, {buffers, buffers + 1, options.amsgrad ? buffers + 2 : nullptr});
  }
  pass.run();
}

kernels::AdamRule rectified_rule(const RAdamOptions& options, int64_t step) {
  // A mean square of fewer gradients than this varies too much to divide by.
  constexpr double kLeastLength = 5;
  kernels::AdamRule rule = adam_rule(options, options.decoupled_weight_decay);
  rule.step_size = options.lr / gathered(rule.beta1, step);
  const double share = gathered(rule.beta2, step), longest = 2 / (1 - rule.beta2) - 1;
  const double length = longest - 2 * static_cast<double>(step) * (1 - share) / share;
  if (length > kLeastLength) {
    const auto steadiness = [](double of) { return (of - 4) * (of - 2) / of; };
    rule.step_size *= std::sqrt(share * steadiness(length) / steadiness(longest));
  } else {
    rule.root_correction = 0;
    rule.eps = 1;
  }
  return rule;
}

// NAdam's momentum rises from half of `beta1` towards all of it.
double momentum_at(const NAdamOptions& options, int64_t step) {
  return options.betas[0] * (1 - std::pow(0.96, static_cast<double>(step) * options.momentum_decay) / 2);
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

SGD::SGD(const std::vector<Tensor>& parameters, SGDOptions options)
    : SGD(std::vector{ParamGroup<SGDOptions>{parameters, options}}) {}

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

std::vector<Setting> AdamOptions::settings() { return adam_settings(*this, {{"amsgrad", amsgrad}}); }

Adam::Adam(const std::vector<Tensor>& parameters, AdamOptions options)
    : Adam(std::vector{ParamGroup<AdamOptions>{parameters, options}}) {}

Adam::Adam(const std::vector<ParamGroup<AdamOptions>>& groups)
    : BasicOptimizer("Adam", groups, adam_buffers()) {}

void Adam::update(const AdamOptions& options, ArrayRef<Update> updates) {
  update_adam(name(), options, /*decouples_decay=*/false, updates);
}

std::vector<Setting> AdamWOptions::settings() { return adam_settings(*this, {{"amsgrad", amsgrad}}); }

AdamW::AdamW(const std::vector<Tensor>& parameters, AdamWOptions options)
    : AdamW(std::vector{ParamGroup<AdamWOptions>{parameters, options}}) {}

AdamW::AdamW(const std::vector<ParamGroup<AdamWOptions>>& groups)
    : BasicOptimizer("AdamW", groups, adam_buffers()) {}

void AdamW::update(const AdamWOptions& options, ArrayRef<Update> updates) {
  update_adam(name(), options, /*decouples_decay=*/true, updates);
}

std::vector<Setting> RAdamOptions::settings() {
  return adam_settings(*this, {{"decoupled_weight_decay", decoupled_weight_decay}});
}

RAdam::RAdam(const std::vector<Tensor>& parameters, RAdamOptions options)
    : RAdam(std::vector{ParamGroup<RAdamOptions>{parameters, options}}) {}

RAdam::RAdam(const std::vector<ParamGroup<RAdamOptions>>& groups)
    : BasicOptimizer("RAdam", groups, {{"exp_avg"}, {"exp_avg_sq"}}) {}

void RAdam::update(const RAdamOptions& options, ArrayRef<Update> updates) {
  auto pass = begin_updates<kernels::AdamRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor* const buffers = state.buffers.data();
    pass.add(rectified_rule(options, state.step), parameter, gradient, {buffers, buffers + 1});
  }
  pass.run();
}

std::vector<Setting> NAdamOptions::settings() {
  return adam_settings(
      *this, {{"momentum_decay", momentum_decay}, {"decoupled_weight_decay", decoupled_weight_decay}});
}

NAdam::NAdam(const std::vector<Tensor>& parameters, NAdamOptions options)
    : NAdam(std::vector{ParamGroup<NAdamOptions>{parameters, options}}) {}

NAdam::NAdam(const std::vector<ParamGroup<NAdamOptions>>& groups)
    : BasicOptimizer("NAdam", groups,
                     {{"exp_avg"}, {"exp_avg_sq"}, {.name = "mu_product", .make = [](const Tensor&) {
                                                      return ones({}, kFloat64);
                                                    }}}) {}

void NAdam::update(const NAdamOptions& options, ArrayRef<Update> updates) {
  kernels::AdamRule rule = adam_rule(options, options.decoupled_weight_decay);
  rule.step_size = options.lr;
  auto pass = begin_updates<kernels::AdamRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor* const buffers = state.buffers.data();
    const double now = momentum_at(options, state.step), next = momentum_at(options, state.step + 1);
    const double product = buffers[2].item<double>() * now;
    rule.root_correction = 1 / std::sqrt(gathered(rule.beta2, state.step));
    rule.mean_share = next / (1 - product * next);
    rule.gradient_share = (1 - now) / (1 - product);
    pass.add(rule, parameter, gradient, {buffers, buffers + 1});
  }
  pass.run();
  for (const Update& update : updates) update.state.buffers[2].mul_(momentum_at(options, update.state.step));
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

RMSprop::RMSprop(const std::vector<Tensor>& parameters, RMSpropOptions options)
    : RMSprop(std::vector{ParamGroup<RMSpropOptions>{parameters, options}}) {}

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

Adagrad::Adagrad(const std::vector<Tensor>& parameters, AdagradOptions options)
    : Adagrad(std::vector{ParamGroup<AdagradOptions>{parameters, options}}) {}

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

std::vector<Setting> AdadeltaOptions::settings() {
  return {{"lr", lr}, {"rho", rho, 1}, {"eps", eps}, {"weight_decay", weight_decay}, {"maximize", maximize}};
}

Adadelta::Adadelta(const std::vector<Tensor>& parameters, AdadeltaOptions options)
    : Adadelta(std::vector{ParamGroup<AdadeltaOptions>{parameters, options}}) {}

Adadelta::Adadelta(const std::vector<ParamGroup<AdadeltaOptions>>& groups)
    : BasicOptimizer("Adadelta", groups, {{"square_avg"}, {"acc_delta"}}) {}

void Adadelta::update(const AdadeltaOptions& options, ArrayRef<Update> updates) {
  const kernels::AdadeltaRule rule{.gradient = gradient_terms(options),
                                   .lr = options.lr,
                                   .rho = options.rho,
                                   .root_of_eps = std::sqrt(options.eps)};
  auto pass = begin_updates<kernels::AdadeltaRule>(name(), updates);
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor* const buffers = state.buffers.data();
    pass.add(rule, parameter, gradient, {buffers, buffers + 1});
  }
  pass.run();
}

}  // namespace eagre::optim
