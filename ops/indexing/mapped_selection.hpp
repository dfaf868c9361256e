// The selections of all the samples of a `vmap` as one selection.
#pragma once

#include "ops/batching.hpp"
#include "ops/indexing/selection.hpp"

namespace eagre::ops {

/// Where indices choose slices, the sample's number joins them as an index of the batch dimension. The shape
/// of the indices may then stand elsewhere among the chosen elements than it does for one sample.
class MappedSelection {
 public:
  /// The call has a selection for its attributes, and its indices from input `first_index` on.
  MappedSelection(const Batching& batching, size_t first_index, bool shares_whole = false);

  /// Rearranges what `selection` chooses into a batch of what each sample chooses, and back.
  Tensor to_sample_order(const Tensor& chosen) const;
  Tensor from_sample_order(const Tensor& batch) const;

  /// Which of a batch of chosen slices get no gradient, if `selection` cannot tell. Otherwise undefined.
  Tensor padding_mask() const;

  Selection selection;
  core::SmallVector<Tensor, 2> indices;
  /// Whether `selection` applies to a batch of wholes, rather than to the one that the samples share.
  bool indexes_samples = true;

 private:
  int64_t padding_ = -1;
  // Where the batch dimension and those of the indices are in what `selection` chooses, and in a batch.
  core::Shape chosen_dims_, batch_dims_;
};

}  // namespace eagre::ops
