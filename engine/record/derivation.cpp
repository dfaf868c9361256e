#include "engine/record/derivation.hpp"

#include "ops/elementwise/arithmetic.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using Operand = Formula::Operand;

// About this many operations on a strip in registers take as long as reading it from memory.
constexpr size_t kLongestFormula = 3;

// It lives as long as the handle of the result, and holds while neither array has been written.
struct Derivation final : core::History {
  void destroy() noexcept override { delete this; }

  Formula formula;
  Tensor source;
  uint32_t source_version = 0;
  uint32_t result_version = 0;
};

bool is_unwritten(const Tensor& tensor, uint32_t version) {
  const core::Storage& memory = *impl(tensor).storage;
  return memory.version() == version && !memory.is_exposed;
}

bool is_temporary(const ir::Call& call, size_t input) {
  return ((call.spare >> input) & 1U) != 0 && core::is_sole_owner(call.inputs[input]);
}

const Derivation* derivation_of_temporary(const ir::Call& call, size_t input) {
  if (!is_temporary(call, input)) return nullptr;
  const Tensor& value = call.inputs[input];
  const auto* known = static_cast<const Derivation*>(impl(value).derivation.get());
  const bool holds = known != nullptr && is_unwritten(value, known->result_version) &&
                     is_unwritten(known->source, known->source_version);
  return holds ? known : nullptr;
}

// Leaves and data are left out: they are written at every step, perhaps by other threads.
bool can_be_source(const Tensor& tensor) {
  const auto* origin = static_cast<const Origin*>(impl(owner_of(tensor)).history.get());
  return origin != nullptr && !origin->is_leaf() && core::Pin::can_hold(tensor);
}

bool is_same_array(const core::TensorImpl& a, const core::TensorImpl& b) {
  return a.data == b.data && a.sizes == b.sizes && a.strides == b.strides;
}

}  // namespace

bool try_save_formula(Record& record, size_t index, const ir::Call& call) {
  const Signature::Saved& slot = record.signature().saved[index];
  const Derivation* known = slot.is_array ? derivation_of_temporary(call, slot.slot) : nullptr;
  if (known == nullptr) return false;
  record.save_formula(index, known->formula, known->source);
  return true;
}

void begin_derivation(const Record& record, const ir::Call& call, const Tensor& result) {
  if (ops::arithmetic_of(call.primitive) == kernels::Arithmetic::None) return;
  Formula formula;
  Formula::Step step{.signature = core::Ref<const Signature>::share(&record.signature())};
  const Tensor* source = nullptr;
  Tensor number;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor* input = &call.inputs[i];
    if (input->dim() == 0) {
      number =
          core::constant(core::read_element(core::data<std::byte>(*input), input->dtype()), input->dtype());
      step.operands.push_back(Operand::Number);
      continue;
    }
    const Derivation* earlier = derivation_of_temporary(call, i);
    if (earlier != nullptr) {
      if (!formula.steps.empty() || earlier->formula.steps.size() == kLongestFormula) return;
      formula = earlier->formula;
      input = &earlier->source;
    } else if (is_temporary(call, i) || !can_be_source(*input)) {
      return;
    }
    if (source != nullptr && !is_same_array(impl(*source), impl(*input))) return;
    source = input;
    step.operands.push_back(earlier != nullptr ? Operand::Previous : Operand::Source);
  }
  formula.steps.push_back(std::move(step));
  if (number.defined()) formula.numbers.push_back(std::move(number));

  auto derivation = core::Ref<Derivation>::adopt(new Derivation);
  derivation->formula = std::move(formula);
  derivation->source = core::alias(*source);
  derivation->source_version = impl(*source).storage->version();
  impl(result).derivation = std::move(derivation);
}

void finish_derivation(const Tensor& result) {
  static_cast<Derivation&>(*impl(result).derivation).result_version = impl(result).storage->version();
}

}  // namespace eagre::engine
