// Every op of the table under `jit`.
#include <set>

#include "support/catch.hpp"
#include "support/op_table.hpp"
#include "transforms/close.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("jit gives the values and gradients of eager code for every op", "[long]") {
  // These need the values or the memory of an operand.
  const std::set<std::string> refused{
      "masked_select", "masked_scatter", "index by mask",      "nonzero",  "unique",
      "unique_all",    "unique_dim",     "unique_consecutive", "bincount", "repeat_interleave by counts",
      "as_strided"};
  for (const op_table::OpCase& op : op_table::cases()) {
    if (!op.is_sampled(8) || op.operands.empty() || refused.contains(op.name)) continue;
    INFO(op.name);
    const Tensors inputs = op.inputs();
    Tensors leaves;
    for (In input : inputs) {
      if (input.is_floating_point()) leaves.push_back(input.requires_grad_());
    }
    const auto with_gradients = [&](In result) {
      Tensors all{result};
      if (!op.differentiable()) return all;
      for (In gradient : autograd::grad(result, leaves, cos(result.detach()), false, false, true))
        all.push_back(gradient.defined() ? gradient : zeros({}));
      return all;
    };
    const Tensor traced = jit([&](const Tensors& arguments) { return op.run(arguments); })(inputs);
    CHECK(close(with_gradients(traced), with_gradients(op.run(inputs))));
  }
}
