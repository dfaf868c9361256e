#include "eagre/optim/optimizer.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/jit.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre::optim {
namespace {

void require_eager(std::string_view optimizer, std::string_view method) {
  if (eagre::detail::is_making_graph())
    fail(optimizer, method, "() would run only while it is traced; call it outside jit");
}

std::string group_key(size_t group, std::string_view name) {
  return core::text("param_groups.", group, ".", name);
}

std::string state_key(size_t parameter, std::string_view name) {
  return core::text("state.", parameter, ".", name);
}

constexpr std::string_view kInitialLr = "initial_lr";

void check_setting(StateCheck& check, size_t group, const Setting& setting) {
  const std::string key = group_key(group, setting.name());
  const Tensor value = check.expect(key, {}, kFloat64);
  const std::string fault = value.defined() ? setting.fault(value.item<double>()) : "";
  if (!fault.empty()) check.reject(key, fault);
}

void check_update(std::string_view op, const Tensor& parameter, const Tensor& gradient) {
  if (gradient.sizes() == parameter.sizes() && gradient.dtype() == parameter.dtype()) return;
  fail(op, "a ", parameter.dtype(), " parameter of shape ", parameter.sizes(), " has a ", gradient.dtype(),
       " gradient of shape ", gradient.sizes());
}

// A load that is not strict may bring a buffer that this parameter does not have.
Tensor restored_buffer(const BufferName& name, const Tensor& parameter, const Tensor& saved) {
  Tensor buffer = name.make != nullptr ? name.make(parameter) : empty_like(parameter);
  if (buffer.defined()) buffer.copy_(saved);
  return buffer;
}

}  // namespace

double Setting::get() const {
  if (real_ != nullptr) return *real_;
  if (word_ != nullptr) return static_cast<double>(std::ranges::find(choices_, *word_) - choices_.begin());
  return integer_ != nullptr ? static_cast<double>(*integer_) : static_cast<double>(*flag_);
}

void Setting::set(double value) const {
  if (real_ != nullptr) *real_ = value;
  if (integer_ != nullptr) *integer_ = static_cast<int64_t>(value);
  if (flag_ != nullptr) *flag_ = value != 0;
  if (word_ != nullptr) *word_ = choices_.at(static_cast<size_t>(value));
}

std::string Setting::fault(double value) const {
  if (std::isfinite(value) && value >= least_ && value < limit_) return {};
  if (word_ == nullptr)
    return core::text("expected ", name_, " in [", least_, ", ", limit_, "), got ", value);
  std::string words;
  for (const std::string_view choice : choices_) words += core::text(words.empty() ? "" : ", ", choice);
  return core::text("expected ", name_, " to be one of ", words);
}

Optimizer::Optimizer(std::string_view name, std::vector<BufferName> buffers)
    : name_(name), buffer_names_(std::move(buffers)) {}
Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

size_t Optimizer::checked(size_t group) const {
  if (group >= groups_.size()) fail(name_, "there is no group ", group, " among ", groups_.size());
  return group;
}

void Optimizer::add_group(const std::vector<Tensor>& parameters, const std::vector<Setting>& settings) {
  if (parameters.empty())
    fail(name_,
         "expected at least one parameter, got none; a module has only those that its members() lists");
  for (const Setting& setting : settings) {
    if (const std::string fault = setting.fault(setting.get()); !fault.empty()) fail(name_, fault);
  }
  Group added;
  std::unordered_map<uint64_t, size_t> members;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& parameter = parameters[i];
    if (!parameter.defined()) fail(name_, "parameter ", i, " is an undefined tensor");
    if (!parameter.is_leaf())
      fail(name_, "parameter ", i, " is the result of an op; optimise a leaf, such as its detach()");
    const uint64_t identity = eagre::detail::identity_of(parameter);
    if (const auto held = group_of_parameter_.find(identity); held != group_of_parameter_.end())
      fail(name_, "parameter ", i, " is in group ", held->second, " already");
    if (!members.emplace(identity, groups_.size()).second) continue;
    added.parameters.push_back(parameter);
    added.states.push_back({.buffers = std::vector<Tensor>(buffer_names_.size())});
  }
  groups_.push_back(std::move(added));
  group_of_parameter_.merge(members);
}

void Optimizer::make_buffers(const Update& update) const {
  for (size_t i = 0; i < buffer_names_.size(); ++i) {
    if (buffer_names_[i].make != nullptr) update.state.buffers[i] = buffer_names_[i].make(update.parameter);
  }
}

void Optimizer::step() {
  require_eager(name_, "step");
  const NoGradGuard no_grad;
  std::vector<Update> updates;
  for (size_t index = 0; index < groups_.size(); ++index) {
    Group& group = groups_[index];
    updates.clear();
    updates.reserve(group.parameters.size());
    for (size_t i = 0; i < group.parameters.size(); ++i) {
      Tensor gradient = group.parameters[i].grad();
      if (!gradient.defined()) continue;
      check_update(name_, group.parameters[i], gradient);
      updates.push_back({group.parameters[i], std::move(gradient), group.states[i]});
      if (group.states[i].step == 0) make_buffers(updates.back());
    }
    for (const Update& update : updates) ++update.state.step;
    try {
      update_group(index, updates);
    } catch (...) {
      for (const Update& update : updates) --update.state.step;
      throw;
    }
  }
}

Tensor Optimizer::step(const Closure& closure) {
  const AutoGradMode recording(true);
  Tensor loss = closure();
  step();
  return loss;
}

void Optimizer::zero_grad(bool set_to_none) const {
  require_eager(name_, "zero_grad");
  for (const Group& group : groups_) {
    for (const Tensor& parameter : group.parameters) {
      Tensor& gradient = parameter.mutable_grad();
      if (gradient.defined()) gradient = set_to_none ? Tensor() : zeros_like(gradient);
    }
  }
}

double Optimizer::lr(size_t group) const { return lr_of(checked(group)); }

void Optimizer::set_lr(double lr) {
  for (size_t group = 0; group < groups_.size(); ++group) set_lr(lr, group);
}

void Optimizer::set_lr(double lr, size_t group) {
  const Setting setting("lr", lr_of(checked(group)));
  if (const std::string fault = setting.fault(lr); !fault.empty()) fail(name_, fault);
  setting.set(lr);
  groups_[group].scheduled.reset();
}

double Optimizer::initial_lr(size_t group) const {
  const std::optional<Scheduled>& scheduled = groups_[checked(group)].scheduled;
  // The rate may have been written through the group's options since.
  return scheduled && scheduled->lr == lr(group) ? scheduled->initial_lr : lr(group);
}

void Optimizer::schedule_lr(double lr, size_t group) {
  const Scheduled scheduled{.lr = lr, .initial_lr = initial_lr(group)};
  set_lr(lr, group);
  groups_[group].scheduled = scheduled;
}

StateDict Optimizer::state_view() const {
  StateDict state;
  size_t index = 0;
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (const Setting& setting : settings_of(group))
      state[group_key(group, setting.name())] = scalar_tensor(setting.get(), kFloat64);
    if (initial_lr(group) != lr(group))
      state[group_key(group, kInitialLr)] = scalar_tensor(initial_lr(group), kFloat64);
    for (const auto& [step, buffers] : groups_[group].states) {
      state[state_key(index, "step")] = scalar_tensor(step, kInt64);
      for (size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i].defined()) state[state_key(index, buffer_names_[i].name)] = buffers[i];
      }
      ++index;
    }
  }
  return state;
}

void Optimizer::check_parameter_state(StateCheck& check, size_t index, const Tensor& parameter) const {
  const bool was_updated = check.expect_count(state_key(index, "step")).value_or(0) > 0;
  for (const BufferName& buffer : buffer_names_) {
    const std::string key = state_key(index, buffer.name);
    const Tensor model = buffer.make != nullptr ? buffer.make(parameter) : parameter;
    if (model.defined() && (check.has(key) || (was_updated && buffer.required)))
      check.expect(key, model.sizes(), model.dtype());
  }
}

void Optimizer::check_state(StateCheck& check) const {
  size_t index = 0;
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (const Setting& setting : settings_of(group)) check_setting(check, group, setting);
    if (check.has(group_key(group, kInitialLr))) check_setting(check, group, {kInitialLr, lr_of(group)});
    for (const Tensor& parameter : groups_[group].parameters)
      check_parameter_state(check, index++, parameter);
  }
}

void Optimizer::restore_state(const StateDict& state) {
  // Everything that allocates comes before the first change.
  std::vector<Group> restored = groups_;
  size_t index = 0;
  for (size_t group = 0; group < restored.size(); ++group) {
    auto& [parameters, states, scheduled] = restored[group];
    scheduled.reset();
    if (const auto initial = state.find(group_key(group, kInitialLr)); initial != state.end())
      scheduled = {state.at(group_key(group, "lr")).item<double>(), initial->second.item<double>()};
    for (size_t i = 0; i < parameters.size(); ++i, ++index) {
      states[i].step = state.at(state_key(index, "step")).item<int64_t>();
      for (size_t k = 0; k < buffer_names_.size(); ++k) {
        const auto saved = state.find(state_key(index, buffer_names_[k].name));
        states[i].buffers[k] =
            saved == state.end() ? Tensor() : restored_buffer(buffer_names_[k], parameters[i], saved->second);
      }
    }
  }
  for (size_t group = 0; group < groups_.size(); ++group) {
    groups_[group].states = std::move(restored[group].states);
    groups_[group].scheduled = restored[group].scheduled;
    for (const Setting& setting : settings_of(group))
      setting.set(state.at(group_key(group, setting.name())).item<double>());
  }
}

}  // namespace eagre::optim
