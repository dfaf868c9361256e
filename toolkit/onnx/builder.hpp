// Adds nodes to an ONNX model.
#pragma once

#include <functional>
#include <map>

#include "toolkit/onnx/model.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

class Builder;

/// A value of the model. The default one is an optional input that is left out.
struct Wire {
  bool defined() const { return builder != nullptr; }

  Builder* builder = nullptr;
  size_t value = 0;
  Dtype dtype = kFloat32;
};

using Wires = std::vector<Wire>;

class Builder {
 public:
  /// A value that no node makes. Without a `name` it gets one from the cell.
  Wire declare(Dtype dtype, std::string name = {});
  /// Adds a node with a result of each dtype.
  Wires add(const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes, ArrayRef<Dtype> results);
  /// Adds a port to the graph that is being built.
  Wire add_input(Dtype dtype, const Sizes& sizes, std::string name = {});
  void add_output(Wire wire, const Sizes& sizes, std::string name = {});
  /// The graph of what `body` adds.
  std::shared_ptr<const Graph> nested(const std::function<void()>& body);
  /// Has `body` add to the outermost graph, so that any graph may use its result.
  Wire hoisted(const std::function<Wire()>& body);

  Wire initializer(const Tensor& contents, std::string name = {});
  /// An initializer that is shared with all of the same contents.
  Wire constant(const Tensor& contents);
  Wire number(Scalar value, Dtype dtype);
  Wire integers(IntArrayRef values);
  /// An int64 vector or number, which follows the batch of the first input that has one.
  Wire sizes(ArrayRef<Size> list);
  Wire size(Size count);
  /// The int64 numbers from 0 up to `count`.
  Wire range(Size count);
  /// The row-major position of each element in an array of this shape.
  Wire positions(const Sizes& shape);

  Model model;
  /// Where the nodes that are added come from.
  std::string cell;

 private:
  Wire batch();

  Graph* graph_ = &model.graph;
  std::map<std::string, Wire> constants_;
  std::map<Sizes, Wire> size_lists_;
};

}  // namespace eagre::onnx
#pragma GCC visibility pop
