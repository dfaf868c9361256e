// The optimisers, with groups and closures, and one of the user's own.
#include "toolkit/torch/program.hpp"

namespace programs::optimizers {

namespace optim = torch::optim;

struct Problem {
  Tensor loss() {
    Tensor error = F::mse_loss(model->forward(wave({8, 3})), wave({8, 1}, 1));
    error.backward();
    return error;
  }
  void train(Run& run, const std::string& name, optim::Optimizer& optimizer) {
    for (int step = 0; step < 4; ++step) {
      optimizer.zero_grad();
      loss();
      optimizer.step();
    }
    run.show(name, nn::utils::parameters_to_vector(model->parameters()));
  }

  nn::Sequential model = filled(nn::Sequential(nn::Linear(3, 4), nn::Tanh(), nn::Linear(4, 1)));
};

template <class Optimizer, class Options>
void try_out(Run& run, const std::string& name, const Options& options) {
  Problem problem;
  Optimizer optimizer(problem.model->parameters(), options);
  problem.train(run, name, optimizer);
}

struct SignOptions : optim::OptimizerCloneableOptions<SignOptions> {
  TORCH_ARG(double, lr) = 0.01;
};

struct SignDescent : optim::Optimizer {
  explicit SignDescent(std::vector<Tensor> parameters)
      : Optimizer(std::move(parameters), std::make_unique<SignOptions>()) {}

  Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    for (optim::OptimizerParamGroup& group : param_groups_) {
      for (Tensor& parameter : group.params())
        parameter -= static_cast<SignOptions&>(group.options()).lr() * parameter.grad().sign();
    }
    return {};
  }
};

void groups(Run& run) {
  Problem problem;
  std::vector<optim::OptimizerParamGroup> first = {
      {problem.model[0]->parameters(), std::make_unique<optim::AdamOptions>(0.1)}};
  optim::Adam optimizer(first, optim::AdamOptions(0.02).weight_decay(0.1));
  problem.train(run, "one group", optimizer);
  const std::vector<Tensor> last = problem.model[2]->parameters();
  problem.model->zero_grad();
  optimizer.add_param_group(optim::OptimizerParamGroup({last[0]}));
  static_cast<optim::AdamOptions&>(optimizer.param_groups()[0].options()).lr(0.01).betas({0.5, 0.9});
  problem.train(run, "two groups", optimizer);
  problem.model->zero_grad();
  optimizer.param_groups()[1].params().push_back(last[1]);
  problem.train(run, "a longer group", optimizer);
  run.say(optimizer.param_groups()[1].options().get_lr(), optimizer.defaults().get_lr());
  run.refusal("a parameter in two groups",
              [&] { optimizer.add_param_group(optim::OptimizerParamGroup(last)); });
}

void closures_and_clipping(Run& run) {
  Problem problem;
  optim::LBFGS optimizer(problem.model->parameters(), optim::LBFGSOptions(0.5).max_iter(3).history_size(2));
  const auto closure = [&] { return optimizer.zero_grad(), problem.loss(); };
  for (int step = 0; step < 2; ++step) run.show("LBFGS", optimizer.step(closure));
  run.show("SGD", optim::SGD(problem.model->parameters(), 0.1).step(closure));

  const std::vector<Tensor> parameters = problem.model->parameters();
  run.say(nn::utils::clip_grad_norm_(parameters, 0.01));
  run.say(nn::utils::clip_grad_norm_(parameters[0], 1, 1));
  nn::utils::clip_grad_value_(parameters, 0.001);
  run.show("clipped", parameters[0].grad() * 1000);
  nn::utils::vector_to_parameters(wave({21}), parameters);
  run.show("from a vector", parameters[2]);
}

void main(Run& run) {
  try_out<optim::SGD>(run, "SGD", optim::SGDOptions(0.1).momentum(0.9).nesterov(true).weight_decay(0.01));
  try_out<optim::SGD>(run, "dampened", optim::SGDOptions(0.1).momentum(0.5).dampening(0.3));
  try_out<optim::Adam>(run, "Adam",
                       optim::AdamOptions(0.05).betas(std::make_tuple(0.8, 0.9)).eps(0.01).amsgrad(true));
  try_out<optim::AdamW>(run, "AdamW", optim::AdamWOptions(0.05).weight_decay(0.2));
  try_out<optim::RMSprop>(run, "RMSprop",
                          optim::RMSpropOptions().alpha(0.9).momentum(0.5).centered(true).weight_decay(0.1));
  try_out<optim::Adagrad>(run, "Adagrad",
                          optim::AdagradOptions(0.1).lr_decay(0.1).initial_accumulator_value(0.2));
  Problem problem;
  SignDescent own(problem.model->parameters());
  problem.train(run, "the user's own", own);
  groups(run);
  closures_and_clipping(run);
}

const Register registered{"optimizers", main};

}  // namespace programs::optimizers
