#include "eagre_torch/optim.hpp"

#include <algorithm>

#include "eagre/optim/first_order.hpp"
#include "eagre/optim/lbfgs.hpp"
#include "toolkit/torch/gradients.hpp"

namespace torch::optim {
namespace {

namespace native = eagre::optim;
using torch::detail::fail;

[[noreturn]] void refuse_missing(std::string_view method) {
  fail("Optimizer", "an optimiser of your own has to override ", method, " for this");
}

template <class Engine, class Options>
struct Translation {
  using Type = Engine;
  Options options;
};

Translation<native::SGD, native::SGDOptions> translate(const SGDOptions& given) {
  return {{.lr = given.lr(),
           .momentum = given.momentum(),
           .dampening = given.dampening(),
           .weight_decay = given.weight_decay(),
           .nesterov = given.nesterov()}};
}

template <class Options>
Options translate_adam(const auto& given) {
  const auto [beta1, beta2] = given.betas();
  return {.lr = given.lr(),
          .betas = {beta1, beta2},
          .eps = given.eps(),
          .weight_decay = given.weight_decay(),
          .amsgrad = given.amsgrad()};
}

Translation<native::Adam, native::AdamOptions> translate(const AdamOptions& given) {
  return {translate_adam<native::AdamOptions>(given)};
}

Translation<native::AdamW, native::AdamWOptions> translate(const AdamWOptions& given) {
  return {translate_adam<native::AdamWOptions>(given)};
}

Translation<native::RMSprop, native::RMSpropOptions> translate(const RMSpropOptions& given) {
  return {{.lr = given.lr(),
           .alpha = given.alpha(),
           .eps = given.eps(),
           .weight_decay = given.weight_decay(),
           .momentum = given.momentum(),
           .centered = given.centered()}};
}

Translation<native::Adagrad, native::AdagradOptions> translate(const AdagradOptions& given) {
  return {{.lr = given.lr(),
           .lr_decay = given.lr_decay(),
           .weight_decay = given.weight_decay(),
           .initial_accumulator_value = given.initial_accumulator_value(),
           .eps = given.eps()}};
}

Translation<native::LBFGS, native::LBFGSOptions> translate(const LBFGSOptions& given) {
  if (given.line_search_fn().value_or("strong_wolfe") != "strong_wolfe")
    fail("LBFGS", "the only line_search_fn is \"strong_wolfe\", got ", *given.line_search_fn());
  return {{.lr = given.lr(),
           .max_iter = given.max_iter(),
           .max_eval = given.max_eval().value_or(0),
           .tolerance_grad = given.tolerance_grad(),
           .tolerance_change = given.tolerance_change(),
           .history_size = given.history_size(),
           .strong_wolfe = given.line_search_fn().has_value()}};
}

// The way back, for what has been loaded.
SGDOptions translate(const native::SGDOptions& own) {
  return SGDOptions(own.lr)
      .momentum(own.momentum)
      .dampening(own.dampening)
      .weight_decay(own.weight_decay)
      .nesterov(own.nesterov);
}

template <class Options>
Options translate_adam_back(const auto& own) {
  return Options(own.lr)
      .betas({own.betas[0], own.betas[1]})
      .eps(own.eps)
      .weight_decay(own.weight_decay)
      .amsgrad(own.amsgrad);
}

AdamOptions translate(const native::AdamOptions& own) { return translate_adam_back<AdamOptions>(own); }
AdamWOptions translate(const native::AdamWOptions& own) { return translate_adam_back<AdamWOptions>(own); }

RMSpropOptions translate(const native::RMSpropOptions& own) {
  return RMSpropOptions(own.lr)
      .alpha(own.alpha)
      .eps(own.eps)
      .weight_decay(own.weight_decay)
      .momentum(own.momentum)
      .centered(own.centered);
}

AdagradOptions translate(const native::AdagradOptions& own) {
  return AdagradOptions(own.lr)
      .lr_decay(own.lr_decay)
      .weight_decay(own.weight_decay)
      .initial_accumulator_value(own.initial_accumulator_value)
      .eps(own.eps);
}

LBFGSOptions translate(const native::LBFGSOptions& own) {
  return LBFGSOptions(own.lr)
      .max_iter(own.max_iter)
      .max_eval(own.max_eval > 0 ? optional(own.max_eval) : nullopt)
      .tolerance_grad(own.tolerance_grad)
      .tolerance_change(own.tolerance_change)
      .history_size(own.history_size)
      .line_search_fn(own.strong_wolfe ? optional<std::string>("strong_wolfe") : nullopt);
}

template <class Options>
using NativeFor = typename decltype(translate(std::declval<Options>()))::Type;

template <class Options>
Options& options_of(const OptimizerParamGroup& group) {
  auto* const options = dynamic_cast<Options*>(&group.options());
  if (options == nullptr) fail("Optimizer", "a group has the options of another kind of optimiser");
  return *options;
}

// Gives each parameter of `next` what `previous` remembers about it.
void carry_over(const native::Optimizer& previous, native::Optimizer& next) {
  const eagre::StateDict known = previous.state_view();
  eagre::StateDict state = next.state_view();
  for (size_t from = 0; from < previous.parameters().size(); ++from) {
    const auto place = std::ranges::find_if(next.parameters(), [&](const Tensor& parameter) {
      return parameter.is_same(previous.parameters()[from]);
    });
    if (place == next.parameters().end()) continue;
    const std::string prefix = str("state.", from, ".");
    for (auto entry = known.lower_bound(prefix); entry != known.end() && entry->first.starts_with(prefix);
         ++entry)
      state[str("state.", place - next.parameters().begin(), ".", entry->first.substr(prefix.size()))] =
          entry->second;
  }
  next.load_state_dict(state);
}

}  // namespace

double OptimizerOptions::get_lr() const { refuse_missing("get_lr() of its options"); }
void OptimizerOptions::set_lr(double /*lr*/) { refuse_missing("set_lr() of its options"); }
void OptimizerOptions::serialize(serialize::InputArchive& /*archive*/) { refuse_missing("serialize()"); }
void OptimizerOptions::serialize(serialize::OutputArchive& /*archive*/) const {
  refuse_missing("serialize()");
}
void OptimizerParamState::serialize(serialize::InputArchive& /*archive*/) { refuse_missing("serialize()"); }
void OptimizerParamState::serialize(serialize::OutputArchive& /*archive*/) const {
  refuse_missing("serialize()");
}

OptimizerOptions& OptimizerParamGroup::options() const {
  if (!has_options()) fail("OptimizerParamGroup", "it has no options");
  return *options_;
}

Optimizer::Optimizer(const std::vector<OptimizerParamGroup>& groups,
                     std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  for (const OptimizerParamGroup& group : groups) add_param_group(group);
}

Optimizer::Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults)
    : Optimizer(std::vector{OptimizerParamGroup(std::move(parameters))}, std::move(defaults)) {}

void Optimizer::add_param_group(const OptimizerParamGroup& group) {
  for (const Tensor& parameter : group.params()) {
    if (!parameter.is_leaf())
      fail("Optimizer", "a parameter is the result of an op; optimise a leaf, such as its detach()");
    for (const OptimizerParamGroup& other : param_groups_) {
      if (std::ranges::any_of(other.params(), [&](const Tensor& held) { return held.is_same(parameter); }))
        fail("Optimizer", "a parameter is in more than one group");
    }
  }
  param_groups_.emplace_back(group.params(), (group.has_options() ? group.options() : *defaults_).clone());
  param_groups_.back().options().inherit(*defaults_);
}

void Optimizer::add_parameters(const std::vector<Tensor>& added) {
  parameters().insert(parameters().end(), added.begin(), added.end());
}

size_t Optimizer::size() const noexcept {
  size_t count = 0;
  for (const OptimizerParamGroup& group : param_groups_) count += group.params().size();
  return count;
}

void Optimizer::zero_grad(bool set_to_none) {
  for (const OptimizerParamGroup& group : param_groups_) {
    for (const Tensor& parameter : group.params()) torch::detail::clear_gradient(parameter, set_to_none);
  }
}

void Optimizer::save(serialize::OutputArchive& /*archive*/) const { refuse_missing("save()"); }
void Optimizer::load(serialize::InputArchive& /*archive*/) { refuse_missing("load()"); }

serialize::OutputArchive& operator<<(serialize::OutputArchive& archive, const Optimizer& optimizer) {
  optimizer.save(archive);
  return archive;
}

serialize::InputArchive& operator>>(serialize::InputArchive& archive, Optimizer& optimizer) {
  optimizer.load(archive);
  return archive;
}

namespace detail {

template <class Options>
BuiltIn<Options>::BuiltIn(const std::vector<OptimizerParamGroup>& groups, Options defaults)
    : Optimizer(groups, std::make_unique<Options>(std::move(defaults))) {
  follow_groups();
}

template <class Options>
void BuiltIn<Options>::follow_groups() const {
  using Native = NativeFor<Options>;
  engines_.resize(param_groups_.size());
  for (size_t i = 0; i < engines_.size(); ++i) {
    const std::vector<Tensor>& wanted = param_groups_[i].params();
    const auto options = translate(options_of<Options>(param_groups_[i])).options;
    auto& [held, engine] = engines_[i];
    if (!std::ranges::equal(held, wanted, &Tensor::is_same)) {
      const auto next = wanted.empty() ? nullptr : std::make_shared<Native>(wanted, options);
      if (engine && next) carry_over(*engine, *next);
      engines_[i] = {wanted, next};
    }
    if (engine) static_cast<Native&>(*engine).options() = options;
  }
}

template <class Options>
Tensor BuiltIn<Options>::step(LossClosure closure) {
  if constexpr (std::is_same_v<Options, LBFGSOptions>) {
    follow_groups();
    if (engines_.size() != 1 || !engines_[0].optimizer || !closure)
      fail("LBFGS", "a step needs a closure, and one group of parameters");
    return engines_[0].optimizer->step(closure);
  } else {
    const AutoGradMode recording(true);
    Tensor loss = closure ? closure() : Tensor();
    follow_groups();
    for (const Engine& engine : engines_) {
      if (engine.optimizer) engine.optimizer->step();
    }
    return loss;
  }
}

template <class Options>
Optimizer::State& BuiltIn<Options>::state() {
  fail("Optimizer", "Eagre's optimisers do not show their state(); torch::save and torch::load keep it");
}

template <class Options>
void BuiltIn<Options>::save(serialize::OutputArchive& archive) const {
  follow_groups();
  for (size_t i = 0; i < engines_.size(); ++i) {
    if (!engines_[i].optimizer) continue;
    for (const auto& [key, value] : engines_[i].optimizer->state_view())
      archive.write(str("groups.", i, ".", key), value);
  }
}

template <class Options>
void BuiltIn<Options>::load(serialize::InputArchive& archive) {
  follow_groups();
  const serialize::InputArchive groups = archive.below("groups");
  const size_t count =
      std::ranges::count_if(engines_, [](const Engine& engine) { return engine.optimizer != nullptr; });
  if (groups.keys().size() != count)
    fail("load", "expected the state of ", count, " groups, got ", groups.keys().size(),
         ". An optimiser that libtorch itself saved cannot be read; start it afresh");
  for (size_t i = 0; i < engines_.size(); ++i) {
    if (!engines_[i].optimizer) continue;
    auto& engine = static_cast<NativeFor<Options>&>(*engines_[i].optimizer);
    engine.load_state_dict(groups.below(std::to_string(i)).tensors());
    options_of<Options>(param_groups_[i]) = translate(engine.options());
  }
}

template class BuiltIn<SGDOptions>;
template class BuiltIn<AdamOptions>;
template class BuiltIn<AdamWOptions>;
template class BuiltIn<RMSpropOptions>;
template class BuiltIn<AdagradOptions>;
template class BuiltIn<LBFGSOptions>;

}  // namespace detail
}  // namespace torch::optim
