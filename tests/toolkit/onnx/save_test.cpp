// The numbers that exported models give are checked with ONNX Runtime, by `scripts/check-pytorch onnx`.
#include <cmath>

#include "eagre/eagre.hpp"
#include "eagre/onnx.hpp"
#include "saved_model.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::SavedModel;

namespace {

using Function = std::function<Tensor(const Tensor&)>;

template <class Model>
SavedModel saved(Model&& model, const Tensor& example, const onnx::SaveOptions& options = {}) {
  const testing::TemporaryFolder folder;
  onnx::save(folder / "model.onnx", model, {example}, options);
  return SavedModel(folder / "model.onnx");
}

SavedModel freed(const Function& function, const Tensor& example = zeros({2, 4})) {
  return saved(function, example, {.batch_dims = {0}});
}

std::string bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.contiguous().transient_data()), tensor.nbytes()};
}

std::string names_in(const SavedModel& model) {
  std::string names;
  for (const auto& [name, bytes] : model.weights) names += name + " ";
  return names;
}

struct Net : nn::Module<Net> {
  nn::Conv2d conv{1, 2, 3};
  nn::BatchNorm2d norm{2};
  nn::Dropout dropout{0.5};
  nn::Linear head{8, 3};

  nn::Members members() override {
    return {{"conv", conv}, {"norm", norm}, {"dropout", dropout}, {"head", head}};
  }
  Tensor forward(const Tensor& x) const { return head(dropout(norm(conv(x)).relu().view({x.size(0), 8}))); }
};

struct Tied : nn::Module<Tied> {
  nn::Embedding table{7, 3};
  nn::Linear head{3, 7, {.bias = false}};

  Tied() { head.weight = table.weight; }
  nn::Members members() override { return {{"table", table}, {"head", head}}; }
  Tensor forward(const Tensor& tokens) const { return head(table(tokens)); }
};

}  // namespace

TEST_CASE("a module is saved as in evaluation, under the names of its state, and is left as it was") {
  Net net;
  net.conv.eval();
  manual_seed(1);
  const Tensor next_draw = rand(3);
  manual_seed(1);
  const SavedModel model = saved(net, zeros({5, 1, 4, 4}));
  CHECK(model.ports == "input: FLOAT[5, 1, 4, 4]; output: FLOAT[5, 3]");
  CHECK(model.ops == "Conv Add Sqrt Div Mul BatchNormalization Relu Reshape Gemm");
  CHECK(names_in(model) ==
        "conv.bias conv.weight head.bias head.weight norm.bias norm.running_mean norm.running_var "
        "norm.weight ");
  CHECK(model.weights.at("head.weight") == bytes_of(net.head.weight));
  CHECK((net.is_training() && net.norm.is_training() && !net.conv.is_training()));
  CHECK(testing::numbers(net.norm.running_var) == testing::Numbers{1, 1});
  CHECK(equal(rand(3), next_draw));
}

TEST_CASE("a callable takes its names and its mode from the module in the options") {
  const Net net;
  const Function probabilities = [&](const Tensor& x) { return net(x).softmax(1); };
  CHECK(saved(probabilities, zeros({1, 1, 4, 4}), {.module = net}).weights.contains("head.weight"));
  CHECK_THROWS_WITH(saved(probabilities, zeros({2, 1, 4, 4})), ContainsSubstring("call eval() first"));
  CHECK(testing::numbers(net.norm.running_var) == testing::Numbers{1, 1});
}

TEST_CASE("a tied weight is saved once, and inputs may be integers") {
  const SavedModel model = saved(Tied(), zeros({2, 5}, kInt64));
  CHECK(model.ports == "input: INT64[2, 5]; output: FLOAT[2, 5, 7]");
  CHECK(names_in(model) == "table.weight ");
}

TEST_CASE("16-bit weights stay so, and are widened to compute") {
  const nn::Embedding table(7, 3);
  table.to(kBFloat16);
  const SavedModel model = saved(table, zeros(2, kInt64));
  CHECK(model.ports == "input: INT64[2]; output: BFLOAT16[2, 3]");
  CHECK(model.ops == "Cast Gather Cast");
  CHECK(model.weights.at("weight") == bytes_of(table.weight));
}

TEST_CASE("several inputs and outputs have names and batch dimensions of their own", "[long]") {
  const testing::TemporaryFolder folder;
  const nn::GRU gru(3, 4);
  onnx::save(folder / "gru", gru, {zeros({2, 1, 3}), zeros({1, 1, 4})},
             {.input_names = {"x", "h"}, .output_names = {"y", "next"}, .batch_dims = {-2}});
  CHECK(SavedModel(folder / "gru").ports ==
        "x: FLOAT[2, batch, 3]; h: FLOAT[1, batch, 4]; y: FLOAT[2, batch, 4]; next: FLOAT[1, batch, 4]");

  const auto joined = [](TensorList x) { return std::pair(cat({x[0], x[0], x[1]}), x[1]); };
  onnx::save(folder / "list", joined, std::vector{zeros(3), zeros(3)}, {.batch_dims = {0, std::nullopt}});
  CHECK(SavedModel(folder / "list").ports ==
        "input_0: FLOAT[batch]; input_1: FLOAT[3]; output_0: FLOAT[2*batch+3]; output_1: FLOAT[3]");
}

TEST_CASE("a batch that is read as a number stays free, whatever the example's") {
  const int64_t batch = GENERATE(1, 4);
  const auto ports = [&](const Function& function) { return freed(function, zeros({batch, 4})).ports; };
  CHECK(ports([](const Tensor& x) {
          return x.view({x.size(0), 2, 2}) / x.size(0);
        }) == "input: FLOAT[batch, 4]; output: FLOAT[batch, 2, 2]");
  CHECK(ports([](const Tensor& x) {
          return x.index({arange(x.size(0)), x.argmax(1)});
        }) == "input: FLOAT[batch, 4]; output: FLOAT[batch]");
  CHECK(ports([](const Tensor& x) {
          return ones({1, 3}).repeat({x.size(0), 1});
        }) == "input: FLOAT[batch, 4]; output: FLOAT[batch, 3]");
}

TEST_CASE("a size that is baked in is not declared free") {
  const std::vector<std::pair<Function, std::string>> cases = {
      {[](const Tensor& x) {
         return x.view({2, 4});
       },
       "cannot arrange"},
      {[](const Tensor& x) { return x.sum(1).squeeze(); }, "batch of 1, output 0 has the shape []"},
      {[](const Tensor& x) { return x.size(0) == 1 ? x.sin() : x.cos(); }, "batch of 1, 'sin'"},
      {[](const Tensor& x) { return x.size(0) % 8 == 0 ? x.sin() : x.cos(); }, "batch of 8, 'sin'"},
      {[](const Tensor& x) { return x.size(0) > 5000 ? x.sin() : x.cos(); }, "batch of 8192, 'sin'"},
      {[](const Tensor& x) { return x.slice(0, 0, 100); }, "batch of 101, 'slice'"},
      {[](const Tensor& x) { return x.chunk(2)[0]; }, "'split'"},
      {[](const Tensor& x) { return cell("scale", [&] { return x / std::sqrt(x.size(0)); }); },
       "'div' (in scale)"},
      {[](const Tensor& x) { return x * linspace(0, 1, x.size(0)).unsqueeze(1); }, "cannot stay free"},
      {[](const Tensor& x) { return stack(x.unbind()); }, "cannot stay free"},
  };
  for (const auto& [function, reason] : cases) {
    CHECK_THROWS_WITH(freed(function), ContainsSubstring(reason));
    CHECK_THAT(saved(function, zeros({2, 4})).ports, ContainsSubstring("input: FLOAT[2, 4]"));
  }
  const Function if_square = [](const Tensor& x) { return x.size(0) == x.size(1) ? x.t() : x; };
  CHECK_THROWS_WITH(freed(if_square, zeros({2, 77})), ContainsSubstring("batch of 77, 'permute'"));
}

TEST_CASE("branches and loops become graphs") {
  const auto ops = [](const Function& function) { return saved(function, zeros({2, 4})).ops; };
  CHECK_THAT(ops([](const Tensor& x) {
               return cond(
                   x.sum(), [&] { return x.sin(); }, [&] { return -x; });
             }),
             ContainsSubstring("If(Neg)(Sin)"));
  CHECK_THAT(ops([](const Tensor& x) {
               return while_loop([](const Tensor& y) { return y.sum() < 9; },
                                 [](const Tensor& y) { return y.exp(); }, x);
             }),
             ContainsSubstring("Loop(Exp ReduceSum Less"));
  CHECK_THAT(ops([](const Tensor& x) {
               return scan([](const Tensor& sum, const Tensor& row) { return std::pair(sum + row, sum); },
                           x[0], x)
                   .second;
             }),
             ContainsSubstring("Loop(Gather Add"));
}

TEST_CASE("what ONNX cannot express is an error that names the op and its cell") {
  GraphFunction<Tensor(Tensor)> doubling;
  doubling = [&](const Tensor& x) {
    return cond(
        x.sum() > 1, [&] { return 2 * doubling(x / 2); }, [&] { return x; });
  };
  const std::vector<std::pair<Function, std::string>> cases = {
      {[](const Tensor& x) { return cell("head", [&] { return lgamma(x); }); },
       "'lgamma': it has no translation to ONNX (in head)"},
      {[](const Tensor& x) {
         return x + randn({2, 4});
       },
       "random numbers"},
      {[](const Tensor& x) { return x.to(kInt64) & 3; }, "'bitwise_and'"},
      {[](const Tensor& x) { return x * x.sum().item<double>(); }, "item"},
      {doubling, "calls itself"},
  };
  for (const auto& [function, reason] : cases)
    CHECK_THROWS_WITH(saved(function, zeros({2, 4})), ContainsSubstring(reason));
  const Function unused = [](const Tensor& x) { return lgamma(x + randn({2, 4})), -x; };
  CHECK(saved(unused, zeros({2, 4})).ops == "Neg");
}

TEST_CASE("a model that keeps state is refused, and still works") {
  Tensor total = ones(2);
  const Function adds_in_place = [&](const Tensor& x) { return total.add_(x); };
  CHECK_THROWS_WITH(saved(adds_in_place, ones(2)),
                    ContainsSubstring("changes a tensor of shape [2] in place"));
  CHECK(testing::numbers(total) == testing::Numbers{1, 1});
  const Function assigns = [&](const Tensor& x) { return total = total + x; };
  CHECK_THROWS_WITH(saved(assigns, ones(2)), ContainsSubstring("cannot keep state"));
  CHECK(testing::numbers(total) == testing::Numbers{2, 2});

  const Tensor example = -ones(2);
  CHECK(saved(Function([](const Tensor& x) { return x.relu_(); }), example).ops == "Relu");
  CHECK(testing::numbers(example) == testing::Numbers{-1, -1});
}

TEST_CASE("bad options are refused") {
  const nn::Linear layer(4, 3);
  const std::vector<std::pair<onnx::SaveOptions, std::string>> cases = {
      {{.input_names = {"a", "b"}}, "has 1 input, but input_names has 2"},
      {{.output_names = {""}}, "is empty"},
      {{.output_names = {"weight"}}, "two values are named 'weight'"},
      {{.batch_dims = {2}}, "has no dimension 2"},
      {{.batch_dims = {0, 0}}, "one for each of the 1 inputs"},
      {{.batch_dims = {1}}, "cannot stay free"},
  };
  for (const auto& [options, reason] : cases)
    CHECK_THROWS_WITH(saved(layer, zeros({2, 4}), options), ContainsSubstring(reason));
  CHECK_THROWS_WITH(saved(layer, Tensor()), ContainsSubstring("undefined"));
}

TEST_CASE("a failure leaves the old file, and a success no old weights") {
  const testing::TemporaryFolder folder;
  const std::string path = folder.write("model.onnx", "old");
  const auto file_count = [&] {
    return std::distance(std::filesystem::directory_iterator(folder / "."), {});
  };
  CHECK_THROWS(onnx::save(path, [](const Tensor& x) { return lgamma(x); }, {ones(2)}));
  CHECK(testing::contents_of(path) == "old");
  CHECK_THROWS_WITH(onnx::save(folder / "no/model.onnx", nn::Tanh(), {ones(2)}),
                    ContainsSubstring("folder does not exist"));

  for (const bool is_split : {true, true, false}) {
    const nn::Sequential net(nn::Linear(30, 20), nn::Linear(20, 30));
    onnx::save(path, net, {ones(30)}, {.external_data = is_split});
    CHECK(file_count() == (is_split ? 2 : 1));
    const SavedModel model(path);
    for (const auto& [name, weight] : net.state_dict()) CHECK(model.weights.at(name) == bytes_of(weight));
  }
}

TEST_CASE("a model that was renamed or copied keeps its weights") {
  const testing::TemporaryFolder folder;
  const std::string path = folder / "m.onnx", best = folder / "best.onnx";
  const nn::Sequential first{nn::Linear(30, 20)}, second{nn::Linear(30, 20)};
  onnx::save(path, first, {ones(30)}, {.external_data = true});
  SECTION("renamed") { std::filesystem::rename(path, best); }
  SECTION("copied") { std::filesystem::copy_file(path, best); }
  onnx::save(path, second, {ones(30)}, {.external_data = true});
  CHECK(SavedModel(best).weights.at("0.weight") == bytes_of(first.state_dict().at("0.weight")));
  CHECK(SavedModel(path).weights.at("0.weight") == bytes_of(second.state_dict().at("0.weight")));
}
