// Branches and loops, whose blocks become graphs of their own.
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

std::vector<Dtype> result_dtypes(const Call& call) {
  std::vector<Dtype> dtypes;
  dtypes.reserve(call.op.outputs.size());
  for (const size_t output : call.op.outputs)
    dtypes.push_back(carrier_of(call.translation.program.listing.values[output].dtype));
  return dtypes;
}

void add_outputs(const Call& call, ArrayRef<size_t> values) {
  for (const size_t value : values)
    call.builder.add_output(call.translation.wire_of(value), call.translation.program.sizes[value]);
}

// The attribute is the number of branches, or 0 for a truth value.
Wire branch_index(const Call& call) {
  const Wire selector = call.rank(0) == 0 ? call[0] : reshape(call[0], {});
  const int64_t count = call.attribute(0);
  if (count == 0) return cast(selector, kBool);
  // The lookup fails for an index that is out of range, as Eagre does.
  const Wire index = cast(selector, kInt64);
  return gather(call.builder.range(count), where(index < 0, call.builder.size(count), index));
}

// Chooses among the blocks from `first` on, of which there are at least two.
Wires choose(const Call& call, size_t first) {
  const auto branch = [&](size_t index) {
    return call.builder.nested([&] {
      call.translation.add_ops(call.op.blocks[index]);
      add_outputs(call, call.op.blocks[index].results);
    });
  };
  const auto later_branches = [&] {
    const Wires results = choose(call, first + 1);
    for (size_t i = 0; i < results.size(); ++i)
      call.builder.add_output(results[i], call.translation.program.sizes[call.op.outputs[i]]);
  };
  const auto chosen = branch(first);
  const auto others =
      first + 2 == call.op.blocks.size() ? branch(first + 1) : call.builder.nested(later_branches);
  return call.builder.add("If", equal(call[0], static_cast<double>(first)),
                          {{"then_branch", chosen}, {"else_branch", others}}, result_dtypes(call));
}

Wire loop(const Call& call) {
  Translation& translation = call.translation;
  const Listing::Block& block = call.op.blocks[0];
  const auto goes_on = [&](Wire selector) { return equal(selector, static_cast<double>(call.attribute(0))); };
  const auto add_input = [&](size_t value) {
    const Dtype dtype = carrier_of(translation.program.listing.values[value].dtype);
    translation.bind(value, call.builder.add_input(dtype, translation.program.sizes[value]));
  };
  const auto body = call.builder.nested([&] {
    add_input(block.parameters[0]);
    call.builder.add_input(kBool, {});
    for (const size_t value : ArrayRef<size_t>(block.parameters).slice(1)) add_input(value);
    translation.add_ops(block);
    call.builder.add_output(goes_on(translation.wire_of(block.results[0])), {});
    add_outputs(call, ArrayRef<size_t>(block.results).slice(1));
  });
  // There is no limit to the number of steps.
  Wires inputs{Wire(), goes_on(call[0])};
  for (size_t i = 1; i < call.op.inputs.size(); ++i) inputs.push_back(call[i]);
  return call.set(call.builder.add("Loop", inputs, {{"body", body}}, result_dtypes(call)));
}

}  // namespace

Rules control_flow_rules() {
  return {
      {"branch_index", branch_index},
      {"switch", [](const Call& call) { return call.set(choose(call, 0)); }},
      {"loop", loop},
      {"row", [](const Call& call) { return gather(call[0], call[1]); }},
  };
}

}  // namespace eagre::onnx
