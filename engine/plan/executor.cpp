#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "eagre/runtime.hpp"
#include "engine/plan/accumulation.hpp"
#include "engine/plan/block.hpp"
#include "engine/plan/bound_block.hpp"
#include "engine/plan/fused_loop.hpp"
#include "engine/plan/plan.hpp"
#include "engine/plan/step_span.hpp"
#include "engine/plan/tuple.hpp"
#include "grad/late_rule.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

using ir::NodeKind;

// One run of one plan.
class Activation {
 public:
  Activation(const Plan& plan, Tensor* slots) : plan_(plan), slots_(slots) {}

  const Tensor& value_of(Operand operand) const {
    return operand >= 0 ? slots_[operand] : plan_.constants[~operand];
  }

  // Appends the operands from `first` on. Those that no later step reads leave their slots.
  template <class List>
  void take(const Step& step, size_t first, List& values) const {
    for (size_t i = first; i < step.operands.size(); ++i) values.push_back(value_of(step.operands[i]));
    clear(step.expired);
  }

  void clear(ArrayRef<Operand> slots) const {
    for (const Operand slot : slots) slots_[slot] = Tensor();
  }

  // Runs steps up to the next jump or the end, and returns where it stopped.
  const Step* run_from(const Step* step) const {
    return run_range(step, plan_.steps.data() + plan_.steps.size());
  }

  void run_strands() const {
    core::TaskGraph tasks;
    for (const Strand& strand : plan_.strands) {
      tasks.add(strand.cost);
      for (const int earlier : strand.awaited) tasks.wait_for(earlier);
    }
    tasks.run([this](int task) { return core::TaskGraph::Cost{plan_.strands[task].cost}; },
              [this](int task) {
                const Strand& strand = plan_.strands[task];
                run_range(plan_.steps.data() + strand.begin, plan_.steps.data() + strand.end);
              });
  }

 private:
  const Step* run_range(const Step* step, const Step* end) const {
    while (step != end && !step->is_jump()) {
      if (step->block && try_run_bound(*step)) {
        step += step->block->size;
      } else {
        run(*step);
        clear(step++->expired);
      }
    }
    return step;
  }

  // A profiler is told of each step.
  bool try_run_bound(const Step& first) const {
    if (core::Span::is_heard()) return false;
    const Block& block = *first.block;
    core::SmallVector<const Tensor*, 96> values;
    const Tensor** value = values.overwrite(block.inputs.size());
    for (const Operand input : block.inputs) *value++ = &value_of(input);
    const ir::Inputs inputs(values.data(), values.size());
    const BoundBlock* bound = block.bound_to(&first, inputs);
    if (bound == nullptr || !bound->try_run(inputs, slots_)) return false;
    clear(block.expired);
    return true;
  }

  bool lacks_operand(const Step& step) const {
    return step.may_be_absent && std::ranges::any_of(step.operands, [this](Operand operand) {
             return operand >= 0 && !slots_[operand].defined();
           });
  }

  // Where the shapes or layouts are not what the loop was made for, its nodes run one by one.
  void run_fused(const Step& step, ir::Inputs inputs, ir::Outputs results) const {
    if (!lacks_operand(step) && step.loop->try_run(inputs, step.spare, results)) return;
    Frame inner;
    take(step, 0, inner);
    execute(*step.unfused, inner);
    std::ranges::move(inner, results.begin());
  }

  static Tensor choose(const Step& step, ir::Inputs inputs) {
    const int64_t choice = *core::data<int64_t>(inputs[0]) - step.index + 1;
    return choice > 0 && choice < static_cast<int64_t>(inputs.size()) ? inputs[choice] : Tensor();
  }

  // The steps that keep or consume their operands.
  void run_on_taken(const Step& step, ir::Outputs results) const {
    Tuple::Items values;
    take(step, 0, values);
    if (step.kind == NodeKind::LateRule) {
      std::ranges::move(autodiff::run_late_rule(*step.primitive, step.attributes, step.wanted, values),
                        results.begin());
    } else if (step.kind == NodeKind::Sum) {
      results[0] = add_tuples(std::move(values[0]), std::move(values[1]));
    } else {
      results[0] = pack(std::move(values), step.callee);
    }
  }

  void run(const Step& step) const {
    core::SmallVector<const Tensor*, 16> operands;
    operands.reserve(step.operands.size());
    for (const Operand operand : step.operands) operands.push_back(&value_of(operand));
    const ir::Inputs inputs(operands.data(), operands.size());
    const ir::Outputs results(slots_ + step.first_result, step.results);
    const StepSpan span(step, inputs, results);
    if (step.kind == NodeKind::Apply) [[likely]] {
      if (lacks_operand(step)) return;
      const ir::Call call{*step.primitive, step.attributes, inputs, step.spare};
      return plan_.execution == Execution::Kernels ? ops::evaluate(call, results) : ops::apply(call, results);
    }
    switch (step.kind) {
      case NodeKind::Call: return run_fused(step, inputs, results);
      case NodeKind::Accumulate: results[0] = accumulate(step, inputs, plan_.execution); return;
      case NodeKind::Get: results[0] = item_of(inputs[0], step.index); return;
      case NodeKind::Switch: results[0] = choose(step, inputs); return;
      case NodeKind::Unstack:
        results[0] = unstack_list(inputs[0], ir::ListLayout::of(step.attributes));
        return;
      case NodeKind::Stack:
        results[0] = stack_list(inputs[0], ir::ListLayout::of(step.attributes), step.example);
        return;
      default: return run_on_taken(step, results);
    }
  }

  const Plan& plan_;
  Tensor* slots_;
};

// Runs the call at `jump`, and all that it calls in turn, in slots that follow those of its caller.
class CallStack {
 public:
  explicit CallStack(Frame& frame) : frame_(frame) {}

  void run(const Plan& caller, const Step& jump) {
    current_ = {&caller, &jump, 0};
    enter();
    while (!suspended_.empty()) {
      current_.step = activation().run_from(current_.step);
      const std::vector<Step>& steps = current_.plan->steps;
      current_.step == steps.data() + steps.size() ? leave() : enter();
    }
  }

 private:
  struct Position {
    const Plan* plan;
    const Step* step;
    size_t base;
  };

  Activation activation() const { return {*current_.plan, frame_.data() + current_.base}; }

  void enter() {
    const Step& jump = *current_.step;
    const Tensor function = activation().value_of(jump.operands[0]);
    const Tuple& closure = core::unbox<Tuple>(function);
    Tuple::Items arguments;
    activation().take(jump, 1, arguments);
    if (jump.is_tail_call) {
      frame_.resize(current_.base);
    } else {
      suspended_.push_back(current_);
    }
    current_ = {closure.code, closure.code->steps.data(), frame_.size()};
    for (Tensor& argument : arguments) frame_.push_back(std::move(argument));
    frame_.insert(frame_.end(), closure.items.begin(), closure.items.end());
    frame_.resize(current_.base + closure.code->slots);
    activation().clear(closure.code->unused_parameters);
  }

  void leave() {
    Tensor result = activation().value_of(current_.plan->results[0]);
    frame_.resize(current_.base);
    current_ = suspended_.back();
    suspended_.pop_back();
    frame_[current_.base + current_.step->first_result] = std::move(result);
    activation().clear(current_.step++->expired);
  }

  Frame& frame_;
  Position current_{};
  std::vector<Position> suspended_;
};

}  // namespace

bool can_share_work() {
  const core::ThreadState& state = core::thread_state();
  return get_num_threads() > 1 && get_plan_mode() != PlanMode::Never && !state.detect_anomaly &&
         !state.in_parallel && state.watcher == nullptr;
}

void execute(const Plan& plan, Frame& frame) {
  frame.resize(plan.slots + plan.results.size());
  Activation(plan, frame.data()).clear(plan.unused_parameters);
  if (!plan.strands.empty() && can_share_work()) {
    Activation(plan, frame.data()).run_strands();
  } else {
    const Step* const end = plan.steps.data() + plan.steps.size();
    for (const Step* step = plan.steps.data(); (step = Activation(plan, frame.data()).run_from(step)) != end;
         ++step)
      CallStack(frame).run(plan, *step);
  }
  Tensor* const results = frame.data() + plan.slots;
  for (size_t i = 0; i < plan.results.size(); ++i) {
    results[i] = plan.leaves_slot[i] != 0 ? std::move(frame[plan.results[i]])
                                          : Tensor(Activation(plan, frame.data()).value_of(plan.results[i]));
  }
  frame.erase(frame.begin(), frame.begin() + static_cast<ptrdiff_t>(plan.slots));
}

}  // namespace eagre::engine
