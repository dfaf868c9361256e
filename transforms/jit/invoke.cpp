#include "transforms/jit/invoke.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "eagre/ops.hpp"
#include "engine/record/exposed_memory.hpp"
#include "engine/record/recorder.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using core::RandomTape;

// What the record of a call keeps for its gradient. A call that an interpreter has seen has only the program.
struct Invocation {
  std::shared_ptr<const Program> program;
  std::shared_ptr<const SplitProgram> split;
  std::vector<Tensor> residuals;
  std::vector<RandomState> draws;
  // That of the inputs, in which residuals may lie.
  core::SmallVector<core::Ref<core::Storage>, 32> memory;
};

// If the address of an input has been taken since the call, only the record still has its old elements.
bool has_intact_residuals(const Invocation& invocation) {
  return std::ranges::none_of(invocation.memory,
                              [](const auto& storage) -> bool { return storage->is_exposed; });
}

// Outputs may share memory with inputs, residuals, constants or each other, and a user may write to them.
void run_plan(const Plan& plan, Frame& frame, size_t outputs) {
  const core::Override no_recording(core::thread_state().grad_enabled, false);
  execute(plan, frame);
  for (Tensor& output : std::span(frame).first(outputs)) {
    if (output.defined() && !core::is_sole_owner(output)) output = clone(output);
  }
}

void run_backward_plan(const ir::Backward& backward, const Flags& seeded, const Flags& wanted) {
  const Tensor& box = backward.inputs[0];
  auto& invocation = core::unbox<Invocation>(box);
  const std::shared_ptr<const Plan> plan = invocation.split->backward(seeded, wanted);
  Frame frame;
  frame.reserve(plan->slots + plan->results.size());
  std::ranges::copy_if(backward.output_gradients, std::back_inserter(frame), &Tensor::defined);
  // Unless the graph is retained, each residual is freed at its last use.
  const bool is_last_pass = impl(box).has_one_owner();
  for (Tensor& residual : invocation.residuals)
    frame.push_back(is_last_pass ? std::move(residual) : Tensor(residual));
  execute(*plan, frame);
  for (size_t input = 0, item = 0; input < wanted.size(); ++input) {
    if (wanted[input] != 0) backward.set(input + 1, std::move(frame[item++]));
  }
}

void run_gradient_program(const ir::Backward& backward, const Flags& seeded, const Flags& wanted) {
  auto& invocation = core::unbox<Invocation>(backward.inputs[0]);
  const bool is_traced = core::thread_state().interpreter != nullptr;
  const bool has_drawn = invocation.program->is_random() || !invocation.draws.empty();
  if (has_drawn && (is_traced || !invocation.split)) {
    fail(
        "grad",
        "inside jit or vmap, cannot differentiate control flow or a compiled call that draws random numbers; "
        "draw them outside it, and pass them in");
  }
  const auto gradient = invocation.program->gradient(seeded, wanted, is_traced);
  std::vector<Tensor> inputs;
  std::ranges::copy_if(backward.output_gradients, std::back_inserter(inputs), &Tensor::defined);
  inputs.insert(inputs.end(), backward.inputs.begin() + 1, backward.inputs.end());
  const RandomTape tape(invocation.draws, RandomTape::Mode::Replay);
  std::vector<Tensor> gradients =
      gradient->inputs.empty() ? std::vector<Tensor>() : invoke(gradient->program, inputs);
  for (size_t i = 0; i < gradients.size(); ++i)
    backward.set(gradient->inputs[i] + 1, std::move(gradients[i]));
}

// Inputs: an `Invocation`, then those of its program.
struct Invoke final : ir::Primitive {
  constexpr explicit Invoke(bool is_random)
      : Primitive("jit", {.rule = ir::Rule::Late, .random = is_random}) {}

  void infer(const ir::Call& call, ir::Outputs outputs) const override {
    const TensorList types = program_of(call)->outputs();
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = core::placeholder_like(types[i]);
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    Frame frame;
    for (size_t i = 1; i < call.inputs.size(); ++i) frame.push_back(call.inputs[i]);
    run_plan(program_of(call)->plan(), frame, outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) core::adopt_memory(outputs[i], frame[i]);
  }
  void gradient(const ir::Backward& backward) const override {
    const auto& invocation = core::unbox<Invocation>(backward.inputs[0]);
    Flags seeded;
    for (const Tensor& seed : backward.output_gradients)
      seeded.push_back(static_cast<uint8_t>(seed.defined()));
    const Flags wanted = backward.wanted.slice(1);
    const core::ThreadState& state = core::thread_state();
    const bool is_ordinary = invocation.split && !state.grad_enabled && state.interpreter == nullptr &&
                             has_intact_residuals(invocation);
    is_ordinary ? run_backward_plan(backward, seeded, wanted)
                : run_gradient_program(backward, seeded, wanted);
  }
};

constexpr Invoke kInvoke(false);
constexpr Invoke kInvokeRandom(true);

const ir::Primitive& primitive_for(const Program& program) {
  return program.is_random() ? kInvokeRandom : kInvoke;
}

void record_call(std::shared_ptr<Invocation> invocation, TensorList inputs, ir::Outputs outputs) {
  const ir::Primitive& primitive = primitive_for(*invocation->program);
  const Tensor box = core::box(std::move(invocation));
  core::SmallVector<const Tensor*, 32> items{&box};
  for (const Tensor& input : inputs) items.push_back(&input);
  ir::record({primitive, {}, {items.data(), items.size()}}, outputs);
}

std::vector<Tensor> run_recorded(const std::shared_ptr<const Program>& program, TensorList inputs,
                                 const Flags& wanted) {
  auto invocation = std::make_shared<Invocation>(Invocation{program, program->split(wanted)});
  const Plan& plan = invocation->split->forward();
  const size_t outputs = program->outputs().size();
  Frame frame;
  frame.reserve(plan.slots + plan.results.size());
  // As any saved value, a residual has a header of its own, and lies in no memory that a pointer can write.
  for (const Tensor& input : inputs) {
    frame.push_back(impl(input).storage->is_exposed ? core::alias(*copy_of_exposed(input))
                                                    : core::alias(input));
    invocation->memory.push_back(impl(frame.back()).storage);
  }
  {
    const RandomTape tape(invocation->draws, RandomTape::Mode::Record);
    run_plan(plan, frame, outputs);
  }
  invocation->residuals.assign(std::make_move_iterator(frame.begin() + static_cast<ptrdiff_t>(outputs)),
                               std::make_move_iterator(frame.end()));
  frame.resize(outputs);

  core::SmallVector<Tensor, 4> recorded;
  for (size_t i = 0; i < program->differentiable_outputs(); ++i)
    recorded.push_back(frame[i].defined() ? frame[i] : core::placeholder_like(program->outputs()[i]));
  record_call(std::move(invocation), inputs, ir::Outputs(recorded));
  return frame;
}

}  // namespace

std::vector<Tensor> invoke(const std::shared_ptr<const Program>& program, TensorList inputs) {
  if (core::thread_state().interpreter != nullptr) {
    std::vector<Tensor> operands{core::box(std::make_shared<Invocation>(Invocation{program}))};
    operands.insert(operands.end(), inputs.begin(), inputs.end());
    std::vector<Tensor> outputs =
        ops::apply_list(primitive_for(*program), {}, operands, program->outputs().size());
    for (size_t i = program->differentiable_outputs(); i < outputs.size(); ++i) {
      if (outputs[i].requires_grad()) outputs[i] = outputs[i].detach();
    }
    return outputs;
  }

  Flags wanted;
  const bool may_record = core::thread_state().grad_enabled && program->differentiable_outputs() > 0;
  for (const Tensor& input : inputs) {
    if (!core::has_data(input))
      fail("jit", "a tensor of shape ", input.sizes(), " holds no values: it has escaped from a trace");
    wanted.push_back(static_cast<uint8_t>(may_record && engine::requires_grad(input)));
  }
  if (std::ranges::count(wanted, 1) > 0) return run_recorded(program, inputs, wanted);
  Frame frame = inputs.vec();
  run_plan(program->plan(), frame, program->outputs().size());
  return frame;
}

void record_invocation(const std::shared_ptr<const Program>& program, TensorList inputs,
                       ir::Outputs outputs) {
  record_call(std::make_shared<Invocation>(Invocation{program}), inputs, outputs);
}

const Program* program_of(const ir::Call& call) {
  const bool is_invocation = &call.primitive == &kInvoke || &call.primitive == &kInvokeRandom;
  return is_invocation ? core::unbox<Invocation>(call.inputs[0]).program.get() : nullptr;
}

}  // namespace eagre::engine
