#include <memory>

#include "conformance/bindings/bindings.hpp"
#include "eagre/optim.hpp"

namespace conformance {
namespace {

namespace optim = eagre::optim;

using Betas = eagre::ArrayRef<double>;

// Without `gradients`, the parameters keep those that they have.
void set_gradients(TensorList parameters, TensorList gradients) {
  if (gradients.empty()) return;
  if (gradients.size() != parameters.size()) throw BadCase("expected one gradient per parameter");
  for (size_t i = 0; i < parameters.size(); ++i) {
    parameters[i].mutable_grad() = gradients[i].defined() ? gradients[i].detach().clone() : Tensor();
  }
}

template <class Optimizer, class Options>
void step(Object object, TensorList parameters, TensorList gradients, const Options& options) {
  if (!object->has_value()) *object = std::make_shared<Optimizer>(parameters.vec(), options);
  const auto optimizer = std::any_cast<std::shared_ptr<Optimizer>>(*object);
  set_gradients(parameters, gradients);
  optimizer->set_lr(options.lr);
  optimizer->step();
}

void sgd_step(Object object, TensorList parameters, TensorList gradients, double lr, double momentum,
              double dampening, double weight_decay, bool nesterov) {
  step<optim::SGD>(object, parameters, gradients,
                   optim::SGDOptions{.lr = lr,
                                     .momentum = momentum,
                                     .dampening = dampening,
                                     .weight_decay = weight_decay,
                                     .nesterov = nesterov});
}

template <class Optimizer, class Options>
void adam_step(Object object, TensorList parameters, TensorList gradients, double lr, Betas betas, double eps,
               double weight_decay, bool amsgrad) {
  if (betas.size() != 2) throw BadCase("expected two betas");
  step<Optimizer>(object, parameters, gradients,
                  Options{.lr = lr,
                          .betas = {betas[0], betas[1]},
                          .eps = eps,
                          .weight_decay = weight_decay,
                          .amsgrad = amsgrad});
}

void rmsprop_step(Object object, TensorList parameters, TensorList gradients, double lr, double alpha,
                  double eps, double weight_decay, double momentum, bool centered) {
  step<optim::RMSprop>(object, parameters, gradients,
                       optim::RMSpropOptions{.lr = lr,
                                             .alpha = alpha,
                                             .eps = eps,
                                             .weight_decay = weight_decay,
                                             .momentum = momentum,
                                             .centered = centered});
}

void adagrad_step(Object object, TensorList parameters, TensorList gradients, double lr, double lr_decay,
                  double weight_decay, double initial_value, double eps) {
  step<optim::Adagrad>(object, parameters, gradients,
                       optim::AdagradOptions{.lr = lr,
                                             .lr_decay = lr_decay,
                                             .weight_decay = weight_decay,
                                             .initial_accumulator_value = initial_value,
                                             .eps = eps});
}

Tensor clip_grad_norm(TensorList parameters, TensorList gradients, double max_norm, double norm_type) {
  set_gradients(parameters, gradients);
  return optim::clip_grad_norm_(parameters.vec(), max_norm, norm_type);
}

}  // namespace

void bind_optimizers(OpTable& table) {
  const std::string common = "optimizer params grads lr ";
  table.bind<sgd_step>("sgd_step", common + "momentum dampening weight_decay nesterov");
  const std::string adam = common + "betas eps weight_decay amsgrad";
  table.bind<adam_step<optim::Adam, optim::AdamOptions>>("adam_step", adam);
  table.bind<adam_step<optim::AdamW, optim::AdamWOptions>>("adamw_step", adam);
  table.bind<rmsprop_step>("rmsprop_step", common + "alpha eps weight_decay momentum centered");
  table.bind<adagrad_step>("adagrad_step", common + "lr_decay weight_decay initial_accumulator_value eps");
  table.bind<clip_grad_norm>("clip_grad_norm_", "params grads max_norm norm_type");
}

}  // namespace conformance
