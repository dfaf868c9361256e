// Unsigned integers as files store them.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace eagre::io {

static_assert(std::endian::native == std::endian::little,
              "elements are read and written as they lie in memory");

inline uint64_t from_big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8U | static_cast<uint8_t>(byte);
  return value;
}

inline uint64_t from_little_endian(std::string_view bytes) {
  return from_big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

inline std::string to_little_endian(uint64_t value, size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

}  // namespace eagre::io
