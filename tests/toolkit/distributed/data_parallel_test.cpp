#include <cmath>

#include "toolkit/distributed/launch.hpp"

using namespace eagre;
using distributed::DataParallel;
using distributed::rank;
using distributed::world_size;
using testing::is_same_everywhere;
using testing::Numbers;
using testing::numbers;

namespace {

// The first feature picks an example's expert, and never the idle one.
struct Experts : nn::Module<Experts> {
  nn::Members members() override {
    return {{"rare", rare}, {"trunk", trunk}, {"low", low}, {"high", high}, {"tied", tied}, {"idle", idle}};
  }
  // The mean over `examples`, or nothing if there are none.
  Tensor forward(const Tensor& examples) const {
    std::vector<Tensor> losses;
    for (const Tensor& x : examples.unbind()) {
      const auto key = x[0].item<double>();
      const nn::Linear& expert = key < 0.5 ? low : high;
      losses.push_back(((key < -1 ? rare : expert)(tied(trunk(x).tanh())) - x.sum()).square());
    }
    return losses.empty() ? Tensor() : stack(losses).mean();
  }

  nn::Linear rare{4, 1}, trunk{4, 4}, low{4, 1}, high{4, 1}, tied = trunk, idle{4, 1};
};

Experts experts(uint64_t seed) {
  const RandomStreamGuard stream(seed);
  Experts model;
  model.to(kFloat64);
  return model;
}

Tensor examples(int64_t count) {
  const RandomStreamGuard stream(5);
  return randn({count, 4}, kFloat64);
}

void check_weights_match(const nn::ModuleBase& model, const nn::ModuleBase& expected, double tolerance) {
  const StateDict reference = expected.state_view();
  for (const auto& [name, value] : model.state_view()) {
    INFO(name);
    CHECK(value.allclose(reference.at(name), tolerance, tolerance));
    CHECK(is_same_everywhere(value));
  }
}

}  // namespace

// With 19 examples the last batch has one, so that some ranks have none. Shares of more than
// two examples are accumulated, in a number of passes that differs between ranks.
TEST_CASE("ranks with different graphs and shares reach the weights of one process", "[.][ranks]") {
  const int64_t bucket_bytes = GENERATE(1, 100, 1 << 20);
  const int64_t batch_size = GENERATE(9, 2), micro_batch = 2;
  distributed::run([&] {
    const data::TensorDataset dataset(examples(19));
    const data::LoaderOptions options{.batch_size = batch_size, .shuffle = true, .seed = 1};
    Experts alone = experts(0), model = experts(rank());
    optim::AdamW alone_optimizer(alone.parameters(), {.lr = 0.05}),
        optimizer(model.parameters(), {.lr = 0.05});
    DataParallel parallel(model, {.bucket_bytes = bucket_bytes});

    data::DataLoader whole(dataset, options), shares(dataset, distributed::sharded(options));
    auto batch = whole.begin();
    for (const auto& [share] : shares) {
      alone_optimizer.zero_grad();
      const Tensor loss = alone((*batch)[0]);
      loss.backward();

      optimizer.zero_grad();
      Tensor rest = share;
      for (; rest.size(0) > micro_batch; rest = rest.slice(0, micro_batch))
        parallel.accumulate(model(rest.slice(0, 0, micro_batch)), micro_batch);
      const distributed::StepSummary summary = parallel.backward(model(rest), rest.size(0));

      CHECK(summary.loss == Approx(loss.item<double>()).epsilon(1e-10));
      CHECK(summary.weight == (*batch)[0].size(0));
      for (size_t i = 0; i < model.parameters().size(); ++i) {
        const Tensor gradient = model.parameters()[i].grad(), expected = alone.parameters()[i].grad();
        REQUIRE(gradient.defined() == expected.defined());
        CHECK((!expected.defined() || gradient.allclose(expected, 1e-10, 1e-10)));
      }
      alone_optimizer.step();
      optimizer.step();
      ++batch;
    }
    CHECK_FALSE(model.idle.weight.grad().defined());
    check_weights_match(model, alone, 1e-10);
  });
}

TEST_CASE("a float32 convolutional network reaches the weights of one process", "[.][ranks]") {
  distributed::run([] {
    manual_seed(0);
    const Tensor images = randn({7, 2, 6, 6}), labels = randint(3, {7});
    nn::Sequential alone(nn::Conv2d(2, 8, 3), nn::Tanh(), nn::Flatten(), nn::Linear(128, 3)),
        model = alone.clone();
    optim::SGD alone_optimizer(alone.parameters(), {.lr = 0.1, .momentum = 0.9});
    optim::SGD optimizer(model.parameters(), {.lr = 0.1, .momentum = 0.9});
    DataParallel parallel(model);
    data::DataLoader loader(data::TensorDataset(images, labels), distributed::sharded({.batch_size = 7}));
    while (loader.epoch() < 5) {
      for (const auto& [x, y] : loader) {
        optimizer.zero_grad();
        parallel.backward(cross_entropy_loss(model(x), y), x.size(0));
        optimizer.step();
      }
      alone_optimizer.zero_grad();
      cross_entropy_loss(alone(images), labels).backward();
      alone_optimizer.step();
    }
    check_weights_match(model, alone, 1e-5);
  });
}

TEST_CASE("a full bucket starts while backward is running", "[.][ranks]") {
  distributed::run([] {
    nn::Linear first(2, 2), second(2, 2);
    nn::Sequential model(first, second);
    DataParallel parallel(model, {.bucket_bytes = 24});
    const Tensor hidden = first(ones(2)), output = second(hidden);
    // The ranks then know that they are all in this step, however they are scheduled.
    output.register_hook([](const Tensor& /*gradient*/) { distributed::all_reduce(ones(1)); });
    const distributed::StepSummary summary = parallel.backward(output.sum());
    CHECK(summary.buckets == 2);
    CHECK(summary.overlapped_buckets == 2);
    CHECK(summary.bytes == 12 * sizeof(float) + 6 * sizeof(double));
  });
}

TEST_CASE("buffers follow rank 0, and each rank has random numbers of its own", "[.][ranks]") {
  const bool broadcast_buffers = GENERATE(true, false);
  distributed::run([&] {
    nn::BatchNorm1d norm(1);
    norm.running_mean.fill_(10 + rank());
    manual_seed(3);
    DataParallel parallel(norm, {.broadcast_buffers = broadcast_buffers});
    CHECK(numbers(norm.running_mean) == Numbers{10});
    CHECK_FALSE(is_same_everywhere(rand(4)));
    parallel.backward(norm(full({2, 1}, 10.0 * rank())).sum());
    CHECK(norm.running_mean.item<double>() == Approx(broadcast_buffers ? 9 : 9 + rank()));
  });
}

TEST_CASE("gradients add up over steps, and follow freezing and conversion", "[.][ranks]") {
  distributed::run([] {
    nn::Linear model(1, 1);
    model.bias.requires_grad_(false);
    DataParallel parallel(model);
    const auto step = [&] {
      parallel.backward(model.weight.to(kFloat32).sum() * 2 * rank() + model.bias.to(kFloat32));
    };
    const double mean = world_size() - 1;
    step();
    CHECK_FALSE(model.bias.grad().defined());
    model.bias.requires_grad_(true);
    step();
    CHECK(numbers(model.weight.grad()) == Numbers{2 * mean});
    CHECK(numbers(model.bias.grad()) == Numbers{1});

    model.zero_grad();
    model.to(kBFloat16);
    step();
    CHECK(model.weight.grad().dtype() == kBFloat16);
    CHECK(numbers(model.weight.grad()) == Numbers{mean});

    model.zero_grad();
    parallel.backward(rank() == 0 ? model.bias.to(kFloat32) * world_size() : ones({}));
    CHECK(numbers(model.bias.grad()) == Numbers{1});
    CHECK(std::isnan(parallel.backward({}, 0).loss));
    CHECK_FALSE(model.weight.grad().defined());
  });
}

TEST_CASE("models that differ are refused, and keep their weights", "[.][ranks]") {
  distributed::run([] {
    const bool is_odd_one = rank() == world_size() - 1;
    nn::Linear wider(2, is_odd_one ? 4 : 3), unbiased(2, 3, {.bias = !is_odd_one}), precise(2, 3),
        frozen(2, 3);
    if (is_odd_one) precise.to(kFloat64);
    frozen.requires_grad_(!is_odd_one);
    const std::pair<nn::Linear*, std::string> cases[] = {{&wider, "has parameter weight of float32[4, 2]"},
                                                         {&unbiased, "has nothing more"},
                                                         {&precise, "has parameter weight of float64[3, 2]"},
                                                         {&frozen, "[3, 2] with a gradient where rank"}};
    for (const auto& [model, message] : cases) {
      model->weight.detach().fill_(rank());
      CHECK_THROWS_WITH(DataParallel(*model), ContainsSubstring(message));
      CHECK(model->weight.max().item<int>() == rank());
    }
  });
}

TEST_CASE("a use that would let the ranks drift apart is refused", "[.][ranks]") {
  distributed::run([] {
    nn::Linear model(2, 2);
    const auto loss = [&] { return model(ones(2)).sum(); };
    CHECK_THROWS_WITH(DataParallel(model, {.bucket_bytes = 0}), ContainsSubstring("bucket_bytes"));
    {
      DataParallel parallel(model);
      CHECK_THROWS_WITH(loss().backward(), ContainsSubstring("would not be averaged"));
      CHECK_THROWS_WITH(parallel.backward(loss(), -1), ContainsSubstring("weight"));
      CHECK_THROWS_WITH(parallel.backward(model(ones(2))), ContainsSubstring("one element"));
      CHECK_THROWS_WITH(parallel.backward({}), ContainsSubstring("undefined"));
      CHECK_THROWS_WITH(parallel.backward(loss().detach()), ContainsSubstring("on no rank"));

      parallel.accumulate(loss());
      CHECK_FALSE(model.bias.grad().defined());
      model.bias.requires_grad_(false);
      CHECK_THROWS_WITH(parallel.backward(loss()), ContainsSubstring("since accumulate"));
      model.bias.requires_grad_(true);
      parallel.backward(3 * loss());
      CHECK(numbers(model.bias.grad()) == Numbers{2, 2});

      model.weight = nn::Parameter(ones({2, 2}));
      CHECK_THROWS_WITH(parallel.backward(loss()), ContainsSubstring("other parameters"));
    }
    loss().backward();
    CHECK(numbers(model.bias.grad()) == Numbers{3, 3});
  });
}

TEST_CASE("two wrapped models take turns, with a gradient penalty", "[.][ranks]") {
  distributed::run([] {
    nn::Linear generator(1, 1), critic(1, 1);
    generator.weight.detach().fill_(2);
    critic.weight.detach().fill_(3);
    DataParallel generators(generator), critics(critic);
    const Tensor x = full({1}, 2.0 * rank(), requires_grad());
    const double mean = world_size() - 1;

    CHECK_THROWS_WITH(critic(x).backward(), ContainsSubstring("freeze the model"));
    critic.requires_grad_(false);
    generators.backward(critic(generator(x)));
    critic.requires_grad_(true);
    const Tensor slope = autograd::grad(critic(x), x, {}, {}, /*create_graph=*/true)[0];
    critics.backward(critic(x) + slope.square());
    CHECK(numbers(generator.weight.grad()) == Numbers{3 * mean});
    CHECK(numbers(critic.weight.grad()) == Numbers{mean + 6});
  });
}
