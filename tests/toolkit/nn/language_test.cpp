#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using testing::Sizes;
using Tensors = std::vector<Tensor>;

namespace {

Tensor leaf(IntArrayRef sizes) { return randn(sizes, kFloat64).requires_grad_(); }

Tensor through_all_logits(const Tensors& x, const Tensor& target, Reduction reduction = Reduction::Mean) {
  return cross_entropy(linear(x[0], x[1], x[2]), target, {}, reduction);
}

}  // namespace

TEST_CASE("a rotary embedding turns each pair by its position times its frequency") {
  const Tensor x = tensor({{1.0, 2.0, 0.0, 0.0, 7.0}});
  const double c = std::cos(3), s = std::sin(3), slow_c = std::cos(0.3), slow_s = std::sin(0.3);
  CHECK(is_close(nn::RotaryEmbedding(4, {.base = 100})(tensor({3}))(x),
                 tensor({{c, 2 * slow_c, s, 2 * slow_s, 7.0}})));
  CHECK(is_close(nn::RotaryEmbedding(4, {.base = 100, .interleaved = true})(tensor({3}))(x),
                 tensor({{c - 2 * s, 2 * c + s, 0.0, 0.0, 7.0}})));
}

TEST_CASE("scores of turned heads depend on distances alone, far into a text too") {
  const nn::RotaryEmbedding rotary(8);
  rotary.to(kBFloat16);
  CHECK(rotary.state_dict().empty());
  const nn::Rotation turn = rotary(arange(5) + tensor({{0}, {1'000'000}}));
  const Tensor q = randn({1, 2, 5, 8}).expand({2, 2, 5, 8}), k = randn({1, 2, 5, 8}).expand({2, 2, 5, 8});
  const Tensor scores = matmul(turn(q), turn(k).transpose(2, 3));
  CHECK(is_close(scores[0], scores[1]));
  CHECK(turn(q.to(kBFloat16)).dtype() == kBFloat16);
  CHECK_THROWS_WITH(turn(q.transpose(1, 2)), ContainsSubstring("[2, heads, 5, 8 or more]"));
  CHECK_THROWS_WITH(nn::RotaryEmbedding(7), ContainsSubstring("even dim"));
}

TEST_CASE("a LoRA layer starts as its base, trains only its change, and merges") {
  const nn::Linear base(6, 4);
  nn::LoraLinear layer(base, {.rank = 2, .alpha = 6, .dropout = 0.5});
  const Tensor x = randn({3, 6}), weight = base.weight.detach().clone();
  CHECK(equal(layer(x), base(x)));
  CHECK(layer.state_dict().at("lora_A.weight").sizes() == Sizes{2, 6});
  CHECK(layer.state_dict().contains("base_layer.bias"));

  nn::init::normal_(layer.lora_b);
  const Tensor expected = base(x) + 3 * x.mm(layer.lora_a.t()).mm(layer.lora_b.t());
  CHECK(!is_close(layer(x), expected));
  layer.eval();
  CHECK(is_close(layer(x), expected));
  CHECK(is_close(layer.merged()(x), expected));
  CHECK(equal(base.weight, weight));

  layer(x).sum().backward();
  for (const auto& [name, parameter] : layer.named_parameters())
    CHECK(parameter.grad().defined() == name.starts_with("lora_"));
  CHECK_THROWS_WITH(nn::LoraLinear(base, {.rank = 0}), ContainsSubstring("rank of at least 1"));
}

TEST_CASE("linear_cross_entropy over several blocks is cross_entropy of linear, and keeps no logits",
          "[long]") {
  const bool is_frozen = GENERATE(false, true);
  const Tensors x{leaf({2100, 3}), leaf({600, 3}).requires_grad_(!is_frozen),
                  leaf(600).requires_grad_(!is_frozen)};
  const Tensor target = masked_fill(randint(600, {2100}), rand({2100}) < 0.2, -100),
               dy = randn(2100, kFloat64);
  const int64_t before = stats().live_bytes;
  const Tensor losses = linear_cross_entropy(x[0], x[1], target, {x[2], Reduction::None});
  CHECK(stats().live_bytes - before < 2100 * 600);

  const Tensor expected = through_all_logits(x, target, Reduction::None);
  CHECK(allclose(losses, expected, 1e-10, 1e-12));
  const Tensors trained = is_frozen ? Tensors{x[0]} : x;
  const Tensors ours = autograd::grad(losses, trained, dy), theirs = autograd::grad(expected, trained, dy);
  for (size_t i = 0; i < trained.size(); ++i) CHECK(allclose(ours[i], theirs[i], 1e-9, 1e-11));
}

TEST_CASE("linear_cross_entropy has gradients of the second order, and goes through the transforms") {
  const Tensors x{leaf({3, 2}), leaf({4, 2}), leaf(4)};
  const Tensor target = tensor({3, -100, 0}), weight = x[1].detach();
  const auto loss = [&](const Tensors& y) {
    return Tensors{linear_cross_entropy(y[0], y[1], target, {y[2]})};
  };
  CHECK(allclose(loss(x)[0], through_all_logits(x, target)));
  CHECK(autograd::gradgradcheck(loss, x));

  const auto frozen = [&](const Tensor& input, const Tensor& classes) {
    return linear_cross_entropy(input, weight, classes, {.reduction = Reduction::Sum});
  };
  const Tensor slope =
      autograd::grad(through_all_logits({x[0], weight, {}}, target, Reduction::Sum), x[0])[0];
  CHECK(allclose(autograd::grad(jit(frozen)(x[0], target), x[0])[0], slope));
  CHECK(allclose(vmap(grad(frozen))(x[0].detach(), target), slope));
}

TEST_CASE("linear_cross_entropy is exact at the extremes, and refuses bad operands") {
  const Tensor x = tensor({{30.0}}, requires_grad()), weight = tensor({{1.0}, {0.0}}), first = tensor({0});
  const Tensor loss = linear_cross_entropy(x, weight, first);
  CHECK(loss.item<double>() / std::exp(-30) == Approx(1));
  CHECK(autograd::grad(loss, x)[0].item<double>() / std::exp(-30) == Approx(-1));
  const Tensor certain = linear_cross_entropy(x, weight, first, {tensor({0.0, -HUGE_VAL})});
  CHECK(certain.item<double>() == 0);
  CHECK(autograd::grad(certain, x)[0].item<double>() == 0);
  CHECK(linear_cross_entropy(x * 1000, weight, first + 1).item<double>() == 30000);

  CHECK_THROWS_WITH(linear_cross_entropy(x, weight, first + 2), ContainsSubstring("or ignore_index, got 2"));
  CHECK_THROWS_WITH(linear_cross_entropy(x, weight.t(), first), ContainsSubstring("[classes, width]"));
  CHECK_THROWS_WITH(linear_cross_entropy(x, weight, first.to(kFloat32)), ContainsSubstring("int64"));
}

TEST_CASE("under autocast, a LoRA layer and linear_cross_entropy keep float32 losses and gradients") {
  const nn::LoraLinear layer(nn::Linear(8, 8));
  const Tensor x = randn({5, 8}), weight = randn({7, 8}, requires_grad()), target = randint(7, {5});
  const auto results = [&](bool fuses) {
    const AutocastGuard autocast(kBFloat16);
    const Tensor loss = fuses ? linear_cross_entropy(layer(x), weight, target)
                              : cross_entropy(linear(layer(x), weight), target);
    const Tensors gradients = autograd::grad(loss, {weight, layer.lora_b});
    return Tensors{loss, gradients[0], gradients[1]};
  };
  const Tensors ours = results(true), theirs = results(false);
  for (size_t i = 0; i < ours.size(); ++i) {
    CHECK(ours[i].dtype() == kFloat32);
    // Both round to bfloat16, which has eight bits, a few times.
    CHECK(allclose(ours[i], theirs[i], 0, theirs[i].abs().max().item<double>() / 64));
  }
}

TEST_CASE("attention with fewer heads of keys names enable_gqa") {
  const Tensor query = randn({1, 6, 2, 4}), shared = randn({1, 2, 2, 4});
  CHECK_THROWS_WITH(scaled_dot_product_attention(query, shared, shared), ContainsSubstring("set enable_gqa"));
}
