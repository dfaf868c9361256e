#include "toolkit/io/elements.hpp"

#include <algorithm>
#include <cstring>

#include "eagre/ops/creation.hpp"
#include "toolkit/io/byte_order.hpp"

namespace eagre::io {
namespace {

using Kind = ElementType::Kind;

// Spreads `count` narrow integers at the front of `memory` over all of it, from the last to the first.
template <class Narrow, class Wide>
void widen(uint8_t* memory, int64_t count) {
  for (int64_t i = count - 1; i >= 0; --i) {
    Narrow narrow = 0;
    std::memcpy(&narrow, memory + i * sizeof(Narrow), sizeof(Narrow));
    const Wide wide = narrow;  // NOLINT(bugprone-signed-char-misuse): these are numbers, not letters.
    std::memcpy(memory + i * sizeof(Wide), &wide, sizeof(Wide));
  }
}

}  // namespace

void decode_elements(const Tensor& tensor, ElementType type) {
  auto* memory = static_cast<uint8_t*>(tensor.transient_data());
  const int64_t count = tensor.numel();
  const int64_t word = type.kind == Kind::Complex ? type.size / 2 : type.size;
  for (int64_t start = 0; type.is_big_endian && word > 1 && start < count * type.size; start += word)
    std::reverse(memory + start, memory + start + word);
  if (type.kind == Kind::Bool)
    std::replace_if(
        memory, memory + count, [](uint8_t byte) { return byte > 1; }, 1);
  if (type.kind == Kind::Signed && type.size == 1) widen<int8_t, int32_t>(memory, count);
  if (type.kind == Kind::Signed && type.size == 2) widen<int16_t, int32_t>(memory, count);
  if (type.kind != Kind::Unsigned) return;
  if (type.size == 2) widen<uint16_t, int32_t>(memory, count);
  if (type.size == 4) widen<uint32_t, int64_t>(memory, count);
}

ElementType ElementType::of(Dtype dtype) {
  const auto size = static_cast<uint8_t>(element_size(dtype));
  switch (dtype) {
    case kBool: return {Kind::Bool, size};
    case kUInt8: return {Kind::Unsigned, size};
    case kBFloat16: return {Kind::BrainFloat, size};
    case kComplex64:
    case kComplex128: return {Kind::Complex, size};
    default: return {is_floating_point(dtype) ? Kind::Float : Kind::Signed, size};
  }
}

Dtype ElementType::dtype() const {
  switch (kind) {
    case Kind::Bool: return kBool;
    case Kind::Unsigned: return size == 1 ? kUInt8 : size == 2 ? kInt32 : kInt64;
    case Kind::Signed: return size == 8 ? kInt64 : kInt32;
    case Kind::Float: return size == 2 ? kFloat16 : size == 4 ? kFloat32 : kFloat64;
    case Kind::Complex: return size == 8 ? kComplex64 : kComplex128;
    default: return kBFloat16;
  }
}

std::optional<uint64_t> byte_count(ElementType type, IntArrayRef sizes) {
  int64_t bytes = type.size;
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) return {};
  }
  return bytes;
}

Tensor read_elements(ByteStream& stream, ElementType type, IntArrayRef sizes) {
  const std::optional<uint64_t> bytes = byte_count(type, sizes);
  if (!bytes) stream.fail("the shape ", sizes, " is impossible");
  stream.require(*bytes);
  Tensor tensor = empty(sizes, type.dtype());
  stream.read(tensor.transient_data(), *bytes);
  decode_elements(tensor, type);
  if (type.kind == Kind::Unsigned && type.size == 8) {
    const auto* values = static_cast<const int64_t*>(tensor.transient_data());
    if (std::any_of(values, values + tensor.numel(), [](int64_t value) { return value < 0; }))
      stream.unsupported("it holds a uint64 value too large for int64");
  }
  return tensor;
}

}  // namespace eagre::io
