// What autocast lowers and what it leaves alone, in the engine and in the transforms.
#include <thread>

#include "core/span.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

using Tensors = std::vector<Tensor>;

class Conversions final : core::SpanListener {
 public:
  Conversions() { core::add_listener(*this); }
  Conversions(const Conversions&) = delete;
  Conversions& operator=(const Conversions&) = delete;
  ~Conversions() { core::remove_listener(*this); }

  int count = 0;

 private:
  void on_span(const core::Activity& activity) override {
    if (activity.kind == core::Activity::Kind::Op && activity.name == "(round weight)") ++count;
  }
};

Tensor parameter(IntArrayRef sizes) { return (randn(sizes) / 4).requires_grad_(); }

// It has no kink, at which a rounding would send the gradient another way.
struct Network {
  Tensor operator()(const Tensor& images) const {
    const Tensor features = tanh(group_norm(conv2d(images, filter, {}, 2, 1), 2, scale));
    const Tensor rows = layer_norm(features.flatten(2).mT(), {8}, scale);
    const Tensor mixed = scaled_dot_product_attention(gelu(linear(rows, weight, scale)), rows, rows) + rows;
    return matmul(mixed.softmax(-1), weight).mean(1);
  }
  Tensors parameters() const { return {filter, scale, weight}; }

  Tensor filter = parameter({8, 2, 3, 3}), scale = parameter(8), weight = parameter({8, 8});
};

// The result of `forward` under autocast, and the gradients of the parameters.
Tensors outcome_of(const Network& network, const std::function<Tensor()>& forward, Dtype dtype = kBFloat16) {
  const Tensor result = [&] {
    const AutocastGuard guard(dtype);
    return forward();
  }();
  Tensors outcome = autograd::grad(result.to(kFloat32).square().sum(), network.parameters());
  outcome.push_back(result);
  return outcome;
}

void check_close(const Tensors& actual, const Tensors& expected, double share_of_norm) {
  for (size_t i = 0; i < expected.size(); ++i) {
    INFO("outcome " << i);
    const Tensor exact = expected[i].detach().to(kFloat32);
    CHECK((actual[i].detach().to(kFloat32) - exact).norm().item<double>() <=
          share_of_norm * exact.norm().item<double>());
  }
}

}  // namespace

TEST_CASE("autocast holds for one block of one thread", "[autocast]") {
  const Tensor x = ones({2, 2});
  {
    const AutocastGuard guard(kBFloat16);
    CHECK(get_autocast_dtype() == kBFloat16);
    CHECK(matmul(x, x).dtype() == kBFloat16);
    CHECK(matmul(x.to(kFloat64), x.to(kFloat64)).dtype() == kFloat64);
    CHECK(mse_loss(matmul(x, x), matmul(x, x)).dtype() == kFloat32);
    Dtype elsewhere = kBool;
    std::thread([&] { elsewhere = matmul(x, x).dtype(); }).join();
    CHECK(elsewhere == kFloat32);
    const AutocastGuard off(kBFloat16, false);
    CHECK(matmul(x, x).dtype() == kFloat32);
  }
  CHECK_FALSE(is_autocast_enabled());
  CHECK_THROWS_AS(AutocastGuard(kFloat64), Error);
}

TEST_CASE("a weight is converted once a step, however it is used", "[autocast]") {
  const Tensor weight = parameter({64, 64});
  optim::SGD optimizer({weight}, {.lr = 0.01});
  const Conversions conversions;
  for (int step = 1; step <= 3; ++step) {
    Tensor h = randn({64, 64});
    for (int i = 0; i < 3; ++i) {
      const AutocastGuard guard(kBFloat16);
      h = matmul(weight, matmul(linear(h, weight).tanh(), weight.t())).tanh();
    }
    h.sum().backward();
    optimizer.step();
    CHECK(conversions.count == step);
  }
}

TEST_CASE("a converted weight is never stale", "[autocast]") {
  const Tensor weight = ones({8, 8}, requires_grad()), x = ones({8, 8});
  const AutocastGuard guard(kBFloat16);
  const auto check_weight_is = [&](double value) {
    CHECK(linear(x, weight)[0][0].item<double>() == 8 * value);
    CHECK(matmul(weight, x)[0][0].item<double>() == 8 * value);
  };
  {
    const NoGradGuard no_grad;
    check_weight_is(1);
  }
  (linear(x, weight) + matmul(weight, x)).sum().backward();
  CHECK(equal(weight.grad(), full({8, 8}, 16.0)));
  weight.detach()[0].fill_(2);
  check_weight_is(2);
  auto* const values = weight.data_ptr<float>();
  for (const float value : {3.0F, 4.0F}) {
    std::fill_n(values, 8, value);
    check_weight_is(value);
  }
}

TEST_CASE("activations are saved in 16 bits", "[autocast]") {
  const Network network;
  const Tensor images = randn({16, 2, 32, 32});
  const auto bytes_saved = [&](Dtype dtype) {
    const AutocastGuard guard(dtype);
    const int64_t before = stats().live_bytes;
    const Tensor result = network(images * 2);
    return static_cast<double>(stats().live_bytes - before);
  };
  // The statistics of norms and attention stay float32.
  CHECK(bytes_saved(kBFloat16) < 0.6 * bytes_saved(kFloat32));
}

TEST_CASE("autocast gives the same in plans, checkpoint, jit and vmap", "[autocast]") {
  const Network network;
  const Tensor images = randn({4, 2, 6, 6});
  const auto plain = [&] { return network(images); };
  const Tensors single = outcome_of(network, plain, kFloat32);
  const Tensors expected = outcome_of(network, plain);
  CHECK(expected[0].dtype() == kFloat32);
  CHECK(expected.back().dtype() == kBFloat16);
  check_close(expected, single, 0.1);

  for (int run = 0; run < 3; ++run) check_close(outcome_of(network, plain), expected, 0);
  // As in float32, these group the terms of a gradient in other ways.
  check_close(outcome_of(network, [&] { return checkpoint(plain); }), expected, 0.02);
  check_close(outcome_of(network, [&] { return vmap(network)(images.unsqueeze(1)).squeeze(1); }), expected,
              0.02);
  for (const bool pure : {false, true}) {
    const auto compiled = jit(network, {.pure = pure});
    for (int run = 0; run < 2; ++run) {
      check_close(outcome_of(network, [&] { return compiled(images); }), expected, 0.02);
      check_close(outcome_of(
                      network, [&] { return compiled(images); }, kFloat32),
                  single, 1e-5);
    }
  }
}

TEST_CASE("a backward pass inside the guard is not lowered", "[autocast]") {
  const Tensor x = randn({8, 8}, requires_grad());
  const auto gradient_under = [&](Dtype dtype) {
    const Tensor y = checkpoint([x] { return matmul(matmul(x, x), x); });
    y.register_hook([x](const Tensor& dy) { return matmul(dy, x.detach()); });
    const Tensor loss = y.sum() + linalg_det(x);
    const AutocastGuard guard(dtype);
    return autograd::grad(loss, x)[0];
  };
  CHECK(equal(gradient_under(kBFloat16), gradient_under(kFloat32)));
}

TEST_CASE("a weight may be used inside and outside autocast", "[autocast]") {
  const Tensor weight = ones({4, 4}, requires_grad()), x = ones({2, 4});
  Tensor total = zeros({});
  for (const Dtype dtype : {kBFloat16, kFloat32, kFloat16, kBFloat16}) {
    const AutocastGuard guard(dtype);
    total = total + linear(x, weight).sum();
  }
  CHECK(equal(autograd::grad(total, weight)[0], full({4, 4}, 8.0)));
}

TEST_CASE("second derivatives under autocast are those of float32, to rounding", "[autocast]") {
  const Network network;
  const Tensor images = randn({4, 2, 6, 6}, requires_grad());
  const auto slopes = [&] { return autograd::grad(network(images).sum(), images, {}, true, true)[0]; };
  check_close(outcome_of(network, slopes), outcome_of(network, slopes, kFloat32), 0.25);
}

TEST_CASE("layers train under autocast, and with 16-bit weights", "[autocast]") {
  const Tensor x = randn({5, 3, 8});
  const auto check_trains = [&](auto layer, const auto& run) {
    for (const Dtype stored : {kFloat32, kBFloat16}) {
      layer.to(stored);
      optim::Adam optimizer(layer.parameters(), {.lr = 0.005});
      std::vector<double> losses;
      for (int step = 0; step < 8; ++step) {
        const AutocastGuard guard(kBFloat16, stored == kFloat32);
        const Tensor loss = mse_loss(run(layer, x.to(stored)).to(kFloat32), stored == kFloat32 ? -x : x);
        optimizer.zero_grad();
        loss.backward();
        optimizer.step();
        losses.push_back(loss.item<double>());
      }
      CHECK(losses.back() < losses.front());
    }
  };
  check_trains(nn::LSTM(8, 8), [](auto& layer, const Tensor& in) { return std::get<0>(layer(in)); });
  check_trains(nn::TransformerEncoderLayer(8, 2), [](auto& layer, const Tensor& in) { return layer(in); });
}

TEST_CASE("optimisers step 16-bit parameters as they do float32 ones, to rounding", "[autocast]") {
  const Tensor start = randn({30, 40}, kBFloat16), gradient = randn({30, 40}, kBFloat16);
  const auto check_steps = [&]<class Optimizer>(std::type_identity<Optimizer>) {
    Tensors ends;
    for (const Dtype dtype : {kBFloat16, kFloat32}) {
      ends.push_back(start.to(dtype).clone().requires_grad_());
      Optimizer optimizer({ends.back()}, {.lr = 0.5});
      for (int step = 0; step < 3; ++step) {
        ends.back().mutable_grad() = gradient.to(dtype);
        optimizer.step();
      }
    }
    CHECK(ends[0].dtype() == kBFloat16);
    check_close({ends[0]}, {ends[1]}, 0.02);
  };
  check_steps(std::type_identity<optim::SGD>());
  check_steps(std::type_identity<optim::AdamW>());
  check_steps(std::type_identity<optim::RMSprop>());
  check_steps(std::type_identity<optim::Adafactor>());
}
