// The elements of a tensor that index tensors choose.
#pragma once

#include <optional>

#include "ir/primitive.hpp"
#include "kernels/loop/gather_scatter.hpp"

namespace eagre::ops {

/// The op on whose behalf indices are used. It settles what they mean, and names the op in errors.
enum class Indexer : uint8_t {
  // Indices choose whole slices, and may count from the end.
  Index,
  IndexPut,
  IndexFill,
  Take,
  // Indices choose whole slices.
  Embedding,
  IndexSelect,
  IndexAdd,
  IndexCopy,
  Bincount,
  // One index, of the tensor's rank, replaces the position along one dimension.
  Gather,
  Scatter,
  ScatterAdd,
  ScatterReduce,
  OneHot,
  // As the above, and it may count from the end.
  TakeAlongDim,
};

std::string_view name_of(Indexer indexer);

/// `index` as int64. Refuses one that is not int32 or int64.
Tensor as_index(Indexer indexer, const Tensor& index);

/// How index tensors choose elements: the attributes of the indexing primitives.
///
/// Indices that choose slices are broadcast together. Their shape stands where the indexed dimensions stood
/// if those are adjacent, and otherwise first. A 0-d index just removes its dimension.
struct Selection {
  static Selection from(IntArrayRef attributes) {
    return {static_cast<Indexer>(attributes[0]), static_cast<core::DimSet>(attributes[1]), attributes[2]};
  }
  ir::Attributes attributes() const { return {static_cast<int64_t>(indexer), dims, padding}; }

  /// The shape of what `indices` choose from a tensor of `sizes`.
  core::Shape shape(IntArrayRef sizes, ir::Inputs indices) const;
  /// For indices that choose slices: how many dimensions of that shape precede those of the indices.
  size_t leading_dims(ir::Inputs indices) const;
  bool chooses_slices() const { return indexer < Indexer::Gather; }
  /// Where those elements lie in `whole`. Refuses an index that is out of range.
  kernels::Places places(const Tensor& whole, ir::Inputs indices) const;
  /// The checked indices, if they choose rows of `whole` that can be moved as blocks of memory.
  std::optional<IntArrayRef> rows(const Tensor& whole, ir::Inputs indices) const;

  Indexer indexer;
  core::DimSet dims;     ///< The indexed dimensions. There is one int64 index for each, in order.
  int64_t padding = -1;  ///< The slice that gets no gradient, unless negative.
};

}  // namespace eagre::ops
