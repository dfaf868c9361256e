#include <cstdlib>
#include <thread>

#include "host/fresh_process.hpp"

using testing::large_step;

namespace {

// It is made before Eagre is first used, and so is destroyed after everything of Eagre's own.
struct LastOut {
  void fill() {
    weight = eagre::ones({128, 128}).requires_grad_(true);
    loss = (weight * 3).sum();
    abandoned = eagre::tanh(weight);
  }

  ~LastOut() {
    loss.backward();
    if (!(weight.grad() == 3).all().item<bool>() || !large_step()) std::abort();
  }

  eagre::Tensor weight, loss, abandoned;
};

void use_thread_local() {
  thread_local LastOut holder;
  holder.fill();
  for (int step = 0; step < 3; ++step) large_step();
}

}  // namespace

PROCESS_CASE(static_tensors, "static tensors and their graphs work until the process ends") {
  static LastOut holder;
  holder.fill();
  for (int step = 0; step < 3; ++step) CHECK(large_step());
}

PROCESS_CASE(thread_local_tensors, "thread-local tensors and their graphs work until their thread ends") {
  std::thread(use_thread_local).join();
  CHECK(eagre::stats().live_bytes == 0);
  use_thread_local();
}

PROCESS_CASE(static_loader, "a static model and loader may be in mid-epoch when the process ends") {
  static eagre::nn::Linear model(4, 4);
  static eagre::optim::Adam optimizer(model.parameters());
  static eagre::data::DataLoader loader(eagre::data::TensorDataset(eagre::ones({64, 4})),
                                        {.batch_size = 2, .num_workers = 2});
  static auto position = loader.begin();
  const auto& [batch] = *position;
  model(batch).sum().backward();
  optimizer.step();
  CHECK(model.parameters()[0].grad().defined());
}
