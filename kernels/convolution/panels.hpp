// Weights in the layout that `multiply_panel` reads, and the division of products among threads.
#pragma once

#include "core/function_ref.hpp"
#include "kernels/convolution/correlation.hpp"

namespace eagre::kernels {

/// A copy of a filter whose last dimension is cut into panels, and filled up with zeros:
/// [groups, panels, depth, height, width, channels read, panel width].
Tensor pack_filter(const Tensor& filter);

struct Range {
  int64_t begin;
  int64_t end;

  int64_t count() const { return end - begin; }
};

/// Shares a loop over items, such as pixels, and a loop over panels among the threads.
class WorkSplit {
 public:
  /// A part takes at least `least_items` items. Threads beyond that divide the panels.
  WorkSplit(const Correlation& correlation, int64_t items, int64_t least_items);

  int64_t item_parts() const { return item_parts_; }
  /// Calls `task(item_part, items, panels)` in parallel.
  void run(core::FunctionRef<void(int64_t, Range, Range)> task) const;

 private:
  int64_t items_;
  int64_t panels_;
  int64_t item_parts_;
  int64_t panel_parts_;
};

/// Computes the filter's gradient, a sum over `items` pixels or tiles, in parallel. `task(sums, items,
/// panels)` writes those items' share of those panels to `sums`, which is laid out as by `pack_filter`.
void sum_filter_gradient(const Correlation& correlation, int64_t items,
                         core::FunctionRef<void(const Tensor&, Range, Range)> task);

/// The size of the equal blocks, none above `largest`, that cover `count`. It is a multiple of `unit`.
int64_t even_block(int64_t count, int64_t largest, int64_t unit = 1);

}  // namespace eagre::kernels
