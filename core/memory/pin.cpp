#include "core/memory/pin.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>

namespace eagre::core {
namespace {

// Only large arrays are pinned, so one lock serves.
struct Registry {
  std::mutex mutex;
  std::unordered_multimap<const Storage*, const Pin*> pins;
};

// Never destroyed, so that graphs may live in static variables.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

bool Pin::can_hold(const Tensor& tensor) {
  const TensorImpl& header = impl(tensor);
  return !header.storage->is_exposed && !header.storage->hidden_order &&
         header.storage->bytes() == tensor.nbytes() && is_dense(header.sizes, header.strides);
}

Pin::Pin(const Tensor& tensor) : value_(alias(tensor)) {
  Storage& memory = *impl(value_).storage;
  const std::scoped_lock lock(registry().mutex);
  registry().pins.emplace(&memory, this);
  ++memory.pins;
}

Pin::~Pin() {
  const std::scoped_lock lock(registry().mutex);
  Storage& memory = *impl(value_).storage;
  const auto [first, last] = registry().pins.equal_range(&memory);
  const auto entry = std::find_if(first, last, [&](const auto& other) { return other.second == this; });
  if (entry == last) return;
  registry().pins.erase(entry);
  --memory.pins;
}

Pin::Loan Pin::lend() const {
  const std::scoped_lock lock(registry().mutex);
  return {alias(value_), impl(value_).storage->version()};
}

// No handle to the copy is given to a user, so it needs no watching.
void Pin::move_to_copy(Storage& memory) {
  const Ref<Storage> copy = Storage::allocate(memory.bytes());
  std::memcpy(copy->data(), memory.data(), memory.bytes());

  const std::scoped_lock lock(registry().mutex);
  const auto [first, last] = registry().pins.equal_range(&memory);
  for (auto entry = first; entry != last; ++entry) {
    TensorImpl& header = impl(entry->second->value_);
    header.storage = copy;
    header.data = copy->data();
  }
  registry().pins.erase(first, last);
  memory.pins = 0;
}

}  // namespace eagre::core
