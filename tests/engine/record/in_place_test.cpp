#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("changing a saved value is an error, by whichever handle it is changed") {
  WITH_AND_WITHOUT_PLANS();
  const std::vector<std::function<void(const Tensor&)>> changes = {
      [](const Tensor& t) { t.add_(1); },
      [](const Tensor& t) { t[1] = 7; },
      [](const Tensor& t) { t.detach().zero_(); },
      [](const Tensor& t) { t.data().copy_(ones(2)); },
      [](const Tensor& t) { t.index_put_({tensor({0})}, 5); },
      [](const Tensor& t) { t.detach().index_put_({tensor({0})}, 5); },
      [](const Tensor& t) { t.detach().normal_(); },
      [](const Tensor& t) {
        const NoGradGuard off;
        t.view({2, 1}).mul_(2);
      }};
  for (const auto& change : changes) {
    const Tensor x = leaf({1, 2});
    const Tensor input = x * 2, result = exp(x);
    const Tensor of_input = sin(input).sum(), of_result = result.sum(), of_neither = (input + 1).sum();
    change(input);
    change(result);
    CHECK_THROWS_WITH(of_input.backward({}, true), ContainsSubstring("sin: the gradient needs input 0"));
    CHECK_THROWS_WITH(of_result.backward(), ContainsSubstring("exp: the gradient needs the result"));
    of_neither.backward();
    CHECK(numbers(x.grad()) == Numbers{2, 2});
  }
}

TEST_CASE("writes through views have the first and second derivatives that finite differences give") {
  WITH_AND_WITHOUT_PLANS();
  // Each changes `a`, of shape [2, 2], with the help of `b`.
  const std::vector<std::function<void(const Tensor&, const Tensor&)>> writes = {
      [](const Tensor& a, const Tensor& b) { a[0] = b[1]; },
      [](const Tensor& a, const Tensor& b) { a.t()[1].mul_(b[0]); },
      [](const Tensor& a, const Tensor&) { a.mul_(a); },
      [](const Tensor& a, const Tensor&) { a.mul_(a.t()); },
      [](const Tensor& a, const Tensor&) { a[0].mul_(a[1]); },
      [](const Tensor& a, const Tensor&) { a.view(4).slice(0, 1).copy_(a.view(4).slice(0, 0, 3)); },
      [](const Tensor& a, const Tensor& b) { a.diagonal().copy_(b[0][0]).tanh_(); },
      [](const Tensor& a, const Tensor& b) { a.unbind()[1].addcmul_(b[0], b[1]); },
      [](const Tensor& a, const Tensor& b) {
        a.index_put_({tensor({1, 1})}, b * b, true);
      },
      [](const Tensor& a, const Tensor& b) { a.t_()[0].div_(b[1]); },
      [](const Tensor& a, const Tensor& b) { a.as_strided(2, 1, 1).add_(b[0].square()); },
      [](const Tensor& a, const Tensor&) { a[1].zero_(); }};
  const Tensor first = leaf({0.3, -0.7, 1.1, 0.5}), second = leaf({0.9, 1.3, -0.6, 0.8});
  for (size_t i = 0; i < writes.size(); ++i) {
    for (const bool starts_constant : {false, true}) {
      INFO("write " << i << (starts_constant ? " to a constant" : ""));
      const auto function = [&](const std::vector<Tensor>& inputs) {
        const Tensor a = (starts_constant ? full(4, 0.5, kFloat64) : inputs[0]).view({2, 2}).clone();
        const Tensor older_view = a.select(1, 1), expanded = a[0].expand({2, 2});
        writes[i](a, inputs[1].view({2, 2}));
        return std::vector{a, sin(older_view), expanded};
      };
      CHECK_NOTHROW(autograd::gradcheck(function, {first, second}));
      CHECK_NOTHROW(autograd::gradgradcheck(function, {first, second}));
    }
  }
}

TEST_CASE("a write that autograd cannot follow is refused, and changes nothing") {
  const Tensor x = leaf({1, 2});
  CHECK_THROWS_WITH(x.add_(1), ContainsSubstring("a leaf that requires a gradient"));
  CHECK_THROWS_WITH(x[0].zero_(), ContainsSubstring("a view of a leaf"));

  const Tensor y = x * 2;
  const Tensor untracked = [&] {
    const NoGradGuard off;
    return y[0];
  }();
  CHECK_THROWS_WITH(untracked.mul_(2), ContainsSubstring("made with recording off"));
  CHECK(numbers(cat({x, y})) == Numbers{1, 2, 2, 4});

  // The write would reach all three elements, and the gradient only one.
  const Tensor repeated = ones(1, kFloat64).expand(3).detach();
  CHECK_THROWS_WITH(repeated[0].add_(x[0]), ContainsSubstring("share memory"));
  CHECK(numbers(repeated) == Numbers{1, 1, 1});
}

TEST_CASE("a retained gradient is that of the tensor's latest value and shape") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor weights = arange(4, kFloat64).view({2, 2});
  const Tensor transposed = leaf({1, 2, 3, 4}).view({2, 2}) * 2;
  transposed.retain_grad();
  (transposed.t_() * weights).sum().backward();
  CHECK(numbers(transposed.grad()) == Numbers{0, 1, 2, 3});

  const Tensor base = leaf({1, 2}) * 2, view = base[0];
  view.retain_grad();
  view.mul_(5);
  (view * 3).backward();
  CHECK(numbers(view.grad()) == Numbers{3});
}

TEST_CASE("a view of a leaf follows its updates, and set_data leaves a graph its old values") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1, 2}), last = x[1];
  x.detach().mul_(3);
  const Tensor loss = last * last;
  x.set_data(zeros(2, kFloat64));
  loss.backward();
  CHECK(numbers(x.grad()) == Numbers{0, 12});
}
