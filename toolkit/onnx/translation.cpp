#include "toolkit/onnx/translation.hpp"

#include <algorithm>

#include "toolkit/nn/restoration.hpp"
#include "toolkit/onnx/failure.hpp"

namespace eagre::onnx {
namespace {

using Kind = Listing::Value::Kind;

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules all;
    for (const auto family : {elementwise_rules, shape_rules, indexing_rules, reduction_rules, layer_rules,
                              window_rules, control_flow_rules})
      all.merge(family());
    return all;
  }();
  return rules;
}

}  // namespace

Translation::Translation(const Program& source, const nn::Named<Tensor>& weights)
    : program(source), weights_(weights), wires_(source.sizes.size()) {}

Wire Translation::wire_of(size_t value) {
  if (value == Listing::kAbsent) return {};
  if (!wires_[value].defined()) {
    builder.hoisted([&] {
      bind(value, program.ramps.contains(value) ? ramp(value) : stored(program.listing.values[value]));
      return wires_[value];
    });
  }
  return wires_[value];
}

void Translation::bind(size_t value, Wire wire) {
  wires_[value] = cast(wire, carrier_of(program.listing.values[value].dtype));
}

Wire Translation::stored(const Listing::Value& value) {
  const auto weight = std::ranges::find_if(
      weights_, [&](const auto& named) { return is_same_view(named.second, value.contents); });
  if (weight == weights_.end())
    return value.kind == Kind::Captured ? builder.initializer(value.contents)
                                        : builder.constant(value.contents);
  Wire& known = named_[weight->first];
  if (!known.defined()) known = builder.initializer(value.contents, weight->first);
  return known;
}

// In the steps by which it was predicted, so that it is rounded alike.
Wire Translation::ramp(size_t value) {
  const auto number = [&](Affine<double> line) {
    return line.is_fixed() ? builder.number(line.offset, kFloat64)
                           : cast(builder.size(kBatch), kFloat64) * line.slope + line.offset;
  };
  const auto [first, step] = program.ramps.at(value);
  const Wire elements =
      cast(builder.positions(program.sizes[value]), kFloat64) * number(step) + number(first);
  return cast(elements, program.listing.values[value].dtype);
}

void Translation::add_ops(const Listing::Block& block) {
  const std::string outer_cell = builder.cell;
  for (const Listing::Op& op : block.ops) {
    builder.cell = op.cell.empty() ? "" : "/" + op.cell;
    const Call call{*this, builder, op};
    if (op.is_random)
      call.refuse(
          "it draws random numbers; for a dropout call eval() first, and otherwise return the mean or take "
          "the noise as an input");
    if (op.runs_user_code) call.refuse("its kernel is C++ code; write it in ops");
    const auto rule = all_rules().find(op.name);
    if (rule == all_rules().end()) call.refuse("it has no translation to ONNX");
    if (is_complex(call.result_dtype())) call.refuse("ONNX has no ops on complex numbers");
    const Wire first = rule->second(call);
    if (call.wants(0)) call.set(0, first);
  }
  builder.cell = outer_cell;
}

std::optional<double> Call::number(size_t input) const {
  const Listing::Value& value = translation.program.listing.values[op.inputs[input]];
  if (value.kind != Kind::Constant || !value.sizes.empty() ||
      translation.program.ramps.contains(op.inputs[input]))
    return {};
  return value.contents.item<double>();
}

Wire Call::set(const Wires& wires) const {
  for (size_t i = 1; i < wires.size(); ++i) set(i, wires[i]);
  return wires[0];
}

int64_t Call::fixed(Size size) const {
  if (!size.is_fixed())
    refuse("it needs a fixed size where the batch is; leave out batch_dims to export one size");
  return size.offset;
}

Integers Call::fixed(ArrayRef<Size> list) const {
  Integers numbers;
  for (const Size size : list) numbers.push_back(fixed(size));
  return numbers;
}

void Call::refuse(std::string_view reason) const {
  onnx::refuse("cannot express '", op.name, "': ", reason, in_cell(op.cell));
}

}  // namespace eagre::onnx
