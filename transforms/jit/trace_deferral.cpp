// A checked `jit` traces at every call, and nearly always finds a program that it has compiled. So a trace
// only lists its ops. It makes their records once a history is looked at, and their nodes once one is needed.
#include "grad/rule.hpp"
#include "ir/tracer.hpp"
#include "ops/apply.hpp"
#include "ops/elementwise/alike.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {
namespace {

using core::impl;

bool is_array(const Tensor& value) { return value.defined() && impl(value).kind == core::ValueKind::Array; }

}  // namespace

inline Trace::Listed Trace::list(const ir::Call& call, size_t results) {
  bool has_tracked_input = false;
  const ValueId first_result = ops_.add(call, results, [&](const Tensor& input) {
    const bool requires_grad = engine::requires_grad(input);
    const Binding& binding = binding_of(input);
    has_tracked_input |= requires_grad;
    return OpList::Read{binding.id, stops_gradient(binding, requires_grad)};
  });
  return {first_result, has_tracked_input};
}

bool Trace::try_defer(const ir::Call& call, ir::Outputs outputs) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].defined() && impl(call.inputs[i]).kind == core::ValueKind::Box) return false;
  }
  call.primitive.infer(call, outputs);
  auto [id, has_tracked_input] = list(call, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    Binding& binding = bind(outputs[i], nullptr, passes_gradient(call, outputs[i], has_tracked_input));
    binding.id = id++;
    if (binding.carries_gradient && i < autodiff::differentiable_outputs(call.primitive, outputs.size()))
      backlog_.owe(outputs[i]);
  }
  return true;
}

// Without records no write has been made, so no traced view is stale.
bool Trace::try_apply_to_alike(const ir::Call& call, const Tensor& model, Tensor& result) {
  // A captured view may be older than its base's history, and catching up with that closes the backlog.
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (impl(call.inputs[i]).base.defined()) refresh_view(call.inputs[i]);
  }
  if (!backlog_.is_open() || has_exposed_input_) return false;
  const auto [id, has_tracked_input] = list(call, 1);
  Binding* heir = nullptr;
  for (size_t i = 0; heir == nullptr && (call.spare >> i) != 0; ++i) {
    if (!ops::can_inherit(call, i, model) || !impl(call.inputs[i]).has_owners(2)) continue;
    if (Binding& spare = binding_of(call.inputs[i]); !spare.input) {
      heir = &spare;
      result = std::move(const_cast<Tensor&>(call.inputs[i]));
    }
  }
  if (heir == nullptr) {
    result = core::placeholder_like(model);
    heir = &bind(result, nullptr, false);
  }
  heir->id = id;
  heir->carries_gradient = passes_gradient(call, result, has_tracked_input);
  if (!heir->carries_gradient) {
    impl(result).history = {};
  } else if (!impl(result).history) {
    backlog_.owe(result);
  }
  return true;
}

void Trace::record(const ir::Call& call, ir::Outputs outputs) {
  if (!backlog_.is_open()) ir::record(call, outputs);
}

std::vector<Tensor> Trace::input_values() const {
  std::vector<Tensor> values;
  values.reserve(inputs_.size());
  for (const Input& input : inputs_) values.push_back(input.binding->value);
  return values;
}

// The records are made for stand-ins, since a placeholder may have served several results in turn.
void Trace::make_records() {
  const core::Override<core::ThreadState> own(core::thread_state(), {.interpreter = this, .trace = this});
  for (Input& input : inputs_) input.history = edge_of(input.binding->value);
  const size_t handed_out = bindings_.size();
  std::vector<Tensor> stand_ins;
  ops_.replay(input_values(), [&](const ir::Call& call, const OpList::Read* /*reads*/, ir::Outputs results) {
    call.primitive.infer(call, results);
    for (const Tensor& result : results) {
      bind(result, nullptr, false).id = static_cast<ValueId>(stand_ins.size());
      stand_ins.push_back(result);
    }
    if (ops::is_tracked(call)) ir::record(call, results);
  });
  for (size_t i = 0; i < handed_out; ++i) {
    if (!bindings_[i].input) set_history(bindings_[i].value, edge_of(stand_ins[bindings_[i].id]));
  }
}

void Trace::build_deferred() {
  backlog_.catch_up();
  manager_ = std::make_unique<ir::Manager>();
  root_ = std::make_unique<Frame>(*this, "jit");
  ir::Builder& builder = root_->builder;
  std::vector<ir::Node*> parameters, results;
  parameters.reserve(inputs_.size());
  for (const Input& input : inputs_)
    parameters.push_back(builder.parameter(core::placeholder_like(input.binding->value)));
  const auto node_for = [&](ValueId id) { return id < 0 ? parameters[~id] : results[id]; };
  ops_.replay(input_values(), [&](const ir::Call& call, const OpList::Read* reads, ir::Outputs outputs) {
    builder.label.scope = core::Ref<core::Scope>::share(core::thread_state().scope);
    ir::Nodes inputs;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Tensor& input = call.inputs[i];
      if (!is_array(input)) {
        inputs.push_back(input.defined() ? builder.constant(input) : nullptr);
        continue;
      }
      ir::Node* node = node_for(reads[i].value);
      inputs.push_back(reads[i].is_stopped ? stopped(builder, node, input) : node);
    }
    const ir::Nodes made = ir::add_application(builder, call, inputs, outputs);
    if (call.primitive.traits().may_draw()) made[0]->has_effect = true;
    results.insert(results.end(), made.begin(), made.end());
  });
  for (size_t i = 0; i < bindings_.size(); ++i) bindings_[i].node = node_for(bindings_[i].id);
}

}  // namespace eagre::engine
