#include "transforms/jit/op_list.hpp"

namespace eagre::engine {

void OpList::replay(TensorList inputs, Visitor visit) const {
  using enum Kind;
  std::vector<Tensor> results(results_);
  Tensor* next_result = results.data();
  const uint64_t* word = words_.data();
  const auto integers = [&](size_t count) {
    return IntArrayRef(reinterpret_cast<const int64_t*>(std::exchange(word, word + count)), count);
  };
  const CellEntry* cell = cells_.data();
  for (size_t op = 0; op < ops_; ++op) {
    if (cell != &cells_.back() && cell[1].first_op == op) ++cell;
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
