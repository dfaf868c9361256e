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
  Closing(Trace& trace, Programs* programs)
      : trace_(trace), arguments_(trace.arguments_.size()), programs_(programs) {}

  Outcome run(detail::Packed result) && {
    for (const Tensor& value : std::exchange(result.tensors, {})) exits_.push_back(&trace_.binding_of(value));
    outcome_.structure = std::move(result);
    outcome_.draws = std::move(trace_.early_draws_.draws);
    const std::vector<Independence> assumed = std::exchange(trace_.assumptions, {}).of_inputs();
    for (Input& input : trace_.inputs_)
      input.is_write_tracked = input.is_write_recorded && input.binding->value.requires_grad();
    trace_.restore_histories();
    unlink_placeholders();
    add_escaped();
    place_inputs();
    for (const Binding* exit : exits_) outcome_.function.results.push_back(result_for(*exit));
    add_writes();
    outcome_.function.assumed = renumbered(assumed);
    outcome_.function.program = program_for(arranged_outputs());
    return std::move(outcome_);
  }

 private:
  struct Output {
    const Binding* binding;
    bool is_tracked;
  };

  // Histories and bases hold placeholders too, so only without them does an owner show that one has escaped.
  void unlink_placeholders() {
    for (Binding& binding : trace_.bindings_) {
      if (core::has_data(binding.value) || is_outside(binding)) continue;
      core::TensorImpl& header = impl(binding.value);
      binding.is_tracked = static_cast<bool>(header.history);
      header.history = {};
      if (!header.base.defined()) continue;
      binding.is_stale = ops::is_stale_view(binding.value);
      binding.base = trace_.bindings_.find(std::exchange(header.base, Tensor()));
    }
  }

  // A placeholder of an interpreter around this trace.
  bool is_outside(const Binding& binding) const { return binding.input && *binding.input >= arguments_; }

  void add_escaped() {
    for (Binding& binding : trace_.bindings_) {
      if (core::has_data(binding.value) || is_outside(binding) || impl(binding.value).has_one_owner() ||
          trace_.depth_of(*binding.home) != 0)
        continue;
      exits_.push_back(&binding);
      outcome_.escaped.push_back(binding.value);
    }
  }

  // A tensor that only the trace still holds was made within it. For a program that serves one trace, it is a
  // constant.
  void place_inputs() {
    outcome_.captured.reserve(trace_.inputs_.size() - arguments_);
    for (size_t i = 0; i < trace_.inputs_.size(); ++i) {
      const Input& input = trace_.inputs_[i];
      const Tensor& value = input.binding->value;
      const bool is_temporary = i >= arguments_ && core::has_data(value) && impl(value).has_one_owner();
      if (!is_temporary) input.require_unchanged();
      if (!is_temporary && i >= arguments_) input.require_same_tensor();
      const Tensor& given = is_temporary && input.contents.defined() ? input.contents : value;
      const bool is_constant = is_temporary && programs_ == nullptr;
      constants_.push_back(is_constant ? core::alias(given) : Tensor());
      positions_.push_back(is_constant ? std::nullopt : std::optional(parameters_++));
      if (i >= arguments_ && !is_constant) outcome_.captured.push_back(given);
    }
  }

  std::optional<size_t> position_of(const Binding& binding) const {
    return binding.input ? positions_[*binding.input] : std::nullopt;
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
      const std::optional<size_t> position = position_of(*input.binding);
      if (!input.is_written || !position) continue;
      outcome_.function.writes.push_back(
          {*position, output_for(*input.binding, input.is_write_tracked), input.is_write_recorded});
    }
  }

  // An input without a position has become a constant.
  std::vector<Independence> renumbered(ArrayRef<Independence> assumed) const {
    std::vector<Independence> kept;
    for (const auto& [value, is_constant, variables] : assumed) {
      const std::optional<size_t> place = positions_[value];
      if (!place) continue;
      kept.push_back({*place, is_constant});
      for (const size_t variable : variables) {
        if (const std::optional<size_t> position = positions_[variable])
          kept.back().variables.push_back(*position);
      }
    }
    return kept;
  }

  // A program lists its differentiable outputs first.
  std::vector<Output> arranged_outputs() {
    std::vector<Output> arranged;
    std::vector<size_t> places(outputs_.size());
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
    TraceKey key = trace_.is_deferring_ ? trace_.ops_.key(8 * (trace_.inputs_.size() + outputs.size()))
                                        : key_of_graphs(trace_.manager_);
    for (const Input& input : trace_.inputs_) add_type(key, input.binding->value);
    for (const Output& output : outputs)
      key.push_back(trace_.is_deferring_ ? output.binding->id : int64_t{output.binding->node->id()});
    key.insert(key.end(), {trace_.inputs_.size(), outputs.size(), differentiable});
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
    ir::Builder closed(trace_.manager_.add_graph("jit"));
    for (size_t i = 0; i < constants_.size(); ++i) {
      values.push_back(constants_[i].defined()
                           ? closed.constant(std::move(constants_[i]))
                           : closed.parameter(core::placeholder_like(trace_.inputs_[i].binding->value)));
    }
    // A constant that a pass may fold has no other owner.
    trace_.release_tensors();
    closed.finish(autodiff::inline_body(closed, root.graph(), values));
    auto program = std::make_shared<const Program>(closed.graph(), types, differentiable);
    if (programs_ != nullptr) programs_->insert(std::move(key), program);
    return program;
  }

  Trace& trace_;
  size_t arguments_;
  Programs* programs_;
  Outcome outcome_;
  // The results, and then the placeholders that have escaped.
  core::SmallVector<const Binding*, 8> exits_;
  // For each input, its value if it is a constant, and otherwise its position among those of the program.
  core::SmallVector<Tensor, 32> constants_;
  core::SmallVector<std::optional<size_t>, 32> positions_;
  size_t parameters_ = 0;
  core::SmallVector<Output, 8> outputs_;
};

Trace::Outcome Trace::finish(detail::Packed result, Programs* programs) {
  return Closing(*this, programs).run(std::move(result));
}

}  // namespace eagre::engine
