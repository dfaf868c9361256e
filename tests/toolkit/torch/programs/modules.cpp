// A tree of modules: its parts, modes, printing and clones.
#include "toolkit/torch/program.hpp"

namespace programs::modules {

struct BlockImpl : nn::Cloneable<BlockImpl> {
  explicit BlockImpl(int64_t block_width) : width(block_width) { BlockImpl::reset(); }

  void reset() override {
    linear = register_module("linear", nn::Linear(nn::LinearOptions(width, width).bias(false)));
    norm = register_module("norm", nn::BatchNorm1d(width));
    gain = register_parameter("gain", torch::ones(width));
    calls = register_buffer("calls", torch::zeros(1));
  }
  Tensor forward(const Tensor& x) {
    calls += 1;
    return x + gain * norm(linear(x));
  }

  int64_t width;
  nn::Linear linear{nullptr};
  nn::BatchNorm1d norm = nullptr;
  Tensor gain, calls;
};
TORCH_MODULE(Block);

struct Net : nn::Module {
  Net() : block(3), head(3, 2) {
    register_module("block", block);
    register_module("drop", drop);
    register_module("head", head);
    register_parameter("frozen", torch::ones(2), /*requires_grad=*/false);
  }
  Tensor forward(const Tensor& x) { return head->forward(drop(block(x))); }
  void train(bool on = true) override {
    Module::train(on);
    drop->eval();
  }

  Block block;
  nn::Dropout drop;
  nn::Linear head;
};

void list_parts(Run& run, const std::shared_ptr<Net>& net) {
  for (const auto& item : net->named_parameters())
    run.say(item.key(), item.value().sizes(), item->requires_grad());
  run.say(net->named_buffers().keys(), net->named_modules("net").keys(), net->named_children().keys());
  run.say(net->parameters(false).size(), net->buffers().size(), net->modules(false).size(), net->name());
  run.say(net->named_parameters().contains("head.bias"), net->named_parameters().find("nothing") == nullptr);
  net->apply([&](const std::string& name, nn::Module& module) {
    if (auto* linear = module.as<nn::Linear>()) run.say(name, linear->options.in_features(), module.name());
  });
  run.say(*net);
}

void main(Run& run) {
  const auto net = filled(std::make_shared<Net>());
  list_parts(run, net);
  net->train();
  run.say(net->is_training(), net->drop->is_training(), net->block->norm->is_training());
  net->forward(wave({5, 3})).square().sum().backward();
  run.show("gradient", net->block->gain.grad());
  net->zero_grad(/*set_to_none=*/false);
  run.show("zeroed", net->block->gain.grad());
  net->zero_grad();
  run.say(net->block->gain.grad().defined());

  net->eval();
  Block twin(std::dynamic_pointer_cast<BlockImpl>(net->block->clone()));
  nn::init::zeros_(net->block->linear->weight);
  run.say(twin->is_training(), twin->norm->is_training(), twin->linear->weight.requires_grad());
  run.show("clone", twin(wave({2, 3})));
  run.show("original", net->block(wave({2, 3})));
  run.show("calls", torch::cat({twin->calls, net->block->calls}));

  net->head = net->replace_module("head", filled(nn::Linear(3, 4)));
  net->to(torch::kCPU);
  net->to(torch::kFloat64);
  run.show("in float64", net->forward(wave({2, 3}).to(torch::kDouble)));
  net->unregister_module("drop");
  run.say(net->children().size());
  run.refusal("a second head", [&] { net->register_module("head", nn::ReLU()); });
  run.refusal("a dot", [&] { net->register_buffer("a.b", torch::ones(1)); });
  run.refusal("a clone without reset", [&] { net->clone(); });
  run.refusal("an empty holder", [] { Block(nullptr)->parameters(); });
}

const Register registered{"modules", main};

}  // namespace programs::modules
