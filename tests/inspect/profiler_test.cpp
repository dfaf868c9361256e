#include <algorithm>

#include "inspect/support.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

ProfileRow row_named(const std::vector<ProfileRow>& rows, const std::string& name) {
  const auto row = std::ranges::find(rows, name, &ProfileRow::name);
  return row == rows.end() ? ProfileRow() : *row;
}

}  // namespace

TEST_CASE("a profile counts calls, bytes and arithmetic by op and by cell") {
  const testing::FreshPlans plans(GENERATE(PlanMode::Always, PlanMode::Never));
  const testing::ThreadCount threads(GENERATE(1, 2));
  constexpr int64_t kRows = 256, kInner = 128, kColumns = 64, kSteps = 3;
  constexpr int64_t kFlops = kSteps * 2 * kRows * kInner * kColumns;
  const Tensor x = ones({kRows, kInner}, requires_grad()), weight = ones({kColumns, kInner}, requires_grad());

  Profiler profiler;
  for (int step = 0; step < kSteps; ++step) {
    cell("Net", [&] {
      const Tensor h = cell("layer", [&] { return linear(x, weight); });
      return testing::tanh_chain("block", testing::tanh_chain("block", h)).sum();
    }).backward();
  }
  profiler.stop();
  linear(x, weight);

  const std::vector<ProfileRow> ops = profiler.by_op(), cells = profiler.by_cell();
  CHECK(row_named(ops, "linear").calls == kSteps);
  CHECK(row_named(ops, "linear").flops == kFlops);
  CHECK(row_named(ops, "linear").bytes == kSteps * 4 * (x.numel() + weight.numel() + kRows * kColumns));
  CHECK(row_named(ops, "tanh").calls == kSteps * 16);
  for (const std::string pass : {"", "Gradients/"}) {
    CHECK(row_named(cells, pass + "Net").calls == kSteps);
    CHECK(row_named(cells, pass + "Net/block").calls == 2 * kSteps);
    CHECK(row_named(cells, pass + "Net/layer").flops == (pass.empty() ? kFlops : 2 * kFlops));
    CHECK(row_named(cells, pass + "Net").flops == row_named(cells, pass + "Net/layer").flops);
  }
  CHECK(row_named(cells, "Gradients").calls == kSteps);
  CHECK(std::ranges::is_sorted(ops, std::greater(), &ProfileRow::seconds));
  CHECK_THAT(profiler.table(1), ContainsSubstring("GFLOP/s  op\n") && ContainsSubstring("GFLOP/s  cell\n") &&
                                    ContainsSubstring("and " + std::to_string(ops.size() - 1) + " more"));
}

TEST_CASE("cells that share a plan keep their own names") {
  const testing::FreshPlans plans(PlanMode::Always);
  const Tensor loss = testing::tanh_chain("a", testing::tanh_chain("b", ones({8}, requires_grad()))).sum();
  const Profiler profiler;
  loss.backward();
  const ProfileRow a = row_named(profiler.by_cell(), "Gradients/a"),
                   b = row_named(profiler.by_cell(), "Gradients/b");
  CHECK((a.calls == 1 && b.calls == 1));
  CHECK((a.bytes > 0 && b.bytes > 0));
}

TEST_CASE("a long call of a cell counts once, however many are inside it") {
  const Tensor x = ones({1});
  const Profiler profiler({.max_trace_events = 0});
  const CellGuard outer("outer");
  for (int i = 0; i < 10'000; ++i) cell("inner", [&] { x.exp(); });
  CHECK(row_named(profiler.by_cell(), "outer").calls == 1);
  CHECK(row_named(profiler.by_cell(), "outer/inner").calls == 10'000);
}

TEST_CASE("profilers overlap, see in-place ops and optimisers, and outlast a failing op") {
  const Tensor x = ones({4}), weight = ones({4}, requires_grad());
  weight.sum().backward();
  optim::SGD optimizer({weight}, {.lr = 0.1});
  auto first = std::make_unique<Profiler>();
  x.add_(x.exp());
  const Profiler second;
  x.add_(x.exp());
  CHECK(row_named(first->by_op(), "add_").calls == 2);
  first.reset();
  CHECK_THROWS_AS(x.index_select(0, full({1}, 9, kInt64)), Error);
  optimizer.step();
  CHECK(row_named(second.by_op(), "add_").calls == 1);
  CHECK_THAT(second.table(), ContainsSubstring("SGD"));
}

TEST_CASE("a guard writes its trace at the end, and refuses a bad path at the start") {
  const testing::TemporaryFolder folder;
  const std::string path = folder.write("trace.json", "earlier");
  {
    const ProfileGuard guard(path);
    ones({2}).exp();
    CHECK(testing::contents_of(path) == "earlier");
  }
  CHECK_THAT(testing::contents_of(path), ContainsSubstring(R"("name":"exp")"));
  CHECK_THROWS_WITH(ProfileGuard(folder / "missing/trace.json"), ContainsSubstring("cannot write it"));
  CHECK_THROWS_WITH(Profiler().write_trace(folder / ""), ContainsSubstring("cannot write it"));
}

TEST_CASE("a profile names the implementation of each product and convolution") {
  const Profiler profiler;
  linear(ones({2, 3}), ones({4, 3}));
  conv2d(ones({8, 32, 20, 20}), ones({32, 32, 3, 3}));
  conv2d(ones({1, 1, 3, 3}, kFloat64), ones({1, 1, 3, 3}, kFloat64));
  CHECK(row_named(profiler.by_op(), "linear").implementations == std::vector<std::string>{"eagre:tiles"});
  const std::vector<std::string> used = row_named(profiler.by_op(), "convolution").implementations;
#ifdef __x86_64__  // Elsewhere oneDNN may have no kernel for the first.
  REQUIRE(used.size() == 2);
  CHECK(used[0].starts_with("onednn:"));
#endif
  CHECK(used.back() == "eagre:direct");
  CHECK_THAT(profiler.table(), ContainsSubstring("linear [eagre:tiles]"));
  const testing::TemporaryFolder folder;
  profiler.write_trace(folder / "trace.json");
  CHECK_THAT(testing::contents_of(folder / "trace.json"),
             ContainsSubstring(R"("implementation":"eagre:direct")"));
}
