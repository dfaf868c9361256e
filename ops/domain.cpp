#include "ops/domain.hpp"

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/traced.hpp"

namespace eagre::ops {
namespace {

struct Domain {
  void check(const Tensor& values, const Tensor& holds) const {
    if (all(holds).item<bool>()) return;
    const Tensor offenders = masked_select(values.detach(), logical_not(holds));
    fail(op, "expected ", expectation, ", got ", offenders[0].item());
  }

  std::string_view op, expectation;
};

// Inputs: a `Domain`, the values, and where they lie in it. The result is true.
struct CheckDomain final : Primitive {
  constexpr CheckDomain() : Primitive("check_domain", {.rule = Rule::None}) {}

  void infer(const Call& /*call*/, Outputs outputs) const override {
    outputs[0] = core::placeholder({}, kBool);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::unbox<Domain>(call.inputs[0]).check(call.inputs[1], call.inputs[2]);
    core::adopt_memory(outputs[0], core::constant(true, kBool));
  }
  bool batch(Batching& batching) const override {
    const int64_t rank = batching.call.inputs[2].dim();
    return batching.finish(batching.repeated(
        apply(*this, {}, batching.call.inputs[0], batching.aligned(1, rank), batching.aligned(2, rank))));
  }
};

}  // namespace

Tensor within_domain(std::string_view op, std::string_view expectation, const Tensor& values,
                     const Tensor& holds) {
  const Domain domain{op, expectation};
  if (is_traced(holds))
    return where(apply<CheckDomain>({}, core::box(std::make_shared<Domain>(domain)), values, holds), values,
                 false);
  domain.check(values, holds);
  return values;
}

}  // namespace eagre::ops
