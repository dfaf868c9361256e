// A safetensors file is the length of a JSON header, the header, and the elements of each tensor without
// gaps.
#include "eagre/io/safetensors.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "toolkit/io/atomic_file.hpp"
#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/elements.hpp"

namespace eagre::io {
namespace {

using Json = nlohmann::json;
using Kind = ElementType::Kind;

constexpr uint64_t kLengthBytes = 8;
// The limit that the format sets.
constexpr uint64_t kMaxHeaderBytes = 100'000'000;
// A header holds entries, which hold lists, which hold numbers.
constexpr int kMaxDepth = 3;
constexpr const char* kMetadataKey = "__metadata__";

struct NamedType {
  std::string_view name;
  ElementType type;
};

constexpr std::array<NamedType, 13> kTypes{{
    {"BOOL", {Kind::Bool, 1}},
    {"U8", {Kind::Unsigned, 1}},
    {"U16", {Kind::Unsigned, 2}},
    {"U32", {Kind::Unsigned, 4}},
    {"U64", {Kind::Unsigned, 8}},
    {"I8", {Kind::Signed, 1}},
    {"I16", {Kind::Signed, 2}},
    {"I32", {Kind::Signed, 4}},
    {"I64", {Kind::Signed, 8}},
    {"F16", {Kind::Float, 2}},
    {"F32", {Kind::Float, 4}},
    {"F64", {Kind::Float, 8}},
    {"BF16", {Kind::BrainFloat, 2}},
}};

struct Entry {
  std::string name;
  ElementType type;
  std::vector<int64_t> sizes;
  int64_t begin, end;
};

std::string read_header_text(const InputFile& file) {
  if (file.starts_with("version https://git-lfs"))
    file.fail("it is a Git LFS pointer, not the weights; fetch them with git lfs pull");
  const std::string start = file.read(0, kLengthBytes + 1);
  const uint64_t length = from_little_endian(start.substr(0, kLengthBytes));
  if (start.back() != '{' && start.starts_with("PK"))
    file.fail(
        "it is a ZIP archive, such as torch.save writes; save it with safetensors.torch.save_file instead");
  if (start.back() != '{' || length > kMaxHeaderBytes)
    file.fail(
        "it is not a safetensors file, which begins with the length of a JSON header of at most 100 MB");
  return file.read(kLengthBytes, length);
}

// A first pass over the header that refuses what a parsed tree would hide: repeated keys and deep nesting.
class HeaderCheck final : public nlohmann::json_sax<Json> {
 public:
  explicit HeaderCheck(const InputFile& file) : file_(file) {}

  bool start_object(size_t /*size*/) override {
    if (std::ssize(keys_) == kMaxDepth) file_.fail("its header is nested too deeply");
    keys_.emplace_back();
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) file_.fail("its header names ", quote(name), " twice");
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    file_.fail("its header is not valid JSON at byte ", position);
  }

  bool start_array(size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

 private:
  const InputFile& file_;
  std::vector<std::set<std::string>> keys_;  // One set for each open object or list.
};

std::map<std::string, std::string> parse_metadata(const InputFile& file, const Json& notes) {
  if (notes.is_null()) return {};
  if (!notes.is_object() || !std::all_of(notes.begin(), notes.end(), std::mem_fn(&Json::is_string)))
    file.fail("its ", kMetadataKey, " must map text to text");
  return notes.get<std::map<std::string, std::string>>();
}

Entry parse_entry(const InputFile& file, const std::string& name, const Json& fields) {
  const auto field = [&](const char* key) -> const Json& {
    if (!fields.contains(key)) file.fail("tensor ", quote(name), " has no ", key);
    return fields.at(key);
  };
  const auto counts = [&](const char* key) {
    const Json& list = field(key);
    const auto is_count = [](const Json& item) {
      return item.is_number_unsigned() && item.get<int64_t>() >= 0;
    };
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count))
      file.fail("the ", key, " of tensor ", quote(name), " must be a list of whole numbers");
    return list.get<std::vector<int64_t>>();
  };
  const std::string dtype =
      field("dtype").is_string() ? field("dtype").get<std::string>() : field("dtype").dump();
  const auto* known = std::ranges::find(kTypes, dtype, &NamedType::name);
  if (known == kTypes.end())
    file.fail("tensor ", quote(name), " has the dtype ", quote(dtype), ", which Eagre lacks");
  const std::vector<int64_t> range = counts("data_offsets");
  if (range.size() != 2 || range[0] > range[1])
    file.fail("tensor ", quote(name), " has the data_offsets ", range);
  return {name, known->type, counts("shape"), range[0], range[1]};
}

// Sorts the entries by their places, which must cover the data exactly.
void check_coverage(const InputFile& file, std::vector<Entry>& entries, uint64_t data_start) {
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  int64_t covered = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != covered)
      file.fail("tensor ", quote(entry.name), " begins at ", entry.begin, ", but the data before it ends at ",
                covered);
    covered = entry.end;
  }
  file.require_range(data_start, covered);
  if (data_start + covered != file.size()) file.fail("it holds more data than its header describes");
}

// Wider elements go first, which keeps every tensor aligned.
std::vector<std::pair<std::string, Tensor>> in_file_order(const std::string& path, const TensorFile& file) {
  for (const auto& [name, tensor] : file.tensors) {
    if (!tensor.defined()) fail("write_safetensors", path, ": tensor ", quote(name), " is undefined");
    if (name == kMetadataKey) fail("write_safetensors", path, ": a tensor cannot be named ", name);
  }
  std::vector<std::pair<std::string, Tensor>> tensors(file.tensors.begin(), file.tensors.end());
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return named.second.element_size(); });
  return tensors;
}

std::string header_text(const std::string& path, const Json& header) {
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    fail("write_safetensors", path, ": names and metadata must be valid UTF-8");
  }
  text.append(-text.size() % kLengthBytes, ' ');
  if (text.size() > kMaxHeaderBytes) fail("write_safetensors", path, ": names and metadata exceed 100 MB");
  return text;
}

}  // namespace

TensorFile read_safetensors(const std::string& path) {
  const InputFile file("read_safetensors", path);
  const std::string text = read_header_text(file);
  HeaderCheck check(file);
  Json::sax_parse(text, &check);
  const Json header = Json::parse(text);

  TensorFile result;
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) {
      result.metadata = parse_metadata(file, item.value());
    } else {
      entries.push_back(parse_entry(file, item.key(), item.value()));
    }
  }
  const uint64_t data_start = kLengthBytes + text.size();
  check_coverage(file, entries, data_start);
  for (const Entry& entry : entries) {
    ByteStream stream(file, data_start + entry.begin, entry.end - entry.begin, Compression::None,
                      "tensor " + quote(entry.name));
    result.tensors[entry.name] = read_elements(stream, entry.type, entry.sizes);
  }
  return result;
}

void write_safetensors(const std::string& path, const TensorFile& file) {
  const auto tensors = in_file_order(path, file);
  Json header = Json::object();
  if (!file.metadata.empty()) header[kMetadataKey] = file.metadata;
  uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    Json& entry = header[name];
    entry["dtype"] = std::ranges::find(kTypes, ElementType::of(tensor.dtype()), &NamedType::type)->name;
    entry["shape"] = tensor.sizes().vec();
    entry["data_offsets"] = {offset, offset + tensor.nbytes()};
    offset += tensor.nbytes();
  }
  const std::string text = header_text(path, header);
  AtomicFile output("write_safetensors", path);
  output.write(to_little_endian(text.size(), kLengthBytes) + text);
  for (const auto& [name, tensor] : tensors) output.write(RowMajorBytes(tensor).view());
  output.commit();
}

}  // namespace eagre::io
