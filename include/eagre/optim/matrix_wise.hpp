// The optimisers that take a weight as a whole matrix, rather than element by element. As in PyTorch, their
// parameters are real.
#pragma once

#include <array>

#include "eagre/optim/optimizer.hpp"

namespace eagre::optim {

/// The options of `Muon`.
struct MuonOptions {
  double lr = 1e-3;
  double weight_decay = 0.1;
  double momentum = 0.95;
  bool nesterov = true;
  std::array<double, 3> ns_coefficients = {3.4445, -4.7750, 2.0315};  ///< Of `s`, `s^3` and `s^5`.
  double eps = 1e-7;
  int64_t ns_steps = 5;
  /// Scales the rate by a matrix's shape. "match_rms_adamw" suits a rate that was tuned for `AdamW`, and
  /// "spectral_unclamped" also lowers it for a wide matrix.
  std::string adjust_lr_fn = "original";

  std::vector<Setting> settings();
};

/// Steps along the momentum with its singular values brought near to one (Jordan et al., 2024). It takes only
/// matrices, and is meant for hidden layers: give biases, embeddings and the last layer to another optimiser.
class Muon : public BasicOptimizer<MuonOptions> {
 public:
  explicit Muon(const std::vector<Tensor>& parameters, MuonOptions options = {});
  Muon(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : Muon(parameters, MuonOptions{.lr = static_cast<double>(lr)}) {}
  explicit Muon(const std::vector<ParamGroup<MuonOptions>>& groups);

 private:
  void update(const MuonOptions& options, ArrayRef<Update> updates) override;
};

/// The options of `Adafactor`.
struct AdafactorOptions {
  double lr = 1e-2;  ///< The most that a step may be, as a share of the size of the parameter.
  double beta2_decay = -0.8;
  /// The least root mean square of a gradient, where 0 stands for the dtype's epsilon, and of a parameter.
  std::array<double, 2> eps = {0, 1e-3};
  double d = 1;  ///< Limits the root mean square of the scaled gradient.
  double weight_decay = 0;
  bool maximize = false;

  std::vector<Setting> settings();
};

/// Keeps mean squares only for the rows and the columns of a matrix, and so needs almost no memory (Shazeer
/// and Stern, 2018).
class Adafactor : public BasicOptimizer<AdafactorOptions> {
 public:
  explicit Adafactor(const std::vector<Tensor>& parameters, AdafactorOptions options = {});
  Adafactor(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : Adafactor(parameters, AdafactorOptions{.lr = static_cast<double>(lr)}) {}
  explicit Adafactor(const std::vector<ParamGroup<AdafactorOptions>>& groups);

 private:
  void update(const AdafactorOptions& options, ArrayRef<Update> updates) override;
};

}  // namespace eagre::optim
