// Inside `jit`, the random stream moves as it does in eager code.
#include "eagre/custom_op.hpp"
#include "eagre/random_stream.hpp"
#include "transforms/close.hpp"
#include "transforms/jit/agreement.hpp"

using namespace eagre;
using namespace testing;

namespace {

Tensor noisy(In x) { return x * rand_like(x); }

Tensor noisy_in_a_branch(In x) {
  return cond(
      x.sum() < 100, [&] { return noisy(x); }, [&] { return x; });
}

}  // namespace

TEST_CASE("a jitted function may seed, save and swap the stream") {
  const std::vector<std::function<Tensor(In)>> functions = {[](In x) {
                                                              const RandomStreamGuard stream(7);
                                                              return noisy(x);
                                                            },
                                                            [](In x) {
                                                              Tensor y = noisy(x);
                                                              {
                                                                const RandomStreamGuard stream(7);
                                                                y = noisy(noisy(y));
                                                              }
                                                              return noisy(y);
                                                            },
                                                            [](In x) {
                                                              const Tensor y = noisy(x);
                                                              manual_seed(3);
                                                              return noisy(y);
                                                            },
                                                            [](In x) {
                                                              const Tensor y = noisy(x);
                                                              const RandomState state = get_rng_state();
                                                              const Tensor z = noisy(y);
                                                              set_rng_state(state);
                                                              return noisy(z);
                                                            },
                                                            [](In x) {
                                                              manual_seed(3);
                                                              return noisy(noisy_in_a_branch(noisy(x)));
                                                            }};
  for (const auto& function : functions) {
    CHECK(disagreement([&](const Tensors& in) { return function(in[0]); }, {variable(3)}).empty());
    const Tensor x = variable(3);
    const auto run = [&](const Program& program) { return derivatives(program, {x}, {x}, 0); };
    CHECK(close(run([&](const Tensors& in) { return checkpoint([=] { return jit(function)(in[0]); }); }),
                run([&](const Tensors& in) { return function(in[0]); })));
  }
}

TEST_CASE("a seed that changes at every call makes no new graph") {
  uint64_t seed = 0;
  const auto function = [&](In x) {
    const RandomStreamGuard stream(seed);
    return noisy(x);
  };
  const auto compiled = jit(function);
  for (; seed < 4; ++seed) CHECK(equal(compiled(ones(3)), function(ones(3))));
  CHECK(compiled.traces() == 1);
}

TEST_CASE("seeding is refused where the draws around it cannot be counted") {
  const auto seeded = [](In x) {
    manual_seed(1);
    return noisy(x);
  };
  const auto is_refused = ContainsSubstring("random stream");
  CHECK_THROWS_WITH(jit(seeded, {.pure = true})(ones(3)), is_refused);
  CHECK_THROWS_WITH(jit([&](In x) { return seeded(noisy_in_a_branch(x)); })(ones(3)), is_refused);
  CHECK_THROWS_WITH(jit([&](In x) { return cond(x[0] > 0, seeded, noisy, x); })(ones(3)), is_refused);
  const auto guarded = [](In x) {
    const RandomStreamGuard stream(7);
    return noisy_in_a_branch(x);
  };
  CHECK_THROWS_WITH(jit(guarded)(ones(3)), ContainsSubstring("put the guard around the call"));
  CHECK(equal(jit(seeded)(ones(3)), seeded(ones(3))));
}

TEST_CASE("equal calls of a registered kernel each draw for themselves") {
  const auto noise = autograd::register_primitive(
      {.name = "noise", .forward = [](TensorList inputs) { return rand_like(inputs[0]); }});
  const auto difference = [&](In x) {
    const Tensor first = noise(x);
    return first - noise(x);
  };
  manual_seed(1);
  const Tensor expected = difference(ones(3));
  manual_seed(1);
  CHECK(equal(jit(difference)(ones(3)), expected));
}

TEST_CASE("registered kernels draw in program order, even if a result is unused") {
  const auto noise = autograd::register_primitive(
      {.name = "noise", .forward = [](TensorList inputs) { return rand_like(inputs[0]); }});
  const auto function = [&](In x) {
    noise(x);
    const Tensor first = noise(x.exp().sin());
    const Tensor second = noise(x);
    return cat({first, second, x.exp().cos(), rand_like(x)});
  };
  for (const bool pure : {false, true}) {
    manual_seed(1);
    const Tensor expected = function(ones(3));
    manual_seed(1);
    CHECK(close(jit(function, {.pure = pure})(ones(3)), expected));
  }
}
