// Muon, Adafactor, and averages of weights.
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::optim;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

namespace {

void step_with(Optimizer& optimizer, const Tensor& gradient) {
  optimizer.parameters()[0].mutable_grad() = gradient;
  optimizer.step();
}

}  // namespace

TEST_CASE("Muon steps along the orthogonal factor of the gradient, at a rate that suits the shape") {
  const Tensor tall = randn({8, 2}, kFloat64);
  const auto [u, values, vh] = linalg_svd(tall, false);
  struct Row {
    std::string adjustment;
    double of_tall, of_wide;
  };
  for (const Row& row : {Row{"original", 2, 1}, Row{"spectral_unclamped", 2, 0.5},
                         Row{"match_rms_adamw", 0.2 * std::sqrt(8), 0.2 * std::sqrt(8)}}) {
    const Tensor w = ones_like(tall), wide = ones({2, 8}, kFloat64);
    // This polynomial, unlike the default, converges to one.
    Muon optimizer(
        {w, wide},
        {.lr = 0.5, .ns_coefficients = {1.5, -0.5, 0}, .ns_steps = 20, .adjust_lr_fn = row.adjustment});
    wide.mutable_grad() = tall.t();
    step_with(optimizer, tall);
    CHECK(allclose(w, 0.95 - 0.5 * row.of_tall * mm(u, vh)));
    CHECK(allclose(wide, 0.95 - 0.5 * row.of_wide * mm(u, vh).t()));
  }
}

TEST_CASE("Adafactor keeps only rows and columns, and its steps ignore the scale of the gradients") {
  const Tensor signs = randn({2, 3, 4}).sign(), factors = (rand({2, 3, 1}) + 0.5) * (rand({2, 1, 4}) + 0.5);
  for (const double scale : {1.0, 1e30}) {
    const Tensor w = full({2, 3, 4}, 2.0), bias = full(4, 2.0);
    Adafactor optimizer({w, bias}, 0.1);
    bias.mutable_grad() = full(4, scale);
    // The estimate is exact for squares of rank one.
    step_with(optimizer, signs * factors * scale);
    CHECK(allclose(w, 2 - 0.2 * signs));
    CHECK(allclose(bias, full(4, 1.8)));
    StateDict state = optimizer.state_dict();
    CHECK(state.at("state.0.row_var").sizes().vec() == Sizes{2, 3, 1});
    CHECK(state.at("state.0.col_var").sizes().vec() == Sizes{2, 1, 4});
    state["state.0.variance"] = state.at("state.0.row_var") = w;
    CHECK_THROWS_WITH(
        optimizer.load_state_dict(state),
        ContainsSubstring("expected shape [2, 3, 1]") && ContainsSubstring("state.0.variance: unexpected"));
  }
}

TEST_CASE("Muon and Adafactor stay put without a slope, and refuse what they cannot work with") {
  const Tensor w = ones({2, 3}), none = ones({0, 3});
  none.mutable_grad() = ones_like(none);
  Muon muon({w, none}, {.weight_decay = 0});
  Adafactor adafactor({w, none});
  step_with(muon, zeros_like(w));
  step_with(adafactor, zeros_like(w));
  CHECK(numbers(w) == Numbers(6, 1));

  CHECK_THROWS_WITH(Muon({w, ones(3)}), ContainsSubstring("only matrices"));
  CHECK_THROWS_WITH(Muon({w}, {.adjust_lr_fn = "adam"}),
                    ContainsSubstring("one of original, match_rms_adamw"));
  CHECK_THROWS_WITH(Adafactor({w}, {.beta2_decay = 0.8}), ContainsSubstring("beta2_decay"));
  CHECK_THROWS_WITH(Adafactor({w}, {.d = 0.5}), ContainsSubstring("expected d in [1, inf)"));
  Adafactor of_complex({ones(2, kComplex64)});
  CHECK_THROWS_WITH(step_with(of_complex, ones(2, kComplex64)), ContainsSubstring("real floating-point"));
}

TEST_CASE("an averaged model weighs its updates equally or by a decay, also after a break") {
  nn::BatchNorm1d model(1);
  AveragedModel equal(model), recent(model, {.decay = 0.75, .use_buffers = true});
  for (const double value : {4, 8, 24}) {
    model.weight = full(1, value);
    model.running_mean.fill_(value);
    model.num_batches_tracked.add_(1);
    AveragedModel resumed(model);
    resumed.load_state_dict(equal.state_dict());
    resumed.update_parameters(model);
    equal.load_state_dict(resumed.state_dict());
    recent.update_parameters(model);
  }
  CHECK(allclose(cat({equal.module.weight, equal.module.running_mean}), tensor({12.0, 24.0})));
  CHECK(allclose(cat({recent.module.weight, recent.module.running_mean}), full(2, 9.75)));
  CHECK(recent.module.num_batches_tracked.item<int>() == 3);
  equal.eval();
  CHECK(allclose(equal(full({1, 1}, 25.0)), tensor(12.0), 1e-4));
  CHECK(model.is_training());
  CHECK_THROWS_WITH(equal.update_parameters(nn::BatchNorm1d(2)), ContainsSubstring("has shape [2]"));
  CHECK_THROWS_WITH(AveragedModel(model, {.decay = 2}), ContainsSubstring("decay"));
}

TEST_CASE("update_bn measures the statistics anew, and leaves all else as it was") {
  AveragedModel model(nn::Sequential{nn::BatchNorm1d(2)});
  auto& norm = model.module[0].as<nn::BatchNorm1d>();
  model(randn({4, 2}));
  model.eval();
  const Tensor x = randn({12, 2}) + 5;
  update_bn(data::DataLoader(data::TensorDataset(x, x), {.batch_size = 4}), model);
  CHECK_THROWS_AS(update_bn(std::vector{x * 2, ones(3)}, model), Error);
  CHECK(allclose(norm.running_mean, x.mean(0)));
  CHECK(allclose(norm.running_var, x.view({3, 4, 2}).var(1).mean(0), 1e-4));
  CHECK(norm.momentum().value_or(0) == 0.1);
  CHECK_FALSE(norm.is_training());
}

TEST_CASE("a 16-bit average takes steps that are smaller than its precision, also after a break") {
  const nn::Linear model(1, 1);
  AveragedModel converted(model);
  converted.to(kBFloat16);
  CHECK_THROWS_WITH(converted.update_parameters(model), ContainsSubstring("updates would be lost"));

  model.to(kBFloat16);
  AveragedModel averaged(model, {.decay = 0.999});
  nn::init::ones_(model.weight);
  averaged.update_parameters(model);
  nn::init::constant_(model.weight, 2);
  for (int step = 0; step < 100; ++step) {
    AveragedModel resumed(model, {.decay = 0.999});
    resumed.load_state_dict(averaged.state_dict());
    resumed.update_parameters(model);
    averaged.load_state_dict(resumed.state_dict());
  }
  CHECK(std::abs(averaged.module.weight.item<double>() - (2 - std::pow(0.999, 100))) <= 0x1p-8);
  CHECK(averaged(ones({1, 1}, kBFloat16)).dtype() == kBFloat16);
}
