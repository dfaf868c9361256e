// Parts that `members()` does not list: which are errors, and which are not.
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

Tensor input() { return ones({3, 2}); }

// Lists `first`, and does with `part` what `list` and `use` say.
template <class Part>
struct Owner : nn::Module<Owner<Part>> {
  using Use = Tensor (*)(const Part&, const Tensor&);

  explicit Owner(
      Part held, Use how = [](const Part& own, const Tensor& x) { return own(x); })
      : part(std::move(held)), use(how) {}

  nn::Members members() override {
    nn::Members all = {{"first", first}};
    if (list) list(*this, all);
    return all;
  }
  Tensor forward(const Tensor& x) const { return use(part, first(x)); }

  nn::Linear first{2, 2};
  Part part;
  Use use;
  std::function<void(Owner&, nn::Members&)> list;
};

// Calls whatever `part` points at.
template <class Pointer>
Owner<Pointer> pointing(Pointer pointer) {
  return Owner<Pointer>(std::move(pointer), [](const Pointer& part, const Tensor& x) { return (*part)(x); });
}

struct DropPath : nn::Module<DropPath> {
  Tensor forward(const Tensor& x) const { return dropout(x, 0.5, is_training()); }
};

}  // namespace

TEST_CASE("a part that is held by value and not listed is named by every use of its owner") {
  Owner net(nn::Linear(2, 5));
  const auto message = ContainsSubstring(
      "Owner: the module holds Linear(in_features=2, out_features=5), declared after 'first'");
  CHECK_THROWS_WITH(net.zero_grad(), ContainsSubstring("nn::kLeftOut"));
  net.part.eval();
  CHECK_THROWS_WITH(net.parameters(), message);
  CHECK_THROWS_WITH(net.state_dict(), message);
  CHECK_THROWS_WITH(net.eval(), message);
  CHECK_THROWS_WITH(net.clone(), message);
  CHECK_THROWS_WITH(net(input()), message);
  CHECK_THROWS_WITH(net(input()), message);
  CHECK_THROWS_WITH(nn::Sequential(nn::ReLU(), net).parameters(), message);

  net.list = [](auto& self, nn::Members& all) { all.emplace_back("second", self.first); };
  CHECK_THROWS_WITH(net.parameters(), ContainsSubstring("'first' and 'second' list the same part"));
}

TEST_CASE("parameters, buffers and modes are all state") {
  const auto scale = [](const auto& part, const Tensor& x) { return x * part; };
  CHECK_THROWS_WITH(Owner<nn::Parameter>(nn::Parameter(ones(2)), scale).parameters(),
                    ContainsSubstring("a Parameter of shape [2]"));
  CHECK_THROWS_WITH(Owner(nn::BatchNorm1d(2, {.affine = false})).state_dict(),
                    ContainsSubstring("BatchNorm1d"));
  CHECK_THROWS_WITH(Owner(nn::Dropout()).eval(), ContainsSubstring("holds Dropout"));
  CHECK_THROWS_WITH(Owner(DropPath())(input()), ContainsSubstring("calls DropPath"));
  CHECK_THROWS_WITH(Owner(nn::Sequential(nn::ReLU(), DropPath()))(input()),
                    ContainsSubstring("calls DropPath"));
  CHECK(Owner(nn::Sequential(nn::ReLU()))(input()).min().item<double>() >= 0);

  Owner<std::optional<nn::Linear>> late({}, [](const auto& /*part*/, const Tensor& x) { return x; });
  CHECK(late.parameters().size() == 2);
  late.part.emplace(2, 2);
  CHECK_THROWS_WITH(late.parameters(), ContainsSubstring("holds Linear"));
}

TEST_CASE("a part that lies elsewhere is found when it is called") {
  const auto message = ContainsSubstring("Owner: the module calls Linear");
  CHECK_THROWS_WITH(pointing(std::make_shared<nn::Linear>(2, 2))(input()), message);
  using Layers = std::vector<nn::Linear>;
  Owner<Layers> net({nn::Linear(2, 2)}, [](const Layers& part, const Tensor& x) { return part.back()(x); });
  CHECK_THROWS_WITH(net(input()), message);
  CHECK_THROWS_WITH(jit(net)(input()), message);

  net.list = [](auto& self, nn::Members& all) {
    for (nn::Linear& layer : self.part) all.emplace_back(std::to_string(all.size()), layer);
  };
  CHECK(net(input()).size(1) == 2);
  net.part.emplace_back(2, 7);
  CHECK(net(input()).size(1) == 7);

  net.part = Layers(3, nn::Linear(2, 2));
  CHECK_THROWS_WITH(net.clone(), ContainsSubstring("'1' and '2' are copies of one module"));

  const Owner<int> fresh(0,
                         [](const int& /*part*/, const Tensor& x) { return nn::Dropout()(nn::ReLU()(x)); });
  CHECK_THROWS_WITH(fresh(input()), ContainsSubstring("calls Dropout"));
}

TEST_CASE("a parameter that lies elsewhere is found when it is read, unless it is an argument") {
  using Gains = std::vector<nn::Parameter>;
  const auto message = ContainsSubstring("Owner: the module reads a Parameter of shape [2]");
  Owner<Gains> net({nn::Parameter(ones(2))}, [](const Gains& part, const Tensor& x) { return x * part[0]; });
  CHECK_THROWS_WITH(net(input()), message);
  CHECK_THROWS_WITH(jit(net)(input()), message);
  net.use = [](const Gains& part, const Tensor& x) { return x * nn::Tanh()(part[0]); };
  CHECK_THROWS_WITH(net(input()), message);

  net.list = [](auto& self, nn::Members& all) { all.emplace_back("gain", self.part[0]); };
  const nn::Parameter prompt(input());
  nn::Sequential model(net, nn::Linear(2, 2));
  model[1]->register_forward_pre_hook(
      [offset = nn::Parameter(ones(2))](std::vector<Tensor>& inputs) { inputs[0] = inputs[0] + offset; });
  model(prompt).sum().backward();
  CHECK(prompt.grad().defined());
}

TEST_CASE("a function may not hide a layer or a parameter") {
  nn::Linear layer(2, 2);
  nn::Dropout drop;
  const nn::Parameter gain(ones(2));
  // That another model lists them is of no use to this one.
  nn::Sequential(layer, drop).train();
  const auto holds = ContainsSubstring("the function holds"), calls = ContainsSubstring("the function calls");
  CHECK_THROWS_WITH(nn::Sequential([layer](const Tensor& x) { return layer(x); }).parameters(), holds);
  CHECK_THROWS_WITH(nn::Sequential([gain](const Tensor& x) { return x * gain; }).parameters(), holds);
  CHECK_THROWS_WITH(nn::Sequential([&drop](const Tensor& x) { return drop(x); })(input()), calls);
  CHECK_THROWS_WITH(nn::Sequential([&gain](const Tensor& x) { return x * gain; })(input()),
                    ContainsSubstring("the function reads"));
  const nn::Sequential hiding(std::ref(layer));
  CHECK_THROWS_WITH(hiding(input()), calls);
  CHECK_THROWS_WITH(hiding(input()), calls);
}

TEST_CASE("a copy of a listed part needs no listing, and follows it into a clone") {
  const nn::Linear layer(2, 2);
  const nn::Sequential residual([layer](const Tensor& x) { return x + layer(x); });
  const nn::Sequential model(
      layer, residual, [weight = layer.weight](const Tensor& x) { return x.mm(weight); },
      [&layer](const Tensor& x) { return layer(x); });
  CHECK(model(input()).size(1) == 2);
  CHECK(model[1]->parameters().empty());

  const nn::Sequential target = model.clone();
  target[2](target[1](input())).sum().backward();
  CHECK(target.parameters()[1].grad().defined());
  CHECK_FALSE(layer.weight.grad().defined());
  // No clone can follow a reference, which would have it compute with the original's weights.
  CHECK_THROWS_WITH(target(input()), ContainsSubstring("the function calls Linear"));
}

TEST_CASE("a part that is left out on purpose is not trained, saved, switched or cloned") {
  Owner net(nn::Sequential(nn::Linear(2, 2), nn::BatchNorm1d(2), DropPath()));
  net.list = [](auto& self, nn::Members& all) {
    all.emplace_back("teacher", std::as_const(self.part), nn::kLeftOut);
  };
  CHECK(net(input()).size(1) == 2);
  net.eval();
  CHECK(net.part[1]->is_training());
  CHECK(net.parameters().size() == 2);
  CHECK(net.state_dict().size() == 2);
  CHECK(net.clone().part.parameters()[0].is_same(net.part.parameters()[0]));
}

TEST_CASE("a module may call a model that the program manages, or that an argument or a hook brings") {
  nn::Linear critic(2, 1), head(2, 3), probe(2, 4);
  critic.requires_grad_(false);
  CHECK(pointing(&critic)(input()).size(1) == 1);

  struct Applier : nn::Module<Applier> {
    static Tensor forward(const Tensor& x, const nn::Linear& layer) { return layer(x); }
  };
  CHECK(Applier()(input(), head).size(1) == 3);

  nn::Sequential model(nn::Linear(2, 2));
  model[0]->register_forward_hook(
      [&](TensorList, std::vector<Tensor>& outputs) { outputs[0] = probe(outputs[0]); });
  CHECK(model(input()).size(1) == 4);
}
