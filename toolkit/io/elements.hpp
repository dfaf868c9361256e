// Tensors as runs of elements in files.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"
#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// How a file stores an element.
struct ElementType {
  enum class Kind : uint8_t { Bool, Unsigned, Signed, Float, Complex, BrainFloat };

  /// How a tensor of `dtype` stores one.
  static ElementType of(Dtype dtype);
  /// What holds it. An integer type without a dtype is widened to int32 or int64.
  Dtype dtype() const;
  bool operator==(const ElementType&) const = default;

  Kind kind;
  uint8_t size;  ///< 1, 2, 4, 8 or 16 bytes.
  bool is_big_endian = false;
};

/// The bytes that elements of this shape take, unless they are beyond counting.
std::optional<uint64_t> byte_count(ElementType type, IntArrayRef sizes);

/// Turns elements as a file stores them, at the front of the tensor's memory, into those of its dtype.
void decode_elements(const Tensor& tensor, ElementType type);

/// Reads a row-major tensor, after checking that the stream can hold it.
Tensor read_elements(ByteStream& stream, ElementType type, IntArrayRef sizes);

/// The elements of a tensor in row-major order. It copies them only if they do not lie so already.
class RowMajorBytes {
 public:
  explicit RowMajorBytes(const Tensor& tensor) : dense_(tensor.detach().contiguous()) {}
  std::string_view view() const {
    return {static_cast<const char*>(dense_.transient_data()), dense_.nbytes()};
  }

 private:
  Tensor dense_;
};

}  // namespace eagre::io
#pragma GCC visibility pop
