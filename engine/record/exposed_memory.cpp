#include "engine/record/exposed_memory.hpp"

#include <array>
#include <cstring>
#include <mutex>

#include "core/hash.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::engine {
namespace {

using core::impl;

// By a hash of the original's address. A collision costs only another copy.
struct LatestCopies {
  std::mutex mutex;
  std::array<std::weak_ptr<const Tensor>, 1024> copies;
};

// Never destroyed, so that ops work in static destructors.
LatestCopies& latest_copies() {
  static auto* const instance = new LatestCopies;
  return *instance;
}

bool is_copy_of(const core::TensorImpl& copy, const core::TensorImpl& original) {
  return copy.dtype == original.dtype && copy.sizes == original.sizes && copy.strides == original.strides &&
         std::memcmp(copy.data, original.data_as<void>(), copy.storage->bytes()) == 0;
}

}  // namespace

std::shared_ptr<const Tensor> copy_of_exposed(const Tensor& tensor) {
  const core::TensorImpl& original = impl(tensor);
  auto copy = std::make_shared<const Tensor>(core::placeholder_like(tensor));
  if (original.numel == 0 || core::span_of(original.sizes, original.strides) > original.numel) {
    core::allocate(*copy);
    kernels::copy(*copy, tensor);
    return copy;
  }
  LatestCopies& latest = latest_copies();
  const uint64_t hash =
      core::mix(core::mix(0, reinterpret_cast<uintptr_t>(original.data)), original.contiguous ? 1 : 0);
  std::weak_ptr<const Tensor>& entry = latest.copies[hash % latest.copies.size()];
  std::unique_lock lock(latest.mutex);
  std::shared_ptr<const Tensor> earlier = entry.lock();
  lock.unlock();
  if (earlier && is_copy_of(impl(*earlier), original)) return earlier;

  core::allocate(*copy, original.strides);
  std::memcpy(impl(*copy).data, original.data_as<void>(), impl(*copy).storage->bytes());
  lock.lock();
  entry = copy;
  return copy;
}

Tensor before_exposure(const Tensor& saved) {
  Tensor value = core::alias(saved);
  core::TensorImpl& header = impl(value);
  if (core::Storage* contents = header.storage->before_exposure()) {
    header.data = contents->data() + (header.data - header.storage->data());
    header.storage = core::Ref<core::Storage>::share(contents);
  }
  return value;
}

}  // namespace eagre::engine
