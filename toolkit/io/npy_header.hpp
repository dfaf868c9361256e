// The start of an .npy file: a signature, and a Python dictionary that describes the array.
#pragma once

#include <string>
#include <vector>

#include "toolkit/io/elements.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";

struct NpyHeader {
  ElementType type;
  bool is_column_major;
  std::vector<int64_t> sizes;
};

/// Reads up to the first element.
NpyHeader read_npy_header(ByteStream& stream);

/// The bytes that precede the row-major elements of `tensor`, whose dtype is not bfloat16.
std::string encode_npy_header(const Tensor& tensor);

}  // namespace eagre::io
#pragma GCC visibility pop
