// Copies of a weight in the layouts that kernels read, kept for as long as its elements stay the same.
#pragma once

#include "core/function_ref.hpp"
#include "core/tensor_impl.hpp"

namespace eagre::kernels {

/// The most that all packings hold together. Beyond it, kernels pack at each call.
inline constexpr int64_t kMostPackedBytes = int64_t{128} << 20U;

struct PackingRequest {
  /// Where the elements come from, or null if that is not known.
  core::Storage* weight;
  /// Every number that the copy depends on, its place in `weight` included.
  IntArrayRef key;
  int64_t bytes;
  core::FunctionRef<void(core::Storage& copy)> pack;
};

/// The copy, from the second request for the same elements on: a weight that changes after each use is never
/// packed. Null too for memory that the program may write unseen. Results must not depend on which it is.
core::Ref<core::Storage> kept_packing(const PackingRequest& request);

/// As `kept_packing`, for a kernel that cannot do without: otherwise the copy is made for this call.
core::Ref<core::Storage> packing(const PackingRequest& request);

/// As `packing`, for a copy that is smaller than the weight and sure to be wanted again. It is kept from the
/// first request on, and beyond `kMostPackedBytes`.
core::Ref<core::Storage> lasting_packing(const PackingRequest& request);

/// For memory whose address is out, although it is not exposed.
void never_pack(core::Storage& storage);

int64_t packed_bytes();
void clear_packings();

}  // namespace eagre::kernels
