// What `torch.save` writes: a pickle in which each tensor is a view of a storage, and the storages' bytes.
// Since PyTorch 1.6 those are the members of a ZIP archive. Before, they followed the pickle.
// The archives of libtorch and TorchScript are alike, with a tree of objects in place of a dictionary.
#include <algorithm>
#include <set>

#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/catalog.hpp"
#include "toolkit/io/pytorch/pickle.hpp"
#include "toolkit/io/pytorch/types.hpp"
#include "toolkit/io/zip.hpp"

namespace eagre::io {
namespace {

using namespace std::string_view_literals;
using Kind = Pickled::Kind;

constexpr int kMaxDepth = 32;
constexpr size_t kMaxRank = 32;
constexpr size_t kLongestKey = 1000;
// Views can repeat a storage without end. Together they may take this much, and as much again for each byte
// of the file as compressed data may.
constexpr uint64_t kViewAllowance = uint64_t{64} << 20U;
// The integer with which a file of the older kind begins.
constexpr std::string_view kMagicNumber = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";

constexpr std::array kTensorMakers{"torch._utils._rebuild_tensor"sv, "torch._utils._rebuild_tensor_v2"sv,
                                   "torch._utils._rebuild_tensor_v3"sv};
constexpr std::array kParameterMakers{"torch._utils._rebuild_parameter"sv,
                                      "torch._utils._rebuild_parameter_with_state"sv};
// It wraps the maker of a tensor that has attributes.
constexpr std::string_view kAttributedMaker = "torch._tensor._rebuild_from_type_v2";
// What training checkpoints hold beside their tensors.
constexpr std::array kPlainData{"collections.OrderedDict"sv,
                                "collections.Counter"sv,
                                "builtins.set"sv,
                                "__builtin__.set"sv,
                                "_codecs.encode"sv,
                                "torch.Size"sv,
                                "torch.device"sv,
                                "torch.Tensor"sv,
                                "torch.float16"sv,
                                "torch.bfloat16"sv,
                                "torch.float32"sv,
                                "torch.float64"sv,
                                "torch.complex64"sv,
                                "torch.complex128"sv,
                                "torch.bool"sv,
                                "torch.uint8"sv,
                                "torch.int8"sv,
                                "torch.int16"sv,
                                "torch.int32"sv,
                                "torch.int64"sv};

template <size_t Size>
bool is_among(const std::array<std::string_view, Size>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_known(std::string_view name) {
  return is_among(kTensorMakers, name) || is_among(kParameterMakers, name) || name == kAttributedMaker ||
         is_among(kPlainData, name) || std::ranges::count(kTorchTypes, name, &TorchType::name) > 0;
}

// The classes of an archive are its own, and its typed lists go through helpers that only return them.
bool is_known_to_scripts(std::string_view name) {
  return is_known(name) || name.starts_with("__torch__.") || name.starts_with("torch.jit._pickle.");
}

// Opens `count` bytes of a storage, from `offset` on.
using OpenStorage =
    std::function<std::unique_ptr<ByteStream>(const std::string& key, uint64_t offset, uint64_t count)>;

// Takes values apart, and refuses those of another form than PyTorch gives them.
class Fields {
 public:
  explicit Fields(const InputFile& file) : file_(file) {}

  void require(bool holds) const {
    if (!holds) file_.fail("it describes a tensor or a storage wrongly, so it is damaged");
  }
  const Pickled& item(const Pickled& list, size_t index, Kind kind) const {
    require(index < list.items.size() && list.items[index]->kind == kind);
    return *list.items[index];
  }
  int64_t count(const Pickled& list, size_t index) const {
    const int64_t value = item(list, index, Kind::Integer).integer;
    require(value >= 0);
    return value;
  }
  std::vector<int64_t> counts(const Pickled& list, size_t index) const {
    const Pickled& inner = item(list, index, Kind::Sequence);
    if (inner.items.size() > kMaxRank) file_.fail("a tensor has more than ", kMaxRank, " dimensions");
    std::vector<int64_t> values(inner.items.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = count(inner, i);
    return values;
  }
  const TorchType& type(const Pickled& list, size_t index) const {
    const auto* known = std::ranges::find(kTorchTypes, item(list, index, Kind::Name).text, &TorchType::name);
    require(known != kTorchTypes.end());
    return *known;
  }
  /// `a * b + c`.
  int64_t product(int64_t a, int64_t b, int64_t c = 0) const {
    require(!__builtin_mul_overflow(a, b, &a) && !__builtin_add_overflow(a, c, &a));
    return a;
  }

  /// A storage is described by ("storage", class, key, device, element count).
  const std::string& storage_key(const Pickled& storage) const {
    const std::string& key = item(storage, 2, Kind::Text).text;
    require(key.size() <= kLongestKey);
    return key;
  }

 private:
  const InputFile& file_;
};

// Finds the tensors below a value, and names each by the keys and positions that lead to it.
class TensorSearch {
 public:
  TensorSearch(const InputFile& file, OpenStorage open, bool is_big_endian)
      : file_(file),
        fields_(file),
        open_(std::make_shared<OpenStorage>(std::move(open))),
        is_big_endian_(is_big_endian),
        bytes_left_(kViewAllowance + file.size() * kMaxDeflateRatio) {}

  Catalog run(const Pickled& root) && {
    visit(root);
    return {std::move(found_), {}};
  }

 private:
  // A key of a dictionary, or else a position in a sequence.
  struct Step {
    const Pickled* key;
    size_t position;
  };

  void visit(const Pickled& value) {
    if (++visits_ > Unpickler::kMaxValues)
      file_.fail("its pickle exceeds the limit of ", Unpickler::kMaxValues, " values");
    if (value.kind == Kind::Call) return visit_call(*value.items[0], *value.items[1]);
    const bool has_keys = value.kind == Kind::Dictionary || value.kind == Kind::Object;
    if (!has_keys && value.kind != Kind::Sequence) return;
    if (std::ssize(path_) == kMaxDepth) file_.fail("it is nested more than ", kMaxDepth, " deep");
    for (size_t i = has_keys ? 1 : 0; i < value.items.size(); i += has_keys ? 2 : 1) {
      path_.push_back({has_keys ? value.items[i - 1] : nullptr, i});
      visit(*value.items[i]);
      path_.pop_back();
    }
  }

  void visit_call(const Pickled& outer_name, const Pickled& outer_arguments) {
    const Pickled *name = &outer_name, *arguments = &outer_arguments;
    const bool is_parameter = is_among(kParameterMakers, name->text);
    if (is_parameter) {
      const Pickled& inner = fields_.item(*arguments, 0, Kind::Call);
      name = inner.items[0];
      arguments = inner.items[1];
    } else if (name->text == kAttributedMaker) {
      name = &fields_.item(*arguments, 0, Kind::Name);
      arguments = &fields_.item(*arguments, 2, Kind::Sequence);
    } else if (!is_among(kTensorMakers, name->text)) {
      return;
    }
    fields_.require(is_among(kTensorMakers, name->text));
    const std::string key = current_key();
    if (!found_.emplace(key, locate(*arguments, name->text == kTensorMakers.back())).second)
      file_.fail("two tensors go by the key ", quote(key));
  }

  std::string current_key() const {
    std::string key;
    for (const Step& step : path_) {
      if (&step != path_.data()) key += '.';
      if (step.key == nullptr || step.key->kind == Kind::Integer) {
        key += step.key == nullptr ? std::to_string(step.position) : std::to_string(step.key->integer);
      } else if (step.key->kind == Kind::Text && key.size() + step.key->text.size() <= kLongestKey) {
        key += step.key->text;
      } else {
        file_.fail("the key of a tensor must be whole numbers and text, of at most ", kLongestKey, " bytes");
      }
    }
    return key;
  }

  // The arguments are (storage, offset, sizes, strides, requires_grad, hooks, [dtype], [flags]).
  StoredTensor locate(const Pickled& arguments, bool names_dtype) {
    const Pickled& storage = *fields_.item(arguments, 0, Kind::External).items[0];
    const TorchType& type = names_dtype ? fields_.type(arguments, 6) : fields_.type(storage, 1);
    if (!type.is_readable) return {.fault = core::text("it has the type ", type.name, ", which Eagre lacks")};
    if (const size_t flags = names_dtype ? 7 : 6;
        flags < arguments.items.size() && !arguments.items[flags]->items.empty())
      return {.fault = "it is a negated or conjugated view; save its resolve_neg().resolve_conj()"};
    if (storage.items.size() > 5 && storage.items[5]->kind != Kind::None)
      return {.fault = "its storage is a view, as before PyTorch 0.4; load and save it with a later one"};

    StoredTensor tensor{type.type, fields_.counts(arguments, 2), fields_.counts(arguments, 3)};
    tensor.type.is_big_endian = is_big_endian_;
    const std::optional<uint64_t> bytes = byte_count(tensor.type, tensor.sizes);
    fields_.require(bytes && tensor.sizes.size() == tensor.strides.size());
    if (__builtin_sub_overflow(bytes_left_, *bytes, &bytes_left_))
      file_.fail("its tensors exceed the limit of 64 MiB and ", kMaxDeflateRatio, " times its size");
    int64_t span = 0, offset = 0;
    if (*bytes == 0) {
      tensor.strides.clear();
    } else {
      span = 1;
      for (size_t dim = 0; dim < tensor.sizes.size(); ++dim)
        span = fields_.product(tensor.sizes[dim] - 1, tensor.strides[dim], span);
      span = fields_.product(span, tensor.type.size);
      offset = fields_.product(fields_.count(arguments, 1), tensor.type.size);
    }
    fields_.require(fields_.product(span, 1, offset) <=
                    fields_.product(fields_.count(storage, 4), fields_.type(storage, 1).type.size));
    tensor.open = [open = open_, key = fields_.storage_key(storage), offset, span] {
      return (*open)(key, offset, span);
    };
    return tensor;
  }

  const InputFile& file_;
  Fields fields_;
  std::shared_ptr<OpenStorage> open_;
  bool is_big_endian_;
  uint64_t bytes_left_, visits_ = 0;
  std::vector<Step> path_;
  StoredTensors found_;
};

struct Archive {
  explicit Archive(const SharedFile& source) : file(source), zip(*source) {}

  std::unique_ptr<ByteStream> open_storage(const std::string& key, uint64_t offset, uint64_t count) {
    const std::string name = core::text(folder, "data/", key);
    std::unique_ptr<ByteStream> stream = zip.open(name);
    if (offset == 0 && count == stream->capacity()) return stream;
    // The checksum covers the whole storage.
    if (checked.insert(key).second) zip.open(name)->drain();
    stream->narrow(offset, count);
    return stream;
  }

  SharedFile file;
  ZipArchive zip;
  std::string folder;  // It holds all members.
  std::set<std::string> checked;
};

Catalog list_archive(const SharedFile& file) {
  const auto archive = std::make_shared<Archive>(file);
  const ZipArchive& zip = archive->zip;
  const auto pickle = std::ranges::find_if(zip.names(), [](const std::string& name) {
    return name.ends_with("/data.pkl") && std::ranges::count(name, '/') == 1;
  });
  if (pickle == zip.names().end())
    file->fail("it is a ZIP archive without the data.pkl that torch.save writes; for .npz use read_npz");
  const std::string& folder = archive->folder = pickle->substr(0, pickle->find('/') + 1);
  const bool is_big_endian =
      zip.has(folder + "byteorder") && zip.open(folder + "byteorder")->read(3) == "big";
  const std::unique_ptr<ByteStream> stream = zip.open(*pickle);
  Unpickler unpickler(*stream, zip.has(folder + "constants.pkl") ? is_known_to_scripts : is_known);
  const Pickled& root = unpickler.next();
  stream->drain();
  return TensorSearch(*file, std::bind_front(&Archive::open_storage, archive), is_big_endian).run(root);
}

// Five pickles: the magic number, a version, notes on the system, the contents, and the keys of the storages.
// Each storage then follows its element count.
Catalog list_older_file(const SharedFile& file) {
  const std::unique_ptr<ByteStream> stream = open_stream(*file, 0, file->size());
  Unpickler unpickler(*stream, is_known);
  for (int skipped = 0; skipped < 3; ++skipped) unpickler.next();
  const Pickled& root = unpickler.next();
  const Pickled& keys = unpickler.next();

  const Fields fields(*file);
  std::map<std::string, int64_t> element_sizes;
  for (const Pickled* storage : unpickler.externals())
    element_sizes[fields.storage_key(*storage)] = fields.type(*storage, 1).type.size;
  std::map<std::string, std::pair<uint64_t, uint64_t>> places;
  uint64_t next = unpickler.position();
  for (const Pickled* key : keys.items) {
    const auto count = static_cast<int64_t>(from_little_endian(file->read(next, sizeof(int64_t))));
    fields.require(count >= 0 && element_sizes.contains(key->text));
    const uint64_t start = next + sizeof(int64_t), size = fields.product(count, element_sizes[key->text]);
    file->require_range(start, size);
    places[key->text] = {start, size};
    next = start + size;
  }
  const auto open = [file, places](const std::string& key, uint64_t offset, uint64_t count) {
    const auto place = places.find(key);
    Fields(*file).require(place != places.end() && offset + count <= place->second.second);
    return open_stream(*file, place->second.first + offset, count);
  };
  return TensorSearch(*file, open, false).run(root);
}

}  // namespace

bool is_pytorch_file(const InputFile& file) {
  const std::string start = file.read(0, std::min<uint64_t>(file.size(), 32));
  if (start.starts_with("PK\3\4")) return !start.starts_with("PK\3\4\0\0\0\0{"sv);  // A safetensors length.
  return start.starts_with('\x80') && start.find(kMagicNumber) != std::string::npos;
}

Catalog list_pytorch(const SharedFile& file) {
  return file->starts_with("PK") ? list_archive(file) : list_older_file(file);
}

}  // namespace eagre::io
