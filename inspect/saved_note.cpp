#include "inspect/saved_note.hpp"

#include "core/failure.hpp"
#include "ops/call_span.hpp"

namespace eagre::engine {

using core::text;

SavedNote::SavedNote(Record& record, size_t index) {
  const Signature& signature = record.signature();
  const Signature::Saved& slot = signature.saved[index];
  const SavedValue& saved = record.saved()[index];
  const auto output = slot.slot - std::ssize(signature.example->inputs);
  role = output < 0 ? text("input ", slot.slot) : "result";
  if (output >= 0 && signature.example->outputs.size() > 1) role += text(" ", output);
  if (!slot.is_array) return;

  const Dtype dtype =
      (output < 0 ? signature.example->inputs[slot.slot] : signature.example->outputs[output]).dtype();
  if (saved.value.defined()) {
    state = State::Held;
    type = text(dtype, saved.value.sizes());
    bytes = ops::bytes_touched(record.held(index));
  } else if (record.outcome().way == Outcome::Way::NotRun) {
    state = State::Recomputed;
    type = text(dtype);
  } else {
    state = State::Freed;
    const auto elements = static_cast<int64_t>(saved.freed_elements);
    type = text(elements, " x ", dtype);
    bytes = elements * static_cast<int64_t>(element_size(dtype));
  }
}

}  // namespace eagre::engine
