// What the caches hold.
#include "core/memory/allocator.hpp"
#include "engine/plan/plan_cache.hpp"
#include "engine/record/recorder.hpp"
#include "kernels/loop/packings.hpp"
#include "kernels/onednn/cache.hpp"

namespace eagre {
Stats stats() {
  engine::PlanCache& cache = engine::plan_cache();
  return {.live_bytes = core::live_bytes(),
          .cached_bytes = core::cached_bytes() + kernels::packed_bytes() + kernels::onednn::cached_bytes(),
          .plan_cache_bytes = static_cast<int64_t>(cache.bytes()),
          .plans_compiled = cache.plans_compiled,
          .planned_records = cache.planned_records,
          .unplanned_records = cache.unplanned_records};
}

void empty_cache() {
  engine::close_cell();
  engine::GraphTrie::current()->retire();
  engine::plan_cache().clear();
  kernels::clear_packings();
  kernels::onednn::clear_cache();
  core::release_cached_blocks();
}

}  // namespace eagre
