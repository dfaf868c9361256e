// Every activation and dropout, and the initialisers.
#include "toolkit/torch/program.hpp"

namespace programs::activations {

void layers(Run& run) {
  const std::vector<int64_t> sizes = {3, 4};
  run.probe("ReLU", nn::ReLU(nn::ReLUOptions().inplace(true)), sizes);
  run.probe("ReLU6", nn::ReLU6(), sizes);
  run.probe("SELU", nn::SELU(), sizes);
  run.probe("LeakyReLU", nn::LeakyReLU(nn::LeakyReLUOptions().negative_slope(0.2).inplace(true)), sizes);
  run.probe("ELU", nn::ELU(nn::ELUOptions().alpha(0.5)), sizes);
  run.probe("CELU", nn::CELU(nn::CELUOptions().alpha(2)), sizes);
  run.probe("GELU", nn::GELU(nn::GELUOptions().approximate("tanh")), sizes);
  run.probe("Softplus", nn::Softplus(nn::SoftplusOptions().beta(2).threshold(3)), sizes);
  run.probe("Hardtanh", nn::Hardtanh(nn::HardtanhOptions().min_val(-2).max_val(0.5)), sizes);
  run.probe("Threshold", nn::Threshold(0.5, -1), sizes);
  run.probe("GLU", nn::GLU(), sizes);
  run.probe("Softmax", nn::Softmax(0), sizes);
  run.probe("LogSoftmax", nn::LogSoftmax(nn::LogSoftmaxOptions(1)), sizes);
  run.probe("Softmin", nn::Softmin(1), sizes);
  run.probe("Softsign", nn::Softsign(), sizes);
  run.probe("Tanhshrink", nn::Tanhshrink(), sizes);
  run.probe("LogSigmoid", nn::LogSigmoid(), sizes);
  run.probe("Sigmoid", nn::Sigmoid(), sizes);
  run.probe("Tanh", nn::Tanh(), sizes);
  run.probe("SiLU", nn::SiLU(), sizes);
  run.probe("Mish", nn::Mish(), sizes);
  run.probe("PReLU", nn::PReLU(nn::PReLUOptions().num_parameters(4)), sizes);

  const Tensor x = wave(sizes);
  run.show("functional", F::log_softmax(F::gelu(F::silu(F::relu(x))), F::LogSoftmaxFuncOptions(1)));
  F::elu(x, F::ELUFuncOptions().inplace(true));
  run.show("in place", x);
  run.show("one-hot", F::gumbel_softmax(x, F::GumbelSoftmaxFuncOptions().hard(true).tau(0.5)).sum(1));
}

// The two libraries draw different numbers, so only what holds for any draw is printed.
void dropouts(Run& run) {
  const Tensor x = torch::ones({4, 50, 2, 2});
  nn::Dropout drop(0.75);
  run.say(drop, drop(x).max().item<float>(), drop(x).min().item<float>());
  drop->options.p(0.5);
  run.say(drop(x).max().item<float>(), nn::Dropout2d(0.5)(x).flatten(2).std(2).max().item<float>());
  run.say(nn::Dropout3d(1.0)(x.unsqueeze(2)).max().item<float>(),
          nn::AlphaDropout(0.5)(x).max().item<float>());
  drop->eval();
  run.say(drop(x).equal(x), F::dropout(x, F::DropoutFuncOptions().training(false)).equal(x),
          F::alpha_dropout(x).equal(x));
  run.refusal("a probability", [] { nn::Dropout(1.5); });
}

void initialisers(Run& run) {
  const Tensor w = torch::empty({200, 50}, torch::requires_grad());
  const auto spread = [](const Tensor& filled) { return std::round(filled.std().item<double>() * 20); };
  run.say(spread(nn::init::kaiming_normal_(w, 0, torch::kFanOut, torch::kReLU)),
          spread(nn::init::kaiming_uniform_(w)));
  run.say(spread(nn::init::xavier_uniform_(w, 2.2)), spread(nn::init::xavier_normal_(w, 1.1)));
  run.say(spread(nn::init::normal_(w, 0, 0.25)), nn::init::uniform_(w, 2, 3).min().floor().item<float>());
  run.say(nn::init::calculate_gain(torch::kTanh),
          std::get<0>(nn::init::_calculate_fan_in_and_fan_out(w.view({10, 20, 50}))));
  nn::init::orthogonal_(w, 2);
  run.show("orthogonal", w.t().mm(w).diag());
  run.show("constants", nn::init::eye_(torch::empty({2, 3})) + nn::init::constant_(torch::empty(3), 2));
}

void main(Run& run) {
  torch::manual_seed(0);
  layers(run);
  dropouts(run);
  initialisers(run);
}

const Register registered{"activations", main};

}  // namespace programs::activations
