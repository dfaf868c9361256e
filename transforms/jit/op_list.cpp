#include "transforms/jit/op_list.hpp"

#include <bit>

#include "core/tensor_impl.hpp"
#include "core/thread_state.hpp"

namespace eagre::engine {
namespace {

// An op is its primitive, its `Counts`, its `Settings`, its attributes, and an `Operand` for each input.
struct Counts {
  uint32_t inputs, results;
};

struct Settings {
  uint32_t attributes, is_recording;
};

struct Operand {
  enum class Kind : uint32_t { Nothing, Array, StoppedArray, Ints };  // NOLINT(performance-enum-size)

  Kind kind;
  int32_t number;  // The value, or how many integers follow.
};

}  // namespace

ValueId OpList::add(const ir::Call& call, const Read* reads, size_t results) {
  using enum Operand::Kind;
  const core::ThreadState& state = core::thread_state();
  if (state.scope != cells_.back().scope.get())
    cells_.push_back({words_.size(), core::Ref<core::Scope>::share(state.scope)});
  const auto write = [this](auto word) { words_.push_back(std::bit_cast<uint64_t>(word)); };
  write(&call.primitive);
  write(Counts{static_cast<uint32_t>(call.inputs.size()), static_cast<uint32_t>(results)});
  write(Settings{static_cast<uint32_t>(call.attributes.size()), uint32_t{state.grad_enabled}});
  for (const int64_t attribute : call.attributes) write(attribute);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const core::TensorImpl* input = core::TensorImpl::of(call.inputs[i]);
    if (input == nullptr) {
      write(Operand{Nothing, 0});
    } else if (input->kind == core::ValueKind::Array) {
      write(Operand{reads[i].is_stopped ? StoppedArray : Array, reads[i].value});
    } else {
      write(Operand{Ints, static_cast<int32_t>(input->sizes.size())});
      for (const int64_t integer : input->sizes) write(integer);
    }
  }
  return std::exchange(results_, results_ + static_cast<ValueId>(results));
}

void OpList::replay(TensorList inputs, Visitor visit) const {
  using enum Operand::Kind;
  std::vector<Tensor> results(results_);
  Tensor* next_result = results.data();
  const uint64_t* word = words_.data();
  const auto integers = [&](size_t count) {
    return IntArrayRef(reinterpret_cast<const int64_t*>(std::exchange(word, word + count)), count);
  };
  for (const CellEntry* cell = cells_.data(); word != words_.data() + words_.size();) {
    if (cell != &cells_.back() && words_.data() + cell[1].first_word == word) ++cell;
    const auto* primitive = std::bit_cast<const ir::Primitive*>(*word++);
    const auto counts = std::bit_cast<Counts>(*word++);
    const auto settings = std::bit_cast<Settings>(*word++);
    const IntArrayRef attributes = integers(settings.attributes);
    core::SmallVector<Tensor, 6> others(counts.inputs);
    core::SmallVector<const Tensor*, 6> operands;
    core::SmallVector<Read, 6> reads;
    for (Tensor& other : others) {
      const auto [kind, number] = std::bit_cast<Operand>(*word++);
      if (kind == Ints) other = core::ints(integers(number));
      operands.push_back(kind == Nothing || kind == Ints ? &other
                         : number < 0                    ? &inputs[~number]
                                                         : &results[number]);
      reads.push_back({number, kind == StoppedArray});
    }
    const core::Override in_cell(core::thread_state().scope, cell->scope.get());
    const core::Override recording(core::thread_state().grad_enabled, settings.is_recording != 0);
    visit({*primitive, attributes, {operands.data(), operands.size()}}, reads.data(),
          {std::exchange(next_result, next_result + counts.results), counts.results});
  }
}

}  // namespace eagre::engine
