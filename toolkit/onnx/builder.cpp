#include "toolkit/onnx/builder.hpp"

#include <algorithm>

#include "eagre/ops/creation.hpp"
#include "toolkit/onnx/equivalence.hpp"
#include "toolkit/onnx/failure.hpp"
#include "toolkit/onnx/notation.hpp"

namespace eagre::onnx {

Wire Builder::declare(Dtype dtype, std::string name) {
  const size_t value = model.names.size();
  model.names.push_back(name.empty() ? text(cell, "/", value) : std::move(name));
  return {this, value, dtype};
}

Wires Builder::add(const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes,
                   ArrayRef<Dtype> results) {
  Node added{.op = op, .attributes = attributes.vec()};
  for (const Wire& input : inputs) added.inputs.push_back(input.value);
  Wires outputs;
  for (const Dtype dtype : results)
    added.outputs.push_back(
        outputs.emplace_back(declare(dtype, text(cell, "/", op, "_", model.names.size()))).value);
  graph_->nodes.push_back(std::move(added));
  return outputs;
}

Wire Builder::add_input(Dtype dtype, const Sizes& sizes, std::string name) {
  const Wire wire = declare(dtype, std::move(name));
  graph_->inputs.push_back({wire.value, dtype, sizes});
  return wire;
}

// An output has to be made within its graph, under a name of its own.
void Builder::add_output(Wire wire, const Sizes& sizes, std::string name) {
  const Wire output = declare(wire.dtype, std::move(name));
  graph_->nodes.push_back({"Identity", {wire.value}, {output.value}});
  graph_->outputs.push_back({output.value, wire.dtype, sizes});
}

std::shared_ptr<const Graph> Builder::nested(const std::function<void()>& body) {
  auto inner = std::make_shared<Graph>();
  Graph* const outer = std::exchange(graph_, inner.get());
  body();
  graph_ = outer;
  return inner;
}

// The node that holds the present graph is added only once that is complete, and so comes later.
Wire Builder::hoisted(const std::function<Wire()>& body) {
  Graph* const inner = std::exchange(graph_, &model.graph);
  const Wire result = body();
  graph_ = inner;
  return result;
}

Wire Builder::initializer(const Tensor& contents, std::string name) {
  const Wire wire = declare(contents.dtype(), std::move(name));
  model.initializers.push_back({wire.value, contents});
  return wire;
}

Wire Builder::constant(const Tensor& contents) {
  Wire& known = constants_[key_of(contents)];
  if (!known.defined()) known = initializer(contents, text("/constant_", model.names.size()));
  return known;
}

Wire Builder::number(Scalar value, Dtype dtype) { return constant(scalar_tensor(value, dtype)); }

Wire Builder::integers(IntArrayRef values) { return constant(tensor(values.vec(), kInt64)); }

Wire Builder::batch() {
  for (const Port& input : model.graph.inputs) {
    const int64_t dim = std::ranges::find(input.sizes, kBatch) - input.sizes.begin();
    if (dim < std::ssize(input.sizes))
      return node(kInt64, "Shape", {{this, input.value, input.dtype}}, {{"start", dim}, {"end", dim + 1}});
  }
  refuse("no input has a batch");
}

Wire Builder::sizes(ArrayRef<Size> list) {
  std::vector<int64_t> offsets, slopes;
  for (const Size item : list) {
    offsets.push_back(item.offset);
    slopes.push_back(item.slope);
  }
  if (std::ranges::all_of(list, &Size::is_fixed)) return integers(offsets);
  Wire& known = size_lists_[list.vec()];
  if (known.defined()) return known;
  return known = hoisted([&] {
           return list == ArrayRef<Size>(kBatch) ? batch()
                                                 : sizes(kBatch) * integers(slopes) + integers(offsets);
         });
}

Wire Builder::size(Size count) {
  return count.is_fixed() ? number(count.offset, kInt64) : squeeze(sizes(count), 0);
}

Wire Builder::range(Size count) { return node("Range", {size(0), size(count), size(1)}); }

Wire Builder::positions(const Sizes& shape) {
  if (shape.empty()) return size(0);
  const Wire count = reduce("ReduceProd", sizes(shape), {0}, false);
  return reshape(node("Range", {size(0), count, size(1)}), shape);
}

}  // namespace eagre::onnx
