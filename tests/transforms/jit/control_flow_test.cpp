#include <pthread.h>

#include <cmath>

#include "support/catch.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;

using Pair = std::pair<Tensor, Tensor>;

Tensor integer(int64_t value) { return scalar_tensor(value, kInt64); }

Tensor repeated(const Tensor& count, const Tensor& x, const std::function<Tensor(const Tensor&)>& step) {
  return while_loop([&](const Pair& state) { return state.first < count; },
                    [&](const Pair& state) { return Pair(state.first + 1, step(state.second)); },
                    Pair(integer(0), x))
      .second;
}

// Even steps take a sine, and odd steps a product.
Tensor alternating(const Tensor& count, const Tensor& x, const Tensor& w) {
  GraphFunction<Tensor(Tensor, Tensor)> even;
  GraphFunction<Tensor(Tensor, Tensor)> odd;
  even = [&](const Tensor& n, const Tensor& y) {
    return cond(
        n > 0, [&] { return sin(odd(n - 1, y)); }, [&] { return y; });
  };
  odd = [&](const Tensor& n, const Tensor& y) { return w * even(n - 1, y); };
  return even(count, x);
}

Tensor branching(const Tensor& count, const Tensor& x) {
  GraphFunction<Tensor(Tensor, Tensor)> tree;
  tree = [&](const Tensor& scale, const Tensor& n) {
    const auto below = std::bind_front(std::cref(tree), sin(scale));
    return cond(
        n < 2, [&] { return scale * x; }, [&] { return below(n - 1) * cos(below(n - 2)); });
  };
  return tree(x, count);
}

Tensor scanned(const Tensor& rows, const Tensor& x) {
  const auto step = [&](const Tensor& carry, const Pair& item) {
    return std::pair(tanh(carry * item.first + x), Pair(carry * item.second, item.first.sum()));
  };
  const auto [last, outputs] = scan(step, x, Pair(rows, arange(rows.size(0))));
  return outputs.first * last + outputs.second.unsqueeze(1);
}

Tensor slope_of_loop(const Tensors& x) {
  const AutoGradMode recording(true);
  const Tensor start = x[0].detach().requires_grad_();
  Tensor y = repeated(x[2], start, [&](const Tensor& h) { return sin(h * x[1]); });
  for (int order = 0; order < 2; ++order) y = autograd::grad(sum(y * y), start, {}, true, true)[0];
  return y;
}

// A frame for each step would overflow this many times over.
void on_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{2} << 20U);
  pthread_t thread;
  const auto run = [](void* function) -> void* {
    return (*static_cast<std::function<void()>*>(function))(), nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, run, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace

TEST_CASE("control flow agrees with eager execution to the third order") {
  manual_seed(2);
  const Tensor w = variable(3);
  const Tensor rows = variable({4, 3});
  const std::vector<std::function<Tensor(const Tensor&)>> layers = {
      [&](const Tensor& x) { return x * w; }, [](const Tensor& x) { return floor(x); },
      [&](const Tensor& x) { return rows[1] + x; }};
  const std::vector<std::pair<const char*, Program>> programs = {
      {"cond",
       [&](const Tensors& x) {
         return cond(
             x[2] > 2, [&] { return x[0] * floor(w); }, [&] { return exp(x[1]); });
       }},
      {"switch_layer",
       [&](const Tensors& x) { return switch_layer(remainder(x[2], 3), layers, x[0] * x[1]); }},
      {"while_loop",
       [&](const Tensors& x) { return repeated(x[2], x[0], [&](const Tensor& h) { return tanh(h * w); }); }},
      {"pieces in a loop",
       [&](const Tensors& x) {
         return repeated(x[2], x[0], [&](const Tensor& h) { return chunk(h, 3)[1] * prod(h) + x[1]; });
       }},
      {"random ops in a loop",
       [&](const Tensors& x) {
         repeated(x[2], x[0], [](const Tensor& h) { return rand_like(h); });
         return repeated(x[2], x[0], [&](const Tensor& h) { return sin(h * randn(3, kFloat64)); });
       }},
      {"scan", [&](const Tensors& x) { return scanned(rows * x[1], x[0]); }},
      {"mutual recursion", [&](const Tensors& x) { return alternating(x[2], x[0], w); }},
      {"a tree of partial applications", [](const Tensors& x) { return branching(x[2], x[0]); }},
      {"gradients of a loop within the trace", &slope_of_loop}};
  for (const auto& [name, program] : programs) {
    for (const int64_t count : {0, 1, 5}) {
      CAPTURE(name, count);
      CHECK(disagreement(program, {variable(3), variable(3), integer(count)}, {w, rows}, count == 5 ? 3 : 1)
                .empty());
    }
  }
}

TEST_CASE("one trace serves every path, and only the branch taken runs") {
  const Tensor table = arange(3);
  const auto look_up = jit([&](const Tensor& index) {
    return cond(
        index < 3, [&] { return index_select(table, 0, index); }, [&] { return -index; });
  });
  CHECK(look_up(tensor({2})).item<int64_t>() == 2);
  CHECK(look_up(tensor({7})).item<int64_t>() == -7);
  CHECK(look_up.traces() == 1);
}

TEST_CASE("writes within control flow happen as often as it runs") {
  const Tensor total = zeros(2);
  const auto count = [&](const Tensor& steps) {
    const Tensor first = total[0];
    return repeated(steps, zeros({}), [&](const Tensor& seen) {
      const Tensor scratch = empty({}).fill_(1);
      Tensor next = seen + first;
      cond(
          remainder(total[1], 2) == 0, [&] { total[0].add_(scratch); }, [] {});
      total[1].add_(1);
      return next;
    });
  };
  const auto expected = (count(integer(5)) + count(integer(2))).item<double>();
  total.zero_();
  const auto compiled = jit(count);
  CHECK((compiled(integer(5)) + compiled(integer(2))).item<double>() == expected);
  CHECK(total.to_vector<double>() == std::vector<double>{4, 7});
}

TEST_CASE("long loops and deep recursions stay off the C++ stack", "[long]") {
  constexpr int64_t kSteps = 100'000 / kSlowdown;
  const Tensor w = full({}, 1 + 1e-5, kFloat64).requires_grad_();
  GraphFunction<Tensor(Tensor)> power;
  power = [&](const Tensor& n) {
    return cond(
        n > 0, [&] { return w * power(n - 1); }, [&] { return ones_like(w); });
  };
  const auto loop =
      jit([&](const Tensor& n) { return repeated(n, ones_like(w), [&](const Tensor& y) { return y * w; }); });
  const int64_t live = stats().live_bytes;
  std::vector<double> found;
  on_small_stack([&] {
    loop(integer(kSteps));
    found.push_back(autograd::grad(loop(integer(kSteps)), w)[0].item<double>());
    const Tensor slope = autograd::grad(power(integer(kSteps)), w, {}, true, true)[0];
    found.push_back(slope.item<double>());
    found.push_back(autograd::grad(slope, w)[0].item<double>() * w.item<double>() / (kSteps - 1));
  });
  for (const double slope : found)
    CHECK(slope == Approx(kSteps * std::pow(1 + 1e-5, kSteps - 1)).epsilon(1e-9));
  CHECK(stats().live_bytes - live < 1000);
}

TEST_CASE("faulty control flow raises an error") {
  GraphFunction<Tensor(Tensor)> endless;
  endless = [&](const Tensor& x) { return endless(x); };
  const auto same = [](const Tensor& x) { return x; };
  const auto longer = [](const Tensor& x) { return cat({x, x}); };
  const std::array layers{same, same};
  const std::vector<std::pair<const char*, std::function<Tensor(const Tensor&)>>> faults = {
      {"one element", [&](const Tensor& x) { return cond(x > 0, same, same, x); }},
      {"must be alike", [&](const Tensor& x) { return cond(x[0] > 0, same, longer, x); }},
      {"must be alike", [&](const Tensor& x) { return repeated(integer(2), x, longer); }},
      {"out of range", [&](const Tensor& x) { return switch_layer(integer(2), layers, x); }},
      {"integer", [&](const Tensor& x) { return switch_layer(x[0], layers, x); }},
      {"every path", endless},
      {"in place",
       [&](const Tensor& x) { return repeated(integer(2), x, [](const Tensor& y) { return y.exp_(); }); }},
      {"return the new value",
       [&](const Tensor& x) {
         const Tensor outside = x * 2;
         return repeated(integer(2), x, [&](const Tensor& y) { return outside.mul_(y); });
       }},
      {"escaped",
       [&](const Tensor& x) {
         Tensor inner;
         cond(
             x[0] > 0, [&] { inner = x * 2; }, [] {});
         return inner;
       }},
      {"first dimensions", [&](const Tensor& x) {
         return scanned(zeros({0, 2}), x);
       }}};
  for (const auto& [message, fault] : faults)
    CHECK_THROWS_WITH(jit(fault)(variable(2)), ContainsSubstring(message));
}
