#include <functional>
#include <thread>

#include "engine/gradients.hpp"
#include "engine/plan/block.hpp"
#include "engine/plan/bound_block.hpp"
#include "ir/manager.hpp"
#include "ir/tracer.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Function = std::function<Tensor(TensorList)>;

// The plan of a function, which has to be one block.
class OneBlock {
 public:
  OneBlock(const Function& function, TensorList examples) {
    ir::Manager manager;
    ir::Builder builder(manager.add_graph("f"));
    {
      ir::Tracer tracer(builder);
      std::vector<Tensor> parameters;
      for (const Tensor& example : examples)
        parameters.push_back(tracer.value_of(builder.parameter(ir::example_of(example)), example));
      builder.finish(builder.tuple(tracer.node_of(function(parameters))));
    }
    autodiff::optimise(builder.graph(), engine::Execution::Kernels);
    plan_ = engine::lower(builder.graph(), engine::Execution::Kernels);
    REQUIRE(plan_.steps[0].block != nullptr);
    REQUIRE(plan_.steps[0].block->size == plan_.steps.size());
  }

  const engine::BoundBlock* bound_to(TensorList arguments) const {
    const engine::Block& block = *plan_.steps[0].block;
    std::vector<const Tensor*> values;
    values.reserve(block.inputs.size());
    for (const engine::Operand input : block.inputs)
      values.push_back(input >= 0 ? &arguments[input] : &plan_.constants[~input]);
    return block.bound_to(plan_.steps.data(), {values.data(), values.size()});
  }

  Tensor operator()(TensorList arguments) const {
    engine::Frame frame = arguments.vec();
    engine::execute(plan_, frame);
    return frame[0];
  }

 private:
  engine::Plan plan_;
};

Tensor wave(IntArrayRef sizes, Dtype dtype = kFloat32) {
  return arange(core::product(sizes), dtype).view(sizes).sin() * 0.3;
}

bool is_same_with_and_without_plans(const Function& loss, const std::vector<Tensor>& leaves) {
  const auto gradients = [&](PlanMode mode) {
    const Plans plans(mode);
    return autograd::grad(cell("body", [&] { return loss(leaves); }), leaves);
  };
  return std::ranges::equal(gradients(PlanMode::Always), gradients(PlanMode::Never),
                            [](const Tensor& a, const Tensor& b) { return equal(a, b); });
}

}  // namespace

TEST_CASE("a block is bound to shapes that recur, and to no others") {
  const Plans plans(PlanMode::Auto);
  const OneBlock plan([](TensorList x) { return (x[0] * x[0]).tanh().sin(); }, wave(4));
  CHECK(plan.bound_to(wave(4)) == nullptr);
  const engine::BoundBlock* bound = plan.bound_to(wave(4));
  REQUIRE(bound != nullptr);
  for (int64_t size = 5; size < 40; ++size) CHECK(plan.bound_to(wave(size)) == nullptr);
  CHECK(plan.bound_to(wave(4)) == bound);
  const Tensor spaced = wave(8).slice(0, 0, 8, 2);
  CHECK(plan.bound_to(spaced) != bound);
  CHECK(equal(plan(spaced), (spaced * spaced).tanh().sin()));
  for (int i = 0; i < 2; ++i) CHECK(plan.bound_to(wave(100'000)) == nullptr);
}

TEST_CASE("a bound block cuts and joins without copies, unless the rows are short") {
  const Plans plans(PlanMode::Always);
  const auto [rows, width, copies] =
      GENERATE(table<int64_t, int64_t, size_t>({{1, 3, 0}, {4, 130, 0}, {4, 3, 2}}));
  const Function swap = [](TensorList x) {
    const std::vector<Tensor> halves = x[0].chunk(2, 1);
    const Tensor product = halves[0] * halves[1];
    return cat({product.tanh(), product + 1}, 1);
  };
  const Tensor x = wave({rows, 2 * width});
  const OneBlock plan(swap, x);
  const engine::BoundBlock* bound = plan.bound_to(x);
  REQUIRE(bound != nullptr);
  CHECK(bound->calls.size() == 1 + copies);
  CHECK(bound->made.size() == 1);
  CHECK(equal(plan(x), swap(x)));
}

TEST_CASE("binding changes no bit") {
  const int64_t rows = GENERATE(1, 5), width = GENERATE(1, 7, 136);
  const Dtype dtype = width == 7 ? kFloat64 : kFloat32;
  const auto leaves = [&] {
    return std::vector{wave({rows, width}, dtype).requires_grad_(),
                       wave({4 * width, width}, dtype).requires_grad_(),
                       wave(4 * width, dtype).requires_grad_()};
  };
  const std::vector<Function> losses = {
      [](TensorList p) {
        const std::vector<Tensor> gates = linear(p[0], p[1], p[2]).chunk(4, 1);
        return (gates[3].sigmoid() *
                (gates[1].sigmoid() * p[0] + gates[0].sigmoid() * gates[2].tanh()).tanh())
            .sum();
      },
      // One piece has no gradient, and one is cut again.
      [](TensorList p) {
        const std::vector<Tensor> halves = linear(p[0], p[1], p[2]).chunk(2, 1);
        const std::vector<Tensor> quarters = halves[1].chunk(2, 1);
        return (quarters[0].exp() * quarters[1]).sum();
      },
      // Two pieces have the same gradient, and that of the bias is the sum of one number.
      [](TensorList p) {
        const std::vector<Tensor> halves = linear(p[0], p[1]).chunk(2, 1);
        return ((halves[0] + halves[1]).sin().sum() + p[2].sum()) * (p[2] + linear(p[0], p[1])).mean();
      },
      [](TensorList p) {
        return (cat({p[0], p[0] * 2}).matmul(p[1].t()).t() * p[2].unsqueeze(1)).cos().sum();
      }};
  for (const Function& loss : losses) CHECK(is_same_with_and_without_plans(loss, leaves()));
}

TEST_CASE("a loop that begins with an expanded gradient has the layout of its nodes") {
  const Tensor rows = wave({9, 33});
  CHECK(is_same_with_and_without_plans([&](TensorList p) { return ((rows + p[0]).t().tanh() * 3).sum(); },
                                       {wave(33).requires_grad_()}));
}

TEST_CASE("a dimension of one element has the same stride before and after binding") {
  const Plans plans(PlanMode::Auto);
  const auto body = [](const Tensor& x) {
    const Tensor turned = (x * 2).permute({0, 3, 1, 2});
    return turned.tanh();
  };
  const auto jitted = jit(body);
  const Tensor x = wave({2, 6, 6, 1}), expected = body(x);
  for (int call = 0; call < 3; ++call) {
    const Tensor result = jitted(x);
    CHECK(result.strides() == expected.strides());
  }
}

TEST_CASE("threads bind and run one plan at once, at more shapes than it keeps") {
  const Plans plans(PlanMode::Always);
  const Function function = [](TensorList x) { return ((x[0] * 3).tanh() * (x[0].exp() - 1)).sin(); };
  const OneBlock plan(function, wave(4));
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int64_t first = 2; first < 5; ++first) {
      threads.emplace_back([&, first] {
        for (int64_t turn = 0; turn < 40; ++turn) {
          const Tensor x = wave(first + turn % 12);
          wrong += equal(plan(x), function(x)) ? 0 : 1;
        }
      });
    }
  }
  CHECK(wrong == 0);
}
