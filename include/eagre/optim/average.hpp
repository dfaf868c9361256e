// A model whose weights are an average of another's over the course of its training.
#pragma once

#include <tuple>

#include "eagre/nn/module.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre::optim {

/// The options of `AveragedModel`.
struct AverageOptions {
  /// The share of the average that each update keeps, as with PyTorch's `get_ema_multi_avg_fn`. Without one,
  /// all updates count equally.
  std::optional<double> decay;
  bool use_buffers = false;  ///< Averages the floating-point buffers too. Otherwise they are copied.
};

namespace detail {
AverageOptions checked(const AverageOptions& options);
Tensor remainders_for(const nn::ModuleBase& average);
void update_average(const nn::ModuleBase& average, const nn::ModuleBase& model, const Tensor& count,
                    const Tensor& remainders, const AverageOptions& options);
void measure_statistics(nn::ModuleBase& model, const std::function<void()>& run_batches);
}  // namespace detail

/// A clone of a model, which `update_parameters` moves towards it. It is called, saved and switched by
/// `eval()` as any module is, and has the keys of its namesake in `torch.optim.swa_utils`. For a model
/// with 16-bit tensors it also has `remainders`: what rounding took from their averages, in float32.
template <class Model>
class AveragedModel final : public nn::Module<AveragedModel<Model>> {
 public:
  explicit AveragedModel(const Model& model, const AverageOptions& options = {})
      : module(model.clone()),
        remainders_(detail::remainders_for(this->module)),
        options_(detail::checked(options)) {}

  /// The first update copies the weights.
  void update_parameters(const Model& model) {
    detail::update_average(this->module, model, n_averaged, remainders_, options_);
  }

  template <class... Arguments>
  auto forward(Arguments&&... arguments) {
    return this->module(std::forward<Arguments>(arguments)...);
  }
  template <class... Arguments>
  auto forward(Arguments&&... arguments) const {
    return this->module(std::forward<Arguments>(arguments)...);
  }
  nn::Members members() override {
    return {{"n_averaged", n_averaged}, {"remainders", remainders_}, {"module", this->module}};
  }
  std::string type_name() const override { return "AveragedModel"; }

  Model module;
  Tensor n_averaged = zeros({}, kInt64);

 private:
  Tensor remainders_;
  AverageOptions options_;
};

/// Measures the running statistics of the batch norms anew, as averaged weights need, by calling `model` on
/// each batch of `loader`, or on its first member. If that fails, nothing changes.
template <class Loader, class Model>
void update_bn(Loader&& loader, Model& model) {
  detail::measure_statistics(model, [&] {
    for (const auto& batch : loader) {
      if constexpr (std::is_convertible_v<decltype(batch), const Tensor&>) {
        model(batch);
      } else {
        model(std::get<0>(batch));
      }
    }
  });
}

}  // namespace eagre::optim
