#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

TEST_CASE("layers without weights are their ops") {
  manual_seed(1);
  const Tensor x = 4 * randn({2, 4, 5, 6}), row = x[0], volume = x.unsqueeze(0);
  const std::vector<std::tuple<nn::AnyModule, Tensor, Tensor>> rows = {
      {nn::ReLU(), x, relu(x)},
      {nn::ReLU6(), x, relu6(x)},
      {nn::SELU(), x, selu(x)},
      {nn::SiLU(), x, silu(x)},
      {nn::Mish(), x, mish(x)},
      {nn::Sigmoid(), x, sigmoid(x)},
      {nn::LogSigmoid(), x, log_sigmoid(x)},
      {nn::Tanh(), x, tanh(x)},
      {nn::Hardsigmoid(), x, hardsigmoid(x)},
      {nn::Hardswish(), x, hardswish(x)},
      {nn::LeakyReLU(0.2), x, leaky_relu(x, 0.2)},
      {nn::ELU(2), x, elu(x, 2)},
      {nn::CELU(2), x, celu(x, 2)},
      {nn::GELU("tanh"), x, gelu(x, "tanh")},
      {nn::Softplus(2, 3), x, softplus(x, 2, 3)},
      {nn::Hardtanh(-2, 3), x, x.clamp(-2, 3)},
      {nn::GLU(1), x, glu(x, 1)},
      {nn::Softmax(2), x, x.softmax(2)},
      {nn::LogSoftmax(1), x, x.log_softmax(1)},
      {nn::PReLU(4), x, leaky_relu(x, 0.25)},
      {nn::Flatten(), x, x.reshape({2, 120})},
      {nn::Unflatten(3, {2, 3}), x, x.reshape({2, 4, 5, 2, 3})},
      {nn::PixelShuffle(2), x, pixel_shuffle(x, 2)},
      {nn::Upsample({.scale_factor = 2}), x, interpolate(x, {10, 12})},
      {nn::Upsample({.size = {3, 9}, .mode = "bilinear"}), x, interpolate(x, {3, 9}, {}, "bilinear")},
      {nn::MaxPool1d(2), row, max_pool1d(row, 2)},
      {nn::MaxPool2d({3, 2}, {.stride = 2, .padding = 1, .ceil_mode = true}), x,
       max_pool2d(x, {3, 2}, 2, 1, 1, true)},
      {nn::MaxPool3d(2, {.dilation = 2}), volume, max_pool3d(volume, 2, 2, 0, 2)},
      {nn::AvgPool1d(3, {.stride = 1}), row, avg_pool1d(row, 3, 1)},
      {nn::AvgPool2d(2, {.padding = 1, .count_include_pad = false}), x, avg_pool2d(x, 2, 2, 1, false, false)},
      {nn::AvgPool3d(2), volume, avg_pool3d(volume, 2)},
      {nn::AdaptiveAvgPool2d({2, 3}), x, adaptive_avg_pool2d(x, {2, 3})},
      {nn::AdaptiveMaxPool1d(1), row, row.amax(2, true)},
      {nn::LayerNorm({5, 6}, {.eps = 0.5}), x, layer_norm(x, {5, 6}, {}, {}, 0.5)},
      {nn::RMSNorm(6), x, rms_norm(x, 6)},
      {nn::GroupNorm(2, 4), x, group_norm(x, 2)},
      {nn::InstanceNorm1d(5), x[0][0], layer_norm(x[0][0], 6)},
      {nn::InstanceNorm2d(4, {.affine = true}), x, group_norm(x, 4)}};
  for (const auto& [layer, input, expected] : rows) {
    INFO(layer->type_name());
    const Tensor output = layer(input);
    REQUIRE(output.sizes() == expected.sizes());
    CHECK(allclose(output, expected, 1e-5, 1e-5));
  }
}

TEST_CASE("loss modules pass their options on") {
  manual_seed(2);
  const Tensor x = rand({4, 3}), y = rand({4, 3}), classes = tensor({0, 2, 1, 2}), w = rand(3);
  const Reduction sum = Reduction::Sum;
  const std::vector<std::pair<Tensor, Tensor>> rows = {
      {nn::MSELoss()(x, y), mse_loss(x, y)},
      {nn::L1Loss({.reduction = sum})(x, y), l1_loss(x, y, sum)},
      {nn::SmoothL1Loss({.beta = 0.1})(x, y), smooth_l1_loss(x, y, Reduction::Mean, 0.1)},
      {nn::HuberLoss({.reduction = sum, .delta = 0.1})(x, y), huber_loss(x, y, sum, 0.1)},
      {nn::KLDivLoss({.reduction = sum, .log_target = true})(x, y), kl_div(x, y, sum, true)},
      {nn::CrossEntropyLoss({w, 1, sum, 0.1})(x, classes), cross_entropy_loss(x, classes, w, sum, 1, 0.1)},
      {nn::NLLLoss({w, 1, sum})(x, classes), nll_loss(x, classes, w, sum, 1)},
      {nn::BCELoss({w, sum})(x, y), binary_cross_entropy(x, y, w, sum)},
      {nn::BCEWithLogitsLoss({.pos_weight = w})(x, y), binary_cross_entropy_with_logits(x, y, {}, w)}};
  for (const auto& [loss, expected] : rows) CHECK(loss.item<double>() == expected.item<double>());
}

TEST_CASE("weights have PyTorch's shapes and ranges") {
  manual_seed(3);
  const std::vector<std::tuple<nn::AnyModule, Sizes, double>> rows = {
      {nn::Linear(50, 40), {40, 50}, 50},
      {nn::Conv1d(8, 40, 5), {40, 8, 5}, 40},
      {nn::Conv2d(8, 40, {3, 2}, {.groups = 2}), {40, 4, 3, 2}, 24},
      {nn::ConvTranspose3d(8, 40, 2, {.groups = 4}), {8, 10, 2, 2, 2}, 80}};
  for (const auto& [layer, sizes, fan_in] : rows) {
    INFO(layer->type_name());
    const std::vector<Tensor> parameters = layer->parameters();
    CHECK(parameters[0].sizes().vec() == sizes);
    CHECK(parameters[1].sizes().vec() == Sizes{40});
    for (const Tensor& parameter : parameters) {
      const double reach = parameter.abs().max().item<double>() * std::sqrt(fan_in);
      CHECK((reach > 0.8 && reach <= 1));
    }
  }
}

TEST_CASE("convolutions pad and stride as they are told") {
  manual_seed(4);
  const Tensor x = randn({1, 2, 6, 7});
  const nn::Conv2d strided(2, 4, 3, {.stride = {2, 1}, .padding = {0, 2}, .dilation = 2, .groups = 2});
  CHECK(strided(x).equal(conv2d(x, strided.weight, strided.bias, {2, 1}, {0, 2}, 2, 2)));
  CHECK(nn::Conv2d(2, 1, 4, {.padding = "same"})(x).sizes().vec() == Sizes{1, 1, 6, 7});
  const nn::Conv2d wrapped(2, 1, {4, 3}, {.padding = "same", .padding_mode = "circular"});
  CHECK(wrapped(x).equal(conv2d(pad(x, {1, 1, 1, 2}, "circular"), wrapped.weight, wrapped.bias)));
  const nn::ConvTranspose2d up(2, 3, 3, {.stride = 2, .padding = 1, .output_padding = {1, 0}});
  CHECK(up(x).sizes().vec() == Sizes{1, 3, 12, 13});
}

TEST_CASE("the padding row of an embedding is zero and stays so") {
  const nn::Embedding table(3, 2, {.padding_idx = -1});
  const Tensor rows = table(tensor({2, 0, 0}));
  rows.sum().backward();
  CHECK(numbers(rows[0]) == Numbers{0, 0});
  CHECK(numbers(table.weight.grad()) == Numbers{2, 2, 0, 0, 0, 0});
}

TEST_CASE("batch norm keeps running statistics while training and uses them afterwards") {
  nn::BatchNorm1d norm(1, {.eps = 0.5, .momentum = std::nullopt});
  norm(tensor({{0.0}, {2.0}}));
  norm(tensor({{2.0}, {4.0}}));
  CHECK_THROWS_AS(norm(ones({1, 1})), Error);
  CHECK(norm.num_batches_tracked.item<int>() == 2);
  norm.eval();
  CHECK(norm(tensor({{7.0}})).item<double>() == Approx(5 / std::sqrt(2.5)));
  CHECK(norm.num_batches_tracked.item<int>() == 2);

  nn::BatchNorm1d untracked(1, {.affine = false, .track_running_stats = false});
  untracked.eval();
  CHECK(untracked.state_dict().empty());
  CHECK(allclose(untracked(tensor({{0.0}, {2.0}})), tensor({{-1.0}, {1.0}}), 1e-4));
}

TEST_CASE("an empty batch leaves the statistics alone") {
  const nn::BatchNorm1d norm(2);
  const Tensor output = norm(zeros({0, 2}));
  output.sum().backward();
  CHECK(output.sizes().vec() == Sizes{0, 2});
  CHECK(numbers(cat({norm.running_mean, norm.running_var, norm.weight.grad()})) == Numbers{0, 0, 1, 1, 0, 0});
  CHECK_THROWS_AS(norm(ones({1, 2})), Error);
}

TEST_CASE("a layer that ran under no-grad still trains, and follows each change to its weights") {
  const bool is_linear = GENERATE(false, true);
  const nn::AnyModule layer = is_linear ? nn::AnyModule(nn::Linear(128, 128, {.bias = false}))
                                        : nn::AnyModule(nn::Conv2d(32, 32, 2, {.bias = false}));
  const Tensor x = is_linear ? ones({64, 128}) : ones({64, 32, 2, 2}), weight = layer->parameters()[0];
  const auto inferred = [&] {
    const NoGradGuard no_grad;
    return layer(x).mean().item<double>();
  };
  optim::SGD optimizer({weight}, {.lr = 1.0 / 64});
  for (int round = 1; round <= 4; ++round) {
    layer->load_state_dict({{"weight", full_like(weight, round)}});
    CHECK(inferred() == 128 * round);
    optimizer.zero_grad();
    layer(x).sum().backward();
    optimizer.step();
    CHECK(inferred() == 128 * (round - 1));
  }
}

TEST_CASE("each call of dropout has a new mask, which its gradient shares") {
  const nn::Dropout drop(0.5);
  Tensor last = zeros(256);
  for (int step = 0; step < 5; ++step) {
    const Tensor x = ones(256, requires_grad()), y = drop(x);
    y.sum().backward();
    CHECK(x.grad().equal(y));
    CHECK_FALSE(y.equal(last));
    last = y;

    const Tensor difference = cell("twice", [&] { return drop(x) - drop(x); });
    CHECK(autograd::grad(difference.sum(), x)[0].equal(difference));
    CHECK(difference.any().item<bool>());
  }
  const Tensor channels = nn::Dropout2d()(ones({8, 8, 2, 2}));
  CHECK(channels.amax({2, 3}).equal(channels.amin({2, 3})));
}

TEST_CASE("layers refuse impossible settings") {
  CHECK_THROWS_WITH(nn::Linear(-1, 2), ContainsSubstring("Linear: expected in_features"));
  CHECK_THROWS_WITH(nn::Conv2d(3, 4, 1, {.groups = 2}), ContainsSubstring("Conv2d: cannot divide"));
  CHECK_THROWS_WITH(nn::Conv1d(1, 1, 3, {.stride = 2, .padding = "same"}), ContainsSubstring("stride"));
  CHECK_THROWS_WITH(nn::Conv1d(1, 1, 3, {.padding_mode = "wrap"}), ContainsSubstring("wrap"));
  CHECK_THROWS_WITH(nn::Embedding(3, 2, {.padding_idx = 3}), ContainsSubstring("padding_idx"));
  CHECK_THROWS_WITH(nn::Dropout(1.5), ContainsSubstring("1.5"));
  CHECK_THROWS_WITH(nn::GroupNorm(3, 4), ContainsSubstring("3 groups"));
  CHECK_THROWS_WITH(nn::BatchNorm2d(2)(ones({2, 2})), ContainsSubstring("4 dims"));
}
