#include "engine/record/formula.hpp"

#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

template <class Value, class NumberAt, class Apply>
Value follow(const Formula& formula, const Value& source, const NumberAt& number_at, const Apply& apply) {
  Value previous{};
  size_t numbers = 0;
  for (const Formula::Step& step : formula.steps) {
    core::SmallVector<Value, 2> operands;
    for (const Formula::Operand operand : step.operands) {
      const bool is_number = operand == Formula::Operand::Number;
      operands.push_back(is_number ? number_at(numbers++)
                                   : (operand == Formula::Operand::Source ? source : previous));
    }
    previous = apply(*step.signature, operands);
  }
  return previous;
}

}  // namespace

Tensor Formula::evaluate(const Tensor& source) const {
  return follow(
      *this, source, [&](size_t index) { return numbers[index]; },
      [](const Signature& op, TensorList operands) {
        const std::array inputs{&operands.front(), &operands.back()};
        Tensor result;
        ops::evaluate({*op.primitive, op.attributes, {inputs.data(), operands.size()}}, {&result, 1});
        return result;
      });
}

ir::Node* Formula::build(ir::Builder& builder, ir::Node& source) const {
  return follow(
      *this, &source,
      [&](size_t index) { return builder.parameter(core::placeholder_like(numbers[index]), "number"); },
      [&](const Signature& op, ArrayRef<ir::Node*> operands) {
        return builder.apply(*op.primitive, op.attributes, operands, op.example);
      });
}

std::vector<uint64_t> Formula::description() const {
  std::vector<uint64_t> key{steps.size()};
  for (const Step& step : steps) {
    key.push_back(step.signature->id);
    for (const Operand operand : step.operands) key.push_back(static_cast<uint64_t>(operand));
  }
  return key;
}

}  // namespace eagre::engine
