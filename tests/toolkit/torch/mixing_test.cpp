// Programs that use libtorch's interface and Eagre's together, and what only Eagre refuses.
#include <eagre/eagre.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "toolkit/torch/program.hpp"

namespace {

using programs::wave, testing::TemporaryFolder;
using torch::Tensor;

struct NetImpl : torch::nn::Module {
  NetImpl() {
    register_module("blocks", blocks);
    blocks->push_back(torch::nn::Linear(3, 4));
    register_module("drop", drop);
    register_module("head", head);
  }
  Tensor forward(const Tensor& x) {
    return head->forward(drop(blocks->at<torch::nn::LinearImpl>(0).forward(x)));
  }

  torch::nn::ModuleList blocks;
  torch::nn::Dropout drop{0.0};
  torch::nn::Linear head{4, 2};
};
TORCH_MODULE(Net);

struct Owner : eagre::nn::Module<Owner> {
  eagre::nn::Members members() override { return {{"net", net}, {"gru", gru}, {"attention", attention}}; }
  Tensor forward(const Tensor& x) const {
    const Tensor states = std::get<0>(gru(net(x).unsqueeze(1)));
    return std::get<0>(attention(states, states, states));
  }

  Net net;
  torch::nn::GRU gru{2, 2};
  torch::nn::MultiheadAttention attention{2, 1};
};

struct Cube : torch::autograd::Function<Cube> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x) {
    const Tensor square = x * x;
    context->save_for_backward({square});
    return square * x;
  }
  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context,
                                      std::vector<Tensor> gradients) {
    return {3 * gradients[0] * context->get_saved_variables()[0]};
  }
};

}  // namespace

static_assert(std::is_same_v<torch::Tensor, eagre::Tensor> && std::is_same_v<at::Tensor, eagre::Tensor>);

TEST_CASE("calls of modules are cells, under their registered names") {
  Net net;
  CHECK_THROWS_WITH(net(wave({2, 5})), ContainsSubstring("(in Net/blocks.0)"));
  net->head->weight = wave({2, 7});
  CHECK_THROWS_WITH(net->forward(wave({2, 3})), ContainsSubstring("(in head)"));
  torch::nn::Sequential outer(net);
  CHECK_THROWS_WITH(outer->forward(wave({2, 3})), ContainsSubstring("(in Sequential/0/head)"));
}

TEST_CASE("a module and a function run under jit") {
  const Net net;
  const auto loss = [&](const Tensor& x) { return Cube::apply(net(x)).sum(); };
  const auto compiled = eagre::jit(loss);
  for (const double phase : {0, 1}) {
    const Tensor x = wave({5, 3}, phase), weight = net->head->weight;
    CHECK(torch::allclose(torch::autograd::grad({compiled(x)}, {weight})[0],
                          torch::autograd::grad({loss(x)}, {weight})[0], 1e-4, 1e-6));
  }
  CHECK(compiled.traces() == 1);
}

TEST_CASE("torch::save writes safetensors, and Eagre's files take a module") {
  const TemporaryFolder folder;
  Net saved, loaded, again;
  torch::save(saved, folder / "net.pt");
  CHECK(eagre::io::read_safetensors(folder / "net.pt")
            .tensors.at("blocks.0.weight")
            .equal(saved->parameters()[0]));
  eagre::io::load_weights(folder / "net.pt", loaded);
  eagre::io::save_weights(folder / "python.pt", loaded);
  torch::load(again, folder / "python.pt");
  CHECK(again(wave({2, 3})).equal(saved(wave({2, 3}))));
}

TEST_CASE("an Eagre module lists libtorch's among its members") {
  Owner owner;
  CHECK(owner.state_dict().contains("net.head.bias"));
  owner(wave({3, 3})).sum().backward();
  CHECK(std::ranges::all_of(owner.parameters(),
                            [](const Tensor& parameter) { return parameter.grad().defined(); }));
  owner.eval();
  CHECK_FALSE(owner.net->drop->is_training());
}

TEST_CASE("workers keep the order over many batches, and repeat their random numbers") {
  struct Noisy : torch::data::Dataset<Noisy, Tensor> {
    Tensor get(size_t index) override { return torch::rand({}, torch::kFloat64) + index; }
    torch::optional<size_t> size() const override { return 1100; }
  };
  const auto epoch = [](size_t workers) {
    torch::manual_seed(1);
    const auto loader = torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
        Noisy(), torch::data::DataLoaderOptions().workers(workers));
    std::vector<Tensor> values;
    for (const std::vector<Tensor>& batch : *loader) values.push_back(batch[0]);
    return torch::stack(values);
  };
  const Tensor values = epoch(3);
  CHECK(values.floor().equal(torch::arange(1100, torch::kFloat64)));
  CHECK(values.equal(epoch(1)));
}

TEST_CASE("a group keeps an option that it was given, although that is the option's usual value") {
  using torch::optim::AdamOptions;
  std::vector<torch::optim::OptimizerParamGroup> groups;
  groups.emplace_back(Net()->parameters(), std::make_unique<AdamOptions>(AdamOptions(1e-3).weight_decay(0)));
  const torch::optim::Adam optimizer(groups, AdamOptions(0.5).weight_decay(0.25).eps(0.125));
  const auto& options = dynamic_cast<AdamOptions&>(optimizer.param_groups()[0].options());
  CHECK(std::tuple(options.lr(), options.weight_decay(), options.eps()) == std::tuple(1e-3, 0.0, 0.125));
}

TEST_CASE("a plateau of a score has an absolute threshold") {
  using Plateau = torch::optim::ReduceLROnPlateauScheduler;
  torch::optim::SGD optimizer(Net()->parameters(), 8.0);
  Plateau schedule(optimizer, Plateau::max, 0.5F, 0, 0.75, Plateau::abs);
  for (const float score : {5.0F, 5.5F, 6.0F}) schedule.step(score);
  CHECK(optimizer.param_groups()[0].options().get_lr() == 4);
}

TEST_CASE("the linalg namespace of earlier releases is there") {
  const Tensor a = wave({3, 3}) + 2 * torch::eye(3);
  CHECK(torch::allclose(torch::linalg::inv(a), torch::linalg::solve(a, torch::eye(3)), 1e-4, 1e-5));
  CHECK(torch::allclose(torch::linalg::norm(a, 2), std::get<1>(torch::linalg::svd(a))[0]));
}

TEST_CASE("what Eagre cannot do is refused by name") {
  const std::vector<std::pair<std::function<void()>, std::string>> cases = {
      {[] { torch::ones(1, torch::kCUDA); }, "runs only on the CPU"},
      {[] { torch::ones(1).cuda(); }, "no device cuda"},
      {[] { Net()->to(torch::Device("mps:0")); }, "no device mps:0"},
      {[] { torch::Device("cuda:x"); }, "expected a name such as"},
      {[] { torch::ones(1, torch::layout(torch::kSparse)); }, "no sparse tensors"},
      {[] { torch::jit::load("model.pt"); }, "cannot run TorchScript"},
      {[] { torch::ones(1).pin_memory(); }, "no device cuda"},
      {[] { torch::pickle_save(wave({1})); }, "only a c10::Dict"},
      {[] { torch::set_default_dtype(torch::kFloat64); }, "always float32"},
      {[] { torch::nn::EmbeddingOptions(2, 2).sparse(true); }, "no option sparse"},
      {[] { torch::nn::functional::mse_loss(wave({1}), wave({1}), torch::kBatchMean); }, "got batchmean"},
      {[] { torch::optim::Adam(Net()->parameters()).state(); }, "do not show their state()"},
      {[] { torch::optim::LBFGS(Net()->parameters()).step(); }, "needs a closure"},
      {[] {
         wave({2, 3}).t().resize_(4);
       },
       "expected a contiguous tensor"},
      {[] {
         torch::optim::SGD optimizer(Net()->parameters(), 0.1);
         torch::load(optimizer, EAGRE_TEST_DATA "/torch/model.pt");
       },
       "libtorch itself saved"},
      {[] {
         torch::nn::GRU gru(2, 2);
         gru->options.batch_first(true);
         gru(wave({1, 1, 2}));
       },
       "options cannot be changed"},
      {[] {
         (void)torch::data::FullDataLoaderOptions(
             torch::data::DataLoaderOptions().workers(1).timeout(std::chrono::milliseconds(5)));
       },
       "no timeout"}};
  for (const auto& [action, cause] : cases) CHECK_THROWS_WITH(action(), ContainsSubstring(cause));
}

TEST_CASE("pickle_load does not pass over a tensor of a dtype that Eagre lacks") {
  const std::string header = R"({"bias":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                             R"("weight":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[4,5]}})";
  std::vector<char> bytes(8);
  bytes[0] = static_cast<char>(header.size());
  bytes.insert(bytes.end(), header.begin(), header.end());
  bytes.resize(bytes.size() + 5);
  CHECK_THROWS_WITH(torch::pickle_load(bytes), ContainsSubstring("F8_E4M3"));
}
