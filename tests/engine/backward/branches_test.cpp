// Independent branches run side by side, which changes no bit.
#include <atomic>
#include <set>
#include <thread>

#include "eagre/jit.hpp"
#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

// Towers of products that are each too small to divide, on one input and with one weight in common.
struct Towers {
  Towers() {
    manual_seed(1);
    for (int i = 0; i < kTowers + 2; ++i) variables.push_back((randn({64, 64}) * 0.1).requires_grad_());
  }

  Tensor loss(bool has_cells) const {
    const Tensor input = variables[kTowers].tanh();
    std::vector<Tensor> losses;
    for (int i = 0; i < kTowers; ++i) {
      const auto tower = [&] {
        return linear(linear(linear(input, variables[i]).tanh(), variables.back()).sin(), variables[i])
            .square()
            .mean();
      };
      losses.push_back(has_cells ? cell("tower", tower) : tower());
    }
    return stack(losses).sum();
  }

  Tensor gradients(const Tensor& total) const { return stack(autograd::grad(total, variables)); }

  static constexpr int kTowers = 6;
  std::vector<Tensor> variables;
};

constexpr int kRepeats = kIsSanitized ? 3 : 30;

}  // namespace

TEST_CASE("branches of a backward pass give the bits of a pass in single file", "[threads]") {
  const ThreadCount threads(GENERATE(3, 16));
  const bool has_cells = GENERATE(false, true);
  const Towers towers;
  const Tensor expected = [&] {
    const Plans plans(PlanMode::Never);
    return towers.gradients(towers.loss(has_cells));
  }();
  for (int repeat = 0; repeat < kRepeats; ++repeat)
    REQUIRE(equal(towers.gradients(towers.loss(has_cells)), expected));
}

TEST_CASE("branches of a traced program give the same bits at every call", "[threads]") {
  const ThreadCount threads(GENERATE(3, 16));
  const Towers towers;
  const auto loss = jit([&] { return towers.loss(false); });
  const Tensor expected = towers.gradients(loss());
  for (int repeat = 0; repeat < kRepeats; ++repeat) REQUIRE(equal(towers.gradients(loss()), expected));
  CHECK(allclose(expected, towers.gradients(towers.loss(false)), 1e-4, 1e-6));
}

TEST_CASE("hooks among branches run on the calling thread, and their errors reach it", "[threads]") {
  const ThreadCount threads(3);
  const Towers towers;
  std::set<std::thread::id> hook_threads;
  bool throws = false;
  towers.variables[2].register_hook([&](const Tensor& /*gradient*/) {
    hook_threads.insert(std::this_thread::get_id());
    if (throws) throw std::runtime_error("from the hook");
  });
  for (int repeat = 0; repeat < kRepeats; ++repeat) towers.loss(true).backward();
  throws = true;
  CHECK_THROWS_WITH(towers.loss(true).backward(), "from the hook");
  CHECK(hook_threads == std::set{std::this_thread::get_id()});
}

TEST_CASE("a registered kernel in a traced program runs on the calling thread", "[threads]") {
  const ThreadCount threads(3);
  const Towers towers;
  std::atomic<int> elsewhere = 0;
  const auto copy =
      autograd::register_primitive({.name = "copy",
                                    .forward =
                                        [&, caller = std::this_thread::get_id()](TensorList inputs) {
                                          elsewhere += std::this_thread::get_id() == caller ? 0 : 1;
                                          return inputs[0].clone();
                                        },
                                    .backward = [](TensorList /*inputs*/, const Tensor& /*y*/,
                                                   const Tensor& dy) { return std::vector{dy}; }});
  const auto total = jit([&] {
    std::vector<Tensor> parts;
    parts.reserve(towers.variables.size());
    for (const Tensor& w : towers.variables) parts.push_back(copy({linear(linear(w, w), w)}));
    return stack(parts).sum();
  });
  for (int repeat = 0; repeat < kRepeats; ++repeat) total().backward();
  CHECK(elsewhere == 0);
}
