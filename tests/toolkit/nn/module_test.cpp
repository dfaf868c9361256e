#include <thread>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

using Names = std::vector<std::string>;

struct Net : nn::Module<Net> {
  Net() { head.weight = tokens.weight; }

  nn::Members members() override {
    return {{"tokens", tokens},
            {"blocks", blocks},
            {"norm", norm},
            {"head", head},
            {"gain", gain},
            {"shift", shift},
            {"scratch", scratch, nn::kNotSaved}};
  }

  Tensor forward(const Tensor& codes) const {
    Tensor x = tokens(codes) * gain + shift;
    for (const nn::Sequential& block : blocks) x = block(x);
    return head(x);
  }

  nn::Embedding tokens{5, 3};
  nn::ModuleList<nn::Sequential> blocks = [] {
    nn::ModuleList<nn::Sequential> list;
    list.push_back({nn::Linear(3, 3), nn::Dropout(0.5)});
    return list;
  }();
  std::optional<nn::BatchNorm1d> norm;
  nn::Linear head{3, 5, {.bias = false}};
  nn::Parameter gain{ones(3)};
  Tensor shift = zeros(3), scratch = zeros(1);
};

template <class Pairs>
Names names_of(const Pairs& pairs) {
  Names names;
  for (const auto& pair : pairs) names.push_back(pair.first);
  return names;
}

struct Listing : nn::Module<Listing> {
  nn::Members members() override { return listed; }
  nn::Members listed;
};

}  // namespace

TEST_CASE("members have PyTorch's names and order") {
  Net net;
  CHECK(names_of(net.named_parameters()) ==
        Names{"gain", "tokens.weight", "blocks.0.0.weight", "blocks.0.0.bias"});
  CHECK(names_of(net.named_buffers()) == Names{"shift", "scratch"});
  CHECK(names_of(net.named_modules()) ==
        Names{"", "tokens", "blocks", "blocks.0", "blocks.0.0", "blocks.0.1", "head"});
  CHECK(names_of(net.state_dict()) ==
        Names{"blocks.0.0.bias", "blocks.0.0.weight", "gain", "head.weight", "shift", "tokens.weight"});
  net.norm.emplace(3);
  CHECK(net.state_dict().at("norm.num_batches_tracked").dtype() == kInt64);

  Names visited;
  net.blocks.apply([&](nn::ModuleBase& module) { visited.push_back(module.type_name()); });
  CHECK(visited == Names{"Linear", "Dropout", "Sequential", "ModuleList"});
}

TEST_CASE("a call is a cell that is named by its path") {
  Net net;
  net.blocks[0][0] = nn::Linear(4, 3);
  CHECK_THROWS_WITH(net(arange(2)), ContainsSubstring("(in Net/blocks.0/0)"));
  net.blocks[-1] = {nn::Identity(), nn::Linear(4, 3)};
  CHECK_THROWS_WITH(net.clone()(arange(2)), ContainsSubstring("(in Net/blocks.0/1)"));
  net.blocks[0] = nn::Sequential([](const Tensor& x) { return x.tanh(); });
  net.head = nn::Linear(9, 9);
  CHECK_THROWS_WITH(net(arange(2)), ContainsSubstring("(in Net/head)"));
  CHECK_THROWS_WITH(net.blocks[1], ContainsSubstring("no module 1 among 1"));
  CHECK_THROWS_WITH(net.blocks[0][0].as<nn::Linear>(), ContainsSubstring("is a Lambda"));
}

TEST_CASE("copies and moves list their own members, after the original is gone") {
  auto original = std::make_unique<Net>();
  original->eval();
  const Tensor expected = (*original)(arange(4));
  std::vector<Net> nets = {*original};
  nets.push_back(std::move(*original));
  original.reset();
  nets.resize(20);
  nets[2] = nets[0];
  for (int i = 0; i < 3; ++i) {
    CHECK(nets[i](arange(4)).equal(expected));
    CHECK(nets[i].gain.is_same(nets[0].gain));
    CHECK(nets[i].named_modules()[1].second == &nets[i].tokens);
  }
}

TEST_CASE("a clone has its own tensors, with the same ties and the same frozen parts") {
  const Net net;
  net.blocks.requires_grad_(false);
  const Net target = net.clone();
  CHECK(target.head.weight.is_same(target.tokens.weight));
  CHECK(target.head.weight.equal(net.head.weight));
  CHECK_FALSE(target.shift.is_alias_of(net.shift));
  for (size_t i = 0; i < net.parameters().size(); ++i) {
    CHECK_FALSE(target.parameters()[i].is_alias_of(net.parameters()[i]));
    CHECK(target.parameters()[i].requires_grad() == (i < 2));
  }
  const nn::ModuleList<nn::Linear> layers(2, 3, 3);
  CHECK_FALSE(layers[0].weight.equal(layers[1].weight));
}

TEST_CASE("tied weights collect both gradients, and frozen ones none") {
  Net net;
  net.eval();
  Net untied = net.clone();
  untied.head.weight = nn::Parameter(net.head.weight.clone());
  net(arange(5)).square().sum().backward();
  untied.blocks.requires_grad_(false);
  untied(arange(5)).square().sum().backward();
  CHECK(
      allclose(net.head.weight.grad(), untied.head.weight.grad() + untied.tokens.weight.grad(), 1e-4, 1e-5));
  CHECK_FALSE(untied.blocks.parameters()[0].grad().defined());
  net.zero_grad();
  CHECK_FALSE(net.gain.grad().defined());
}

TEST_CASE("train and eval reach every level") {
  Net net;
  CHECK_FALSE(net(arange(5)).equal(net(arange(5))));
  net.eval();
  CHECK_FALSE(net.blocks[0][1]->is_training());
  CHECK(net(arange(5)).equal(net(arange(5))));
}

TEST_CASE("copies share their mode and their hooks, and clones do not") {
  nn::BatchNorm1d backbone(1);
  nn::Sequential model(backbone, nn::Dropout());
  const Tensor x = tensor({{9.0}, {11.0}});
  const auto compiled = jit(model);
  compiled(x);
  const Tensor mean = backbone.running_mean.clone();
  backbone.eval();
  model(x);
  compiled(x);
  CHECK(backbone.running_mean.equal(mean));

  nn::Sequential target = model.clone();
  model.train();
  CHECK(backbone.is_training());
  CHECK_FALSE(target[0]->is_training());
  target.eval();
  CHECK(model[1]->is_training());

  int calls = 0;
  backbone.register_forward_pre_hook([&](std::vector<Tensor>& /*inputs*/) { ++calls; });
  model(x);
  target(x);
  CHECK(calls == 1);
}

TEST_CASE("a class that would run another's forward is refused") {
  struct Encoder : nn::Module<Encoder> {
    static Tensor forward(const Tensor& x) { return x; }
  };
  struct Decoder : nn::Module<Encoder> {};
  struct Derived : Encoder {};
  CHECK_THROWS_WITH(Decoder()(ones(1)), ContainsSubstring("Derive it from nn::Module<Decoder>"));
  CHECK_THROWS_WITH(nn::Sequential(Derived())(ones(1)),
                    ContainsSubstring("would run the forward of Encoder"));
  CHECK_THROWS_WITH(Derived().clone(), ContainsSubstring("hold one as a member"));
}

TEST_CASE("assigning a tensor to a parameter keeps its ties, its optimiser and whether it is frozen") {
  nn::Linear layer(2, 1, {.bias = false});
  const nn::Sequential model(layer);
  optim::SGD optimizer(model.parameters(), {.lr = 1});
  const Tensor value = full({1, 2}, 3.0);
  model(ones(2)).backward();
  layer.weight = value;
  model(ones(2)).backward();
  optimizer.step();
  CHECK(layer.weight.equal(value - 1));
  CHECK(value.equal(full({1, 2}, 3.0)));

  CHECK_THROWS_WITH(layer.weight = layer.weight * 2, ContainsSubstring("assign value.detach()"));
  layer.requires_grad_(false);
  layer.weight = zeros({1, 2});
  CHECK_FALSE(layer.weight.requires_grad());

  layer.bias = ones(1);
  CHECK(layer.bias.requires_grad());
  const Tensor leaf = ones(1, requires_grad());
  layer.bias = leaf;
  CHECK(layer.bias.is_same(leaf));
  layer.bias = {};
  CHECK(layer.parameters().size() == 1);
}

TEST_CASE("a norm or a pool takes its one size in braces") {
  CHECK(nn::LayerNorm({8}).weight.sizes() == IntArrayRef{8});
  CHECK(nn::RMSNorm({8}).weight.sizes() == IntArrayRef{8});
  CHECK(nn::LayerNorm({4, 8}).weight.sizes() == IntArrayRef{4, 8});
  const nn::Sequential pools(nn::MaxPool1d({2}), nn::AvgPool1d({3}));
  CHECK(pools(ones({1, 1, 12})).size(2) == 2);
  CHECK(nn::AdaptiveAvgPool1d({5})(ones({1, 1, 12})).size(2) == 5);
}

TEST_CASE("conversion to float64 keeps ties, counts and a running optimiser") {
  Net net;
  net.norm.emplace(3);
  optim::Adam optimizer(net.parameters());
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    net.to(dtype);
    const Tensor before = net.gain.detach().clone();
    net(arange(5)).sum().backward();
    optimizer.step();
    CHECK(net.head.weight.grad().dtype() == dtype);
    CHECK(net.scratch.dtype() == dtype);
    CHECK_FALSE(net.gain.equal(before));
  }
  CHECK(net.norm->num_batches_tracked.dtype() == kInt64);
  CHECK_THROWS_AS(net.to(kInt64), Error);
}

TEST_CASE("loading reports every bad key and changes nothing") {
  Net net;
  StateDict state = net.state_dict();
  state["gain"] = zeros(3);
  state.erase("shift");
  state["extra"] = zeros(1);
  state["blocks.0.0.bias"] = zeros(4);
  state["blocks.0.0.weight"] = zeros({3, 3}, kInt64);
  state["head.weight"] += 1;
  CHECK_THROWS_WITH(net.load_state_dict(state), ContainsSubstring("shift: missing") &&
                                                    ContainsSubstring("extra: unexpected") &&
                                                    ContainsSubstring("bias: expected shape [3], got [4]") &&
                                                    ContainsSubstring("expected float32 values, got int64") &&
                                                    ContainsSubstring("tied to tokens.weight"));
  CHECK_THROWS_AS(net.load_state_dict(state, /*strict=*/false), Error);
  CHECK(net.gain.equal(ones(3)));

  const StateFaults skipped =
      net.load_state_dict({{"head.weight", ones({5, 3}, kFloat64)}, {"extra", zeros(1)}}, false);
  CHECK(skipped.missing_keys == Names{"gain", "shift", "blocks.0.0.weight", "blocks.0.0.bias"});
  CHECK(skipped.unexpected_keys == Names{"extra"});
  CHECK(net.tokens.weight.equal(ones({5, 3})));
}

TEST_CASE("a list of members that would train or save the wrong thing is refused") {
  Listing module;
  Tensor plain = ones(1, requires_grad());
  nn::Linear elsewhere(1, 1);
  module.listed = {{"w", plain}};
  CHECK_THROWS_WITH(module.parameters(), ContainsSubstring("nn::Parameter"));
  module.listed = {{"a", elsewhere}, {"a", elsewhere}};
  CHECK_THROWS_WITH(module.parameters(), ContainsSubstring("'a' twice"));
  module.listed = {{"me", module}};
  CHECK_THROWS_WITH(module.parameters(), ContainsSubstring("back to the module itself"));
  module.listed = {{"a", elsewhere}};
  CHECK_THROWS_WITH(module.clone(), ContainsSubstring("hold it by value"));
}

TEST_CASE("a module prints as a tree") {
  const nn::Sequential model{nn::Conv2d(1, 2, {3, 1}, {.bias = false}),
                             nn::Sequential{nn::ReLU(), nn::Linear(2, 3)}};
  model[0]->requires_grad_(false);
  CHECK(to_string(model) == R"(Sequential(
  (0): Conv2d(1, 2, kernel_size=[3, 1], stride=[1, 1], padding=[0, 0], bias=false)
  (1): Sequential(
    (0): ReLU()
    (1): Linear(in_features=2, out_features=3)
  )
)
15 parameters, 9 trainable)");
}

TEST_CASE("several threads may make the first call at once") {
  Net net;
  net.eval();
  std::vector<Tensor> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor& result : results) threads.emplace_back([&] { result = net(arange(5)); });
  for (std::thread& thread : threads) thread.join();
  for (const Tensor& result : results) CHECK(result.equal(results[0]));
}
