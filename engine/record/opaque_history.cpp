#include "engine/record/opaque_history.hpp"

#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

// It is only ever recorded. Inputs: a leaf, so that there is a record even without sources, and the sources.
// Attributes: the `HiddenBy`.
struct Opaque final : ir::Primitive {
  constexpr Opaque() : Primitive("opaque", {.rule = ir::Rule::Late, .reads_inputs = 0}) {}

  void compute(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}
  void gradient(const ir::Backward& backward) const override {
    if (backward.attributes[0] == static_cast<int64_t>(HiddenBy::CustomRule)) {
      fail(
          "custom_op",
          "cannot differentiate a gradient that the rule did not compute from its arguments in recorded ops; "
          "do not read values that forward put aside, or through item or data_ptr, unless from a detach(); "
          "for a gradient of zero, return an undefined tensor");
    }
    fail("grad",
         "a gradient taken inside vmap, a traced scan or a traced recursion cannot go back through a sample, "
         "a row or a recursive call to what that was computed from; detach() it, or take the gradient "
         "outside");
  }
};

}  // namespace

void record_opaque(Tensor& value, TensorList sources, HiddenBy cause) {
  const Tensor leaf = core::placeholder({}, kFloat32).requires_grad_();
  core::SmallVector<const Tensor*, 8> inputs{&leaf};
  for (const Tensor& source : sources) inputs.push_back(&source);
  ir::record({ops::kPrimitive<Opaque>, static_cast<int64_t>(cause), {inputs.data(), inputs.size()}},
             {&value, 1});
}

}  // namespace eagre::engine
