// A safetensors file is the length of a JSON header, the header, and the elements of each tensor without
// gaps.
#include "eagre/io/safetensors.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "toolkit/io/atomic_file.hpp"
#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/catalog.hpp"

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

constexpr std::array<NamedType, 14> kTypes{{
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
    {"C64", {Kind::Complex, 8}},
    {"BF16", {Kind::BrainFloat, 2}},
}};

struct Entry {
  std::string name, dtype;
  std::vector<int64_t> sizes;
  int64_t begin, end;
};

std::string read_header_text(const InputFile& file) {
  if (file.starts_with("version https://git-lfs"))
    file.fail("it is a Git LFS pointer, not the weights; fetch them with git lfs pull");
  if (is_pytorch_file(file))
    file.fail("it is a ZIP archive or a pickle; read_weights reads what torch.save writes");
  const uint64_t length = from_little_endian(file.read(0, kLengthBytes));
  std::string text = length > kMaxHeaderBytes ? "" : file.read(kLengthBytes, length);
  if (const size_t first = text.find_first_not_of(" \t\r\n");
      first == std::string::npos || text[first] != '{')
    file.fail(
        "it is not a safetensors file, which begins with the length of a JSON header of at most 100 MB");
  return text;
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
  const std::vector<int64_t> range = counts("data_offsets");
  if (range.size() != 2 || range[0] > range[1])
    file.fail("tensor ", quote(name), " has the data_offsets ", range);
  return {name, dtype, counts("shape"), range[0], range[1]};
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

// The note of checksums is a list of CRC-32s in decimal. The first is that of the names, dtypes and shapes,
// and those of the tensors' bytes follow, all in the order of the names.
uint32_t checksum_of_descriptions(const Json& header) {
  uint32_t checksum = 0;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) continue;
    checksum =
        checksum_of(Json{item.key(), item.value().at("dtype"), item.value().at("shape")}.dump(), checksum);
  }
  return checksum;
}

std::string checksums_note(const Json& header, const TensorMap& tensors) {
  std::string note = std::to_string(checksum_of_descriptions(header));
  for (const auto& entry : tensors) note += core::text(" ", checksum_of(RowMajorBytes(entry.second).view()));
  return note;
}

std::map<std::string, uint32_t> parse_checksums(const InputFile& file, const Json& header,
                                                std::string_view note) {
  const auto take = [&] {
    uint32_t checksum = 0;
    const auto [end, error] = std::from_chars(note.data(), note.data() + note.size(), checksum);
    if (error != std::errc() || (end != note.data() + note.size() && *end != ' '))
      file.fail("its list of checksums is damaged");
    note.remove_prefix(std::min<size_t>(end - note.data() + 1, note.size()));
    return checksum;
  };
  if (take() != checksum_of_descriptions(header))
    file.fail("the checksum of its header is wrong, so the file is damaged");
  std::map<std::string, uint32_t> checksums;
  for (const auto& item : header.items()) {
    if (item.key() != kMetadataKey) checksums[item.key()] = take();
  }
  return checksums;
}

StoredTensor locate(const SharedFile& file, const Entry& entry, uint64_t data_start,
                    std::optional<uint32_t> checksum) {
  const auto* known = std::ranges::find(kTypes, entry.dtype, &NamedType::name);
  if (known == kTypes.end())
    return {.fault = "it has the dtype " + quote(entry.dtype) + ", which Eagre lacks"};
  const auto open = [file, entry, data_start, checksum] {
    auto stream =
        open_stream(*file, data_start + entry.begin, entry.end - entry.begin, "tensor " + quote(entry.name));
    if (checksum) stream->expect_checksum(*checksum);
    return stream;
  };
  const std::unique_ptr<ByteStream> stream = open();
  const std::optional<uint64_t> bytes = byte_count(known->type, entry.sizes);
  if (!bytes) stream->fail("the shape ", entry.sizes, " is impossible");
  stream->require(*bytes);
  if (*bytes < stream->capacity()) stream->fail("it holds more data than its header describes");
  return {.type = known->type, .sizes = entry.sizes, .open = open};
}

// Wider elements go first, which keeps every tensor aligned.
std::vector<std::pair<std::string, Tensor>> in_file_order(const std::string& path, const TensorFile& file) {
  require_all_read("write_safetensors", path, file.tensors);
  for (const auto& [name, tensor] : file.tensors) {
    if (!tensor.defined()) fail("write_safetensors", path, ": tensor ", quote(name), " is undefined");
    if (name == kMetadataKey) fail("write_safetensors", path, ": a tensor cannot be named ", name);
  }
  std::vector<std::pair<std::string, Tensor>> tensors(file.tensors.begin(), file.tensors.end());
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return named.second.element_size(); });
  return tensors;
}

std::string header_text(const std::string& path, Json header, const TensorFile& file) {
  if (!file.metadata.empty()) header[kMetadataKey] = file.metadata;
  std::string text;
  try {
    if (file.metadata.contains(kChecksumsKey))
      header[kMetadataKey][kChecksumsKey] = checksums_note(header, file.tensors);
    text = header.dump();
  } catch (const Json::type_error&) {
    fail("write_safetensors", path, ": names and metadata must be valid UTF-8");
  }
  text.append(-text.size() % kLengthBytes, ' ');
  if (text.size() > kMaxHeaderBytes) fail("write_safetensors", path, ": names and metadata exceed 100 MB");
  return text;
}

}  // namespace

Catalog list_safetensors(const SharedFile& file) {
  const std::string text = read_header_text(*file);
  HeaderCheck check(*file);
  Json::sax_parse(text, &check);
  const Json header = Json::parse(text);

  Catalog catalog;
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) {
      catalog.metadata = parse_metadata(*file, item.value());
    } else {
      entries.push_back(parse_entry(*file, item.key(), item.value()));
    }
  }
  const uint64_t data_start = kLengthBytes + text.size();
  check_coverage(*file, entries, data_start);
  std::map<std::string, uint32_t> checksums;
  if (const auto note = catalog.metadata.find(kChecksumsKey); note != catalog.metadata.end())
    checksums = parse_checksums(*file, header, note->second);
  for (const Entry& entry : entries) {
    catalog.tensors[entry.name] = locate(
        file, entry, data_start, checksums.empty() ? std::nullopt : std::optional(checksums[entry.name]));
  }
  return catalog;
}

TensorFile read_safetensors(const std::string& path) {
  constexpr std::string_view kOp = "read_safetensors";
  return naming_the_file(kOp, path, [&] {
    const Catalog catalog = list_safetensors(std::make_shared<InputFile>(kOp, path));
    return TensorFile{read_each(kOp, path, catalog.tensors), catalog.metadata};
  });
}

void write_safetensors(const std::string& path, const TensorFile& file) {
  const auto tensors = in_file_order(path, file);
  Json header = Json::object();
  uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.dtype() == kComplex128) {
      fail("write_safetensors", path, ": tensor ", quote(name),
           " is complex128, which the format lacks; convert it to complex64, or write a .pt or .npz file");
    }
    Json& entry = header[name];
    entry["dtype"] = std::ranges::find(kTypes, ElementType::of(tensor.dtype()), &NamedType::type)->name;
    entry["shape"] = tensor.sizes().vec();
    entry["data_offsets"] = {offset, offset + tensor.nbytes()};
    offset += tensor.nbytes();
  }
  const std::string text = header_text(path, std::move(header), file);
  AtomicFile output("write_safetensors", path);
  output.write(to_little_endian(text.size(), kLengthBytes) + text);
  for (const auto& [name, tensor] : tensors) output.write(RowMajorBytes(tensor).view());
  output.commit();
}

}  // namespace eagre::io
