// All that a plan may assume about one recorded call. Equal calls share one signature, so a record stores a
// pointer and a plan's key a number.
#pragma once

#include "core/ref.hpp"
#include "grad/passes/saved_values.hpp"

namespace eagre::engine {

struct Signature : core::RefCounted {
  /// An input that requires a gradient.
  struct Edge {
    uint32_t input = 0;
    bool is_contraction = false;  ///< Its gradient is one `contract_rows`, so such terms can be stacked.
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

/// The signature of a call whose results are the placeholders in `outputs`.
core::Ref<const Signature> signature_of(const ir::Call& call, ir::Outputs outputs);

}  // namespace eagre::engine
