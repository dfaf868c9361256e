#include "transforms/jit/traced_function.hpp"

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/record/recorder.hpp"
#include "ops/in_place.hpp"
#include "transforms/jit/invoke.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {
namespace {

// The graph takes its inputs to be separate values.
void require_unshared(TensorList inputs, size_t written) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i != written && inputs[written].is_alias_of(inputs[i]) &&
        ops::may_overlap(inputs[written], inputs[i])) {
      fail(
          "jit", "the function changes a tensor of shape ", inputs[written].sizes(),
          " in place, and is also given its memory as another argument or captured tensor; pass it once, and "
          "make any views inside");
    }
  }
}

void check_assumptions(ArrayRef<Independence> assumed, TensorList inputs) {
  core::SmallVector<Edge, 16> histories;
  for (const Tensor& input : inputs) histories.push_back(edge_of(input));
  require_independence(assumed, histories);
  // Within another trace, the histories stop short of where those of the real inputs lead.
  if (Trace* outer = Trace::innermost()) outer->assumptions.inherit(assumed, inputs);
}

}  // namespace

std::vector<Tensor> TracedFunction::operator()(std::vector<Tensor> inputs) const {
  if (!assumed.empty()) check_assumptions(assumed, inputs);
  for (const Write& write : writes) require_unshared(inputs, write.input);
  core::SmallVector<Tensor, 8> targets;
  for (const Write& write : writes) {
    targets.push_back(inputs[write.input]);
    // A record keeps its inputs as they were.
    if (is_grad_enabled()) inputs[write.input] = clone(inputs[write.input]);
  }
  std::vector<Tensor> outputs = invoke(program, inputs);
  for (size_t i = 0; i < writes.size(); ++i) {
    const AutoGradMode recording(writes[i].is_recorded);
    targets[i].copy_(outputs[writes[i].output]);
  }
  std::vector<Tensor> values;
  values.reserve(results.size());
  for (const size_t output : results) values.push_back(std::move(outputs[output]));
  return values;
}

}  // namespace eagre::engine
