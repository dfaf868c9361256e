#include "eagre/io/idx.hpp"

#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/elements.hpp"

namespace eagre::io {
namespace {

ElementType element_type(const ByteStream& stream, char code) {
  using Kind = ElementType::Kind;
  switch (code) {
    case 0x08: return {Kind::Unsigned, 1, true};
    case 0x09: return {Kind::Signed, 1, true};
    case 0x0B: return {Kind::Signed, 2, true};
    case 0x0C: return {Kind::Signed, 4, true};
    case 0x0D: return {Kind::Float, 4, true};
    case 0x0E: return {Kind::Float, 8, true};
    default: stream.fail("it is not an IDX file: there is no element type ", static_cast<uint8_t>(code));
  }
}

Tensor read_array(const InputFile& file) {
  const std::unique_ptr<ByteStream> stream = open_stream(file);
  if (from_big_endian(stream->read(2)) != 0)
    file.fail("it is not an IDX file, which begins with two zero bytes");
  const ElementType type = element_type(*stream, stream->read(1)[0]);
  std::vector<int64_t> sizes(from_big_endian(stream->read(1)));
  for (int64_t& size : sizes) size = static_cast<int64_t>(from_big_endian(stream->read(4)));
  Tensor tensor = read_elements(*stream, type, sizes);
  stream->finish();
  return tensor;
}

}  // namespace

Tensor read_idx(const std::string& path) {
  return naming_the_file("read_idx", path, [&] { return read_array(InputFile("read_idx", path)); });
}

}  // namespace eagre::io
