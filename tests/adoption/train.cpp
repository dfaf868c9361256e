// A user's first program: fits a small network to a curve, and fails unless the loss falls.
#include <eagre/eagre.hpp>

#include <cstdio>

namespace {

// Made before `main` and, with a static library, before any of Eagre's own variables.
const eagre::Tensor inputs = eagre::randn({128, 2});

eagre::Tensor parameter(eagre::Tensor value) {
  value.requires_grad_(true);
  return value;
}

double train() {
  eagre::manual_seed(0);
  const auto y = eagre::sin(inputs.sum({1}, true));
  const auto hidden = parameter(eagre::randn({16, 2}));
  const auto head = parameter(eagre::zeros({1, 16}));

  eagre::optim::Adam optimizer({hidden, head}, {.lr = 0.05});
  eagre::Tensor loss;
  for (int step = 0; step < 200; ++step) {
    optimizer.zero_grad();
    loss = eagre::mse_loss(eagre::linear(eagre::tanh(eagre::linear(inputs, hidden)), head), y);
    loss.backward();
    optimizer.step();
  }
  return loss.item<double>();
}

// An exception's type has to be the same on both sides of the library's boundary.
bool errors_can_be_caught() {
  try {
    eagre::matmul(eagre::ones({2, 3}), eagre::ones({2, 3})).backward();
  } catch (const eagre::Error&) {
    return true;
  }
  return false;
}

}  // namespace

int main() {
  constexpr double kLearned = 0.05;  // Predicting zero, as the untrained network does, scores about 0.5.
  const double loss = train();
  std::printf("loss: %.4f\n", loss);
  return loss < kLearned && errors_can_be_caught() ? 0 : 1;
}
