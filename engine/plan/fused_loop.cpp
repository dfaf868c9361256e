#include "engine/plan/fused_loop.hpp"

#include <algorithm>
#include <unordered_set>

#include "grad/passes/fusion.hpp"
#include "ir/manager.hpp"
#include "ops/apply.hpp"
#include "ops/elementwise/arithmetic.hpp"
#include "ops/layout.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre::engine {

using core::impl;
using ir::Node, ir::NodeKind;

// Registers are the inputs, then the exports, then temporaries, which are reused so that few tiles are hot.
class FusedLoop::Compiler {
 public:
  Compiler(FusedLoop& loop, const ir::FuncGraph& graph, ArrayRef<uint8_t> is_spare)
      : loop_(loop), graph_(graph), is_spare_(is_spare) {}

  void run() {
    std::vector<const Node*> body;
    for (const Node* node : graph_.nodes()) {
      if (node->kind == NodeKind::Parameter) declare_input(*node);
      if (!is_instruction(*node)) continue;
      body.push_back(node);
      declare_export(*node);
      note_if_first(*node);
    }
    first_temporary_ = values_.size();
    for (const Node* node : body) {
      while (node != nullptr && !emitted_.contains(node)) {
        emit(*node);
        node = next_in_chain(*node);
      }
    }
    if (kernels::StripProgram::suits(loop_.instructions_))
      loop_.strips_.emplace(loop_.instructions_, *arithmetic_dtype_, first_temporary_);
  }

 private:
  struct Value {
    uint16_t place;
    size_t unread;
    bool is_donor = false;
  };

  static bool is_instruction(const Node& node) {
    return node.kind == NodeKind::Apply && node.primitive->traits().elementwise;
  }

  void declare_input(const Node& parameter) {
    const auto index = static_cast<uint16_t>(values_.size());
    const bool is_full = std::ranges::any_of(parameter.users(), [](const ir::Use& use) {
      return autodiff::is_full_input(*use.user, use.position);
    });
    (is_full ? loop_.full_inputs_ : loop_.broadcast_inputs_).push_back(index);
    values_[&parameter] = {index, parameter.users().size(), is_full && is_spare_[index] != 0};
  }

  void declare_export(const Node& node) {
    Export exported{.dtype = node.example.dtype()};
    for (const ir::Use& use : node.users()) {
      if (use.user == graph_.output()) exported.result = use.position;
      if (const int64_t dims = autodiff::summed_leading_dims(*use.user))
        exported.sums.push_back({use.user->attributes, dims, use.user->users()[0].position});
    }
    if (!exported.result && exported.sums.empty()) return;
    values_.emplace(&node, Value{static_cast<uint16_t>(values_.size()), SIZE_MAX});
    loop_.exports_.push_back(std::move(exported));
  }

  void note_if_first(const Node& node) {
    std::vector<uint16_t> sources;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!autodiff::is_full_input(node, i)) continue;
      if (node.input(i)->kind != NodeKind::Parameter) return;
      sources.push_back(values_.at(node.input(i)).place);
    }
    loop_.first_reads_.push_back(std::move(sources));
  }

  uint16_t take_temporary() {
    if (free_.empty()) return static_cast<uint16_t>(first_temporary_ + loop_.temporaries_++);
    const uint16_t place = free_.back();
    free_.pop_back();
    return place;
  }

  // A loop keeps strips of one dtype in registers: that of its first arithmetic.
  kernels::Arithmetic arithmetic_of(const Node& node) {
    using enum kernels::Arithmetic;
    const Dtype dtype = node.example.dtype();
    if ((dtype != kFloat32 && dtype != kFloat64) || dtype != arithmetic_dtype_.value_or(dtype)) return None;
    const kernels::Arithmetic arithmetic = ops::arithmetic_of(*node.primitive);
    if (arithmetic != None) arithmetic_dtype_ = dtype;
    return arithmetic;
  }

  // A user that can run at once takes the value while it is still in the processor's registers.
  const Node* next_in_chain(const Node& node) const {
    const auto is_ready = [&](const Node* input) {
      return input->kind == NodeKind::Parameter || emitted_.contains(input);
    };
    for (const ir::Use& use : node.users()) {
      if (is_instruction(*use.user) && std::ranges::all_of(use.user->inputs(), is_ready)) return use.user;
    }
    return nullptr;
  }

  void emit(const Node& node) {
    emitted_.insert(&node);
    const bool is_export = values_.contains(&node);
    if (!is_export) {
      values_[&node] = {take_temporary(), node.users().size()};
      loop_.widest_temporary_ = std::max<size_t>(loop_.widest_temporary_, element_size(node.example.dtype()));
    }
    kernels::Instruction instruction{
        .kernel = node.primitive->element_kernel(node.call->inputs.back().dtype(), node.attributes),
        .result = values_[&node].place,
        .arithmetic = arithmetic_of(node)};
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      Value& operand = values_[node.input(i)];
      instruction.operands[i] = operand.place;
      if (--operand.unread > 0) continue;
      if (operand.is_donor) loop_.donors_.push_back(operand.place);
      if (operand.place >= first_temporary_) free_.push_back(operand.place);
    }
    loop_.instructions_.push_back(instruction);
    if (is_export)
      loop_.exports_[instruction.result - graph_.parameters().size()].donors = loop_.donors_.size();
  }

  FusedLoop& loop_;
  const ir::FuncGraph& graph_;
  ArrayRef<uint8_t> is_spare_;
  std::unordered_map<const Node*, Value> values_;
  std::unordered_set<const Node*> emitted_;
  size_t first_temporary_ = 0;
  std::vector<uint16_t> free_;
  std::optional<Dtype> arithmetic_dtype_;
};

FusedLoop::FusedLoop(const ir::FuncGraph& graph, ArrayRef<uint8_t> is_spare) {
  Compiler(*this, graph, is_spare).run();
}

size_t FusedLoop::bytes() const {
  return sizeof(FusedLoop) + instructions_.size() * sizeof(kernels::Instruction) +
         (strips_ ? strips_->bytes() : 0) + exports_.size() * sizeof(Export);
}

// The model of the results' layout, which is null for row-major.
std::optional<const Tensor*> FusedLoop::common_layout(ir::Inputs inputs) const {
  const Tensor& first = inputs[full_inputs_[0]];
  const core::Shape& sizes = impl(first).sizes;
  const Tensor* common = nullptr;
  bool has_row_major = false;
  for (const uint16_t index : full_inputs_) {
    const Tensor* input = &inputs[index];
    if (!(impl(*input).sizes == sizes)) return std::nullopt;
    if (impl(*input).contiguous) {
      has_row_major = true;
    } else if (const Tensor* model = ops::layout_model({&input, 1}, first); model == nullptr) {
      has_row_major = has_row_major || !ops::is_expanded(*input);
    } else if (common != nullptr && !(ops::order_of(*common) == ops::order_of(*model))) {
      return std::nullopt;
    } else if (common == nullptr || ops::is_lent(*model)) {
      common = model;
    }
  }
  for (const uint16_t index : broadcast_inputs_) {
    if (!core::broadcasts_to(impl(inputs[index]).sizes, sizes)) return std::nullopt;
  }
  if (common == nullptr) return common;
  // On its own, a node that reads only expanded arrays would make a row-major one.
  const auto is_expanded = [&](uint16_t index) { return ops::is_expanded(inputs[index]); };
  for (const std::vector<uint16_t>& sources : first_reads_)
    has_row_major = has_row_major || std::ranges::all_of(sources, is_expanded);
  return has_row_major ? std::nullopt : std::optional(common);
}

// The loop takes sums over one number of leading dimensions. The others follow it.
int64_t FusedLoop::dims_summed_in_loop(const Tensor& shape, const Tensor* layout) const {
  const auto summed = std::ranges::find_if(exports_, [](const Export& value) { return !value.sums.empty(); });
  if (summed == exports_.end() || layout != nullptr) return 0;
  const int64_t dims = summed->sums[0].leading_dims;
  const IntArrayRef sizes = impl(shape).sizes;
  return kernels::sums_columns_well(core::product(sizes.slice(0, dims)), core::product(sizes.slice(dims)))
             ? dims
             : 0;
}

kernels::TileRun FusedLoop::program_on(ir::Inputs inputs, ArrayRef<kernels::TileOutput> outputs) const {
  return {.instructions = instructions_,
          .strips = strips_ ? &*strips_ : nullptr,
          .temporaries = temporaries_,
          .widest_temporary = widest_temporary_,
          .sizes = impl(inputs[full_inputs_[0]]).sizes,
          .inputs = inputs,
          .outputs = outputs};
}

const Tensor* FusedLoop::row_major_shape(ir::Inputs inputs) const {
  const std::optional<const Tensor*> layout = common_layout(inputs);
  return layout && *layout == nullptr ? &inputs[full_inputs_[0]] : nullptr;
}

kernels::BoundKernel FusedLoop::bind(ir::Inputs inputs, TensorList outputs) const {
  core::SmallVector<kernels::TileOutput, 8> stored;
  for (const Tensor& output : outputs) stored.push_back({.tensor = &output});
  return kernels::bind_tiles(program_on(inputs, stored));
}

bool FusedLoop::try_run(ir::Inputs inputs, uint32_t spare, ir::Outputs results) const {
  if (!kernels::any_concealed(inputs)) return try_run_as_given(inputs, results);
  if (!try_run_as_given(kernels::Loan(inputs, spare).tensors(), results)) return false;
  ops::show_layout(ir::Layout::LikeInputs, inputs, results);
  return true;
}

bool FusedLoop::try_run_as_given(ir::Inputs inputs, ir::Outputs results) const {
  const std::optional<const Tensor*> layout = common_layout(inputs);
  if (!layout) return false;
  const Tensor& shape = inputs[full_inputs_[0]];
  const int64_t summed_dims = dims_summed_in_loop(shape, *layout);

  core::SmallVector<Tensor, 8> values(exports_.size());
  core::SmallVector<kernels::TileOutput, 8> outputs(exports_.size());
  const auto for_each_sum = [&](size_t index, const auto& action) {
    const Tensor* value = &values[index];
    for (const ColumnSum& sum : exports_[index].sums)
      action(sum, ir::Call{ops::sum_primitive(), sum.attributes, {&value, 1}}, results[sum.result]);
  };
  for (size_t i = 0, donor = 0; i < exports_.size(); ++i) {
    const Export& exported = exports_[i];
    values[i] = core::placeholder_like(shape, exported.dtype);
    bool is_stored = exported.result.has_value();
    for_each_sum(i, [&](const ColumnSum& sum, const ir::Call& call, Tensor& total) {
      if (sum.leading_dims != summed_dims || outputs[i].column_sums != nullptr) {
        is_stored = true;
        return;
      }
      call.primitive.infer(call, {&total, 1});
      core::allocate(total);
      outputs[i].column_sums = &total;
    });
    if (!is_stored) continue;
    while (donor < exported.donors) {
      if (ops::try_take_memory(values[i], inputs[donors_[donor++]], *layout)) break;
    }
    if (!core::has_data(values[i])) ops::allocate_like(values[i], *layout);
    outputs[i].tensor = &values[i];
  }

  kernels::TileRun run = program_on(inputs, outputs);
  if (*layout != nullptr) run.strides = impl(values[0]).strides;
  kernels::run_tiles(run);

  for (size_t i = 0; i < exports_.size(); ++i) {
    for_each_sum(i, [](const ColumnSum& /*sum*/, const ir::Call& call, Tensor& total) {
      if (!total.defined()) ops::evaluate(call, {&total, 1});
    });
    if (exports_[i].result) results[*exports_[i].result] = std::move(values[i]);
  }
  return true;
}

}  // namespace eagre::engine
