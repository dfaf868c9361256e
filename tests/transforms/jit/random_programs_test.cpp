// Random programs of nested closures, branches, loops and recursions, any of which may use any value in
// scope.
#include <random>

#include "support/catch.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;

using Pair = std::pair<Tensor, Tensor>;

Tensors extended(Tensors scope, const Tensor& value) {
  scope.push_back(value);
  return scope;
}

// Makes expressions of the values in scope. They stay small and smooth, so that finite differences hold.
class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  Program expression(int depth) {
    if (depth == 0)
      return [pick = random_() % 97](const Tensors& scope) { return scope[pick % scope.size()]; };
    const Program a = expression(depth - 1);
    const Program b = expression(depth - 1);
    const Program pick = expression(0);
    const auto steps = static_cast<int64_t>(random_() % 3);
    switch (random_() % 8) {
      case 0: return [=](const Tensors& scope) { return a(scope) * sin(b(scope)); };
      case 1: return [=](const Tensors& scope) { return tanh(b(extended(scope, a(scope))) + pick(scope)); };
      case 2: return [=](const Tensors& scope) { return cond(pick(scope)[0] > 0.1, a, b, scope); };
      case 3:
        return [=](const Tensors& scope) {
          return switch_layer(argmax(scope[1]), std::array{a, b, pick}, scope);
        };
      case 4: return loop(a, b, steps);
      case 5: return recursion(a, b, steps);
      case 6: return fold(a, b, pick);
      default:
        return [=](const Tensors& scope) { return cat({chunk(a(scope), 2)[0], b(scope).slice(0, 0, 1)}); };
    }
  }

 private:
  static Program loop(const Program& start, const Program& body, int64_t steps) {
    return [=](const Tensors& scope) {
      const auto step = [&](const Pair& state) {
        return Pair(state.first - 1, cos(body(extended(scope, state.second))));
      };
      return while_loop([](const Pair& state) { return state.first > 0; }, step,
                        Pair(full({}, steps), start(scope)))
          .second;
    };
  }

  static Program recursion(const Program& base, const Program& step, int64_t steps) {
    return [=](const Tensors& scope) {
      GraphFunction<Tensor(Tensor, Tensor)> function;
      function = [&](const Tensor& n, const Tensor& x) {
        const auto deeper = [&] { return sin(step(extended(scope, function(n - 1, sin(x))))) * x; };
        return cond(n > 0, deeper, [&] { return base(extended(scope, x)); });
      };
      return function(full({}, steps), scope.back());
    };
  }

  static Program fold(const Program& first, const Program& body, const Program& second) {
    return [=](const Tensors& scope) {
      const auto step = [&](const Tensor& carry, const Tensor& item) {
        return Pair(sin(body(extended(extended(scope, item), carry))), carry * item);
      };
      const auto [last, outputs] = scan(step, scope[0], stack({first(scope), second(scope)}));
      return tanh(last + outputs[1]);
    };
  }

  std::mt19937 random_;
};

}  // namespace

TEST_CASE("random programs agree with eager execution and with finite differences", "[long]") {
  for (uint32_t seed = 0; seed < (kIsSanitized ? 3 : 60); ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Tensor weight = variable(3);
    const Tensors inputs{variable(3), variable(3)};
    const Program body = Generator(seed).expression(seed % 4 == 0 ? 3 : 2);
    const Program program = [&](const Tensors& x) { return body(extended(x, weight)); };
    const std::string difference = disagreement(program, inputs, {weight});
    INFO(difference);
    CHECK(difference.empty());
    const auto compiled = jit([&](const Tensors& x) { return Tensors{body(x) + x[0]}; });
    CHECK(autograd::gradcheck(compiled, extended(inputs, weight)));
  }
}
