// Tensors as runs of elements in files.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"
#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// How a file stores an element.
struct ElementType {
  enum class Kind : uint8_t { Bool, Unsigned, Signed, Float, BrainFloat };

  /// How a tensor of `dtype` stores one.
  static ElementType of(Dtype dtype);
  bool operator==(const ElementType&) const = default;

  Kind kind;
  uint8_t size;  ///< 1, 2, 4 or 8 bytes.
  bool is_big_endian = false;
};

/// Reads a row-major tensor, after checking that the stream can hold it. An integer type without a dtype is
/// widened to int32 or int64.
Tensor read_elements(ByteStream& stream, ElementType type, IntArrayRef sizes);

/// The elements of a tensor in row-major order. It copies them only if they do not lie so already.
class RowMajorBytes {
 public:
  explicit RowMajorBytes(const Tensor& tensor) : dense_(tensor.detach().contiguous()) {}
  std::string_view view() const { return {static_cast<const char*>(dense_.data_ptr()), dense_.nbytes()}; }

 private:
  Tensor dense_;
};

}  // namespace eagre::io
#pragma GCC visibility pop
