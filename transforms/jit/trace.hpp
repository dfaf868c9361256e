// Turns the ops of a thread into nodes of nested graphs.
//
// Gradients flow through the graph exactly where they would flow through records: a tensor that is used while
// it has no history, or while recording is off, is read through `stop_gradient`.
#pragma once

#include <unordered_map>

#include "core/function_ref.hpp"
#include "core/thread_state.hpp"
#include "eagre/structure.hpp"
#include "engine/record/recorder.hpp"
#include "ir/builder.hpp"
#include "ir/interpreter.hpp"
#include "transforms/jit/bindings.hpp"
#include "transforms/jit/early_draws.hpp"
#include "transforms/jit/loop_gradients.hpp"
#include "transforms/jit/recent.hpp"
#include "transforms/jit/traced_function.hpp"

namespace eagre::engine {

/// What a control-flow construct is to the ops within it. They may read anything in scope, but what they
/// change outside has to be passed along as *state*, which is known only once they have been traced.
struct Region {
  /// How many graphs were open when it began.
  size_t depth = 0;
  std::vector<Tensor> state;
  /// It has to be traced again, with what this pass has found out.
  bool is_dirty = false;
  /// Once a pass has seen all of its code, the number of inputs by then. A later one was made by that code,
  /// as `empty` makes a tensor, and is no state.
  size_t known_inputs = SIZE_MAX;
  /// It calls a function that is still being traced.
  bool is_open = false;
  /// The tensors from outside through which a gradient may flow.
  std::unordered_map<const ir::Node*, Tensor> tracked;
};

class Trace final : public ir::Interpreter {
 public:
  struct Outcome {
    TracedFunction function;
    std::vector<Tensor> captured;
    /// What the body returned, without its tensors.
    detail::Packed structure;
    /// The placeholders that the body has kept outside itself, as in `state = state + x`.
    std::vector<Tensor> escaped;
    /// The first that the program is to take.
    std::vector<RandomState> draws;
    /// The body has run a backward pass, and so its ops follow from the histories of its inputs too.
    bool takes_gradients = false;
    /// The body has asked whether an argument is some tensor from outside, which no signature says.
    bool compares_arguments = false;
  };
  using Programs = Recent<Program>;

  /// Traces `body` on placeholders for `arguments`. With `programs`, an equal trace shares its program, and
  /// the numbers and tensors that the body makes are inputs rather than constants.
  static Outcome of(TensorList arguments, core::FunctionRef<detail::Packed(TensorList)> body,
                    Programs* programs = nullptr);
  /// The trace that this thread's ops go to first, or null.
  static Trace* current() { return dynamic_cast<Trace*>(core::thread_state().interpreter); }

  /// The trace that this thread is within, perhaps under another interpreter, or null.
  static Trace* innermost() { return static_cast<Trace*>(core::thread_state().trace); }

  /// A graph that ops are added to while this lives. What they write outside it is undone afterwards.
  class Frame {
   public:
    Frame(Trace& trace, std::string name);
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame();

    /// A placeholder like `type` for a new parameter, which has the type of `model`.
    Tensor parameter(const Tensor& type, const Tensor& model);

    ir::Builder builder;

   private:
    friend class Trace;

    Trace& trace_;
    std::vector<std::pair<ir::Node**, ir::Node*>> undo_;
    std::unordered_map<const ir::Node*, ir::Node*> stopped_;
  };

  /// Adds to the innermost graph, in the running cell.
  ir::Builder& builder();
  size_t depth() const { return is_deferring() ? 1 : frames_.size(); }
  size_t input_count() const { return inputs_.size(); }
  /// What `value` now holds, for use in the innermost graph. Null if it is undefined.
  ir::Node* node_of(const Tensor& value);
  /// A placeholder like `type` for `node`. If it `is_tracked`, the caller gives it a history.
  Tensor value_of(ir::Node* node, const Tensor& type, bool is_tracked = false);
  /// The same, with a history that no backward pass within the trace can go through to `sources`.
  Tensor opaque_value_of(ir::Node* node, const Tensor& type, TensorList sources = {});
  /// Makes `target` stand for `node`, as an unrecorded write does.
  void rebind(const Tensor& target, ir::Node* node);
  /// Whether `value` is the placeholder for the argument `other`, here or around this trace.
  bool stands_for(const Tensor& value, const Tensor& other);

  void apply(const ir::Call& call, ir::Outputs outputs) override;
  void record(const ir::Call& call, ir::Outputs outputs) override;
  bool try_apply_to_alike(const ir::Call& call, const Tensor& model, Tensor& result) override;
  void overwrite(std::string_view op, const Tensor& target, const Tensor& value) override;
  Tensor alias(const Tensor& value) override;
  std::vector<Tensor> attach_rule(const ir::Call& call, TensorList outputs) override;
  void before_backward(TensorList outputs, TensorList variables, uint64_t horizon) override;
  void before_raw_access(const Tensor& tensor) const override;

  /// The constructs that are being traced, from the outermost.
  std::vector<Region*> regions;
  /// Graphs at this depth and beyond may change only their own values.
  size_t sealed_depth = 0;
  /// Of the outermost loop or recursion that is being traced, here or around this trace. Null outside all.
  LoopGradients* loops = nullptr;

 private:
  class Closing;

  // An argument, or a tensor from outside the trace.
  struct Input {
    // The program runs after the C++ code, and so cannot see what exposed memory held earlier.
    void require_unchanged() const;
    // Nor what a tensor pointed at, or where its gradient went.
    void require_same_tensor() const;

    Binding* binding;
    const std::byte* data;
    Tensor contents;  // Of exposed memory when it was first read. It may not outlive the trace.
    Edge history;     // Outside the trace. Noted once there are records.
    bool is_written = false;
    bool is_write_recorded = false;
    bool is_write_tracked = false;
    std::optional<uint32_t> position;  // Among the inputs of the program, unless it is a constant there.
  };

  struct Listed {
    ValueId first_result;
    bool has_tracked_input;
  };

  Trace(TensorList arguments, bool serves_one_call);
  ~Trace();

  Binding& binding_of(const Tensor& value) {
    Binding* found = bindings_.find(value);
    if (found == nullptr) return add_input(bindings_.add_captured(value));
    if (found->home != nullptr) require_in_scope(*found);
    return *found;
  }
  void require_in_scope(const Binding& binding) const;
  Binding& add_input(Binding& binding);
  Binding& bind(const Tensor& placeholder, ir::Node* node, bool carries_gradient) {
    Binding& binding = bindings_.add_own(placeholder);
    binding.node = node;
    binding.home = home();
    binding.carries_gradient = carries_gradient;
    return binding;
  }
  const ir::FuncGraph* home() const {
    return frames_.size() > 1 ? &frames_.back()->builder.graph() : nullptr;
  }
  static bool passes_gradient(const ir::Call& call, const Tensor& result, bool has_tracked_input) {
    return has_tracked_input && core::thread_state().grad_enabled &&
           call.primitive.traits().rule != ir::Rule::None && is_inexact(core::impl(result).dtype);
  }
  static bool stops_gradient(const Binding& binding, bool requires_grad) {
    return requires_grad ? !core::thread_state().grad_enabled : binding.carries_gradient;
  }
  ir::Node* stopped(ir::Builder& builder, ir::Node* node, const Tensor& type);
  size_t depth_of(const ir::FuncGraph& graph) const;
  void assign(std::string_view op, Binding& binding, ir::Node* node);
  void restore_histories();
  void release_tensors();
  ir::Nodes inline_program(const Program& program, ArrayRef<ir::Node*> inputs);
  void add_nodes(const ir::Call& call, ir::Outputs outputs);
  Outcome finish(detail::Packed structure, ArrayRef<const Binding*> results, Programs* programs);

  Listed list(const ir::Call& call, size_t results);
  bool try_defer(const ir::Call& call, ir::Outputs outputs);
  std::vector<Tensor> input_values() const;
  void make_records();
  void build_deferred();
  bool is_deferring() const { return !manager_; }
  // Precedes any use of nodes.
  ir::Manager& stop_deferring() {
    if (!manager_) build_deferred();
    return *manager_;
  }

  std::unique_ptr<ir::Manager> manager_;
  core::SmallVector<Frame*, 4> frames_;
  bool has_exposed_input_ = false;
  bool takes_gradients_ = false;
  bool compares_arguments_ = false;
  const TensorList arguments_;
  Trace* const outer_ = innermost();
  const uint64_t start_ = ir::record_mark();
  RecordBacklog backlog_{[this] { make_records(); }};
  EarlyDraws early_draws_;
  Bindings bindings_;
  core::SmallVector<Input, 32> inputs_;
  OpList ops_;
  std::unique_ptr<Frame> root_;
};

}  // namespace eagre::engine
