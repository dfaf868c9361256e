// The only file that sees ONNX's library and Protobuf.
#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <set>

#include "eagre/io/write_file.hpp"
#include "toolkit/io/elements.hpp"
#include "toolkit/onnx/failure.hpp"
#include "toolkit/onnx/model.hpp"
#include "toolkit/onnx/proto.hpp"

namespace eagre::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::AttributeProto, ::onnx::GraphProto, ::onnx::TensorProto;

// Protobuf reads no message of 2 GiB. The margin is for the tags and lengths around each tensor's bytes.
constexpr size_t kLargestFile = INT_MAX, kMarginOfTensor = 16;
// Shape inference reads small tensors, and only from the model's own file.
constexpr size_t kSmallestExternalTensor = 1024;
// A runtime can map a tensor that starts on a page.
constexpr size_t kPage = 4096;
constexpr int kHashDigits = 16;

TensorProto::DataType type_of(Dtype dtype) {
  switch (dtype) {
    case kBool: return TensorProto::BOOL;
    case kUInt8: return TensorProto::UINT8;
    case kInt32: return TensorProto::INT32;
    case kInt64: return TensorProto::INT64;
    case kFloat16: return TensorProto::FLOAT16;
    case kBFloat16: return TensorProto::BFLOAT16;
    case kFloat32: return TensorProto::FLOAT;
    case kFloat64: return TensorProto::DOUBLE;
    default: refuse("ONNX has no ops on ", dtype, "; use the real and the imaginary part");
  }
}

// Such as "batch" or "2*batch+1".
std::string symbol_of(Size size) {
  return text(size.slope == 1 ? "" : text(size.slope, "*"), "batch",
              size.offset == 0 ? "" : text(std::showpos, size.offset));
}

class Encoder {
 public:
  explicit Encoder(const std::vector<std::string>& names) : names_(names) {}

  void encode(const Graph& graph, const std::string& name, GraphProto& proto) const {
    proto.set_name(name);
    for (const Port& port : graph.inputs) encode(port, *proto.add_input());
    for (const Port& port : graph.outputs) encode(port, *proto.add_output());
    for (const Node& node : graph.nodes) {
      ::onnx::NodeProto& added = *proto.add_node();
      added.set_op_type(node.op);
      added.set_name(names_[node.outputs[0]]);
      for (const size_t input : node.inputs) added.add_input(names_[input]);
      for (const size_t output : node.outputs) added.add_output(names_[output]);
      for (const Attribute& attribute : node.attributes) encode(attribute, *added.add_attribute());
    }
  }

 private:
  void encode(const Port& port, ::onnx::ValueInfoProto& proto) const {
    proto.set_name(names_[port.value]);
    auto& type = *proto.mutable_type()->mutable_tensor_type();
    type.set_elem_type(type_of(port.dtype));
    auto& shape = *type.mutable_shape();
    for (const Size size : port.sizes)
      size.is_fixed() ? shape.add_dim()->set_dim_value(size.offset)
                      : shape.add_dim()->set_dim_param(symbol_of(size));
  }

  void encode(const Attribute& attribute, AttributeProto& proto) const {
    // In the order of the alternatives.
    constexpr std::array kTypes{AttributeProto::INT,  AttributeProto::FLOAT, AttributeProto::STRING,
                                AttributeProto::INTS, AttributeProto::INT,   AttributeProto::GRAPH};
    const auto* const value = &attribute.value;
    proto.set_name(attribute.name);
    proto.set_type(kTypes[value->index()]);
    if (const auto* integer = std::get_if<int64_t>(value)) proto.set_i(*integer);
    if (const auto* number = std::get_if<float>(value)) proto.set_f(*number);
    if (const auto* word = std::get_if<std::string>(value)) proto.set_s(*word);
    if (const auto* list = std::get_if<std::vector<int64_t>>(value))
      for (const int64_t item : *list) proto.add_ints(item);
    if (const auto* dtype = std::get_if<Dtype>(value)) proto.set_i(type_of(*dtype));
    if (const auto* graph = std::get_if<std::shared_ptr<const Graph>>(value))
      encode(**graph, attribute.name, *proto.mutable_g());
  }

  const std::vector<std::string>& names_;
};

// A tensor whose bytes have yet to be placed.
struct Pending {
  TensorProto* proto;
  io::RowMajorBytes bytes;
};

// Two files cannot be replaced at once. So the weights' file is named after its contents, and a model that is
// still the old one goes on finding its own.
std::string data_name(const fs::path& path, const std::vector<Pending>& tensors) {
  size_t hash = 0;
  for (const Pending& tensor : tensors)
    hash = std::hash<std::string>()(text(hash, " ", std::hash<std::string_view>()(tensor.bytes.view())));
  return text(path.filename().string(), ".", std::hex, std::setfill('0'), std::setw(kHashDigits), hash,
              ".data");
}

void write_data(const fs::path& path, const std::vector<Pending>& tensors) {
  static constexpr std::array<char, kPage> kZeros{};
  std::vector<std::string_view> pieces;
  size_t offset = 0;
  for (const auto& [proto, bytes] : tensors) {
    offset += pieces.emplace_back(kZeros.data(), (kPage - offset % kPage) % kPage).size();
    proto->set_data_location(TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair("location", path.filename().string()),
                                     {"offset", text(offset)},
                                     {"length", text(bytes.view().size())}}) {
      auto& entry = *proto->add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    offset += pieces.emplace_back(bytes.view()).size();
  }
  eagre::detail::write_file(kOp, path, pieces);
}

// The files in which the model at `path` has its weights: none, if it is no model.
std::set<std::string> data_named_by(const fs::path& path) {
  // The tag of `ir_version`, with which a model starts. It spares reading most other files.
  constexpr int kFirstByte = 0x08;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::file_size(path, ignored) > kLargestFile) return {};
  std::ifstream stream(path, std::ios::binary);
  ::onnx::ModelProto proto;
  if (stream.peek() != kFirstByte || !proto.ParseFromIstream(&stream)) return {};
  std::set<std::string> names;
  for (const TensorProto& tensor : proto.graph().initializer()) {
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") names.insert(entry.value());
    }
  }
  return names;
}

// Whether `data_name` can give `name` for `path`.
bool is_data_name(const fs::path& path, const std::string& name) {
  const std::string prefix = path.filename().string() + ".";
  const size_t hash_end = prefix.size() + kHashDigits;
  return name.starts_with(prefix) && name.find_first_not_of("0123456789abcdef", prefix.size()) == hash_end &&
         name.substr(hash_end) == ".data";
}

// Removes the weights of the model that `path` held before, unless a model in its folder, such as a copy of
// that one, still needs them.
void remove_old_data(const fs::path& path, std::set<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return !is_data_name(path, name); });
  const fs::path folder = path.parent_path() / ".";
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !names.empty() && entry != end;
       entry.increment(error)) {
    for (const std::string& needed : data_named_by(entry->path())) names.erase(needed);
  }
  if (error) return;
  for (const std::string& name : names) fs::remove(folder / name, error);
}

}  // namespace

void write_model(const std::string& path, const Model& model, bool is_split) {
  ::onnx::ModelProto proto;
  proto.set_ir_version(kIrVersion);
  proto.add_opset_import()->set_version(kOpset);
  proto.set_producer_name("Eagre");
  Encoder(model.names).encode(model.graph, "main", *proto.mutable_graph());

  std::vector<Pending> tensors;
  size_t total = 0;
  for (const auto& [value, contents] : model.initializers) {
    TensorProto* const tensor = proto.mutable_graph()->add_initializer();
    tensor->set_name(model.names[value]);
    tensor->set_data_type(type_of(contents.dtype()));
    for (const int64_t size : contents.sizes()) tensor->add_dims(size);
    tensors.push_back({tensor, io::RowMajorBytes(contents)});
    total += contents.nbytes() + kMarginOfTensor;
  }
  is_split = is_split || total + proto.ByteSizeLong() > kLargestFile;
  std::vector<Pending> external;
  for (const Pending& tensor : tensors) {
    const std::string_view bytes = tensor.bytes.view();
    is_split&& bytes.size() >= kSmallestExternalTensor
        ? external.push_back(tensor)
        : tensor.proto->set_raw_data(bytes.data(), bytes.size());
  }

  const fs::path data = external.empty() ? "" : fs::path(path).replace_filename(data_name(path, external));
  std::set<std::string> old_data = data_named_by(path);
  std::error_code ignored;
  const bool adds_data = !external.empty() && !fs::exists(data, ignored);
  if (!external.empty()) write_data(data, external);
  try {
    std::string bytes;
    if (!proto.SerializeToString(&bytes)) refuse(path, ": the graph is over 2 GB even without its weights");
    eagre::detail::write_file(kOp, path, std::string_view(bytes));
  } catch (...) {
    if (adds_data) fs::remove(data, ignored);
    throw;
  }
  remove_old_data(path, std::move(old_data));
}

}  // namespace eagre::onnx
