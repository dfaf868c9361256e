#include "engine/plan/dry_run.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "core/threads/parallel.hpp"
#include "engine/plan/block.hpp"
#include "engine/plan/fused_loop.hpp"
#include "kernels/reduce/fold.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"
#include "ops/product/product.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using Value = DryRun::Value;
using Kind = DryRun::Action::Kind;

// From here on a step divides its work among threads, and takes far longer than its preparation.
constexpr int64_t kLargeArray = 2 * core::kTaskElements;

bool is_small(const Tensor& array) { return array.numel() > 0 && array.numel() < kLargeArray; }

// Tensors as the inputs of a call.
class Listed {
 public:
  explicit Listed(TensorList tensors) {
    for (const Tensor& tensor : tensors) items_.push_back(&tensor);
  }
  ir::Inputs inputs() const { return {items_.data(), items_.size()}; }

 private:
  core::SmallVector<const Tensor*, 16> items_;
};

// Each function that takes a step returns whether it can be bound.
class DryRunner {
 public:
  DryRunner(const Block& block, ir::Inputs inputs) {
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      const bool is_array = impl(inputs[i]).kind == core::ValueKind::Array;
      values_[block.inputs[i]] = {inputs[i], is_array ? i : Value::kNowhere};
      dry_run_.arrays.push_back(inputs[i]);
    }
  }

  bool take(const Step& step) {
    std::vector<Value> inputs;
    std::vector<Tensor> examples, results(step.results);
    for (const Operand operand : step.operands) {
      inputs.push_back(values_[operand]);
      examples.push_back(inputs.back().example);
    }
    const Listed listed(examples);
    const auto first = static_cast<Operand>(step.first_result);
    if (step.loop) return take_fused(*step.loop, std::move(inputs), listed.inputs(), first);

    const ir::Call call{*step.primitive, step.attributes, listed.inputs()};
    const ir::Traits& traits = call.primitive.traits();
    if (traits.view || step.primitive == &ops::shape_of_primitive())
      return take_view(call, inputs[0], results, first);
    call.primitive.infer(call, results);
    if (!is_small(results[0]) || ops::promised_strides(traits.layout, call.inputs, results[0])) return false;
    const Value result = values_[first] = make(results[0]);
    if (step.primitive == &ops::sum_primitive()) return take_sum(inputs[0], step.attributes, result);
    if (step.primitive == &ops::cat_primitive()) return take_cat(inputs, step.attributes[0], result);
    if (traits.elementwise) return take_elementwise(call, std::move(inputs), result);
    return take_product(step, std::move(inputs), result);
  }

  DryRun finish(const Block& block) && {
    for (const Operand slot : block.outputs) dry_run_.outputs.push_back(values_.at(slot));
    return std::move(dry_run_);
  }

 private:
  Value make(const Tensor& placeholder) {
    core::allocate(placeholder);
    dry_run_.arrays.push_back(placeholder);
    return {placeholder, static_cast<uint32_t>(dry_run_.arrays.size() - 1)};
  }

  static Value part_of(const Value& whole, const Tensor& view) {
    return {view, whole.array, whole.offset + (impl(view).data - impl(whole.example).data)};
  }

  void add(Kind kind, std::vector<Value> operands, ArrayRef<Value> results,
           std::function<kernels::BoundKernel(TensorList)> bind) {
    const size_t inputs = operands.size();
    operands.insert(operands.end(), results.begin(), results.end());
    dry_run_.actions.push_back({kind, std::move(operands), inputs, std::move(bind)});
  }

  void add_copy(const Value& source, const Value& destination) {
    add(Kind::Copy, {source}, destination,
        [](TensorList pair) { return kernels::bind_copy(pair[0], pair[1]); });
  }

  // These cost nothing, so they really run. A reshape may turn out to be a copy.
  bool take_view(const ir::Call& call, const Value& input, ir::Outputs results, Operand slot) {
    const bool is_shape = !call.primitive.traits().view;
    if (!is_shape && !impl(input.example).contiguous && !is_small(input.example)) return false;
    ops::evaluate(call, results);
    for (const Tensor& result : results) {
      if (!is_shape && (!result.is_alias_of(input.example) || result.dtype() != input.example.dtype()))
        return false;
      values_[slot++] = is_shape ? Value{result} : part_of(input, result);
    }
    return true;
  }

  bool take_elementwise(const ir::Call& call, std::vector<Value> inputs, const Value& result) {
    const ir::ElementKernel kernel =
        call.primitive.element_kernel(call.inputs.back().dtype(), call.attributes);
    add(Kind::Loop, std::move(inputs), result, [kernel](TensorList operands) {
      return kernels::bind_element_kernel(kernel, Listed(operands.slice(0, operands.size() - 1)).inputs(),
                                          operands.back());
    });
    return true;
  }

  bool take_fused(const FusedLoop& loop, std::vector<Value> inputs, ir::Inputs examples, Operand first) {
    const Tensor* shape = loop.row_major_shape(examples);
    if (shape == nullptr || !is_small(*shape)) return false;
    std::vector<Value> exports;
    for (const FusedLoop::Export& exported : loop.exports())
      exports.push_back(make(core::placeholder_like(*shape, exported.dtype)));
    add(Kind::Loop, std::move(inputs), exports, [&loop](TensorList operands) {
      const size_t count = operands.size() - loop.exports().size();
      return loop.bind(Listed(operands.slice(0, count)).inputs(), operands.slice(count));
    });
    for (size_t i = 0; i < exports.size(); ++i) {
      const FusedLoop::Export& exported = loop.exports()[i];
      if (exported.result) values_[first + static_cast<Operand>(*exported.result)] = exports[i];
      for (const FusedLoop::ColumnSum& sum : exported.sums) {
        Tensor total;
        ops::sum_primitive().infer(
            {ops::sum_primitive(), sum.attributes, Listed(exports[i].example).inputs()}, {&total, 1});
        const Value result = values_[first + static_cast<Operand>(sum.result)] = make(total);
        if (!take_sum(exports[i], sum.attributes, result)) return false;
      }
    }
    return true;
  }

  // As `ops::reduce` does it, where the dimensions that are summed lie side by side.
  bool take_sum(Value terms, IntArrayRef attributes, const Value& result) {
    if (!is_small(terms.example) || terms.example.dtype() < kFloat32) return false;
    if (const core::TensorImpl& given = impl(terms.example); !given.contiguous) {
      if (core::is_dense(given.sizes, given.strides)) return false;
      const Value dense = make(core::placeholder_like(terms.example));
      add_copy(terms, dense);
      terms = dense;
    }
    int64_t outer = 1, length = 1, inner = 1;
    for (int64_t dim = 0; dim < terms.example.dim(); ++dim) {
      const int64_t size = terms.example.size(dim);
      const bool is_summed = core::contains(attributes[0], dim) && size > 1;
      if (is_summed && inner > 1) return false;
      (is_summed ? length : length > 1 ? inner : outer) *= size;
    }
    if (length == 1) {
      add_copy(terms,
               part_of(result, core::alias(result.example, terms.example.sizes(), terms.example.strides())));
      return true;
    }
    add(Kind::Other, {terms}, result, [=](TensorList pair) {
      return kernels::bind_fold(kernels::Fold::Sum, pair[0].dtype(), outer, length, inner);
    });
    return true;
  }

  bool take_cat(const std::vector<Value>& inputs, int64_t dim, const Value& result) {
    const core::TensorImpl& whole = impl(result.example);
    core::Shape sizes = whole.sizes;
    int64_t offset = 0;
    for (size_t i = 1; i < inputs.size(); ++i, offset += sizes[dim] * whole.strides[dim]) {
      sizes[dim] = core::ints_of(inputs[0].example)[i - 1];
      if (sizes[dim] == 0) continue;
      add_copy(inputs[i].example.defined() ? inputs[i] : zero(whole.dtype),
               part_of(result, core::alias(result.example, sizes, whole.strides, offset)));
    }
    return true;
  }

  Value zero(Dtype dtype) {
    const Value value = make(core::placeholder({}, dtype));
    add(Kind::Other, {}, value, [bytes = element_size(dtype)](TensorList /*result*/) {
      return [bytes](std::byte* const* addresses, core::Storage* /*weight*/) {
        std::memset(addresses[0], 0, bytes);
      };
    });
    return value;
  }

  bool take_product(const Step& step, std::vector<Value> inputs, const Value& result) {
    if (!is_small(inputs[0].example)) return false;
    if (!inputs.back().example.defined()) inputs.back() = {{}, result.array};
    add(Kind::Other, std::move(inputs), result, [&step](TensorList operands) {
      const Listed factors(operands.slice(0, operands.size() - 1));
      return ops::bind_row_product({*step.primitive, step.attributes, factors.inputs()}, operands.back());
    });
    return true;
  }

  DryRun dry_run_;
  std::unordered_map<Operand, Value> values_;
};

}  // namespace

std::optional<DryRun> DryRun::of(const Block& block, const Step* first, ir::Inputs inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined() || impl(inputs[i]).is_concealed) return std::nullopt;
  }
  DryRunner runner(block, inputs);
  if (!std::all_of(first, first + block.size, [&](const Step& step) { return runner.take(step); }))
    return std::nullopt;
  return std::move(runner).finish(block);
}

}  // namespace eagre::engine
