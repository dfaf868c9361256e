#include "kernels/convolution/panels.hpp"

#include <algorithm>
#include <vector>

#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/convolution/panel_product.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/packings.hpp"

namespace eagre::kernels {
namespace {

using core::ceil_div;
using core::impl;

// About ten microseconds of one core, against one or two for the hand-over.
constexpr int64_t kTaskFlops = 500'000;
// As long a task in rows of a panel, for products so shallow that their time goes to memory.
constexpr int64_t kTaskRows = 2048;

// What an element of the sums costs a thread, in elements of x that it reads.
constexpr int64_t kSumsPerInput = 4;

// Calls `use(part of the filter, part of the panels)` for the whole panels, and for the rest.
void match_parts(const Tensor& filter, const Tensor& panels,
                 core::FunctionRef<void(const Tensor&, const Tensor&)> use) {
  const int64_t width = impl(panels).sizes.back();
  const int64_t columns = impl(filter).sizes.back();
  core::Shape strides = impl(filter).strides;
  strides.insert_at(1, width * strides.back());
  const auto match = [&](int64_t first, int64_t count, int64_t lanes) {
    if (count == 0 || lanes == 0) return;
    core::Shape sizes = impl(panels).sizes;
    sizes[1] = count;
    sizes.back() = lanes;
    use(core::alias(filter, sizes, strides, first * strides[1]),
        core::alias(panels, sizes, impl(panels).strides, first * impl(panels).strides[1]));
  };
  match(0, columns / width, width);
  match(columns / width, 1, columns % width);
}

core::Shape panel_sizes(const Tensor& filter) {
  const int64_t width = panel_width(filter.dtype());
  core::Shape sizes = impl(filter).sizes;
  sizes.insert_at(1, ceil_div(sizes.back(), width));
  sizes.back() = width;
  return sizes;
}

Range share(int64_t count, int64_t part, int64_t parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

}  // namespace

Tensor pack_filter(const Tensor& filter) {
  const core::Shape sizes = panel_sizes(filter);
  const auto panels_in = [&](core::Storage& storage) {
    return core::tensor_on(storage, sizes, filter.dtype());
  };
  core::SmallVector<int64_t, 13> key{filter.storage_offset()};
  key.append(filter.sizes());
  key.append(filter.strides());
  const auto pack = [&](core::Storage& storage) {
    const Tensor panels = panels_in(storage);
    if (panels.numel() != filter.numel()) clear(panels);
    match_parts(filter, panels, [](const Tensor& plain, const Tensor& packed) { copy(packed, plain); });
  };
  const int64_t bytes = core::product(sizes) * static_cast<int64_t>(filter.element_size());
  return panels_in(*packing({impl(filter).storage.get(), key, bytes, pack}));
}

WorkSplit::WorkSplit(const Correlation& correlation, int64_t items, int64_t least_items)
    : items_(items), panels_(correlation.groups() * panel_sizes(correlation.filter)[1]) {
  const int64_t work =
      correlation.flops() / kTaskFlops + correlation.result.pixels.count() * panels_ / kTaskRows;
  const int64_t threads = std::clamp<int64_t>(work, 1, get_num_threads());
  panel_parts_ = std::min(panels_, threads / std::clamp<int64_t>(items / least_items, 1, threads));
  item_parts_ = std::min(items, threads / panel_parts_);
}

void WorkSplit::run(core::FunctionRef<void(int64_t, Range, Range)> task) const {
  core::parallel_tasks(static_cast<int>(item_parts_ * panel_parts_), [&](int index) {
    const int64_t part = index / panel_parts_;
    task(part, share(items_, part, item_parts_), share(panels_, index % panel_parts_, panel_parts_));
  });
}

void sum_filter_gradient(const Correlation& correlation, int64_t items,
                         core::FunctionRef<void(const Tensor&, Range, Range)> task) {
  const Tensor& filter = correlation.filter;
  const core::Shape sizes = panel_sizes(filter);

  // Dividing the items costs a copy of the sums for each thread, and dividing the panels a reading of x.
  const int64_t least_items =
      ceil_div(items * kSumsPerInput * core::product(sizes), correlation.source.memory.numel());
  const WorkSplit split(correlation, items, least_items);
  std::vector<Tensor> sums(split.item_parts());
  for (Tensor& part : sums) {
    part = core::new_tensor(sizes, filter.dtype());
    // Lanes beyond the last channel may go unwritten, and are added up with the rest.
    if (part.numel() != filter.numel()) clear(part);
  }
  split.run(
      [&](int64_t part, Range own_items, Range own_panels) { task(sums[part], own_items, own_panels); });
  for (size_t part = 1; part < sums.size(); ++part) add_into(sums[0], sums[part]);
  match_parts(filter, sums[0], [](const Tensor& plain, const Tensor& packed) { copy(plain, packed); });
}

int64_t even_block(int64_t count, int64_t largest, int64_t unit) {
  return std::max<int64_t>(ceil_div(ceil_div(count, std::max<int64_t>(ceil_div(count, largest), 1)), unit),
                           1) *
         unit;
}

}  // namespace eagre::kernels
