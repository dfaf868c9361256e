#include <functional>

#include "inspect/support.hpp"
#include "support/catch.hpp"

using namespace eagre;
using testing::FreshPlans, testing::occurrences, testing::tanh_chain;

TEST_CASE("explain follows a cell from its first sighting to its cached plan") {
  const FreshPlans plans;
  const Tensor x = ones({2, 2, 2, 2, 2}, requires_grad());  // No other test compiles this rank.
  for (const std::string way : {"op by op", "from a newly compiled plan", "from a cached plan"}) {
    const Tensor loss = tanh_chain("steady", x).sum();
    const bool is_cached = way == "from a cached plan";
    CHECK_THAT(explain(loss), ContainsSubstring("steady: 8 ops\n  Will run " + way));
    loss.backward();
    const std::string words = explain(loss);
    CHECK_THAT(words, ContainsSubstring("steady: 8 ops\n  Ran " + way));
    CHECK(occurrences(words, "missed the cache because its structure is new") == (is_cached ? 0 : 2));
    CHECK(occurrences(words, "Fused into one loop: ") == (way == "op by op" ? 0 : 1));
  }
}

TEST_CASE("explain predicts the counters of stats, and changes neither them nor the gradient") {
  const FreshPlans plans(GENERATE(PlanMode::Auto, PlanMode::Always, PlanMode::Never));
  manual_seed(1);
  nn::LSTM lstm(4, 4);
  const Tensor table = randn({5, 4}, requires_grad());
  for (const int64_t length : {1, 6, 6, 3}) {
    const auto forward = [&] {
      return std::get<0>(lstm(table[arange(length) % 5].unsqueeze(1))).square().mean();
    };
    const Tensor loss = forward();
    const Stats before = stats();
    const std::string prediction = explain(loss);
    CHECK(explain(loss) == prediction);
    CHECK(stats().plan_cache_bytes == before.plan_cache_bytes);
    loss.backward();
    const int64_t planned = stats().planned_records - before.planned_records;
    const int64_t all = planned + stats().unplanned_records - before.unplanned_records;
    const std::string counts = std::to_string(planned) + " of " + std::to_string(all) + " recorded ops";
    CHECK_THAT(prediction, ContainsSubstring("Backward will run " + counts));
    CHECK_THAT(explain(loss), ContainsSubstring("Backward ran " + counts));
    CHECK(equal(table.grad(), autograd::grad(forward(), table)[0]));
    table.mutable_grad() = Tensor();
  }
}

TEST_CASE("explain names what made a cell miss the cache") {
  const FreshPlans plans(PlanMode::Always);
  const Tensor x = ones({4, 4}, requires_grad());
  const auto chain_then = [](const std::string& name, const Tensor& input, Tensor (*last)(const Tensor&)) {
    const CellGuard cell(name);
    Tensor y = input;
    for (int i = 0; i < 8; ++i) y = y.cos();
    return last(y);
  };
  chain_then("changing", x, &exp).sum().backward();
  CHECK_THAT(explain(chain_then("changing", x, &sin).sum()),
             ContainsSubstring("it has sin where that had exp"));
  CHECK_THAT(explain(chain_then("changing", ones({4, 4}, kFloat64).requires_grad_(), &exp).sum()),
             ContainsSubstring("input 0 of exp is float64 of rank 2, not float32 of rank 2"));
  CHECK_THAT(explain(chain_then("changing", ones({9, 7}, requires_grad()), &exp).sum()),
             ContainsSubstring("changing: 9 ops\n  Will run from a cached plan"));
  empty_cache();
  CHECK_THAT(explain(chain_then("changing", x, &exp).sum()), ContainsSubstring("its plan was dropped"));
  set_plan_mode(PlanMode::Never);
  CHECK_THAT(explain(chain_then("changing", x, &exp).sum()), ContainsSubstring("plans are turned off"));
}

TEST_CASE("explain counts each saved tensor once, before and after backward") {
  const Tensor weight = ones({32, 32}, requires_grad());
  const Tensor h = cell("layer", [&] {
    return matmul(ones({8, 32}, requires_grad()) + 1, weight.t()).exp();
  });
  const Tensor loss = (h * h).sum();
  const std::string totals = "2 tensors of 2.0 KiB, besides 1 parameter of 4.0 KiB";
  CHECK_THAT(explain(loss), ContainsSubstring("Saved for backward: " + totals));
  CHECK_THAT(explain(loss), ContainsSubstring("float32[8, 32]  result of exp in layer"));
  loss.backward();
  CHECK_THAT(explain(loss), ContainsSubstring("and since freed: " + totals));
  CHECK_THAT(explain(loss), ContainsSubstring("256 x float32  result of exp in layer"));
}

TEST_CASE("explain runs no hook, rule or recomputation") {
  int calls = 0;
  const Tensor x = ones({4}, requires_grad());
  const Tensor y = checkpoint([&calls, x] {
    ++calls;
    return x.exp().exp();
  });
  y.register_hook([&](const Tensor&) { ++calls; });
  const auto rule = [&](TensorList, TensorList, TensorList gradients) {
    ++calls;
    return gradients.vec();
  };
  const Tensor loss = autograd::custom_op(
                          "mine", y, [](TensorList in) { return std::vector{in[0] + 0}; }, rule)[0]
                          .sum();
  CHECK_THAT(explain(loss), ContainsSubstring("Checkpoints will recompute 2 more"));
  for (const GraphStage stage : {GraphStage::Recorded, GraphStage::Gradient, GraphStage::Plan})
    CHECK(graph_dot(loss, stage).starts_with("digraph {"));
  CHECK(calls == 1);
  loss.backward();
  CHECK(calls == 4);
}

TEST_CASE("explain claims no fusion for a pass that made a graph") {
  const FreshPlans plans(PlanMode::Always);
  const Tensor x = ones({4}, requires_grad());
  const Tensor loss = tanh_chain("twice", x).sum();
  autograd::grad(loss, x, {}, {}, true);
  CHECK_THAT(explain(loss), ContainsSubstring("create_graph") && !ContainsSubstring("Fused"));
}

TEST_CASE("a tensor without records has nothing to show") {
  CHECK_THROWS_WITH(explain(Tensor()), "explain: the tensor is undefined");
  CHECK_THROWS_WITH(explain(ones({2}).sum()), ContainsSubstring("explain: no op was recorded"));
  CHECK_THROWS_WITH(graph_dot(ones({2}, requires_grad()), GraphStage::Plan),
                    ContainsSubstring("graph_dot: no op was recorded"));
}
