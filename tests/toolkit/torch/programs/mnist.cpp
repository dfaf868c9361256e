// A convolutional network that learns from files in MNIST's format.
#include "toolkit/torch/program.hpp"

namespace programs::mnist {

// libtorch insists on the true number of images, so this is the smaller, test set.
constexpr uint32_t kCount = 10000, kSide = 28;

void write_idx(const std::string& path, const Tensor& bytes) {
  std::ofstream file(path, std::ios::binary);
  file << '\0' << '\0' << '\x08' << static_cast<char>(bytes.dim());
  for (const int64_t size : bytes.sizes())
    file << '\0' << '\0' << static_cast<char>(size >> 8) << static_cast<char>(size);
  file.write(static_cast<const char*>(bytes.data_ptr()), bytes.numel());
}

struct NetImpl : nn::Module {
  NetImpl() {
    register_module("conv", conv);
    register_module("head", head);
  }
  Tensor forward(const Tensor& images) {
    return torch::log_softmax(head(torch::max_pool2d(conv(images).relu(), 2).flatten(1)), 1);
  }

  nn::Conv2d conv{nn::Conv2dOptions(1, 2, 4).stride(4)};
  nn::Linear head{18, 10};
};
TORCH_MODULE(Net);

void main(Run& run) {
  const Tensor digits = labels({kCount}, 10),
               shapes = (wave({10, kSide, kSide}) * 127 + 128).to(torch::kUInt8);
  write_idx(run.scratch("t10k-images-idx3-ubyte"), shapes.index_select(0, digits));
  write_idx(run.scratch("t10k-labels-idx1-ubyte"), digits.to(torch::kUInt8));

  using torch::data::datasets::MNIST;
  MNIST mnist(run.scratch(""), MNIST::Mode::kTest);
  run.say(mnist.size().value(), mnist.is_train(), mnist.images().sizes(), mnist.targets().sizes());
  auto loader = torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
      mnist.map(torch::data::transforms::Normalize<>(0.5, 0.25)).map(torch::data::transforms::Stack<>()), 8);
  Net net = filled(Net());
  torch::optim::SGD optimizer(net->parameters(), torch::optim::SGDOptions(0.05).momentum(0.5));
  int steps = 0;
  for (const auto& batch : *loader) {
    optimizer.zero_grad();
    const Tensor loss = torch::nll_loss(net(batch.data), batch.target);
    loss.backward();
    optimizer.step();
    run.show("loss", loss);
    if (++steps == 6) break;
  }
  run.refusal("missing files", [&] { MNIST(run.scratch("nowhere")); });
}

const Register registered{"mnist", main};

}  // namespace programs::mnist
