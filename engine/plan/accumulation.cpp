#include "engine/plan/accumulation.hpp"

#include "eagre/ops.hpp"
#include "ir/recorder.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

// The sum of two values of one shape. It is only ever recorded, and saves neither.
struct Accumulated final : ir::Primitive {
  constexpr Accumulated() : Primitive("accumulated") {}

  void compute(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}
  void gradient(const ir::Backward& backward) const override {
    for (const size_t input : {0, 1}) {
      if (backward.wants(input)) backward.set(input, backward.dy());
    }
  }
};

Tensor add_in_place(const Tensor& sum, bool is_spare, const ir::Call& term) {
  const core::TensorImpl& header = core::impl(sum);
  const bool is_ours = is_spare && core::is_sole_owner(sum) &&
                       (header.contiguous || core::is_dense(header.sizes, header.strides));
  Tensor total = is_ours ? sum : clone(sum);
  core::impl(total).storage->forget_derived();
  term.primitive.accumulate(term, total);
  return total;
}

}  // namespace

Tensor accumulate(const Step& step, ir::Inputs inputs, Execution execution) {
  const ir::Call call{*step.primitive, step.attributes, inputs.from(1)};
  const bool is_spare = (step.spare & 1U) != 0;
  if (execution == Execution::Kernels) return add_in_place(inputs[0], is_spare, call);

  Tensor term;
  if (core::thread_state().interpreter != nullptr) {
    ops::apply(call, {&term, 1});
    return inputs[0] + std::move(term);
  }
  // The history is that of making the term and adding it, although the term is never made.
  call.primitive.infer(call, {&term, 1});
  ir::record(call, {&term, 1});
  Tensor total = core::placeholder_like(term);
  const std::array<const Tensor*, 2> terms{&inputs[0], &term};
  ir::record({ops::kPrimitive<Accumulated>, {}, {terms.data(), terms.size()}}, {&total, 1});
  const core::Override no_recording(core::thread_state().grad_enabled, false);
  core::adopt_memory(total, add_in_place(inputs[0], is_spare, call));
  return total;
}

}  // namespace eagre::engine
