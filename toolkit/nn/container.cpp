#include "eagre/nn/container.hpp"

#include "core/failure.hpp"

namespace eagre::nn {

size_t detail::checked_position(int64_t index, size_t size) {
  const auto count = static_cast<int64_t>(size);
  if (index < -count || index >= count) fail("operator[]", "there is no module ", index, " among ", count);
  return static_cast<size_t>(index < 0 ? index + count : index);
}

Tensor Sequential::forward(const Tensor& input) const {
  Tensor value = input;
  for (const AnyModule& layer : *this) value = layer({value, SourceLine()});
  return value;
}

}  // namespace eagre::nn
