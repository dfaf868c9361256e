#include "engine/record/signature.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "core/hash.hpp"
#include "grad/dfunctor.hpp"
#include "ir/tracer.hpp"
#include "ops/product/product.hpp"

namespace eagre::engine {
namespace {

using core::Ref;

// Bounds the table, counted in words of description. A model needs a few thousand.
// Cell graphs keep their own signatures alive when the table starts afresh.
constexpr size_t kTableWords = size_t{1} << 16U;

// Differentiates the call alone, with every gradient wanted, to see what its rule reads and makes.
std::vector<autodiff::SavedSlot> inspect_rule(Signature& signature) {
  const ir::CallExample& example = *signature.example;
  ir::Manager manager;
  ir::Builder builder(manager.add_graph("op"));
  ir::Nodes inputs;
  for (const Tensor& input : example.inputs) inputs.push_back(builder.parameter(input));
  std::vector<uint8_t> wanted(inputs.size());
  for (const Signature::Edge& edge : signature.edges) wanted[edge.input] = 1;
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = example.inputs[i].defined() ? inputs[i] : nullptr;
  ir::Nodes outputs = builder.results(
      builder.apply(*signature.primitive, signature.attributes, inputs, signature.example), example);
  outputs.resize(signature.gradient_outputs);
  builder.finish(builder.tuple(outputs));

  ir::FuncGraph& gradient = autodiff::gradient_graph(builder.graph(), wanted);
  manager.drop_unreachable(gradient);
  for (size_t i = 0; i < signature.edges.size(); ++i) {
    const ir::Node& term = *gradient.output()->input(i);
    signature.edges[i].is_contraction = term.applies(ops::contract_rows_primitive());
    signature.edges[i].is_accumulated =
        term.kind == ir::NodeKind::Apply && term.primitive->traits().accumulates;
  }
  return autodiff::values_read(gradient);
}

std::vector<autodiff::SavedSlot> every_slot(const ir::CallExample& example) {
  std::vector<autodiff::SavedSlot> slots;
  for (size_t slot = 0; slot < example.inputs.size() + example.outputs.size(); ++slot) {
    if (slot >= example.inputs.size() || example.inputs[slot].defined())
      slots.push_back({.slot = static_cast<int32_t>(slot)});
  }
  return slots;
}

// A missing or faulty rule is no fault until a backward pass needs it, and fails again there. That pass may
// also want less of the rule, or have the memory that is lacking now, so everything is kept for it.
std::vector<autodiff::SavedSlot> slots_to_save(Signature& signature) {
  try {
    return inspect_rule(signature);
  } catch (const std::exception&) {
    return every_slot(*signature.example);
  }
}

void list_saved(Signature& signature, const std::vector<autodiff::SavedSlot>& slots) {
  const ir::Traits& traits = signature.primitive->traits();
  for (const autodiff::SavedSlot& slot : slots) {
    const bool is_input = slot.slot < std::ssize(signature.example->inputs);
    const size_t index = is_input ? slot.slot : slot.slot - signature.inputs();
    const core::ValueKind kind =
        core::impl((is_input ? signature.example->inputs : signature.example->outputs)[index]).kind;
    Signature::Saved saved{slot};
    if (traits.rule == ir::Rule::Late && kind == core::ValueKind::Array)
      saved.reads_data =
          ((is_input ? traits.reads_inputs : traits.reads_outputs) >> std::min<size_t>(index, 31) & 1U) != 0;
    saved.is_array = saved.reads_data && kind == core::ValueKind::Array;
    saved.is_freed = saved.reads_data && kind != core::ValueKind::Ints;
    const auto edge = std::ranges::lower_bound(signature.edges, index, {}, &Signature::Edge::input);
    if (is_input && edge != signature.edges.end() && edge->input == index)
      saved.edge = static_cast<int32_t>(edge - signature.edges.begin());
    signature.saved.push_back(saved);
    signature.saved_inputs += is_input ? 1 : 0;
  }
}

Ref<const Signature> make_signature(const ir::Call& call, ir::Outputs outputs,
                                    ArrayRef<uint64_t> description) {
  static std::atomic<uint64_t> next_id = 0;
  const auto example = std::make_shared<ir::CallExample>();
  Ref<Signature> signature = Ref<Signature>::adopt(new Signature);
  for (uint32_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor& input = call.inputs[i];
    // The object of a late rule may be a user's closure, which no cache may keep alive.
    const bool is_late = input.defined() && call.primitive.traits().rule == ir::Rule::Late;
    example->inputs.push_back(is_late ? core::placeholder_like(input) : ir::example_of(input));
    if (input.defined() && core::impl(input).history) signature->edges.push_back({i});
  }
  for (const Tensor& output : outputs) example->outputs.push_back(core::placeholder_like(output));
  signature->primitive = &call.primitive;
  signature->attributes = call.attributes;
  signature->example = example;
  signature->gradient_outputs = autodiff::differentiable_outputs(call.primitive, outputs.size());
  signature->id = next_id++;
  signature->fingerprint =
      core::mix(std::hash<std::string_view>()(call.primitive.name()), core::hash_of(description.slice(1)));
  signature->description = description.vec();
  list_saved(*signature, slots_to_save(*signature));
  return signature;
}

class SignatureTable {
 public:
  Ref<const Signature> find(const ir::Call& call, ir::Outputs outputs, ArrayRef<uint64_t> description,
                            uint64_t hash) {
    {
      const std::scoped_lock lock(mutex_);
      const auto found = entries_.find(hash);
      if (found != entries_.end() && found->second->description == description) return found->second;
    }
    Ref<const Signature> signature = make_signature(call, outputs, description);
    const std::scoped_lock lock(mutex_);
    if (words_ > kTableWords) {
      entries_.clear();
      words_ = 0;
    }
    words_ += description.size();
    return entries_[hash] = std::move(signature);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, Ref<const Signature>> entries_;
  size_t words_ = 0;
};

// Never destroyed, so that ops work in static destructors.
SignatureTable& table() {
  static auto* const instance = new SignatureTable;
  return *instance;
}

}  // namespace

Ref<const Signature> signature_of(const ir::Call& call, ir::Outputs outputs) {
  Description description;
  describe(
      call, outputs, false, [](const core::TensorImpl& /*input*/) { return uint16_t{0}; },
      [&](uint64_t word) { description.push_back(word); });
  return table().find(call, outputs, description, core::hash_of(description));
}

}  // namespace eagre::engine
