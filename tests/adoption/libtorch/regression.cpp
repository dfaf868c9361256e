// A program that knows only libtorch. It fails unless it learns.
#include <torch/torch.h>
#include <torch/types.h>

using namespace torch;

int main() {
  torch::manual_seed(0);
  const Tensor x = torch::randn({64, 4}), y = x.sum(1, true);
  nn::Sequential model(nn::Linear(4, 8), nn::Tanh(), nn::Linear(8, 1));
  optim::Adam optimizer(model->parameters(), optim::AdamOptions(0.05));
  Tensor loss;
  for (int step = 0; step < 200; ++step) {
    optimizer.zero_grad();
    loss = mse_loss(model->forward(x), y);
    loss.backward();
    optimizer.step();
  }
  return loss.item<double>() < 0.05 ? 0 : 1;
}
