// Closes a trace: what it has read and written becomes the inputs and outputs of a program.
#include <algorithm>

#include "eagre/autograd.hpp"
#include "grad/passes/inliner.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {

using core::impl;

class Trace::Closing {
 public:
  Closing(Trace& trace, ArrayRef<const Binding*> results, Programs* programs)
      : trace_(trace), arguments_(trace.arguments_.size()), programs_(programs), exits_(results) {}

  Outcome run(detail::Packed structure) && {
    outcome_.structure = std::move(structure);
    outcome_.draws = std::move(trace_.early_draws_.draws);
    outcome_.takes_gradients = trace_.takes_gradients_;
    outcome_.compares_arguments = trace_.compares_arguments_;
    for (Input& input : trace_.inputs_)
      input.is_write_tracked = input.is_write_recorded && input.binding->value.requires_grad();
    trace_.restore_histories();
    unlink_placeholders();
    add_escaped();
    place_inputs();
    outcome_.function.results.reserve(exits_.size());
    for (const Binding* exit : exits_) outcome_.function.results.push_back(result_for(*exit));
    add_writes();
    outcome_.function.program = program_for(arranged_outputs());
    return std::move(outcome_);
  }

 private:
  struct Output {
    const Binding* binding;
    bool is_tracked;
  };
  using Outputs = core::SmallVector<Output, 8>;

  // Histories and bases hold placeholders too, so only without them does an owner show that one has escaped.
  void unlink_placeholders() {
    for (size_t i = 0; i < trace_.bindings_.size(); ++i) {
      Binding& binding = trace_.bindings_[i];
      if (is_captured(binding)) continue;
      core::TensorImpl& header = impl(binding.value);
      binding.is_tracked = static_cast<bool>(header.history);
      header.history = {};
      if (!header.base.defined()) continue;
      binding.is_stale = ops::is_stale_view(binding.value);
      binding.base = trace_.bindings_.find(std::exchange(header.base, Tensor()));
    }
  }

  // It may be a placeholder of an interpreter around this trace.
  bool is_captured(const Binding& binding) const { return binding.input && *binding.input >= arguments_; }

  void add_escaped() {
    for (size_t i = 0; i < trace_.bindings_.size(); ++i) {
      const Binding& binding = trace_.bindings_[i];
      if (is_captured(binding) || binding.home != nullptr || impl(binding.value).has_one_owner()) continue;
      exits_.push_back(&binding);
      outcome_.escaped.push_back(binding.value);
    }
  }

  // A tensor that only the trace still holds was made within it. For a program that serves one trace, it is a
  // constant.
  void place_inputs() {
    outcome_.captured.reserve(trace_.inputs_.size());  // A call puts the arguments in front.
    uint32_t parameters = 0;
    for (Input& input : trace_.inputs_) {
      const Tensor& value = input.binding->value;
      if (!is_captured(*input.binding)) {
        input.position = parameters++;
        continue;
      }
      const bool is_temporary = core::has_data(value) && impl(value).has_one_owner();
      if (!is_temporary) {
        input.require_unchanged();
        input.require_same_tensor();
      }
      const Tensor& given = is_temporary && input.contents.defined() ? input.contents : value;
      if (is_temporary && programs_ == nullptr) {
        constants_.push_back(core::alias(given));
      } else {
        input.position = parameters++;
        outcome_.captured.push_back(given);
      }
    }
  }

  std::optional<size_t> position_of(const Binding& binding) const {
    return binding.input ? trace_.inputs_[*binding.input].position : std::nullopt;
  }

  static const Binding& root_of(const Binding& binding) {
    return binding.base == nullptr ? binding : *binding.base;
  }

  size_t output_for(const Binding& binding, bool is_tracked) {
    const size_t index = std::ranges::find(outputs_, &binding, &Output::binding) - outputs_.begin();
    if (index == outputs_.size()) outputs_.push_back({&binding, is_tracked});
    return index;
  }

  // A view is made again from its base, unless nothing could tell it from a tensor of its own.
  TracedFunction::Result result_for(const Binding& exit) {
    const Binding* source = &root_of(exit);
    const core::Shape strides = ops::shown_strides(exit.value);
    const auto shares_base = [&](const Binding* other) {
      return other != &exit && &root_of(*other) == source;
    };
    if (source != &exit && !position_of(*source) && !exit.is_stale &&
        core::is_dense(impl(exit.value).sizes, strides) && std::ranges::none_of(exits_, shares_base))
      source = &exit;

    const std::optional<size_t> input = position_of(*source);
    TracedFunction::Result result{input.has_value(), input ? *input : output_for(*source, source->is_tracked),
                                  ops::shown_strides(source->value)};
    if (source != &exit) {
      result.view = {impl(exit.value).sizes, core::Shape(ops::traced_geometry(exit.value)),
                     impl(exit.value).is_untracked_view, exit.value.dtype()};
    }
    return result;
  }

  // The new value of each input that is written and that the caller can see.
  void add_writes() {
    for (const Input& input : trace_.inputs_) {
      if (!input.is_written || !input.position) continue;
      outcome_.function.writes.push_back(
          {*input.position, output_for(*input.binding, input.is_write_tracked), input.is_write_recorded});
    }
  }

  // A program lists its differentiable outputs first.
  Outputs arranged_outputs() {
    Outputs arranged;
    core::SmallVector<size_t, 8> places(outputs_.size());
    for (const bool is_tracked : {true, false}) {
      for (size_t i = 0; i < outputs_.size(); ++i) {
        if (outputs_[i].is_tracked != is_tracked) continue;
        places[i] = arranged.size();
        arranged.push_back(outputs_[i]);
      }
    }
    for (TracedFunction::Write& write : outcome_.function.writes) write.output = places[write.output];
    for (TracedFunction::Result& result : outcome_.function.results) {
      if (!result.is_input) result.index = places[result.index];
    }
    return arranged;
  }

  std::shared_ptr<const Program> program_for(ArrayRef<Output> outputs) {
    const auto differentiable = static_cast<size_t>(std::ranges::count(outputs, true, &Output::is_tracked));
    TraceKey& key = trace_.ops_.close();
    key.append({uint64_t{trace_.is_deferring()}, trace_.inputs_.size(), outputs.size(), differentiable});
    for (const Input& input : trace_.inputs_) ir::add_type(key, input.binding->value);
    for (const Output& output : outputs)
      key.push_back(trace_.is_deferring() ? output.binding->id : int64_t{output.binding->node->id()});
    if (!trace_.is_deferring()) add_graphs(key, *trace_.manager_);
    if (programs_ != nullptr) {
      if (std::shared_ptr<const Program> known = programs_->find(key)) return known;
    }

    ir::Builder& root = trace_.builder();
    ir::Nodes nodes, values;
    std::vector<Tensor> types;
    for (const Output& output : outputs) {
      nodes.push_back(output.binding->node);
      types.push_back(output.binding->value);
    }
    root.finish(root.tuple(nodes));
    ir::Builder closed(trace_.manager_->add_graph("jit"));
    Tensor* constant = constants_.data();
    for (const Input& input : trace_.inputs_) {
      values.push_back(input.position ? closed.parameter(core::placeholder_like(input.binding->value))
                                      : closed.constant(std::move(*constant++)));
    }
    // A constant that a pass may fold has no other owner.
    trace_.release_tensors();
    closed.finish(autodiff::inline_body(closed, root.graph(), values));
    auto program = std::make_shared<const Program>(closed.graph(), types, differentiable);
    if (programs_ != nullptr) programs_->insert(key, program);
    return program;
  }

  Trace& trace_;
  size_t arguments_;
  Programs* programs_;
  Outcome outcome_;
  // The results, and then the placeholders that have escaped.
  core::SmallVector<const Binding*, 8> exits_;
  // The values of the inputs that have no position.
  std::vector<Tensor> constants_;
  Outputs outputs_;
};

Trace::Outcome Trace::finish(detail::Packed structure, ArrayRef<const Binding*> results, Programs* programs) {
  return Closing(*this, results, programs).run(std::move(structure));
}

}  // namespace eagre::engine
