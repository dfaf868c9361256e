// The optimisers. Their groups and options are libtorch's, and Eagre's own optimisers take the steps.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "eagre_torch/optim_options.hpp"

namespace eagre::optim {
class Optimizer;
}

namespace torch::optim {

/// What an optimiser of the user's own remembers about one parameter.
class OptimizerParamState {
 public:
  virtual ~OptimizerParamState() = default;

  virtual std::unique_ptr<OptimizerParamState> clone() const = 0;
  virtual void serialize(serialize::InputArchive& archive);
  virtual void serialize(serialize::OutputArchive& archive) const;
};

template <class Derived>
class OptimizerCloneableParamState : public OptimizerParamState {
  std::unique_ptr<OptimizerParamState> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

/// Parameters that share their options. An optimiser's defaults supply those that were not given.
class OptimizerParamGroup {
 public:
  OptimizerParamGroup(std::vector<Tensor> params, std::unique_ptr<OptimizerOptions> options = nullptr)
      : params_(std::move(params)), options_(std::move(options)) {}
  OptimizerParamGroup(const OptimizerParamGroup& other)
      : params_(other.params_), options_(other.has_options() ? other.options_->clone() : nullptr) {}
  OptimizerParamGroup(OptimizerParamGroup&&) = default;
  OptimizerParamGroup& operator=(const OptimizerParamGroup& other) {
    return *this = OptimizerParamGroup(other);
  }
  OptimizerParamGroup& operator=(OptimizerParamGroup&&) = default;
  ~OptimizerParamGroup() = default;

  std::vector<Tensor>& params() { return params_; }
  const std::vector<Tensor>& params() const { return params_; }
  bool has_options() const { return options_ != nullptr; }
  OptimizerOptions& options() const;
  void set_options(std::unique_ptr<OptimizerOptions> options) { options_ = std::move(options); }

 private:
  std::vector<Tensor> params_;
  std::unique_ptr<OptimizerOptions> options_;
};

/// Updates groups of parameters. Groups and options may be changed between steps.
class Optimizer {
 public:
  using LossClosure = std::function<Tensor()>;
  /// By each parameter's `unsafeGetTensorImpl()`.
  using State = std::unordered_map<void*, std::unique_ptr<OptimizerParamState>>;

  Optimizer(const std::vector<OptimizerParamGroup>& groups, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;
  virtual ~Optimizer() = default;

  /// Returns what the closure does, if there is one.
  virtual Tensor step(LossClosure closure = nullptr) = 0;
  void zero_grad(bool set_to_none = true);

  void add_param_group(const OptimizerParamGroup& group);
  std::vector<OptimizerParamGroup>& param_groups() noexcept { return param_groups_; }
  const std::vector<OptimizerParamGroup>& param_groups() const noexcept { return param_groups_; }
  OptimizerOptions& defaults() const noexcept { return *defaults_; }
  /// Those of the first group.
  std::vector<Tensor>& parameters() { return param_groups_.at(0).params(); }
  void add_parameters(const std::vector<Tensor>& added);
  /// The number of parameters in all groups.
  size_t size() const noexcept;
  /// Only an optimiser of the user's own keeps its state here. Asking another is an error.
  virtual State& state() { return state_; }

  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);

 protected:
  std::vector<OptimizerParamGroup> param_groups_;
  State state_;
  std::unique_ptr<OptimizerOptions> defaults_;
};

serialize::OutputArchive& operator<<(serialize::OutputArchive& archive, const Optimizer& optimizer);
serialize::InputArchive& operator>>(serialize::InputArchive& archive, Optimizer& optimizer);

namespace detail {

/// Runs one of Eagre's optimisers for each group.
template <class Options>
class BuiltIn : public Optimizer {
 public:
  explicit BuiltIn(const std::vector<OptimizerParamGroup>& groups, Options defaults = {});
  explicit BuiltIn(std::vector<Tensor> parameters, Options defaults = {})
      : BuiltIn(std::vector{OptimizerParamGroup(std::move(parameters))}, std::move(defaults)) {}

  Tensor step(LossClosure closure = nullptr) override;
  State& state() override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

 private:
  struct Engine {
    std::vector<Tensor> parameters;
    std::shared_ptr<eagre::optim::Optimizer> optimizer;  ///< Null for a group without parameters.
  };

  /// Brings the engines in line with the groups.
  void follow_groups() const;

  mutable std::vector<Engine> engines_;
};

}  // namespace detail

struct SGD : detail::BuiltIn<SGDOptions> {
  using BuiltIn::BuiltIn;
};
struct Adam : detail::BuiltIn<AdamOptions> {
  using BuiltIn::BuiltIn;
};
struct AdamW : detail::BuiltIn<AdamWOptions> {
  using BuiltIn::BuiltIn;
};
struct RMSprop : detail::BuiltIn<RMSpropOptions> {
  using BuiltIn::BuiltIn;
};
struct Adagrad : detail::BuiltIn<AdagradOptions> {
  using BuiltIn::BuiltIn;
};
struct LBFGS : detail::BuiltIn<LBFGSOptions> {
  using BuiltIn::BuiltIn;
};

}  // namespace torch::optim
