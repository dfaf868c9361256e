// The optimisers that need only a gradient. Each has the options, defaults and results of its PyTorch
// namesake, and takes a step in one pass over memory.
#pragma once

#include <array>

#include "eagre/optim/optimizer.hpp"

namespace eagre::optim {

/// The options of `SGD`.
struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Stochastic gradient descent, with optional momentum.
class SGD : public BasicOptimizer<SGDOptions> {
 public:
  explicit SGD(const std::vector<Tensor>& parameters, SGDOptions options = {});
  SGD(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : SGD(parameters, SGDOptions{.lr = static_cast<double>(lr)}) {}
  explicit SGD(const std::vector<ParamGroup<SGDOptions>>& groups);

 private:
  void update(const SGDOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `Adam`.
struct AdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool amsgrad = false;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Adam (Kingma and Ba, 2015). Weight decay is added to the gradient.
class Adam : public BasicOptimizer<AdamOptions> {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, AdamOptions options = {});
  Adam(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : Adam(parameters, AdamOptions{.lr = static_cast<double>(lr)}) {}
  explicit Adam(const std::vector<ParamGroup<AdamOptions>>& groups);

 private:
  void update(const AdamOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `AdamW`.
struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Adam with weight decay that shrinks the parameters directly (Loshchilov and Hutter, 2019).
class AdamW : public BasicOptimizer<AdamWOptions> {
 public:
  explicit AdamW(const std::vector<Tensor>& parameters, AdamWOptions options = {});
  AdamW(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : AdamW(parameters, AdamWOptions{.lr = static_cast<double>(lr)}) {}
  explicit AdamW(const std::vector<ParamGroup<AdamWOptions>>& groups);

 private:
  void update(const AdamWOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `RAdam`.
struct RAdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;  ///< As in `AdamW`.
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Adam that descends along the plain mean until its mean square can be trusted, and so warms itself up (Liu
/// et al., 2020).
class RAdam : public BasicOptimizer<RAdamOptions> {
 public:
  explicit RAdam(const std::vector<Tensor>& parameters, RAdamOptions options = {});
  RAdam(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : RAdam(parameters, RAdamOptions{.lr = static_cast<double>(lr)}) {}
  explicit RAdam(const std::vector<ParamGroup<RAdamOptions>>& groups);

 private:
  void update(const RAdamOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `NAdam`.
struct NAdamOptions {
  double lr = 2e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum_decay = 4e-3;
  bool decoupled_weight_decay = false;  ///< As in `AdamW`.
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Adam with Nesterov's momentum (Dozat, 2016).
class NAdam : public BasicOptimizer<NAdamOptions> {
 public:
  explicit NAdam(const std::vector<Tensor>& parameters, NAdamOptions options = {});
  NAdam(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : NAdam(parameters, NAdamOptions{.lr = static_cast<double>(lr)}) {}
  explicit NAdam(const std::vector<ParamGroup<NAdamOptions>>& groups);

 private:
  void update(const NAdamOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `RMSprop`.
struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Divides each gradient by the root of a running mean of its squares.
class RMSprop : public BasicOptimizer<RMSpropOptions> {
 public:
  explicit RMSprop(const std::vector<Tensor>& parameters, RMSpropOptions options = {});
  RMSprop(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : RMSprop(parameters, RMSpropOptions{.lr = static_cast<double>(lr)}) {}
  explicit RMSprop(const std::vector<ParamGroup<RMSpropOptions>>& groups);

 private:
  void update(const RMSpropOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `Adagrad`.
struct AdagradOptions {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Divides each gradient by the root of the sum of its squares so far.
class Adagrad : public BasicOptimizer<AdagradOptions> {
 public:
  explicit Adagrad(const std::vector<Tensor>& parameters, AdagradOptions options = {});
  Adagrad(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : Adagrad(parameters, AdagradOptions{.lr = static_cast<double>(lr)}) {}
  explicit Adagrad(const std::vector<ParamGroup<AdagradOptions>>& groups);

 private:
  void update(const AdagradOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `Adadelta`.
struct AdadeltaOptions {
  double lr = 1;
  double rho = 0.9;
  double eps = 1e-6;
  double weight_decay = 0;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Scales each gradient by the ratio of the sizes of recent steps and of recent gradients (Zeiler, 2012).
class Adadelta : public BasicOptimizer<AdadeltaOptions> {
 public:
  explicit Adadelta(const std::vector<Tensor>& parameters, AdadeltaOptions options = {});
  Adadelta(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : Adadelta(parameters, AdadeltaOptions{.lr = static_cast<double>(lr)}) {}
  explicit Adadelta(const std::vector<ParamGroup<AdadeltaOptions>>& groups);

 private:
  void update(const AdadeltaOptions& options, ArrayRef<Update> updates) override;
};

}  // namespace eagre::optim
