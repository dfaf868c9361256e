#include <cstdlib>

#include "inspect/support.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace eagre;
using testing::occurrences, testing::tanh_chain;

namespace {

Tensor small_loss() {
  const CellGuard outer("Net");
  const Tensor y = cell("wave", [] { return ones({2, 3}, requires_grad()).sin().exp(); });
  return y.sum();
}

}  // namespace

TEST_CASE("the three stages print with their cells and saved tensors") {
  const Tensor loss = small_loss();
  CHECK(graph_text(loss, GraphStage::Recorded) ==
        "graph recorded(saved_leaf_1) {\n"
        "  # saved_leaf_1: float32[2, 3], 24 B\n"
        "  sin_1 = sin(saved_leaf_1)  # Net/wave\n"
        "  # saved_exp_1: float32[2, 3], 24 B\n"
        "  saved_exp_1 = exp(sin_1)  # Net/wave\n"
        "  sum_1 = sum<3, 3>(saved_exp_1)  # Net\n"
        "  v1 = (sum_1)\n"
        "  return v1\n"
        "}\n");
  const std::string raw = graph_text(loss, GraphStage::Gradient);
  CHECK_THAT(raw,
             ContainsSubstring("= cos(saved_leaf_1)  # Gradients/Net/wave") && !ContainsSubstring("@fused"));
  CHECK_THAT(graph_text(loss, GraphStage::Plan), ContainsSubstring("= @fused("));
}

TEST_CASE("a drawing has a cluster for each call of a cell, and marks saved tensors and fused loops") {
  const Tensor loss = small_loss();
  for (const GraphStage stage : {GraphStage::Recorded, GraphStage::Gradient, GraphStage::Plan}) {
    const std::string dot = graph_dot(loss, stage);
    const std::string outer = stage == GraphStage::Recorded ? "Net" : "Gradients/Net";
    CHECK(occurrences(dot, "{ label=\"" + outer + "\";") == 1);
    CHECK(occurrences(dot, "{ label=\"wave\";") == 1);
    CHECK(occurrences(dot, R"(float32[2, 3]\n24 B", fillcolor="#ffe9a8")") == 2);
    CHECK(occurrences(dot, "one loop") == (stage == GraphStage::Plan ? 1 : 0));
  }
}

TEST_CASE("a drawing joins the segments of a pass") {
  const Tensor loss = tanh_chain("second", tanh_chain("first", ones({2}, requires_grad()))).sum();
  CHECK(occurrences(graph_text(loss, GraphStage::Plan), "# Segment ") == 3);
  const std::string dot = graph_dot(loss, GraphStage::Plan);
  CHECK(occurrences(dot, "label=\"d_") == 2);  // Only the seed of the loss and the gradient of the leaf.
  CHECK(occurrences(dot, " -> ") == occurrences(dot, " [label=") - 1);  // A tree, in one piece.
}

TEST_CASE("EAGRE_DUMP_IR writes a program before and after each pass") {
  const testing::FreshPlans plans(PlanMode::Always);
  const testing::TemporaryFolder folder;
  const auto backward_dumping_to = [](const std::string& path) -> std::string {
    setenv("EAGRE_DUMP_IR", path.c_str(), 1);
    std::string failure;
    try {
      small_loss().backward();
    } catch (const Error& error) {
      failure = error.what();
    }
    unsetenv("EAGRE_DUMP_IR");
    return failure;
  };
  CHECK_THAT(backward_dumping_to(folder.write("file", "")), ContainsSubstring("cannot make this folder"));
  CHECK(backward_dumping_to(folder / "ir").empty());

  const auto dumped = [&](const std::string& ending) {
    std::string all;
    for (const auto& file : std::filesystem::directory_iterator(folder / "ir")) {
      if (file.path().string().ends_with(ending)) all += testing::contents_of(file.path());
    }
    return all;
  };
  CHECK_THAT(dumped("-00-input.txt"), ContainsSubstring("= cos(") && !ContainsSubstring("@fused"));
  CHECK_THAT(dumped("-fuse_loops.txt"), ContainsSubstring("@fused"));
  CHECK_THAT(dumped("-fuse_loops.dot"), ContainsSubstring("one loop"));
}
