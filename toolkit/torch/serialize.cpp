#include "eagre_torch/serialize.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "eagre/io/safetensors.hpp"
#include "eagre/io/weights.hpp"
#include "eagre/ops/creation.hpp"

namespace torch {
namespace {

namespace fs = std::filesystem;

// A note about a key begins with one of these. A string is all in its note, and a number is a 0-d tensor.
constexpr std::string_view kString = "string:", kNumber = "number", kTrainable = "requires_grad";

// Eagre reads and writes files, so a stream goes through one.
class TemporaryFile {
 public:
  TemporaryFile() : folder_(fs::temp_directory_path() / "eagre-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr)
      detail::fail("serialize", "cannot make the temporary folder ", folder_);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  std::string path() const { return folder_ + "/stream.pt"; }

 private:
  std::string folder_;
};

// The header of a safetensors file follows its length, which takes eight bytes.
bool is_safetensors(const std::string& path) {
  return fs::is_regular_file(path) && !path.ends_with(".json") && std::ifstream(path).seekg(8).get() == '{';
}

}  // namespace

namespace serialize {

void OutputArchive::write(const std::string& key, const Tensor& tensor, bool /*is_buffer*/) {
  if (!tensor.defined()) detail::fail("save", "the tensor '", key, "' is undefined");
  tensors_[key] = tensor.detach();
  notes_.erase(key);
  if (tensor.requires_grad()) notes_[key] = kTrainable;
}

void OutputArchive::write(const std::string& key, const IValue& value) {
  if (value.isTensor()) return write(key, value.toTensor());
  if (value.isString()) {
    notes_[key] = str(kString, value.toStringRef());
  } else if (value.isScalar()) {
    write(key, eagre::scalar_tensor(value.toScalar(), value.toScalar().dtype()));
    notes_[key] = kNumber;
  } else {
    detail::fail("save", "'", key, "' is not a tensor, a number or a string");
  }
}

void OutputArchive::write(const std::string& key, const OutputArchive& nested) {
  for (const auto& [name, tensor] : nested.tensors_) tensors_[str(key, ".", name)] = tensor;
  for (const auto& [name, note] : nested.notes_) notes_[str(key, ".", name)] = note;
}

void OutputArchive::save_to(const std::string& path) const {
  eagre::io::write_safetensors(path, {tensors_, notes_});
}

void OutputArchive::save_to(std::ostream& stream) const {
  const TemporaryFile file;
  save_to(file.path());
  if (!(stream << std::ifstream(file.path(), std::ios::binary).rdbuf()))
    detail::fail("save", "cannot write to the stream");
}

struct InputArchive::File : eagre::io::TensorFile {
  std::string_view note(const std::string& key) const {
    const auto found = metadata.find(key);
    return found == metadata.end() ? std::string_view() : found->second;
  }

  std::string name;
};

InputArchive::InputArchive() : file_(std::make_shared<File>(File{{}, "an empty archive"})) {}

void InputArchive::load_from(const std::string& path, optional<Device> device) {
  if (device) device->require_cpu();
  namespace io = eagre::io;
  io::TensorFile contents =
      is_safetensors(path) ? io::read_safetensors(path) : io::TensorFile{io::read_weights(path)};
  file_ = std::make_shared<File>(File{std::move(contents), path});
  prefix_.clear();
}

void InputArchive::load_from(std::istream& stream, optional<Device> device) {
  const TemporaryFile file;
  if (!(std::ofstream(file.path(), std::ios::binary) << stream.rdbuf()).flush())
    detail::fail("load", "cannot read from the stream");
  load_from(file.path(), device);
}

void InputArchive::load_from(const char* bytes, size_t count, optional<Device> device) {
  std::istringstream stream(std::string(bytes, count));
  load_from(stream, device);
}

bool InputArchive::try_read(const std::string& key, Tensor& tensor, bool /*is_buffer*/) const {
  const std::string whole = prefix_ + key;
  if (!file_->tensors.contains(whole) && !file_->tensors.unreadable.contains(whole)) return false;
  const Tensor saved = file_->tensors.at(whole).clone();
  if (tensor.defined() && tensor.is_leaf()) {
    tensor.set_data(saved);
  } else {
    tensor = saved.requires_grad_(file_->note(whole) == kTrainable);
  }
  return true;
}

bool InputArchive::try_read(const std::string& key, IValue& value) const {
  const std::string_view note = file_->note(prefix_ + key);
  if (note.starts_with(kString)) {
    value = std::string(note.substr(kString.size()));
    return true;
  }
  Tensor tensor;
  if (!try_read(key, tensor)) return false;
  value = note == kNumber ? IValue(tensor.item()) : IValue(tensor);
  return true;
}

bool InputArchive::try_read(const std::string& key, InputArchive& nested) const {
  if (below(key).keys().empty()) return false;
  nested = below(key);
  return true;
}

std::vector<std::string> InputArchive::keys() const {
  std::set<std::string> firsts;
  const auto add = [&](const std::string& key) {
    if (key.starts_with(prefix_))
      firsts.insert(key.substr(prefix_.size(), key.find('.', prefix_.size()) - prefix_.size()));
  };
  for (const auto& entry : file_->tensors) add(entry.first);
  for (const auto& [key, note] : file_->metadata) {
    if (note.starts_with(kString)) add(key);
  }
  return {firsts.begin(), firsts.end()};
}

InputArchive InputArchive::below(const std::string& key) const {
  InputArchive nested = *this;
  nested.prefix_ += key + ".";
  return nested;
}

std::map<std::string, Tensor> InputArchive::tensors() const {
  for (const auto& [key, cause] : file_->tensors.unreadable) {
    if (key.starts_with(prefix_)) detail::fail("load", cause);
  }
  std::map<std::string, Tensor> found;
  for (const auto& [key, tensor] : file_->tensors) {
    if (key.starts_with(prefix_)) found[key.substr(prefix_.size())] = tensor;
  }
  return found;
}

void InputArchive::refuse_key(const std::string& key) const {
  detail::fail("load", file_->name, " has no '", prefix_, key, "'; at that level it has: ", keys());
}

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor) {
  return archive << std::vector{tensor};
}

InputArchive& operator>>(InputArchive& archive, Tensor& tensor) {
  // What Python saves of a lone tensor has no key.
  if (!archive.try_read("", tensor)) archive.read("0", tensor);
  return archive;
}

OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) archive.write(std::to_string(i), tensors[i]);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors) {
  for (size_t i = 0, count = archive.keys().size(); i < count; ++i) {
    Tensor tensor;
    archive.read(std::to_string(i), tensor);
    tensors.push_back(std::move(tensor));
  }
  return archive;
}

}  // namespace serialize

std::vector<char> pickle_save(const IValue& value) {
  if (!value.isGenericDict())
    detail::fail("pickle_save", "Eagre writes only a c10::Dict of tensors; put the value in one");
  eagre::StateDict tensors;
  for (const auto& entry : value.toGenericDict())
    tensors[entry.key().toStringRef()] = entry.value().toTensor().detach();
  const TemporaryFile file;
  eagre::io::write_weights(file.path(), tensors);
  std::ifstream bytes(file.path(), std::ios::binary);
  return {std::istreambuf_iterator<char>(bytes), {}};
}

IValue pickle_load(const std::vector<char>& bytes) {
  serialize::InputArchive archive;
  archive.load_from(bytes.data(), bytes.size());
  if (Tensor lone; archive.try_read("", lone)) return lone;
  Dict<std::string, Tensor> tensors;
  for (const auto& [key, tensor] : archive.tensors()) tensors.insert(key, tensor);
  return tensors;
}

}  // namespace torch
