// What all optimisers share, and the base for a user's own.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "eagre/state_dict.hpp"

namespace eagre::optim {

/// A number in the place of an optimiser's options. It is deduced, so that `{}` never means a rate of zero.
template <class T>
concept LearningRate = std::is_arithmetic_v<T>;

/// Names one member of an options struct, so that it is checked and saved. It must be finite, and lie in
/// `[least, limit)`.
class Setting {
 public:
  Setting(std::string_view name, double& value, double limit = std::numeric_limits<double>::infinity(),
          double least = 0)
      : name_(name), real_(&value), least_(least), limit_(limit) {}
  Setting(std::string_view name, int64_t& value) : name_(name), integer_(&value), limit_(kIntegerLimit) {}
  Setting(std::string_view name, bool& value) : name_(name), flag_(&value), limit_(2) {}
  /// A word is saved as its position among the `choices`, which must outlive the setting.
  Setting(std::string_view name, std::string& value, ArrayRef<std::string_view> choices)
      : name_(name), word_(&value), choices_(choices), limit_(static_cast<double>(choices.size())) {}

  std::string_view name() const { return name_; }
  double get() const;
  void set(double value) const;
  /// Why `value` is not allowed, or nothing if it is.
  std::string fault(double value) const;

 private:
  /// Settings are saved as doubles, which hold every integer below this.
  static constexpr double kIntegerLimit = 0x1p53;

  std::string_view name_;
  double* real_ = nullptr;
  int64_t* integer_ = nullptr;
  bool* flag_ = nullptr;
  std::string* word_ = nullptr;
  ArrayRef<std::string_view> choices_;
  double least_ = 0;
  double limit_;
};

/// Names a tensor that an optimiser keeps for each parameter, by default with that parameter's shape.
struct BufferName {
  std::string_view name;
  bool required = true;  ///< Every parameter that has been updated has it, whatever the options.
  /// For another shape or dtype: makes the buffer before the first update, or nothing if that parameter has
  /// none.
  Tensor (*make)(const Tensor& parameter) = nullptr;
};

/// What an optimiser remembers about one parameter.
struct ParameterState {
  int64_t step = 0;             ///< How many updates it has had, the one in progress included.
  std::vector<Tensor> buffers;  ///< One for each `BufferName`, undefined until the optimiser sets it.
};

/// A parameter that has a gradient.
struct Update {
  const Tensor& parameter;
  Tensor gradient;
  ParameterState& state;
};

/// Updates groups of parameters from their gradients. Derive from `BasicOptimizer` to write one.
class Optimizer : public Stateful {
 public:
  /// Computes the loss and its gradients, after `zero_grad()`, and returns the loss.
  using Closure = std::function<Tensor()>;

  // A copy would share the buffers but count its own steps.
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  ~Optimizer() override;

  /// Updates every parameter that has a gradient.
  void step();
  /// Calls `closure`, takes a step, and returns the loss from before it.
  virtual Tensor step(const Closure& closure);
  /// Drops the gradients or, unless `set_to_none`, fills them with zeros.
  void zero_grad(bool set_to_none = true) const;

  size_t group_count() const { return groups_.size(); }
  const std::vector<Tensor>& parameters(size_t group = 0) const { return groups_[checked(group)].parameters; }

  double lr(size_t group = 0) const;
  /// Sets the learning rate of every group, or of one.
  void set_lr(double lr);
  void set_lr(double lr, size_t group);
  /// The rate that a new schedule starts from: the last that the group was given other than by a schedule.
  double initial_lr(size_t group = 0) const;

  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  void restore_state(const StateDict& state) override;

 protected:
  /// The names must outlive the optimiser, as literals do.
  Optimizer(std::string_view name, std::vector<BufferName> buffers);

  std::string_view name() const { return name_; }
  size_t checked(size_t group) const;
  void add_group(const std::vector<Tensor>& parameters, const std::vector<Setting>& settings);

 private:
  friend class LRScheduler;
  friend class ReduceLROnPlateau;

  /// The rate that a schedule has left a group with, and the one that it had before any did.
  struct Scheduled {
    double lr, initial_lr;
  };

  struct Group {
    std::vector<Tensor> parameters;
    std::vector<ParameterState> states;
    std::optional<Scheduled> scheduled;
  };

  /// Sets the rate of a group, and keeps its initial rate.
  void schedule_lr(double lr, size_t group);

  virtual void update_group(size_t group, ArrayRef<Update> updates) = 0;
  virtual double& lr_of(size_t group) const = 0;
  virtual std::vector<Setting> settings_of(size_t group) const = 0;

  void make_buffers(const Update& update) const;
  void check_parameter_state(StateCheck& check, size_t index, const Tensor& parameter) const;

  std::string_view name_;
  std::vector<BufferName> buffer_names_;
  std::vector<Group> groups_;
  std::unordered_map<uint64_t, size_t> group_of_parameter_;
  /// Shared by the schedules that have been made since any took a step. A new one joins them, if there are
  /// any.
  std::weak_ptr<void> starting_schedules_;
};

/// Parameters that share their options.
template <class Options>
struct ParamGroup {
  std::vector<Tensor> params;
  Options options = {};
};

/// An optimiser whose groups each have an `Options`: a struct with a member `double lr` and, if a checkpoint
/// is to hold more of it than that, a method `std::vector<Setting> settings()`.
template <class Options>
class BasicOptimizer : public Optimizer {
 public:
  /// Adds parameters with options of their own. A tensor that is listed twice counts once.
  void add_param_group(const std::vector<Tensor>& parameters, Options options = {}) {
    // With room for the options, nothing can fail once the group is added.
    if (options_.size() == options_.capacity()) options_.reserve(2 * options_.size() + 1);
    add_group(parameters, settings_in(options));
    options_.push_back(std::move(options));
  }

  /// A group's options, which may be changed between steps.
  Options& options(size_t group = 0) { return options_[checked(group)]; }
  const Options& options(size_t group = 0) const { return options_[checked(group)]; }

 protected:
  BasicOptimizer(std::string_view name, const std::vector<ParamGroup<Options>>& groups,
                 std::vector<BufferName> buffers = {})
      : Optimizer(name, std::move(buffers)) {
    if (groups.empty()) add_param_group({});
    for (const ParamGroup<Options>& group : groups) add_param_group(group.params, group.options);
  }

  /// Changes the parameters of one group in place. Recording is off.
  virtual void update(const Options& options, ArrayRef<Update> updates) = 0;

 private:
  static std::vector<Setting> settings_in(Options& options) {
    if constexpr (requires { options.settings(); }) {
      return options.settings();
    } else {
      return {{"lr", options.lr}};
    }
  }

  void update_group(size_t group, ArrayRef<Update> updates) final { update(options_[group], updates); }
  double& lr_of(size_t group) const final { return options_[group].lr; }
  std::vector<Setting> settings_of(size_t group) const final { return settings_in(options_[group]); }

  // A `Setting` both reads and writes, so even a const optimiser needs writable options to list them.
  mutable std::vector<Options> options_;
};

}  // namespace eagre::optim
