// The switches of `<ATen/autocast_mode.h>`, over `eagre::AutocastGuard`. Those of other devices do nothing.
#pragma once

#include <optional>

#include "eagre/autocast.hpp"
#include "eagre_torch/types.hpp"

namespace at::autocast {
namespace detail {

struct Switches {
  Dtype dtype = kBFloat16;
  std::optional<eagre::AutocastGuard> guard;
  int nesting = 0;
};
inline thread_local Switches switches;

}  // namespace detail

inline bool is_autocast_enabled(DeviceType device) { return device == kCPU && eagre::is_autocast_enabled(); }
inline void set_autocast_enabled(DeviceType device, bool enabled) {
  if (device == kCPU) detail::switches.guard.emplace(detail::switches.dtype, enabled);
}

inline Dtype get_autocast_dtype(DeviceType device) { return device == kCPU ? detail::switches.dtype : kHalf; }
inline void set_autocast_dtype(DeviceType device, Dtype dtype) {
  if (device != kCPU) return;
  detail::switches.dtype = dtype;
  if (eagre::is_autocast_enabled()) set_autocast_enabled(device, true);
}

inline int increment_nesting() { return ++detail::switches.nesting; }
inline int decrement_nesting() { return --detail::switches.nesting; }
/// Converted weights are never stale, so there is nothing to clear.
inline void clear_cache() {}

}  // namespace at::autocast
