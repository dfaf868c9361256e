// All that a plan may assume about one recorded call. Equal calls share one signature.
#pragma once

#include "core/ref.hpp"
#include "core/tensor_impl.hpp"
#include "grad/passes/saved_values.hpp"
#include "grad/rule.hpp"

namespace eagre::engine {

struct Signature : core::RefCounted {
  /// An input that requires a gradient.
  struct Edge {
    uint32_t input = 0;
    bool is_contraction = false;  ///< Its gradient is one `contract_rows`, so such terms can be stacked.
    bool is_accumulated = false;  ///< Its gradient is added to a sum without being made.
  };

  struct Saved : autodiff::SavedSlot {
    bool is_array = false;  ///< Elements, whose version matters, rather than a shape, integers or an object.
    bool is_freed = false;  ///< A backward pass that does not retain the graph takes it away.
    int32_t edge = -1;      ///< The edge of this input, if it has one.
  };

  void destroy() const { delete this; }
  size_t inputs() const { return example->inputs.size(); }

  const ir::Primitive* primitive = nullptr;
  ir::Attributes attributes;
  std::shared_ptr<const ir::CallExample> example;
  std::vector<Edge> edges;
  /// Exactly what the rule reads, inputs first.
  std::vector<Saved> saved;
  uint32_t saved_inputs = 0;
  uint32_t gradient_outputs = 0;
  uint64_t id = 0;           ///< Never reused.
  uint64_t fingerprint = 0;  ///< A hash that is the same in every process.
  std::vector<uint64_t> description;
};

/// Words that are equal just for calls with one signature.
using Description = core::SmallVector<uint64_t, 24>;

inline size_t description_length(const ir::Call& call, ir::Outputs outputs) {
  return 2 + call.attributes.size() + call.inputs.size() + outputs.size();
}

/// About how much memory a signature takes for each of them.
inline constexpr size_t kSignatureBytesPerWord = 300;

/// Gives `emit` each word. The caller may add one bit about the call, and through `source_of(input)` sixteen
/// about each input that has a history.
template <class SourceOf, class Emit>
[[gnu::always_inline]] inline void describe(const ir::Call& call, ir::Outputs outputs, bool mark,
                                            const SourceOf& source_of, const Emit& emit) {
  const auto type_of = [](const core::TensorImpl& value) {
    return 1U | static_cast<uint64_t>(value.kind) << 2U | static_cast<uint64_t>(value.dtype) << 4U |
           value.sizes.size() << 8U;
  };
  // The primitive comes first, since its address differs from process to process.
  emit(reinterpret_cast<uintptr_t>(&call.primitive));
  emit(uint64_t{mark} << 63U | call.attributes.size() << 32U | call.inputs.size());
  for (const int64_t attribute : call.attributes) emit(static_cast<uint64_t>(attribute));
  const core::TensorImpl& result = core::impl(outputs[0]);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const core::TensorImpl* input = core::TensorImpl::of(call.inputs[i]);
    uint64_t word = 0;
    if (input != nullptr) {
      word = type_of(*input);
      if (input->history) word |= 2U | uint64_t{source_of(*input)} << 16U;
      // Without elements, equal counts say nothing.
      if (call.primitive.traits().broadcasts &&
          (input->numel != result.numel || input->rank() != result.rank() || result.numel == 0))
        word |= uint64_t{autodiff::broadcast_dims_of(call.primitive, call.inputs[i], outputs[0])} << 32U;
    }
    emit(word);
  }
  for (const Tensor& output : outputs) emit(type_of(core::impl(output)));
}

/// The signature of a call whose results are the placeholders in `outputs`.
core::Ref<const Signature> signature_of(const ir::Call& call, ir::Outputs outputs);

}  // namespace eagre::engine
