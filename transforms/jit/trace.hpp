// Turns the ops of a thread into nodes of nested graphs.
//
// Gradients flow through the graph exactly where they would flow through records: a tensor that is used while
// it has no history, or while recording is off, is read through `stop_gradient`.
#pragma once

#include <unordered_map>

#include "core/function_ref.hpp"
#include "core/thread_state.hpp"
#include "eagre/structure.hpp"
#include "ir/builder.hpp"
#include "ir/interpreter.hpp"
#include "ir/recorder.hpp"
#include "transforms/jit/bindings.hpp"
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
  size_t depth() const { return frames_.size(); }
  size_t input_count() const { return inputs_.size(); }
  /// What `value` now holds, for use in the innermost graph. Null if it is undefined.
  ir::Node* node_of(const Tensor& value);
  /// A placeholder like `type` for `node`. If it `is_tracked`, the caller gives it a history.
  Tensor value_of(ir::Node* node, const Tensor& type, bool is_tracked = false);
  /// The same, with a history that no backward pass within the trace can go through to `sources`.
  Tensor opaque_value_of(ir::Node* node, const Tensor& type, TensorList sources = {});
  /// Makes `target` stand for `node`, as an unrecorded write does.
  void rebind(const Tensor& target, ir::Node* node);

  void apply(const ir::Call& call, ir::Outputs outputs) override;
  void overwrite(std::string_view op, const Tensor& target, const Tensor& value) override;
  Tensor alias(const Tensor& value) override;
  std::vector<Tensor> attach_rule(const ir::Call& call, TensorList outputs) override;
  void before_backward(TensorList outputs, TensorList variables, uint64_t horizon) override;

  /// The constructs that are being traced, from the outermost.
  std::vector<Region*> regions;
  /// Graphs at this depth and beyond may change only their own values.
  size_t sealed_depth = 0;
  Assumptions assumptions;

 private:
  class Closing;
  class RawAccess;

  // An argument, or a tensor from outside the trace.
  struct Input {
    // The program runs after the C++ code, and so cannot see what exposed memory held earlier.
    void require_unchanged() const;

    Binding* binding;
    Tensor contents;  // Of exposed memory when it was first read. It may not outlive the trace.
    Edge history;     // Outside the trace.
    bool is_written = false;
    bool is_write_recorded = false;
    bool is_write_tracked = false;
  };

  // An input of an op that has no node yet: an array, or else integers or nothing.
  struct Read {
    Binding* binding = nullptr;
    bool is_stopped = false;
    Tensor other;
  };

  struct DeferredOp {
    const ir::Primitive* primitive;
    ir::Attributes attributes;
    size_t inputs;
    size_t first_output, outputs;
    core::Ref<core::Scope> scope;
  };

  Trace();
  ~Trace();

  Binding& binding_of(const Tensor& value);
  Binding& add_input(const Tensor& value);
  void bind_result(const ir::Call& call, const Tensor& result, ir::Node* node, bool has_tracked_input);
  static bool stops_gradient(const Binding& binding, bool requires_grad);
  ir::Node* stopped(ir::Builder& builder, ir::Node* node, const Tensor& type);
  size_t depth_of(const ir::FuncGraph& graph) const;
  void assign(std::string_view op, Binding& binding, ir::Node* node);
  void restore_histories();
  void release_tensors();
  ir::Nodes inline_program(const Program& program, ArrayRef<ir::Node*> inputs);
  Outcome finish(size_t arguments, detail::Packed result, Programs* programs);

  void note_input(const Tensor& value);
  bool try_defer(const ir::Call& call, ir::Outputs outputs);
  void build_deferred();
  // Precedes any use of nodes.
  void stop_deferring() {
    if (is_deferring_) build_deferred();
  }

  ir::Manager manager_;
  std::vector<Frame*> frames_;
  Bindings bindings_;
  std::vector<Input> inputs_;
  bool has_exposed_input_ = false;
  bool is_deferring_ = false;
  std::vector<DeferredOp> deferred_;
  std::vector<Read> reads_;
  TraceKey key_;  // Of the inputs and the deferred ops.
  uint64_t start_ = ir::record_mark();
  std::optional<Frame> root_;
};

}  // namespace eagre::engine
