// The options of the optimisers.
#pragma once

#include <memory>
#include <tuple>

#include "eagre_torch/options.hpp"
#include "eagre_torch/serialize.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// As `TORCH_ARG`, for an option that remembers whether it was given.
#define EAGRE_TORCH_SETTING(Type, name, initial)     \
 public:                                             \
  auto name(Type value)->decltype(*this) {           \
    name##_.give(std::move(value));                  \
    return *this;                                    \
  }                                                  \
  const Type& name() const { return name##_.value; } \
  Type& name() { return name##_.value; }             \
                                                     \
 private:                                            \
  detail::Setting<Type> name##_ { initial }
// NOLINTEND(bugprone-macro-parentheses)

namespace torch::optim {

/// The base of an optimiser's options.
class OptimizerOptions {
 public:
  virtual ~OptimizerOptions() = default;

  virtual std::unique_ptr<OptimizerOptions> clone() const = 0;
  virtual double get_lr() const;
  virtual void set_lr(double lr);
  virtual void serialize(serialize::InputArchive& archive);
  virtual void serialize(serialize::OutputArchive& archive) const;
  /// Takes from an optimiser's `defaults` whatever a group's options were not given.
  virtual void inherit(OptimizerOptions& /*defaults*/) {}
};

template <class Derived>
class OptimizerCloneableOptions : public OptimizerOptions {
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

namespace detail {

template <class Value>
struct Setting {
  explicit Setting(Value start) : value(start), initial(std::move(start)) {}

  void give(Value given) {
    value = std::move(given);
    is_given = true;
  }
  /// A program may also have written to `value` through its getter.
  void inherit(const Setting& source) {
    if (!is_given && value == initial) value = source.value;
  }

  Value value, initial;
  bool is_given = false;
};

template <class Derived>
struct RateOptions : OptimizerCloneableOptions<Derived> {
  double get_lr() const override { return static_cast<const Derived&>(*this).lr(); }
  void set_lr(double lr) override { static_cast<Derived&>(*this).lr(lr); }
  void inherit(OptimizerOptions& defaults) override {
    auto* const source = dynamic_cast<Derived*>(&defaults);
    if (source == nullptr) return;
    const auto take = [source](auto&... own) {
      std::apply([&](const auto&... theirs) { (own.inherit(theirs), ...); }, source->settings());
    };
    std::apply(take, static_cast<Derived&>(*this).settings());
  }
};

}  // namespace detail

struct SGDOptions : detail::RateOptions<SGDOptions> {
  SGDOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 0);
  EAGRE_TORCH_SETTING(double, momentum, 0);
  EAGRE_TORCH_SETTING(double, dampening, 0);
  EAGRE_TORCH_SETTING(double, weight_decay, 0);
  EAGRE_TORCH_SETTING(bool, nesterov, false);

 public:
  auto settings() { return std::tie(lr_, momentum_, dampening_, weight_decay_, nesterov_); }
};

struct AdamOptions : detail::RateOptions<AdamOptions> {
  using betas_t = std::tuple<double, double>;

  AdamOptions() = default;
  AdamOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 1e-3);
  EAGRE_TORCH_SETTING(betas_t, betas, betas_t(0.9, 0.999));
  EAGRE_TORCH_SETTING(double, eps, 1e-8);
  EAGRE_TORCH_SETTING(double, weight_decay, 0);
  EAGRE_TORCH_SETTING(bool, amsgrad, false);

 public:
  auto settings() { return std::tie(lr_, betas_, eps_, weight_decay_, amsgrad_); }
};

struct AdamWOptions : detail::RateOptions<AdamWOptions> {
  using betas_t = std::tuple<double, double>;

  AdamWOptions() = default;
  AdamWOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 1e-3);
  EAGRE_TORCH_SETTING(betas_t, betas, betas_t(0.9, 0.999));
  EAGRE_TORCH_SETTING(double, eps, 1e-8);
  EAGRE_TORCH_SETTING(double, weight_decay, 1e-2);
  EAGRE_TORCH_SETTING(bool, amsgrad, false);

 public:
  auto settings() { return std::tie(lr_, betas_, eps_, weight_decay_, amsgrad_); }
};

struct RMSpropOptions : detail::RateOptions<RMSpropOptions> {
  RMSpropOptions() = default;
  RMSpropOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 1e-2);
  EAGRE_TORCH_SETTING(double, alpha, 0.99);
  EAGRE_TORCH_SETTING(double, eps, 1e-8);
  EAGRE_TORCH_SETTING(double, weight_decay, 0);
  EAGRE_TORCH_SETTING(double, momentum, 0);
  EAGRE_TORCH_SETTING(bool, centered, false);

 public:
  auto settings() { return std::tie(lr_, alpha_, eps_, weight_decay_, momentum_, centered_); }
};

struct AdagradOptions : detail::RateOptions<AdagradOptions> {
  AdagradOptions() = default;
  AdagradOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 1e-2);
  EAGRE_TORCH_SETTING(double, lr_decay, 0);
  EAGRE_TORCH_SETTING(double, weight_decay, 0);
  EAGRE_TORCH_SETTING(double, initial_accumulator_value, 0);
  EAGRE_TORCH_SETTING(double, eps, 1e-10);

 public:
  auto settings() { return std::tie(lr_, lr_decay_, weight_decay_, initial_accumulator_value_, eps_); }
};

struct LBFGSOptions : detail::RateOptions<LBFGSOptions> {
  LBFGSOptions() = default;
  LBFGSOptions(double rate) { lr(rate); }
  EAGRE_TORCH_SETTING(double, lr, 1);
  EAGRE_TORCH_SETTING(int64_t, max_iter, 20);
  EAGRE_TORCH_SETTING(optional<int64_t>, max_eval, nullopt);
  EAGRE_TORCH_SETTING(double, tolerance_grad, 1e-7);
  EAGRE_TORCH_SETTING(double, tolerance_change, 1e-9);
  EAGRE_TORCH_SETTING(int64_t, history_size, 100);
  EAGRE_TORCH_SETTING(optional<std::string>, line_search_fn, nullopt);

 public:
  auto settings() {
    return std::tie(lr_, max_iter_, max_eval_, tolerance_grad_, tolerance_change_, history_size_,
                    line_search_fn_);
  }
};

}  // namespace torch::optim
