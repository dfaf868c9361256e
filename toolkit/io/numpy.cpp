#include "eagre/io/numpy.hpp"

#include <algorithm>
#include <numeric>

#include "toolkit/io/npy_header.hpp"
#include "toolkit/io/zip.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kSuffix = ".npy";

Tensor read_array(ByteStream& stream) {
  NpyHeader header = read_npy_header(stream);
  if (!header.is_column_major) return read_elements(stream, header.type, header.sizes);
  std::ranges::reverse(header.sizes);
  std::vector<int64_t> reversed(header.sizes.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return read_elements(stream, header.type, header.sizes).permute(reversed).contiguous().detach();
}

void require_storable(std::string_view op, const std::string& subject, const Tensor& tensor) {
  if (!tensor.defined()) fail(op, subject, " is undefined");
  if (tensor.dtype() == kBFloat16)
    fail(op, subject, " holds bfloat16, which NumPy lacks; convert it with to(kFloat32), or use safetensors");
}

}  // namespace

Tensor read_npy(const std::string& path) {
  const InputFile file("read_npy", path);
  ByteStream stream(file);
  return read_array(stream);
}

std::map<std::string, Tensor> read_npz(const std::string& path) {
  const InputFile file("read_npz", path);
  if (file.starts_with("\x93NUMPY")) file.fail("it holds a single array; use read_npy");
  std::map<std::string, Tensor> tensors;
  for (const ZipMember& member : list_zip(file)) {
    ByteStream stream(file, member.offset, member.stored_size, member.compression,
                      "member " + quote(member.name));
    stream.expect_checksum(member.checksum);
    const size_t stem = member.name.size() - (member.name.ends_with(kSuffix) ? kSuffix.size() : 0);
    if (!tensors.emplace(member.name.substr(0, stem), read_array(stream)).second)
      stream.fail("it occurs twice");
  }
  return tensors;
}

void write_npy(const std::string& path, const Tensor& tensor) {
  require_storable("write_npy", path + ": the tensor", tensor);
  AtomicFile output("write_npy", path);
  output.write(encode_npy_header(tensor));
  output.write(RowMajorBytes(tensor).view());
  output.commit();
}

void write_npz(const std::string& path, const std::map<std::string, Tensor>& tensors) {
  AtomicFile output("write_npz", path);
  ZipWriter archive(output);
  for (const auto& [name, tensor] : tensors) {
    require_storable("write_npz", path + ": tensor " + quote(name), tensor);
    if (name.size() + kSuffix.size() > ZipWriter::kMaxNameBytes)
      fail("write_npz", path, ": the name ", quote(name), " is too long for a ZIP archive");
    archive.add(core::text(name, kSuffix), {encode_npy_header(tensor), RowMajorBytes(tensor).view()});
  }
  archive.finish();
  output.commit();
}

}  // namespace eagre::io
