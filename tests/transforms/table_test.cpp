// Every op of the table under `vmap` and `jvp`.
#include <algorithm>
#include <array>

#include "support/op_table.hpp"
#include "transforms/close.hpp"

namespace {

using namespace eagre;
using namespace testing;
using op_table::OpCase;
using Function = std::function<Tensors(const Tensors&)>;
using Flags = std::vector<bool>;

constexpr int64_t kSamples = 4;

// With this operand mapped, the op would need its values or its memory. `vmap` refuses that.
struct Refusal {
  std::string_view op;
  size_t operand;
};
constexpr std::array<Refusal, 11> kRefusals{{{"masked_select", 1},
                                             {"masked_scatter", 1},
                                             {"index by mask", 1},
                                             {"nonzero", 0},
                                             {"unique", 0},
                                             {"unique_all", 0},
                                             {"unique_dim", 0},
                                             {"unique_consecutive", 0},
                                             {"bincount", 0},
                                             {"repeat_interleave by counts", 1},
                                             {"as_strided", 0}}};

bool is_refused(const OpCase& op, const Flags& mapped) {
  const bool is_in_place = op.name.substr(0, op.name.find(' ')).ends_with('_');
  return (is_in_place && !mapped[0]) || std::ranges::any_of(kRefusals, [&](const Refusal& refusal) {
           return refusal.op == op.name && mapped[refusal.operand];
         });
}

// Each sample differs, and keeps to what the kind of operand promises.
Tensor batch_from(In input, op_table::Operand::Kind kind, int64_t count) {
  Tensors samples;
  for (int64_t i = 0; i < count; ++i) {
    const bool rolls = input.dim() > 0 && kind != op_table::Operand::Kind::Dominant;
    const Tensor sample = rolls ? roll(input, i, -1) : input;
    samples.push_back(input.is_floating_point() ? sample * (1 - 0.001 * static_cast<double>(i)) : sample);
  }
  return stack(samples);
}

Tensors operands(const OpCase& op, const Flags& mapped, int64_t count = kSamples) {
  Tensors inputs = op.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (mapped[i]) inputs[i] = batch_from(inputs[i], op.operands[i].kind, count);
  }
  return inputs;
}

// `inputs`, with `replacements` in the places that `chosen` marks.
Tensors replaced(Tensors inputs, const Flags& chosen, const Tensors& replacements) {
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (chosen[i]) inputs[i] = replacements[next++];
  }
  return inputs;
}

Tensors picked(const Tensors& inputs, const Flags& chosen) {
  Tensors some;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (chosen[i]) some.push_back(inputs[i]);
  }
  return some;
}

Function by_vmap(const Function& function, const Flags& mapped) {
  return [=](const Tensors& inputs) {
    const auto of_sample = [&](const Tensors& samples) {
      return function(replaced(inputs, mapped, samples));
    };
    return vmap(of_sample)(picked(inputs, mapped));
  };
}

Function by_loop(const Function& function, const Flags& mapped) {
  return [=](const Tensors& inputs) {
    std::vector<Tensors> columns;
    for (int64_t sample = 0; sample < kSamples; ++sample) {
      Tensors samples = picked(inputs, mapped);
      for (Tensor& batch : samples) batch = batch[sample];
      const Tensors results = function(replaced(inputs, mapped, samples));
      columns.resize(results.size());
      for (size_t i = 0; i < results.size(); ++i) columns[i].push_back(results[i]);
    }
    Tensors stacked;
    for (const Tensors& column : columns) stacked.push_back(stack(column));
    return stacked;
  };
}

Flags floating(const Tensors& inputs) {
  Flags flags;
  for (In input : inputs) flags.push_back(input.is_floating_point());
  return flags;
}

// Uneven weights that depend on the shape alone.
Tensor weights_like(In tensor) {
  return cos(arange(tensor.numel(), kFloat64) * 1.7 + 0.3).reshape(tensor.sizes());
}

Tensors weights_like(Tensors tensors) {
  for (Tensor& tensor : tensors) tensor = weights_like(tensor);
  return tensors;
}

Function of_floats(const Function& function, const Tensors& inputs) {
  return [=](const Tensors& floats) { return function(replaced(inputs, floating(inputs), floats)); };
}

Function reverse_mode(const Function& function) {
  return [=](const Tensors& inputs) {
    const auto [results, pull_back] = vjp(of_floats(function, inputs), picked(inputs, floating(inputs)));
    return pull_back(weights_like(results));
  };
}

Function forward_mode(const Function& function) {
  return [=](const Tensors& inputs) {
    const Tensors primals = picked(inputs, floating(inputs));
    return jvp(of_floats(function, inputs), primals, weights_like(primals)).second;
  };
}

Function as_function(const OpCase& op) {
  return [&op](const Tensors& inputs) { return Tensors{op.run(inputs)}; };
}

// All operands, and then each alone.
std::vector<Flags> mappings(size_t count) {
  std::vector<Flags> all{Flags(count, true)};
  for (size_t i = 0; i < count && count > 1; ++i) all.emplace_back(count, false)[i] = true;
  return all;
}

Tensor weighted_sum(const Tensors& tensors) {
  Tensor total = zeros({}, kFloat64);
  for (In tensor : tensors) total = total + sum(tensor * weights_like(tensor));
  return total;
}

int64_t records_differentiated() { return stats().planned_records + stats().unplanned_records; }

}  // namespace

TEST_CASE("jvp agrees with vjp for every op", "[long]") {
  for (const OpCase& op : op_table::cases()) {
    if (!op.is_sampled(8) || !op.differentiable()) continue;
    INFO(op.name);
    const Tensors inputs = op.inputs();
    // Both are `u . J v`.
    CHECK(close(weighted_sum(forward_mode(as_function(op))(inputs)),
                weighted_sum(reverse_mode(as_function(op))(inputs))));
  }
}

TEST_CASE("vmap agrees with a loop for every op, and so do gradients inside and outside it", "[long]") {
  for (const OpCase& op : op_table::cases()) {
    if (op.operands.empty()) continue;
    const Function function = as_function(op);
    const bool is_differentiable = op.differentiable();
    for (const Flags& mapped : mappings(op.operands.size())) {
      INFO(op.name << ", mapping " << Catch::Detail::stringify(mapped));
      const Tensors inputs = operands(op, mapped);
      if (is_refused(op, mapped)) {
        CHECK_THROWS_AS(by_vmap(function, mapped)(inputs), Error);
        continue;
      }
      CHECK(close(by_vmap(function, mapped)(inputs), by_loop(function, mapped)(inputs)));
      if (!is_differentiable || !op.is_sampled(32)) continue;
      CHECK(close(reverse_mode(by_vmap(function, mapped))(inputs),
                  reverse_mode(by_loop(function, mapped))(inputs)));
      const Function gradient = reverse_mode(function);
      CHECK(close(by_vmap(gradient, mapped)(inputs), by_loop(gradient, mapped)(inputs)));
    }
  }
}

TEST_CASE("second derivatives pass through vmap for every op", "[long]") {
  for (const OpCase& op : op_table::cases()) {
    const Flags mapped(op.operands.size(), true);
    if (!op.is_sampled(64) || !op.differentiable() || op.operands.empty() || is_refused(op, mapped)) continue;
    INFO(op.name);
    const Tensors inputs = operands(op, mapped);
    const Function gradient = reverse_mode(as_function(op));
    const Function curvature = forward_mode(gradient);
    CHECK(close(by_vmap(curvature, mapped)(inputs), by_loop(curvature, mapped)(inputs)));
    CHECK(close(reverse_mode(by_vmap(gradient, mapped))(inputs),
                reverse_mode(by_loop(gradient, mapped))(inputs)));
  }
}

TEST_CASE("no differentiable op, nor its gradient, makes vmap loop", "[long]") {
  for (const OpCase& op : op_table::cases()) {
    const Flags mapped = floating(op.inputs());
    if (!op.is_sampled(32) || !op.differentiable() || op.operands.empty() || is_refused(op, mapped)) continue;
    INFO(op.name);
    const auto records_for = [&](int64_t samples) {
      const int64_t before = records_differentiated();
      reverse_mode(by_vmap(as_function(op), mapped))(operands(op, mapped, samples));
      reverse_mode(by_vmap(reverse_mode(as_function(op)), mapped))(operands(op, mapped, samples));
      return records_differentiated() - before;
    };
    CHECK(records_for(2) == records_for(3));
  }
}
