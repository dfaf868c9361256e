// The kernels that oneDNN has generated, within a bound on their memory.
#pragma once

#include <memory>
#include <typeinfo>

#include "core/function_ref.hpp"
#include "eagre/tensor/array_ref.hpp"

namespace eagre::kernels::onednn {

/// Room for three passes each of the distinct layers of a large network, such as DenseNet-121.
inline constexpr int64_t kCacheBytes = int64_t{256} << 20U;

std::shared_ptr<const void> find_or_make(const std::type_info& type, IntArrayRef key, int64_t bytes,
                                         core::FunctionRef<std::shared_ptr<const void>()> make);

/// What `make()` returns, a `Kernel` or a struct of them. `key` holds every number that `make` depends on;
/// the call site and the thread count are added to it. oneDNN's exceptions become `Error`s. oneDNN does not
/// tell the size of its code, so `bytes` is the caller's estimate.
template <class Make>
auto cached(IntArrayRef key, int64_t bytes, const Make& make) {
  using Made = decltype(make());
  return std::static_pointer_cast<const Made>(
      find_or_make(typeid(Make), key, bytes, [&] { return std::make_shared<const Made>(make()); }));
}

int64_t cached_bytes();
void clear_cache();

}  // namespace eagre::kernels::onednn
