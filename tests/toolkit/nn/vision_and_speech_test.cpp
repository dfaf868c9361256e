// What the op table and the comparison with PyTorch do not show: tracing, random layers, edges and refusals.
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

namespace {

using In = const Tensor&;
using Function = std::function<Tensor(const Tensor&, const Tensor&)>;

// Takes floats `[3, 4, 4]`, and indices `[3, 2]` from 1 to 3.
std::vector<std::pair<std::string, Function>> layers() {
  const auto of_floats = [](const nn::AnyModule& layer) {
    return [layer](In x, In /*indices*/) { return layer(x); };
  };
  const auto signs = [](In indices) { return where(indices.select(1, 0) > 1, 1, -1); };
  return {
      {"WeightNorm", of_floats(nn::WeightNorm(nn::Conv1d(4, 2, 3)))},
      {"ReflectionPad1d", of_floats(nn::ReflectionPad1d(2))},
      {"Fold", of_floats(nn::Sequential{nn::Unfold(2), nn::Fold(4, 2)})},
      {"grid_sample",
       [](In x, In) {
         return grid_sample(x.unsqueeze(1), affine_grid(x.narrow(1, 0, 2).narrow(2, 0, 3), {3, 1, 2, 5}));
       }},
      {"Bilinear", [layer = nn::Bilinear(4, 4, 2)](In x, In) { return layer(x, x.sin()); }},
      {"EmbeddingBag", [layer = nn::EmbeddingBag(4, 4, {.padding_idx = 1})](
                           In x, In i) { return x[0][0] * layer(i.flatten(), i[0].cumsum(0) - i[0][0]); }},
      {"LSTM", [layer = nn::LSTM(4, 5, {.proj_size = 2})](In x, In) { return std::get<0>(layer(x)); }},
      {"MultiheadAttention",
       [layer = nn::MultiheadAttention(4, 2, {.add_bias_kv = true, .add_zero_attn = true})](In x, In) {
         return std::get<0>(layer(x, x, x, {.is_causal = true}));
       }},
      {"CTCLoss",
       [](In x, In i) {
         return nn::CTCLoss()(x.transpose(0, 1).log_softmax(2), i, full(3, 4), i.select(1, 0) - 1);
       }},
      {"MultiMarginLoss", [](In x, In i) { return nn::MultiMarginLoss()(x.select(1, 0), i.select(1, 0)); }},
      {"MultiLabelMarginLoss",
       [](In x, In i) {
         return nn::MultiLabelMarginLoss()(x.select(1, 0), i.repeat({1, 2}) - 2);
       }},
      {"CosineEmbeddingLoss",
       [signs](In x, In i) { return nn::CosineEmbeddingLoss()(x.select(1, 0), x.select(1, 1), signs(i)); }},
      {"TripletMarginLoss", [](In x, In) { return nn::TripletMarginLoss()(x[0], x[1], x[2]); }},
      {"GaussianNLLLoss", [](In x, In) { return nn::GaussianNLLLoss()(x[0], x[1], x[2].exp()); }},
      {"PoissonNLLLoss", [](In x, In) { return nn::PoissonNLLLoss({.full = true})(x[0], x[1].exp()); }},
  };
}

Tensor gradient_of(In result, In x) { return autograd::grad(result.square().sum(), x)[0]; }

}  // namespace

TEST_CASE("the layers give the same results under jit and vmap") {
  for (const auto& [name, layer] : layers()) {
    INFO(name);
    const Tensor xs = randn({2, 3, 4, 4}, requires_grad()), indices = randint(1, 4, {2, 3, 2});
    const Tensor expected = stack({layer(xs[0], indices[0]), layer(xs[1], indices[1])});
    const Tensor slope = gradient_of(expected, xs);
    const auto compiled = jit(layer);
    for (const Tensor& actual :
         {stack({compiled(xs[0], indices[0]), compiled(xs[1], indices[1])}), vmap(layer)(xs, indices)}) {
      CHECK(is_close(actual, expected));
      CHECK(is_close(gradient_of(actual, xs), slope));
    }
  }
}

TEST_CASE("layers that write to their tensors do so once a call under jit too") {
  nn::SpectralNorm eager(nn::Linear(5, 4));
  eager.weight_orig = randn({4, 5});
  nn::SpectralNorm traced = eager.clone();
  const auto compiled = jit(traced);
  const Tensor x = randn({3, 5});
  (eager(x) * eager(x)).sum().backward();
  (compiled(x) * compiled(x)).sum().backward();
  CHECK(is_close(traced.weight_u, eager.weight_u));
  CHECK(is_close(traced.weight_orig.grad(), eager.weight_orig.grad()));

  nn::Embedding table(5, 40, {.max_norm = 1});
  CHECK(is_close(jit(table)(tensor({3, 1, 3})).norm(2, 1), ones(3)));
  CHECK(numbers(table.weight.norm(2, 1) < 1.001) == Numbers{0, 1, 0, 1, 0});
}

TEST_CASE("weight norm and spectral norm keep their promises") {
  const nn::Linear linear(6, 4);
  const Tensor x = randn({2, 6});
  nn::WeightNorm normed(linear);
  CHECK(is_close(normed(x), linear(x)));
  CHECK(normed.parameters().size() == 3);
  normed.weight_g = full({4, 1}, 2.0);
  CHECK(is_close(normed.plain().weight.norm(2, 1), full(4, 2.0)));
  CHECK(is_close(normed.plain()(x), normed(x)));

  nn::SpectralNorm bounded(linear, {.n_power_iterations = 100});
  bounded(x);
  CHECK(is_close(linalg_svdvals(bounded.plain().weight)[0], tensor(1.0)));
  bounded.eval();
  bounded.weight_orig = randn({4, 6});
  const Tensor before = bounded.weight_u.clone();
  bounded(x);
  CHECK(equal(bounded.weight_u, before));
  CHECK_THROWS_WITH(nn::WeightNorm(linear, {.dim = 2}), ContainsSubstring("has no dim 2"));
}

TEST_CASE("collections list their items in order, and clones own theirs") {
  struct Net : nn::Module<Net> {
    nn::ModuleDict<> heads{{"z", nn::Linear(2, 2)}, {"a", nn::Dropout(1)}};
    nn::ParameterList gains{nn::Parameter(ones(2))};
    nn::ParameterDict shifts{{"late", nn::Parameter(zeros(2))}};
    nn::Members members() override { return {{"heads", heads}, {"gains", gains}, {"shifts", shifts}}; }
    Tensor forward(In x) const { return heads["a"](heads["z"](x)) * gains[0] + shifts["late"]; }
  } net;
  std::string names;
  for (const auto& entry : net.named_parameters()) names += entry.first + " ";
  CHECK(names == "heads.z.weight heads.z.bias gains.0 shifts.late ");
  CHECK(numbers(net(ones(2))) == Numbers{0, 0});
  net.eval();
  CHECK(is_close(net(ones(2)), net.heads["z"](ones(2))));
  CHECK_FALSE(net.clone().gains[0].is_alias_of(net.gains[0]));

  net.heads.insert("z", nn::Identity());
  net.shifts.erase("late");
  CHECK(net.parameters().size() == 1);
  CHECK_THROWS_WITH(net.heads["b"], ContainsSubstring("no key 'b' among {z, a}"));
  CHECK_THROWS_WITH(net.heads.insert("a.b", nn::ReLU()), ContainsSubstring("has no dot"));
}

TEST_CASE("the dropouts drop what their names say") {
  const Tensor kept = nn::Dropout1d(0.25)(ones({4000, 3}));
  CHECK(equal(kept.amin(1), kept.amax(1)));
  CHECK((kept == 0).to(kFloat32).mean().item<double>() == Approx(0.25).margin(0.03));
  CHECK(nn::Dropout3d()(ones({50, 2, 2, 2})).var({1, 2, 3}).max().item<double>() == 0);
  CHECK(nn::FeatureAlphaDropout()(ones({5, 9, 2})).var(2).max().item<double>() == 0);
  const Tensor saturated = nn::AlphaDropout(0.3)(randn(40000));
  CHECK(saturated.mean().item<double>() == Approx(0).margin(0.02));
  CHECK(saturated.var().item<double>() == Approx(1).margin(0.03));
}

TEST_CASE("gumbel_softmax chooses by the softmax, and its hard form has the soft gradient") {
  const Tensor logits = tensor({0.2, 0.0, 0.8}).log().expand({20000, 3}).clone().requires_grad_();
  const auto draw = [&](bool hard) {
    manual_seed(1);
    return gumbel_softmax(logits, 0.5, hard);
  };
  CHECK(numbers(unique(draw(true).detach())) == Numbers{0, 1});
  CHECK(allclose(draw(true).mean(0), tensor({0.2, 0.0, 0.8}), 0, 0.012));
  const auto slope = [&](bool hard) { return autograd::grad(draw(hard).select(1, 0).sum(), logits)[0]; };
  CHECK(equal(slope(true), slope(false)));
}

TEST_CASE("ctc_loss ignores padding, and a target that cannot be spelt spoils no gradient") {
  Tensor log_probs = full({3, 2, 2}, std::log(0.5));
  log_probs[2].fill_(NAN);
  log_probs.requires_grad_();
  const Tensor targets = tensor({{1, -7}, {1, 1}});
  const Tensor losses = ctc_loss(log_probs, targets, {2, 2}, {1, 2}, 0, Reduction::None);
  CHECK(is_close(losses, tensor({-std::log(0.75), HUGE_VAL})));
  const Tensor slope = autograd::grad(losses.sum(), log_probs)[0];
  CHECK(is_close(slope.select(1, 0), tensor({{-1, -2}, {-1, -2}, {0, 0}}) / 3.0));
  CHECK(slope.select(1, 1).count_nonzero().item<int>() == 0);
  CHECK(ctc_loss(log_probs, targets, {2, 2}, {1, 2}, 0, Reduction::Sum, true).item<double>() ==
        Approx(-std::log(0.75)));
  CHECK(ctc_loss(tensor({{0.0, -HUGE_VAL}, {-HUGE_VAL, 0.0}}), tensor({1}), 2, 1).item<double>() == 0);
}

TEST_CASE("the largest of a bag is the first of equals, and NaN is not passed by") {
  const Tensor table =
      tensor({{1.0, -HUGE_VAL, 0.0}, {1.0, -HUGE_VAL, std::nan("")}, {0.0, -HUGE_VAL, 5.0}}, requires_grad());
  const Tensor peaks = embedding_bag(table, tensor({2, 0, 1, 2}), tensor({0, 0}), "max");
  CHECK(allclose(peaks, tensor({{0.0, 0.0, 0.0}, {1.0, -HUGE_VAL, std::nan("")}}), 0, 0, true));
  CHECK(numbers(autograd::grad(peaks.sum(), table)[0]) == Numbers{1, 0, 0, 0, 0, 1, 0, 1, 0});
}

TEST_CASE("grid_sample reads nothing outside the image, whatever the coordinates") {
  const Tensor image = tensor({HUGE_VAL, 2.0, 3.0, 4.0}).view({1, 1, 2, 2});
  const Tensor grid = tensor({1e30, 1.0, -HUGE_VAL, 1.0, 0.0, 1.0, std::nan(""), 1.0}).view({1, 1, 4, 2});
  CHECK(allclose(grid_sample(image, grid, "bilinear", "zeros", true).flatten(),
                 tensor({0.0, 0.0, 3.5, std::nan("")}), 0, 0, true));
  CHECK(allclose(grid_sample(image, grid, "bilinear", "border", true).flatten(),
                 tensor({4.0, 3.0, 3.5, std::nan("")}), 0, 0, true));
}

TEST_CASE("bad arguments are refused by name") {
  const Tensor image = ones({1, 1, 4, 4}), grid = zeros({1, 2, 2, 2}), table = ones({3, 2}),
               frames = zeros({4, 2, 3});
  const std::vector<std::pair<std::function<void()>, std::string>> refusals = {
      {[&] { grid_sample(image, grid, "area"); }, "mode must be"},
      {[&] {
         grid_sample(image, zeros({1, 2, 2, 3}));
       },
       "grid_sample: expected shapes"},
      {[&] { grid_sample(image, grid.to(kFloat64)); }, "one dtype"},
      {[&] {
         affine_grid(zeros({1, 2, 3}), {2, 1, 4, 4});
       },
       "affine_grid: expected"},
      {[&] { im2col(image, 5); }, "does not fit"},
      {[&] {
         col2im(ones({1, 4, 8}), 4, 2);
       },
       "[batch, channels * 4, 9]"},
      {[&] {
         reflection_pad2d(image, {1, 1});
       },
       "expected 4 counts"},
      {[&] { interpolate(image, 2, {}, "nearest", {}, true); }, "takes no antialias"},
      {[&] {
         embedding_bag(table, tensor({{0, 3}}));
       },
       "rows of the weight, got 3"},
      {[&] {
         jit([&](In i) { return embedding_bag(table, i); })(tensor({{0, -1}}));
       },
       "rows of the weight, got -1"},
      {[&] {
         embedding_bag(table, tensor({0, 1}), tensor({1}));
       },
       "offsets that rise from 0"},
      {[&] {
         embedding_bag(table, tensor({0, 1}), tensor({0, 2, 1}));
       },
       "offsets that rise from 0"},
      {[&] {
         embedding_bag(table, tensor({{0}}), {}, "mean", ones({1, 1}));
       },
       "need the mode"},
      {[&] {
         ctc_loss(frames, tensor({1, 0}), {4, 4}, {1, 1});
       },
       "other than the blank"},
      {[&] {
         ctc_loss(frames, tensor({1, 2}), {4, 5}, {1, 1});
       },
       "input_lengths from 0"},
      {[&] {
         ctc_loss(frames, tensor({1, 2, 1}), {4, 4}, {1, 1});
       },
       "add up to the size"},
      {[&] { gaussian_nll_loss(table, table, -table); }, "variances of at least 0"},
      {[&] { cosine_embedding_loss(table, table, zeros(3)); }, "targets of 1 or -1"},
      {[&] {
         multi_margin_loss(table, tensor({0, 1, 2}));
       },
       "index of a class"},
      {[&] {
         soft_margin_loss(ones({3, 1}), ones(3));
       },
       "every pair"},
      {[&] {
         bilinear(table, table, ones({1, 2, 3}));
       },
       "bilinear: expected shapes"},
      {[&] {
         multilabel_margin_loss(table, full({3, 2}, 2));
       },
       "or -1, got 2"},
      {[&] { gumbel_softmax(table, 0); }, "positive tau"},
      {[&] { nn::GRU(2, 4, {.proj_size = 2}); }, "only an LSTM"},
      {[&] { nn::LSTM(2, 4, {.proj_size = 4}); }, "proj_size below"},
  };
  for (const auto& [call, message] : refusals) CHECK_THROWS_WITH(call(), ContainsSubstring(message));
}

TEST_CASE("the plain form of a layer is frozen if the layer is") {
  const nn::WeightNorm normed(nn::Linear(3, 2));
  const nn::SpectralNorm bounded(nn::Linear(3, 2));
  for (const bool is_trainable : {false, true}) {
    normed.requires_grad_(is_trainable);
    bounded.requires_grad_(is_trainable);
    CHECK(normed.plain().weight.requires_grad() == is_trainable);
    CHECK(bounded.plain().weight.requires_grad() == is_trainable);
  }
}
