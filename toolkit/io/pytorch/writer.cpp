// Writes a dictionary of tensors as `torch.save` does, with the few pickle codes that `weights_only` admits.
#include <utf8proc.h>

#include <algorithm>
#include <deque>

#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/catalog.hpp"
#include "toolkit/io/pytorch/types.hpp"
#include "toolkit/io/zip.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre::io {
namespace {

std::string pickled_text(std::string_view text) {
  return core::text("X", to_little_endian(text.size(), 4), text);
}
std::string pickled_integer(int64_t value) { return "\x8A\x08" + to_little_endian(value, 8); }

std::string pickled_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  return core::text("c", name.substr(0, dot), "\n", name.substr(dot + 1), "\n");
}

std::string pickled_tuple(const std::string& items) { return "(" + items + "t"; }

std::string pickled_call(std::string_view name, const std::string& arguments) {
  return pickled_name(name) + pickled_tuple(arguments) + "R";
}

std::string pickled_tensor(const Tensor& tensor, const std::string& storage_key) {
  const TorchType& type = *std::ranges::find(kTorchTypes, ElementType::of(tensor.dtype()), &TorchType::type);
  const std::string storage =
      pickled_tuple(pickled_text("storage") + pickled_name(type.name) + pickled_text(storage_key) +
                    pickled_text("cpu") + pickled_integer(tensor.numel()));
  std::string sizes, strides;
  for (int64_t dim = tensor.dim() - 1, stride = 1; dim >= 0;
       stride *= std::max<int64_t>(tensor.size(dim--), 1)) {
    sizes.insert(0, pickled_integer(tensor.size(dim)));
    strides.insert(0, pickled_integer(stride));
  }
  constexpr std::string_view kExternal = "Q", kFalse = "\x89";
  return pickled_call(
      "torch._utils._rebuild_tensor_v2",
      core::text(storage, kExternal, pickled_integer(0), pickled_tuple(sizes), pickled_tuple(strides), kFalse,
                 pickled_call("collections.OrderedDict", "")));
}

bool is_utf8(const std::string& text) {
  return utf8proc_decompose(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), nullptr, 0,
                            UTF8PROC_STABLE) >= 0;
}

}  // namespace

void write_pytorch(std::string_view op, const std::string& path,
                   const std::map<std::string, Tensor>& tensors) {
  std::vector<ZipContents> members{
      {"archive/data.pkl", {}}, {"archive/byteorder", {"little"}}, {"archive/version", {"3\n"}}};
  std::vector<Tensor> stored;  // Tied tensors share a storage.
  std::deque<RowMajorBytes> elements;
  std::string pickle = "\x80\2}";
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.defined()) fail(op, path, ": tensor ", quote(name), " is undefined");
    if (!is_utf8(name)) fail(op, path, ": names must be valid UTF-8");
    const auto twin = std::ranges::find_if(stored, std::bind_front(is_same_view, tensor));
    const std::string key = std::to_string(twin - stored.begin());
    if (twin == stored.end()) {
      stored.push_back(tensor);
      members.push_back({"archive/data/" + key, {elements.emplace_back(tensor).view()}});
    }
    pickle += pickled_text(name) + pickled_tensor(tensor, key) + "s";
  }
  members[0].parts = {pickle += "."};
  AtomicFile output(op, path);
  write_zip(output, members);
  output.commit();
}

}  // namespace eagre::io
