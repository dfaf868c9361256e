#pragma once

#include <cstdint>

#include "eagre/tensor/array_ref.hpp"

namespace eagre::core {

/// Folds a word into a running hash. The low bits of the result are as good as the high ones.
constexpr uint64_t mix(uint64_t hash, uint64_t word) {
  const uint64_t product = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return product ^ (product >> 32U);
}

constexpr uint64_t hash_of(ArrayRef<uint64_t> words) {
  uint64_t hash = words.size();
  for (const uint64_t word : words) hash = mix(hash, word);
  return hash;
}

}  // namespace eagre::core
