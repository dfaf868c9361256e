// The tensors of a file, before any is read.
#pragma once

#include <functional>
#include <map>

#include "eagre/io/tensor_map.hpp"
#include "toolkit/io/elements.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

struct StoredTensor {
  /// Reads it into row-major memory of its own.
  Tensor read() const;
  /// The dims from the slowest to the fastest, if the elements lie in the file without gaps or repeats.
  std::optional<std::vector<int64_t>> dense_order() const;

  ElementType type{};
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;  ///< Empty for row-major order.
  /// A stream from the first element to the last. It refers to the file, which this function keeps open.
  std::function<std::unique_ptr<ByteStream>()> open;
  std::string fault;  ///< Why no tensor can hold it, if so. The other fields then mean nothing.
};

using StoredTensors = std::map<std::string, StoredTensor>;

struct Catalog {
  StoredTensors tensors;
  std::map<std::string, std::string> metadata;
};

using SharedFile = std::shared_ptr<const InputFile>;

Catalog list_safetensors(const SharedFile& file);
bool is_pytorch_file(const InputFile& file);
Catalog list_pytorch(const SharedFile& file);
/// Takes either kind of file, an index of shards, or a folder that holds one of those under a usual name.
Catalog list_weights(std::string_view op, const std::string& path);

/// Moves the entries whose keys begin with `prefix` out of `all`, and drops that prefix.
StoredTensors take_part(StoredTensors& all, const std::string& prefix);

/// Reads each of `names` with `read`, and notes those that are `Unsupported`, unless all are.
TensorMap read_each(const std::vector<std::string>& names,
                    const std::function<Tensor(const std::string&)>& read);
TensorMap read_each(std::string_view op, const std::string& path, const StoredTensors& stored);

/// Refuses to write to `path` what is left of a file that had unreadable members.
void require_all_read(std::string_view op, const std::string& path, const TensorMap& tensors);

/// A safetensors file whose metadata has this key carries checksums, which `write_safetensors` fills in.
inline constexpr const char* kChecksumsKey = "eagre_checksums";

void write_pytorch(std::string_view op, const std::string& path,
                   const std::map<std::string, Tensor>& tensors);

}  // namespace eagre::io
#pragma GCC visibility pop
