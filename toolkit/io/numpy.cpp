#include "eagre/io/numpy.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "toolkit/io/catalog.hpp"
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

bool begins_an_array(ByteStream& stream) {
  return stream.capacity() >= kNpySignature.size() && stream.read(kNpySignature.size()) == kNpySignature;
}

// Calling `numpy.save` again on an open file appends an array, and `numpy.load` gives the first.
Tensor read_first_array(const InputFile& file) {
  const std::unique_ptr<ByteStream> stream = open_stream(file);
  Tensor tensor = read_array(*stream);
  std::string next(kNpySignature.size(), '\0');
  if (stream->read_up_to(next.data(), next.size()) == 0) {
    stream->finish();
  } else if (next != kNpySignature) {
    file.fail("it holds more data than its header describes");
  } else if (stream->capacity() > file.size()) {
    stream->drain();  // The checksum of compressed data stands at its end.
  }
  return tensor;
}

Tensor read_member(const ZipArchive& archive, const std::string& name) {
  const std::unique_ptr<ByteStream> stream = archive.open(name);
  try {
    if (!name.ends_with(kSuffix) && !begins_an_array(*archive.open(name)))
      stream->unsupported("it is not an .npy file");
    Tensor tensor = read_array(*stream);
    stream->finish();
    return tensor;
  } catch (const Unsupported&) {
    stream->drain();  // Damage must not pass for an unknown type.
    throw;
  }
}

TensorMap read_archive(const InputFile& file) {
  if (file.starts_with(kNpySignature)) file.fail("it holds a single array; use read_npy");
  const ZipArchive archive(file);
  std::vector<std::string> names;
  for (const std::string& name : archive.names()) {
    if (!name.ends_with('/'))
      names.push_back(name.substr(0, name.size() - (name.ends_with(kSuffix) ? kSuffix.size() : 0)));
  }
  return read_each(names, [&](const std::string& name) {
    const std::string member = core::text(name, kSuffix);
    return read_member(archive, archive.has(member) ? member : name);
  });
}

void require_storable(std::string_view op, const std::string& subject, const Tensor& tensor) {
  if (!tensor.defined()) fail(op, subject, " is undefined");
  if (tensor.dtype() == kBFloat16)
    fail(op, subject, " holds bfloat16, which NumPy lacks; convert it with to(kFloat32), or use safetensors");
}

}  // namespace

Tensor read_npy(const std::string& path) {
  return naming_the_file("read_npy", path, [&] { return read_first_array(InputFile("read_npy", path)); });
}

TensorMap read_npz(const std::string& path) {
  return naming_the_file("read_npz", path, [&] { return read_archive(InputFile("read_npz", path)); });
}

void write_npy(const std::string& path, const Tensor& tensor) {
  require_storable("write_npy", path + ": the tensor", tensor);
  AtomicFile output("write_npy", path);
  output.write(encode_npy_header(tensor));
  output.write(RowMajorBytes(tensor).view());
  output.commit();
}

void write_npz(const std::string& path, const TensorMap& tensors) {
  require_all_read("write_npz", path, tensors);
  std::deque<std::pair<std::string, RowMajorBytes>> arrays;
  std::vector<ZipContents> members;
  for (const auto& [name, tensor] : tensors) {
    require_storable("write_npz", path + ": tensor " + quote(name), tensor);
    const auto& [header, elements] = arrays.emplace_back(encode_npy_header(tensor), tensor);
    members.push_back({core::text(name, kSuffix), {header, elements.view()}});
  }
  AtomicFile output("write_npz", path);
  write_zip(output, members);
  output.commit();
}

}  // namespace eagre::io
