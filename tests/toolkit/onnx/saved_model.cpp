#include "saved_model.hpp"

#include "toolkit/onnx/proto.hpp"
// These follow it, since it prepares for Protobuf.
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "support/files.hpp"

namespace testing {
namespace {

void append(std::string& list, const char* separator, const std::string& item) {
  list += (list.empty() ? "" : separator) + item;
}

std::string text_of(const onnx::ValueInfoProto& port) {
  const auto& type = port.type().tensor_type();
  std::string sizes;
  for (const auto& dim : type.shape().dim())
    append(sizes, ", ", dim.has_dim_param() ? dim.dim_param() : std::to_string(dim.dim_value()));
  return port.name() + ": " + onnx::TensorProto::DataType_Name(type.elem_type()) + "[" + sizes + "]";
}

std::string ops_of(const onnx::GraphProto& graph) {
  std::string ops;
  for (const auto& node : graph.node()) {
    if (node.op_type() != "Identity") append(ops, " ", node.op_type());
    for (const auto& attribute : node.attribute())
      ops += attribute.has_g() ? "(" + ops_of(attribute.g()) + ")" : "";
  }
  return ops;
}

std::string bytes_of(const onnx::TensorProto& tensor, std::filesystem::path path) {
  if (tensor.external_data().empty()) return tensor.raw_data();
  std::map<std::string, std::string> place;
  for (const auto& entry : tensor.external_data()) place[entry.key()] = entry.value();
  return contents_of(path.replace_filename(place["location"]))
      .substr(std::stoul(place["offset"]), std::stoul(place["length"]));
}

}  // namespace

SavedModel::SavedModel(const std::string& path) {
  onnx::checker::check_model(path);
  onnx::ModelProto model;
  if (!model.ParseFromString(contents_of(path))) throw std::runtime_error("cannot parse " + path);
  for (const auto& port : model.graph().input()) append(ports, "; ", text_of(port));
  for (const auto& port : model.graph().output()) append(ports, "; ", text_of(port));
  ops = ops_of(model.graph());
  for (const auto& tensor : model.graph().initializer()) {
    if (!tensor.name().starts_with('/')) weights[tensor.name()] = bytes_of(tensor, path);
  }
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                     onnx::ShapeInferenceOptions(/*check_type=*/true, /*strict_mode=*/1));
}

}  // namespace testing
