// A gradient that is taken inside a trace is the eager one, or an error.
#include "eagre/custom_op.hpp"
#include "eagre/transforms.hpp"
#include "support/catch.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;

using Step = std::function<Tensors(const Tensors&)>;

Tensor slope(const Tensor& y, const Tensor& x) {
  const AutoGradMode recording(true);
  const Tensor found = autograd::grad(sum(y), x, {}, true, true, true)[0];
  return found.defined() ? found : zeros_like(x);
}

// A program that takes gradients even when it is called with recording off.
Program recorded(const Program& program) {
  return [=](const Tensors& x) {
    const AutoGradMode recording(true);
    return program(x);
  };
}

// The sum of the state after three steps.
Tensor looped(Tensors state, const Step& step) {
  state.push_back(zeros({}));
  const auto counted = [&](const Tensors& now) {
    Tensors next = step(now);
    next.push_back(now.back() + 1);
    return next;
  };
  state = while_loop([](const Tensors& now) { return now.back() < 3; }, counted, state);
  state.pop_back();
  return sum(stack(state), 0);
}

// Applies `step` to an argument and to the result of a call of itself, three deep.
Tensor recursed(const Tensor& x, const Tensor& w, const Program& step) {
  GraphFunction<Tensor(Tensor, Tensor)> function;
  function = [&](const Tensor& y, const Tensor& n) {
    return cond(
        n > 0,
        [&] {
          return step({y, function(y.detach().requires_grad_(), n - 1)});
        },
        [&] { return sin(w); });
  };
  return function(x * 1, full({}, 3));
}

Tensor by_transform(const Tensor& x, const Tensor& w) {
  return grad([&](const Tensor& y) { return sum(sin(y * w)); }, {w})(x)[0];
}

}  // namespace

TEST_CASE("a gradient inside jit is refused if it would go on into the history of an input") {
  const Tensor w = variable(3);
  const Tensor x = variable(3);
  const Tensor from_x = exp(x);
  struct Case {
    const char* name;
    Program program;
    Tensors apart, related;
  };
  const Program by_weight = [&](const Tensors& in) { return slope(sin(in[0] * w), w); };
  const Program by_argument = [](const Tensors& in) { return slope(sin(in[0] * in[1]), in[1]); };
  const std::vector<Case> cases = {
      {"an argument from a weight", by_weight, {from_x}, {exp(w)}},
      {"a weight that is not read", [&](const Tensors& in) { return slope(in[0], w); }, {x}, {exp(w)}},
      {"an argument from another", by_argument, {x, from_x}, {from_x, x}},
      {"a captured tensor from an argument",
       [&](const Tensors& in) { return slope(from_x * in[0], in[0]); },
       {w},
       {x}},
      {"through a loop's state",
       [&](const Tensors& in) {
         return looped({in[0] * 2, in[0]}, [&](const Tensors& s) {
           return Tensors{s[0], slope(s[0] * w, w)};
         });
       },
       {from_x},
       {exp(w)}},
      {"through a branch under vmap",
       [&](const Tensors& in) {
         const auto branch = [&](const Tensor& a) {
           return cond(
               a > 0, [&] { return slope(a * in[0] * w, w); }, [&] { return w * a; });
         };
         return vmap(branch)(tensor({1.0, -1.0}, kFloat64));
       },
       {from_x},
       {exp(w)}}};
  for (const auto& [name, program, apart, related] : cases) {
    CAPTURE(name);
    for (const bool pure : {false, true}) {
      const Program compiled = jit(program, {.pure = pure});
      for (const char* call : {"tracing", "cached"}) {
        CAPTURE(pure, call);
        CHECK_THROWS_WITH(compiled(related), ContainsSubstring("would be incomplete"));
        CHECK(are_close(compiled(apart), program(apart)));
      }
    }
  }
}

TEST_CASE("a gradient inside jit sees which of its inputs are one tensor") {
  const Tensor w = variable(3), x = variable(3), y = variable(3);
  const Tensors halves = chunk(variable(6) * 2, 2);
  const std::vector<Program> programs{[&](const Tensors& in) { return slope(sin(in[0] * w), w); },
                                      [&](const Tensors& in) { return slope(sin(in[0]), w) + in[1]; },
                                      [](const Tensors& in) { return slope(sin(in[0] * in[1]), in[1]); },
                                      [&](const Tensors& in) { return by_transform(in[0], w); }};
  const auto with_gradients = [&](const Tensor& result) {
    return Tensors{result, slope(result * x, w), slope(result * x, x)};
  };
  for (size_t i = 0; i < programs.size(); ++i) {
    for (const bool pure : {false, true}) {
      const Program compiled = jit(programs[i], {.pure = pure});
      for (const Tensors& inputs :
           {Tensors{w, w}, {x, y}, {x, x}, {w, x}, halves, {halves[0], halves[0]}, {x, y}}) {
        CAPTURE(i, pure);
        CHECK(std::ranges::equal(with_gradients(compiled(inputs)), with_gradients(programs[i](inputs)),
                                 are_close));
      }
    }
  }
}

TEST_CASE("a pure function that takes a gradient skips its code only for distinct leaves without hooks") {
  int runs = 0;
  const auto compiled = jit([&](const Tensor& x) { return ++runs, slope(sin(x), x); }, {.pure = true});
  const Tensor x = variable(3);
  for (int call = 0; call < 3; ++call) compiled(x);
  CHECK(runs == 1);
  CHECK(are_close(compiled(x * 2), cos(x * 2)));
  CHECK(runs == 2);
  x.register_hook([](const Tensor& gradient) { return gradient * 2; });
  CHECK_THROWS_WITH(compiled(x), ContainsSubstring("a tensor with a hook"));
}

TEST_CASE("a gradient inside jit leaves the records outside it alone") {
  const Tensor x = variable(3);
  const Tensor y = sum(x * x);
  CHECK_THROWS_WITH(jit([&] { return autograd::grad(y, x)[0]; })(), ContainsSubstring("would be incomplete"));
  CHECK(are_close(autograd::grad(y, x)[0], 2 * x));
}

TEST_CASE("gradients inside control flow agree with eager ones") {
  manual_seed(3);
  const Tensor w = variable(3);
  const Step hamiltonian = [&](const Tensors& s) {
    const Tensor energy = sin(s[0] * s[1] * w);
    return Tensors{s[0] + slope(energy, s[1]), s[1] - slope(energy, s[0])};
  };
  const Step accumulating = [&](const Tensors& s) {
    return Tensors{sin(s[0]), s[1] * w + slope(sin(s[0] * w), w)};
  };
  const Step transformed = [&](const Tensors& s) { return Tensors{by_transform(s[0], w)}; };
  const auto reentrant = [](TensorList in, TensorList /*out*/, TensorList dy) {
    const AutoGradMode recording(true);
    return autograd::grad(in[0].requires_grad_() * in[1].requires_grad_(), in, dy);
  };
  const std::vector<std::pair<const char*, Program>> programs = {
      {"by the state", [&](const Tensors& x) { return looped(x, hamiltonian); }},
      {"by a weight", [&](const Tensors& x) { return looped(x, accumulating); }},
      {"by a transform", [&](const Tensors& x) { return looped({x[0] * w}, transformed); }},
      {"by a transform whose argument a branch also captures",
       [&](const Tensors& x) {
         const Tensor point = x[0].detach();
         const auto branching = [&](const Tensor& y) {
           return cond(
               y[0] < 9, [&] { return sum(y * point * w); }, [&] { return sum(y); });
         };
         return grad(branching)(point);
       }},
      {"with a recursive call that is not recorded",
       [&](const Tensors& x) {
         GraphFunction<Tensor(Tensor)> power;
         const auto unrecorded = [&](const Tensor& n) { return NoGradGuard(), power(n); };
         power = [&](const Tensor& n) {
           return cond(
               n > 0, [&] { return w * unrecorded(n - 1); }, [&] { return x[0] * 1; });
         };
         return power(full({}, 3));
       }},
      {"through records from outside a branch",
       [&](const Tensors& x) {
         const auto branching = [&](const Tensor& y) {
           const Tensor wave = sin(y * w);
           return sum(cond(
               y[0] < 9, [&] { return slope(wave, y) * y; }, [&] { return -wave; }));
         };
         return grad(branching)(x[0]);
       }},
      {"by an argument of a recursion", [&](const Tensors& x) {
         return recursed(x[0], w, [&](const Tensors& in) { return in[1] * slope(sin(in[0] * w), in[0]); });
       }}};
  for (const auto& [name, program] : programs) {
    CAPTURE(name);
    CHECK(disagreement(recorded(program), {variable(3), variable(3)}, {w}, 1).empty());
  }

  const Program custom = [&](const Tensors& x) {
    const auto product = [](TensorList in) { return Tensors{in[0] * in[1]}; };
    return autograd::custom_op("product", {sin(x[0]), x[0]}, product, reentrant)[0];
  };
  CHECK(disagreement(custom, {variable(3)}, {}, 0).empty());
}

TEST_CASE("a gradient that would go back through earlier steps is refused") {
  const Tensor w = variable(3);
  const Step by_weight = [&](const Tensors& s) { return Tensors{s[0] * w + slope(s[0] * w, w)}; };
  const Step delayed = [&](const Tensors& s) { return Tensors{s[1], s[2], slope(s[0] * w * w, w)}; };
  const Step leapfrog = [](const Tensors& s) {
    const Tensor position = s[0] + s[1];
    return Tensors{position, sin(position) + slope(s[0] * s[1], s[0])};
  };
  const std::vector<std::pair<const char*, Program>> programs = {
      {"the state comes from a weight", [&](const Tensors& x) { return looped(x, by_weight); }},
      {"after some steps",
       [&](const Tensors& x) {
         return looped({x[0], x[0], x[0]}, delayed);
       }},
      {"one part of the state from another",
       [&](const Tensors& x) {
         return looped({x[0], w}, leapfrog);
       }},
      {"the first state is also captured",
       [&](const Tensors& x) {
         const Tensor start = x[0] * 2;
         return looped({start}, [&](const Tensors& s) { return Tensors{slope(s[0] * start, s[0])}; });
       }},
      {"recording is on only in the body",
       [&](const Tensors& x) {
         const NoGradGuard no_recording;
         return looped(x, [&](const Tensors& s) { return AutoGradMode(true), by_weight(s); });
       }},
      {"the carry of a scan",
       [&](const Tensors& x) {
         const auto step = [&](const Tensor& carry, const Tensor& row) {
           return std::pair(by_weight({carry})[0], row);
         };
         return scan(step, x[0], ones(3)).first;
       }},
      {"a recursive call", [&](const Tensors& x) {
         return recursed(x[0], w, [&](const Tensors& in) { return slope(in[1] * w, w); });
       }}};
  for (const auto& [name, program] : programs) {
    CAPTURE(name);
    CHECK_THROWS_WITH(jit(program)(Tensors{variable(3)}), ContainsSubstring("would be incomplete"));
  }
}

TEST_CASE("a weight that is frozen for a part of the function gets no gradient from that part") {
  const Tensor w = variable(3);
  const Program program = [&](const Tensors& x) {
    w.requires_grad_(false);
    const Tensor frozen = sin(x[0] * w);
    return frozen * w.requires_grad_();
  };
  CHECK(disagreement(program, {variable(3)}, {w}).empty());
}
