#include "ops/indexing/selection.hpp"

#include <atomic>
#include <bit>

#include "core/failure.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops/creation.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/strided_loop.hpp"
#include "ops/layout.hpp"

namespace eagre::ops {
namespace {

using core::impl;
using core::Shape;

// A shorter row is moved faster element by element than by a call of its own.
constexpr int64_t kLeastRowSize = 8;

bool counts_from_end(Indexer indexer) { return indexer <= Indexer::Take || indexer == Indexer::TakeAlongDim; }

Shape common_shape(Indexer indexer, ir::Inputs indices) {
  Shape sizes = impl(indices[0]).sizes;
  for (size_t i = 1; i < indices.size(); ++i)
    sizes = core::broadcast_shapes(name_of(indexer), sizes, impl(indices[i]).sizes);
  return sizes;
}

// The entries of `per_dim` for the dimensions that are not indexed, with `middle` after the `leading` ones.
Shape arranged(IntArrayRef per_dim, core::DimSet dims, size_t leading, IntArrayRef middle) {
  Shape result;
  if (leading == 0) result.append(middle);
  for (int64_t dim = 0; dim < std::ssize(per_dim); ++dim) {
    if (core::contains(dims, dim)) continue;
    result.push_back(per_dim[dim]);
    if (result.size() == leading) result.append(middle);
  }
  return result;
}

// A row-major tensor of the elements of `index`, without the repeats that `expand` makes.
Tensor compacted(const Tensor& index) {
  const core::TensorImpl& header = impl(index);
  if (header.contiguous) return index;
  Shape sizes = header.sizes;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (header.strides[dim] == 0) sizes[dim] = std::min<int64_t>(sizes[dim], 1);
  }
  return row_major(core::alias(index, sizes, header.strides));
}

IntArrayRef elements_of(const Tensor& index) {
  return {core::data<int64_t>(index), static_cast<size_t>(impl(index).numel)};
}

// Whether every position is in `[0, size)`. Only the sign bits are gathered, which any vector unit can do.
bool all_below(IntArrayRef positions, int64_t size) {
  std::atomic<bool> holds = true;
  core::parallel_for(std::ssize(positions), 2 * core::kTaskElements, [&](int64_t begin, int64_t end) {
    const auto last = static_cast<uint64_t>(size - 1);
    uint64_t signs = 0;
    for (const uint64_t position : positions.slice(begin, end - begin)) signs |= position | (last - position);
    if (static_cast<int64_t>(signs) < 0) holds = false;
  });
  return holds;
}

// Refuses an index that is out of range, and says whether any counts from the end.
bool check_range(Indexer indexer, IntArrayRef positions, IntArrayRef sizes, int64_t dim) {
  const int64_t size = sizes[dim];
  if (all_below(positions, size)) return false;
  const int64_t lowest = counts_from_end(indexer) ? -size : 0;
  for (const int64_t position : positions) {
    if (position < lowest || position >= size)
      fail(name_of(indexer), "index ", position, " is out of range for dimension ", dim, " of ", sizes);
  }
  return true;
}

void add_offsets(const Tensor& offsets, const Tensor& index, int64_t size, int64_t stride) {
  const core::TensorImpl& header = impl(offsets);
  const kernels::StridedLoop loop(header.sizes, core::memory_order(header.sizes, header.strides),
                                  {header.strides, kernels::broadcast_strides(index, header.rank())});
  const int64_t step = loop.strides(1)[0];
  core::parallel_for(header.numel, core::kTaskElements, [&](int64_t begin, int64_t end) {
    loop.for_each_run<2>(begin, end, [&](const auto& starts, int64_t count) {
      int64_t* to = header.data_as<int64_t>() + starts[0];
      const int64_t* from = core::data<int64_t>(index) + starts[1];
      for (int64_t i = 0; i < count; ++i)
        to[i] += (from[i * step] + (from[i * step] < 0 ? size : 0)) * stride;
    });
  });
}

// Sets `index` and `scale`. One index without negative entries serves as it is; others become offsets.
void resolve(kernels::Places& places, const Selection& selection, const Tensor& whole, ir::Inputs indices,
             IntArrayRef common) {
  const core::TensorImpl& header = impl(whole);
  const bool is_empty = core::product(common) == 0;
  core::DimSet remaining = selection.dims;
  for (size_t i = 0; i < indices.size(); ++i, remaining &= remaining - 1) {
    const int64_t dim = std::countr_zero(remaining);
    Tensor index = compacted(indices[i]);
    const bool wraps = !is_empty && check_range(selection.indexer, elements_of(index), header.sizes, dim);
    if (indices.size() == 1 && !wraps) {
      places.index = std::move(index);
      places.scale = header.strides[dim];
      return;
    }
    if (i == 0) {
      places.index = core::new_tensor(common, kInt64);
      kernels::clear(places.index);
    }
    if (!is_empty) add_offsets(places.index, index, header.sizes[dim], header.strides[dim]);
  }
}

}  // namespace

std::string_view name_of(Indexer indexer) {
  static constexpr std::array<std::string_view, 15> kNames{
      "index",        "index_put",   "index_fill",     "take",     "embedding",
      "index_select", "index_add",   "index_copy",     "bincount", "gather",
      "scatter",      "scatter_add", "scatter_reduce", "one_hot",  "take_along_dim"};
  return kNames[static_cast<size_t>(indexer)];
}

Tensor as_index(Indexer indexer, const Tensor& index) {
  const Dtype dtype = impl(index).dtype;
  if (dtype == kInt64) return index;
  if (dtype != kInt32) fail(name_of(indexer), "expected int64 or int32 indices, got ", dtype);
  return to(index, kInt64);
}

size_t Selection::leading_dims(ir::Inputs indices) const {
  size_t whole_dims = 0;
  std::optional<size_t> leading;
  for (size_t dim = 0, next = 0; next < indices.size(); ++dim) {
    if (!core::contains(dims, static_cast<int64_t>(dim))) {
      ++whole_dims;
    } else if (impl(indices[next++]).rank() > 0) {
      if (leading.value_or(whole_dims) != whole_dims) return 0;
      leading = whole_dims;
    }
  }
  return leading.value_or(0);
}

Shape Selection::shape(IntArrayRef sizes, ir::Inputs indices) const {
  if (!chooses_slices()) return impl(indices[0]).sizes;
  return arranged(sizes, dims, leading_dims(indices), common_shape(indexer, indices));
}

kernels::Places Selection::places(const Tensor& whole, ir::Inputs indices) const {
  const core::TensorImpl& header = impl(whole);
  const Shape common = common_shape(indexer, indices);
  kernels::Places places;
  resolve(places, *this, whole, indices, common);
  places.index_strides = kernels::broadcast_strides(places.index, std::ssize(common));
  if (chooses_slices()) {
    const size_t leading = leading_dims(indices);
    places.sizes = arranged(header.sizes, dims, leading, common);
    places.strides = arranged(header.strides, dims, leading, Shape(common.size(), 0));
    places.index_strides = arranged(Shape(header.sizes.size(), 0), dims, leading, places.index_strides);
  } else {
    places.sizes = common;
    places.strides = header.strides;
    places.strides[std::countr_zero(dims)] = 0;
  }
  return places;
}

std::optional<IntArrayRef> Selection::rows(const Tensor& whole, ir::Inputs indices) const {
  const core::TensorImpl& header = impl(whole);
  if (dims != 1 || !chooses_slices() || !header.contiguous || !impl(indices[0]).contiguous ||
      header.numel == 0 || header.numel < kLeastRowSize * header.sizes[0]) {
    return {};
  }
  const IntArrayRef positions = elements_of(indices[0]);
  if (check_range(indexer, positions, header.sizes, 0)) return {};
  return positions;
}

}  // namespace eagre::ops
