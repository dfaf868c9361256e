// An ONNX model as plain data, so that only `file.cpp` has to read Protobuf's headers.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "eagre/tensor.hpp"
#include "toolkit/onnx/size.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

/// The newest that ONNX 1.12 knows.
inline constexpr int64_t kOpset = 17, kIrVersion = 8;

struct Graph;

struct Attribute {
  const char* name;
  std::variant<int64_t, float, std::string, std::vector<int64_t>, Dtype, std::shared_ptr<const Graph>> value;
};

/// Values are named by their places in `Model::names`.
struct Node {
  const char* op;
  std::vector<size_t> inputs, outputs;
  std::vector<Attribute> attributes;
};

struct Port {
  size_t value;
  Dtype dtype;
  Sizes sizes;
};

struct Graph {
  std::vector<Port> inputs, outputs;
  std::vector<Node> nodes;
};

struct Initializer {
  size_t value;
  Tensor contents;
};

struct Model {
  /// The first is empty, for an optional input that is left out.
  std::vector<std::string> names{""};
  std::vector<Initializer> initializers;
  Graph graph;
};

/// Writes `model` atomically, with its weights in a second file if it is too large or `is_split`.
void write_model(const std::string& path, const Model& model, bool is_split);

}  // namespace eagre::onnx
#pragma GCC visibility pop
