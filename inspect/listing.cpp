// Reads a traced program by running it on symbols. Tuples, closures and lists exist only while it is read, so
// what remains is ops on arrays, in blocks.
#include "eagre/listing.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/random_stream.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::detail {
namespace {

using ir::FuncGraph, ir::Node, ir::NodeKind;
using Block = Listing::Block;
using Value = Listing::Value;

struct Symbol {
  enum class Kind : uint8_t {
    Array,
    Tuple,
    Function,
    Check,      // The outcome of a check of values.
    Rows,       // The list of the rows of `value`, from the row that `step` numbers.
    LaterRows,  // That list without its first row.
    Collected,  // The list of what the earlier steps of a scan gave.
    Stacked,    // That list after the last step, with an array for each item.
  };

  Kind kind = Kind::Array;
  size_t value = Listing::kAbsent;
  std::vector<Symbol> items;
  size_t step = Listing::kAbsent;
};

using Symbols = std::vector<Symbol>;
using enum Symbol::Kind;

Symbol symbol_for(size_t value) { return {.value = value}; }

bool ends_in_call_of(const FuncGraph& graph, const FuncGraph& callee) {
  return graph.output()->kind == NodeKind::Call && graph.output()->input(0)->callee == &callee;
}

class Reader {
 public:
  Reader(std::string_view op, Listing& listing) : op_(op), listing_(listing), block_(&listing.main) {}

  void read(const FuncGraph& root, TensorList arguments, TensorList captured) {
    Symbols inputs;
    for (const Tensor& argument : arguments) inputs.push_back(symbol_for(add_parameter(computed(argument))));
    for (const Tensor& tensor : captured)
      inputs.push_back(
          symbol_for(add({Value::Kind::Captured, tensor.dtype(), tensor.sizes().vec(), tensor})));
    add_results(*root.output(), run(root, inputs));
  }

 private:
  [[noreturn]] void refuse(const Node& node, std::string_view what) const {
    const std::string cell = ir::scope_name(node.label);
    throw Error(core::text(op_, ": cannot express ", what, cell.empty() ? "" : " (in " + cell + ")"));
  }

  const Symbol& expect(const Node& user, const Symbol& symbol, Symbol::Kind kind) const {
    if (symbol.kind != kind) refuse(user, "a gradient through control flow");
    return symbol;
  }

  static Value computed(const Tensor& type) { return {.dtype = type.dtype(), .sizes = type.sizes().vec()}; }
  Value computed_like(size_t value) const {
    return {.dtype = listing_.values[value].dtype, .sizes = listing_.values[value].sizes};
  }

  size_t add(Value value) {
    listing_.values.push_back(std::move(value));
    return listing_.values.size() - 1;
  }
  size_t add_parameter(Value value) { return block_->parameters.emplace_back(add(std::move(value))); }

  void add_results(const Node& user, const Symbol& tuple) {
    for (const Symbol& item : expect(user, tuple, Tuple).items)
      block_->results.push_back(expect(user, item, Array).value);
  }

  // Returns the tuple of its outputs.
  Symbol add_op(const Node& node, Listing::Op op, const std::vector<Value>& outputs) {
    Symbol results{Tuple};
    for (const Value& output : outputs)
      results.items.push_back(symbol_for(op.outputs.emplace_back(add(output))));
    op.cell = ir::scope_name(node.label);
    block_->ops.push_back(std::move(op));
    return results;
  }

  Symbol constant(const Node& node) {
    if (node.is_absent()) refuse(node, "a gradient through control flow");
    const core::TensorImpl& header = core::impl(node.example);
    if (header.kind == core::ValueKind::Box) return {};
    const bool is_array = header.kind == core::ValueKind::Array;
    return symbol_for(add({is_array ? Value::Kind::Constant : Value::Kind::Integers, header.dtype,
                           IntArrayRef(header.sizes).vec(), is_array ? node.example : Tensor()}));
  }

  const Symbol& symbol_of(const Node* node) {
    if (node != nullptr && node->kind == NodeKind::Constant && !symbols_.contains(node))
      symbols_[node] = constant(*node);
    return symbols_[node];
  }
  size_t value_of(const Node& user, size_t position) {
    return expect(user, symbol_of(user.input(position)), Array).value;
  }
  Symbols symbols_of(ArrayRef<Node*> nodes) {
    Symbols symbols;
    for (const Node* node : nodes) symbols.push_back(symbol_of(node));
    return symbols;
  }

  void run_up_to(const FuncGraph& graph, const Symbols& arguments, const Node* end) {
    for (size_t i = 0; i < arguments.size(); ++i) symbols_[graph.parameters()[i]] = arguments[i];
    for (const Node* node : graph.nodes()) {
      if (node == end) return;
      if (node->kind != NodeKind::Parameter && node->kind != NodeKind::Constant)
        symbols_[node] = evaluate(*node);
    }
  }
  Symbol run(const FuncGraph& graph, const Symbols& arguments = {}) {
    run_up_to(graph, arguments, graph.return_node());
    return symbol_of(graph.output());
  }

  Symbol evaluate(const Node& node) {
    switch (node.kind) {
      case NodeKind::Apply: return apply(node);
      case NodeKind::Tuple: return {.kind = Tuple, .items = symbols_of(node.inputs())};
      case NodeKind::Get: return get(node);
      case NodeKind::Closure:
      case NodeKind::Switch: return {Function};
      case NodeKind::Call: return call(node);
      case NodeKind::Custom: return symbol_of(node.input(1));
      case NodeKind::Unstack:
        if (ir::ListLayout::of(node.attributes).is_reversed) break;
        return {Rows, value_of(node, 0)};
      case NodeKind::Stack: {
        const auto layout = ir::ListLayout::of(node.attributes);
        if (!layout.is_reversed) break;
        return expect(node, symbol_of(node.input(0)), Stacked).items.at(layout.item - 1);
      }
      default: break;
    }
    refuse(node, "a gradient through control flow");
  }

  Symbol apply(const Node& node) {
    const ir::Traits& traits = node.primitive->traits();
    const std::string_view name = node.primitive->name();
    const auto is = [&](std::string_view wanted) { return name == wanted && !traits.runs_user_code; };
    if (is("clone") || is("contiguous") || is("stop_gradient")) return symbol_of(node.input(0));
    if (is("restate") || (is("where") && symbol_of(node.input(0)).kind == Check))
      return symbol_of(node.input(1));
    if (is("check_domain")) return {Check};

    Listing::Op op{.name = std::string(name),
                   .attributes = IntArrayRef(node.attributes).vec(),
                   .broadcasts = traits.broadcasts,
                   .is_random = traits.random,
                   .runs_user_code = traits.runs_user_code};
    for (size_t i = 0; i < node.inputs().size(); ++i) op.inputs.push_back(value_of(node, i));
    // Of what is overwritten only the shape counts, and the result has that.
    if (is("replace") || is("expand")) {
      op.inputs = {op.inputs[is("replace") ? 1 : 0]};
      op.name = "expand";
    }
    std::vector<Value> outputs;
    for (const Tensor& output : node.call->outputs) outputs.push_back(computed(output));
    Symbol results = add_op(node, std::move(op), outputs);
    return outputs.size() == 1 ? results.items[0] : results;
  }

  Symbol get(const Node& node) {
    const Symbol& whole = symbol_of(node.input(0));
    if (whole.kind != Rows || whole.step == Listing::kAbsent)
      return expect(node, whole, Tuple).items.at(node.index);
    if (node.index == 0) return {LaterRows};
    return add_op(node, {.name = "row", .inputs = {whole.value, whole.step}}, {computed(node.example)})
        .items[0];
  }

  // The branches that a call chooses among, if it does.
  static std::vector<const FuncGraph*> branches_of(const Node& call) {
    if (call.kind != NodeKind::Call || call.input(0)->kind != NodeKind::Switch || call.input(0)->index != 0)
      return {};
    std::vector<const FuncGraph*> branches;
    for (const Node* closure : call.input(0)->inputs().slice(1)) branches.push_back(closure->callee);
    if (std::ranges::count(branches, nullptr) > 0) branches.clear();
    return branches;
  }

  Symbol call(const Node& node) {
    // Every call that is not recursive has been inlined.
    if (const FuncGraph* callee = node.input(0)->callee)
      return loop(node, *callee, symbols_of(node.inputs().slice(1)));
    const std::vector<const FuncGraph*> branches = branches_of(node);
    if (branches.empty()) refuse(node, "a gradient through control flow");
    Listing::Op op{.name = "switch", .inputs = {value_of(*node.input(0), 0)}};
    for (const FuncGraph* branch : branches) {
      const core::Override within(block_, &op.blocks.emplace_back());
      add_results(node, run(*branch));
    }
    std::vector<Value> outputs;
    for (const size_t result : op.blocks[0].results) outputs.push_back(computed_like(result));
    return add_op(node, std::move(op), outputs);
  }

  // Runs a loop's function as far as its choice between a step and the exit, and returns the selector.
  size_t enter(const FuncGraph& function, const Symbols& state) {
    run_up_to(function, state, function.output());
    return value_of(*function.output()->input(0), 0);
  }

  // A loop is a function with two branches, of which one ends by calling it again.
  Symbol loop(const Node& node, const FuncGraph& function, Symbols state) {
    const std::vector<const FuncGraph*> branches = branches_of(*function.output());
    const auto repeats = [&](const FuncGraph* branch) { return ends_in_call_of(*branch, function); };
    if (branches.size() != 2 || std::ranges::count_if(branches, repeats) != 1 ||
        std::ranges::count(open_loops_, &function) > 0)
      refuse(node, "a GraphFunction that calls itself; write it with while_loop");
    const int64_t repeating = repeats(branches[0]) ? 0 : 1;
    open_loops_.push_back(&function);

    Listing::Op op{.name = "loop", .attributes = {repeating}, .inputs = {enter(function, state)}};
    std::vector<Value> outputs;
    int64_t length = 0;
    for (const Symbol& part : state) {
      if (part.kind == Rows) length = listing_.values[part.value].sizes[0];
      if (part.kind != Array) continue;
      op.inputs.push_back(part.value);
      outputs.push_back(computed_like(part.value));
    }
    op.blocks = {step_of(function, *branches[repeating], state)};
    for (const size_t collected : ArrayRef<size_t>(op.blocks[0].results).slice(op.inputs.size())) {
      std::vector<int64_t>& sizes = outputs.emplace_back(computed_like(collected)).sizes;
      sizes.insert(sizes.begin(), length);
    }

    const Symbols results = add_op(node, op, outputs).items;
    auto next = results.begin();
    for (Symbol& part : state) {
      if (part.kind == Array) part = *next++;
      if (part.kind == Tuple)
        part = {.kind = Stacked, .items = {results.begin() + std::ssize(op.inputs) - 1, results.end()}};
    }
    enter(function, state);
    Symbol result = run(*branches[1 - repeating]);
    open_loops_.pop_back();
    return result;
  }

  Block step_of(const FuncGraph& function, const FuncGraph& branch, Symbols state) {
    Block block;
    const core::Override within(block_, &block);
    const Node& again = *branch.output();
    const size_t step = add_parameter({.dtype = kInt64});
    for (Symbol& part : state) {
      if (part.kind == Array) {
        part.value = add_parameter(computed_like(part.value));
      } else if (part.kind == Tuple && part.items.empty()) {
        part.kind = Collected;
      } else {
        part = {.kind = Rows, .value = expect(again, part, Rows).value, .step = step};
      }
    }
    enter(function, state);
    run_up_to(branch, {}, &again);
    const Symbols next = symbols_of(again.inputs().slice(1));

    Symbol results{.kind = Tuple, .items = {symbol_for(enter(function, next))}};
    Symbols collected;
    for (size_t i = 0; i < state.size(); ++i) {
      if (state[i].kind == Array) results.items.push_back(next[i]);
      if (state[i].kind == Rows) expect(again, next[i], LaterRows);
      if (state[i].kind != Collected) continue;
      expect(again, expect(again, next[i], Tuple).items.at(0), Collected);
      collected.assign(next[i].items.begin() + 1, next[i].items.end());
    }
    results.items.insert(results.items.end(), collected.begin(), collected.end());
    add_results(again, results);
    return block;
  }

  std::string_view op_;
  Listing& listing_;
  Block* block_;
  // A graph that is run again binds its nodes anew.
  std::unordered_map<const Node*, Symbol> symbols_;
  std::vector<const FuncGraph*> open_loops_;
};

void drop_unused(Block& block, std::vector<Value>& values) {
  const auto use = [&](const std::vector<size_t>& list) {
    for (const size_t value : list) {
      if (value != Listing::kAbsent) values[value].is_used = true;
    }
  };
  const auto is_unused = [&](const Listing::Op& op) {
    return std::ranges::none_of(op.outputs, [&](size_t output) { return values[output].is_used; });
  };
  use(block.results);
  for (auto op = block.ops.rbegin(); op != block.ops.rend(); ++op) {
    if (is_unused(*op)) continue;
    use(op->inputs);
    for (Block& inner : op->blocks) drop_unused(inner, values);
  }
  std::erase_if(block.ops, is_unused);
}

// The variables hold placeholders, with which no later call could work.
void fill_kept_results(engine::Trace::Outcome& outcome, TensorList examples) {
  const RandomStreamGuard own_stream(0);
  std::vector<Tensor> inputs;
  for (const Tensor& example : examples) inputs.push_back(example.contiguous());
  inputs.insert(inputs.end(), outcome.captured.begin(), outcome.captured.end());
  outcome.function.writes.clear();
  outcome.function(std::move(inputs), outcome.escaped);
}

}  // namespace

Listing list_ops(std::string_view op, const ListFunction& function, TensorList examples) {
  if (core::thread_state().interpreter != nullptr) fail(op, "it cannot run inside jit or a transform");
  const NoGradGuard no_grad;
  std::vector<Tensor> arguments;
  for (const Tensor& example : examples) arguments.push_back(core::placeholder_like(example));
  engine::Trace::Outcome outcome = engine::Trace::of(arguments, [&](TensorList inputs) {
    Packed results;
    // A copy is an output of the program, where a view or an input would not be.
    for (const Tensor& result : function(inputs.vec())) results.tensors.push_back(result.clone());
    return results;
  });

  Listing listing{.keeps_result = !outcome.escaped.empty()};
  for (const auto& write : outcome.function.writes) {
    if (write.input >= examples.size())
      listing.written.push_back(outcome.captured[write.input - examples.size()]);
  }
  if (listing.keeps_result) fill_kept_results(outcome, examples);

  ir::Manager manager;
  Reader(op, listing).read(outcome.function.program->copy_to(manager), arguments, outcome.captured);
  const std::vector<size_t> outputs = std::exchange(listing.main.results, {});
  for (size_t i = 0; i < outcome.function.results.size() - outcome.escaped.size(); ++i)
    listing.main.results.push_back(outputs[outcome.function.results[i].index]);
  drop_unused(listing.main, listing.values);
  return listing;
}

}  // namespace eagre::detail
