#include "grad/absence.hpp"

#include "ir/tracer.hpp"
#include "ops/apply.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::Node;

// The first input. The second is there only to be absent, which makes any application absent.
struct IfPresent final : ir::Primitive {
  constexpr IfPresent() : Primitive("if_present") {}

  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    core::adopt_memory(outputs[0], call.inputs[0]);
  }
  void gradient(const ir::Backward& backward) const override {
    backward.set(0, ops::apply<IfPresent>({}, backward.dy(), backward.inputs[1]));
  }
};

}  // namespace

Node* if_present(Builder& builder, Node* value, Node* witness) {
  const Tensor type = ir::example_of(value->example);
  const ir::CallExample example{{type, ir::example_of(witness->example)}, {type}};
  return builder.apply(ops::kPrimitive<IfPresent>, {}, {value, witness},
                       std::make_shared<ir::CallExample>(example));
}

Node* or_zeros(Builder& builder, Node* gradient, const Tensor& example) {
  if (!gradient->may_be_absent) return gradient;
  ir::Tracer tracer(builder);
  const Tensor zeros = ops::full_of(core::ints(example.sizes()), 0, example.dtype());
  return builder.sum(gradient, tracer.node_of(zeros));
}

ir::NodePass drop_certain_witness() {
  return {"drop_certain_witness", ir::NodeKind::Apply, &ops::kPrimitive<IfPresent>,
          [](Node& node, Builder& /*builder*/) {
            return node.input(1)->may_be_absent ? nullptr : node.input(0);
          }};
}

}  // namespace eagre::autodiff
