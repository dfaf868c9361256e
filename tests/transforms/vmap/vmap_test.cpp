#include "transforms/close.hpp"

namespace {

using namespace eagre;
using namespace testing;
using Unary = std::function<Tensor(In)>;
using Binary = std::function<Tensor(In, In)>;

constexpr std::nullopt_t kShared = std::nullopt;

// Values, and gradients taken inside and outside, against a loop. Then the same under a second `vmap`.
void check_against_loop(const Unary& function, In batch) {
  const Unary loss = [&](In x) { return sum(sin(function(x))); };
  const Unary gradient = grad(loss);
  const Tensor expected = looped(gradient, batch);
  CHECK(close(vmap(function)(batch), looped(function, batch)));
  CHECK(close(vmap(gradient)(batch), expected));
  CHECK(close(grad(Unary([&](In x) { return sum(vmap(loss)(x)); }))(batch), expected));
  const Unary inner = vmap(gradient);
  CHECK(close(vmap(inner)(stack({batch, batch * 2})), stack({expected, looped(gradient, batch * 2)})));
}

}  // namespace

TEST_CASE("in_dims and out_dims place the samples") {
  const Tensor a = values({3, 4});
  const Tensor b = values({4, 3}, 1);
  const Binary product = [](In x, In y) { return x * y; };
  CHECK(close(vmap(product, {.in_dims = {0, -1}})(a, b), a * b.t()));
  CHECK(close(vmap(product, {.in_dims = {1}, .out_dims = {-1}})(a, a), a * a));
  CHECK(close(vmap(product, {.in_dims = {kShared, 0}})(a[0], a), a[0] * a));

  const auto several = [&](const Tensors& pair, int power) {
    return Tensors{pair[0].pow(power) + pair[1], b, b};
  };
  CHECK(close(vmap(several, {.out_dims = {1, 0, kShared}})(Tensors{a, a}, 2),
              {(a * a + a).t(), b.expand({3, 4, 3}), b}));
  CHECK(vmap(product)(values({0, 2}), values({0})).sizes() == IntArrayRef{0, 2});
}

TEST_CASE("nested vmaps keep their levels apart") {
  const Tensor a = values({3, 2});
  const Tensor b = values({4, 2}, 1);
  const Unary against_all = [&](In x) {
    return vmap(Unary([&](In y) { return dot(x, y) + sum(exp(x)); }))(b);
  };
  CHECK(close(vmap(against_all)(a), matmul(a, b.t()) + sum(exp(a), 1, true)));
  check_against_loop(against_all, a);
}

TEST_CASE("per-sample gradients of a module are those of a loop") {
  nn::Sequential model(nn::Conv2d(1, 2, 3), nn::GroupNorm(1, 2), nn::ReLU(), nn::MaxPool2d(2), nn::Flatten(),
                       nn::Linear(8, 3));
  model.to(kFloat64);
  const Tensor images = values({5, 1, 6, 6});
  const Tensor labels = arange(5) % 3;
  const auto loss = [&](In image, In label) {
    return cross_entropy_loss(model(image.unsqueeze(0)), label.unsqueeze(0));
  };
  const Tensors gradients = vmap(grad(loss, model.parameters()))(images, labels);
  for (int64_t i = 0; i < 5; ++i) {
    Tensors of_sample;
    for (In gradient : gradients) of_sample.push_back(gradient[i]);
    CHECK(close(of_sample, autograd::grad(loss(images[i], labels[i]), model.parameters())));
  }

  sum(vmap(loss)(images, labels)).backward();
  for (size_t i = 0; i < gradients.size(); ++i)
    CHECK(close(model.parameters()[i].grad(), sum(gradients[i], 0)));
}

TEST_CASE("writes and views inside vmap behave as in a loop") {
  const std::vector<Unary> programs{[](In x) {
                                      const Tensor y = x * 2;
                                      const Tensor column = y.select(1, 0);
                                      y[1].mul_(x[0]);
                                      y.t().slice(0, 1).sin_();
                                      return column + sum(y, 1);
                                    },
                                    [](In x) {
                                      const Tensor y = x.clone();
                                      Tensor row = y[0];
                                      y.mul_(y);
                                      return row;
                                    },
                                    [](In x) {
                                      Tensor y = x.new_zeros(5);
                                      y.slice(0, 1, 4).copy_(x[0]);
                                      y[4] = 1.5;
                                      y.split(2)[1].add_(x[1][1]);
                                      return y;
                                    },
                                    [](In x) {
                                      Tensor y = zeros_like(x);
                                      y.view(-1).add_(x.flatten());
                                      y.t().contiguous().zero_();
                                      y.t().reshape(-1).zero_();
                                      return y;
                                    },
                                    [](In x) {
                                      Tensor y = x * 2;
                                      y[0].detach().mul_(3);
                                      const NoGradGuard straight_through;
                                      y.clamp_(-1, 1);
                                      return y;
                                    },
                                    [](In x) {
                                      const Tensor shared = ones(3, kFloat64);
                                      shared.slice(0, 1).mul_(shared.sum().item());
                                      return x * shared;
                                    }};
  for (size_t i = 0; i < programs.size(); ++i) {
    INFO(i);
    check_against_loop(programs[i], values({4, 2, 3}));
  }
}

TEST_CASE("a write to an argument reaches the caller's tensor") {
  const Tensor x = values({2, 3});
  const Unary shifting = [](In sample) { return sum(sample.add_(1)); };
  const Tensor target = x.clone();
  CHECK(close(vmap(shifting, {.in_dims = {1}})(target), sum(x + 1, 0)));
  CHECK(close(target, x + 1));

  const Tensor leaf = x.clone().requires_grad_();
  CHECK_THROWS_WITH(vmap(shifting)(leaf), ContainsSubstring("a leaf that requires a gradient"));
  const Tensor result = leaf * 2;
  vmap(Unary([](In sample) { return sample.mul_(3); }))(result);
  CHECK(close(autograd::grad(sum(result), leaf)[0], full_like(x, 6)));
}

TEST_CASE("options that the table leaves out are batched too") {
  const Tensor rows = tensor({2, 0, 1, 0});
  const Tensor weight = values(3, 2).abs();
  const std::vector<Unary> programs{
      [&](In x) { return embedding(x[0], rows, 0); },
      [&](In x) { return embedding(x[0], argsort(x[1][0]), 1); },
      [&](In x) {
        return x.index({rows % 2, indexing::Slice(), rows});
      },
      [&](In x) {
        return x.index({indexing::Slice(), argmax(x[0][0]), argsort(x[1])});
      },
      [&](In x) {
        return x.index_put({rows.slice(0, 1, 3), argmin(x[0][0])}, x[0][1]);
      },
      [&](In x) {
        return cross_entropy_loss(x[0], argmax(x[1], 1) * tensor({1, 0, 1}), weight, Reduction::Sum, 1, 0.1);
      },
      [&](In x) { return nll_loss(x[0], rows.slice(0, 0, 3), x[1][0].detach().abs(), Reduction::Mean, 1); },
      [&](In x) { return prod(x[0][0][0]) + softmax(x[0][0][1], 0) + std::get<0>(max(x[0][0][2], 0)); },
      [&](In x) { return x[0].flatten().take(searchsorted(weight.cumsum(0), x[1].detach())); }};
  for (size_t i = 0; i < programs.size(); ++i) {
    INFO(i);
    check_against_loop(programs[i], values({4, 2, 3, 3}));
  }
}

TEST_CASE("random ops draw for each sample, or once for all") {
  const Tensor x = ones({3, 64}, kFloat64);
  const Unary dropping = [](In sample) { return dropout(sample, 0.5, true); };
  const Unary noise = [](In /*sample*/) { return randn(64); };
  const Unary picking = [](In sample) { return multinomial(sample, 8); };
  manual_seed(0);
  for (const Unary& function : {dropping, noise, picking}) {
    const Tensor drawn = vmap(function)(x);
    CHECK_FALSE(close(drawn[0], drawn[1]));
  }
  for (const Unary& function : {dropping, noise}) {
    const Tensor drawn = vmap(function, {.randomness = Randomness::Same})(x);
    CHECK(close(drawn[0], drawn[1]));
    const Tensor mixed = vmap(Unary(vmap(function, {.randomness = Randomness::Same})))(stack({x, x}));
    CHECK((close(mixed[0][0], mixed[0][1]) && !close(mixed[0][0], mixed[1][0])));
  }
  CHECK_THROWS_WITH(vmap(picking, {.randomness = Randomness::Same})(x),
                    ContainsSubstring("same random numbers"));

  const auto [kept, gradient] = vmap(value_and_grad([&](In sample) { return sum(dropping(sample)); }))(x);
  CHECK(close(kept, sum(gradient, 1)));
}

TEST_CASE("checkpoint works inside and outside vmap") {
  const Unary block = [](In x) { return tanh(x * x); };
  check_against_loop([&](In x) { return checkpoint([=] { return block(x); }); }, values({3, 2}));
  const Tensor x = values({3, 2}).requires_grad_();
  CHECK(close(autograd::grad(sum(checkpoint([=] { return vmap(block)(x); })), x),
              autograd::grad(sum(block(x)), x)));
}

TEST_CASE("misuse of vmap is reported, and leaves the thread as it was") {
  const Tensor x = values({3, 2});
  const Tensor leaf = values(2).requires_grad_();
  Tensor escaped;
  const std::vector<std::pair<Unary, std::string>> programs{
      {[](In sample) { return sample * sum(sample).item(); }, "differs between samples in vmap"},
      {[](In sample) { return sample.index({sample > 0}); }, "use where or masked_fill"},
      {[](In sample) { return zeros(2, kFloat64).add_(sample); }, "that all samples share"},
      {[&](In sample) { return sum(sample * leaf).backward(), sample; }, "cannot fill grad()"},
      {[&](In sample) {
         return (escaped = sample).expand({2, 2}).mul_(2);
       },
       "share one memory location"},
      {[&](In sample) { return sample + escaped; }, "escaped"}};
  for (const auto& [function, message] : programs)
    CHECK_THROWS_WITH(vmap(function)(x), ContainsSubstring(message));

  const Binary add = [](In a, In b) { return a + b; };
  CHECK_THROWS_WITH(vmap(add)(x, x.t()), ContainsSubstring("has 2 samples, but an earlier one has 3"));
  CHECK_THROWS_WITH(vmap(add)(x, sum(x)), ContainsSubstring("has no dimension 0"));
  CHECK_THROWS_WITH(vmap(add, {.in_dims = {0, 0, 0}})(x, x), ContainsSubstring("3 in_dims for 2 arguments"));
  CHECK_THROWS_WITH(vmap(add, {.in_dims = {kShared}})(x, x), ContainsSubstring("at least one tensor"));
  CHECK_THROWS_WITH(vmap(add, {.out_dims = {2}})(x, x), ContainsSubstring("at dimension 2"));
  CHECK_THROWS_WITH(vmap(add, {.out_dims = {kShared}})(x, x), ContainsSubstring("differs between samples"));
  CHECK(close(vmap(add)(x, x), x + x));
}

TEST_CASE("a sample cannot be given other memory") {
  const Unary replaced = [](In sample) {
    sample.set_data(zeros(2));
    return sample;
  };
  CHECK_THROWS_WITH(vmap(replaced)(ones({3, 2})), ContainsSubstring("use copy_"));
}

TEST_CASE("a tensor that is mapped twice cannot be written") {
  const Binary bump = [](In a, In b) {
    a.add_(1);
    return b * 2;
  };
  const Tensor x = ones({3, 2});
  CHECK_THROWS_WITH(vmap(bump)(x, x), ContainsSubstring("pass it once"));
  CHECK(close(vmap(bump)(x, x.clone()), full({3, 2}, 2.0)));
}

TEST_CASE("a mapped tensor that is also reached in another way cannot be written") {
  const Tensor x = ones({4, 2});
  const auto is_refused = ContainsSubstring("also reaches their memory");
  const Unary capturing = [&](In a) { return a.add_(1) + x[0]; };
  const Binary bump = [](In a, In b) { return a.add_(1) + b; };
  const Unary overlapping = [&](In all) { return vmap(bump)(all.slice(0, 0, 2), all.slice(0, 1, 3)); };
  CHECK_THROWS_WITH(vmap(capturing)(x), is_refused);
  CHECK_THROWS_WITH(vmap(Unary(vmap(capturing)))(x), is_refused);
  CHECK_THROWS_WITH(vmap(bump, {.in_dims = {0, kShared}})(x, x[0]), is_refused);
  CHECK_THROWS_WITH(overlapping(x), is_refused);
  const Unary by_address = [&](In a) { return a.add_(1) + *x.data_ptr<float>(); };
  const Unary by_copy = [&](In a) { return a.add_(1) + x.to_vector<float>()[0]; };
  CHECK_THROWS_WITH(vmap(by_address)(x), is_refused);
  CHECK_THROWS_WITH(vmap(Unary(vmap(by_copy)))(x), is_refused);
  CHECK_THROWS_WITH(jit(overlapping)(x), is_refused);
  CHECK(close(x, ones({4, 2})));

  const Unary apart = [&](In all) { return vmap(bump)(all.slice(0, 0, 2), all.slice(0, 2, 4)); };
  CHECK(close(apart(x.clone()), full({2, 2}, 3.0)));
  CHECK(close(jit(apart)(x.clone()), full({2, 2}, 3.0)));
}
