#include "ops/indexing/mapped_selection.hpp"

#include <algorithm>
#include <utility>

#include "eagre/ops.hpp"

namespace eagre::ops {

MappedSelection::MappedSelection(const Batching& batching, size_t first_index, bool shares_whole)
    : selection(Selection::from(batching.call.attributes)) {
  if (!selection.chooses_slices()) {
    selection.dims <<= 1U;
    indices.push_back(batching.input(first_index));
    return;
  }

  const ir::Inputs given = batching.call.inputs.from(first_index);
  const auto sample_leading = static_cast<int64_t>(selection.leading_dims(given));
  int64_t rank = 0;
  for (size_t i = 0; i < given.size(); ++i) rank = std::max(rank, given[i].dim());
  for (size_t i = 0; i < given.size(); ++i) indices.push_back(batching.aligned(first_index + i, rank));

  // Repeating a shared whole would make its gradient once for each sample.
  indexes_samples = !shares_whole;
  if (indexes_samples) {
    core::Shape sizes(rank + 1, 1);
    sizes[0] = batching.size;
    indices.insert_at(0, reshape(arange(batching.size), sizes));
    selection.dims = selection.dims << 1U | 1U;
    padding_ = std::exchange(selection.padding, -1);
  }

  core::SmallVector<const Tensor*, 4> items;
  for (const Tensor& index : indices) items.push_back(&index);
  const auto leading = static_cast<int64_t>(selection.leading_dims({items.data(), items.size()}));
  for (int64_t dim = 0; dim <= rank; ++dim) {
    chosen_dims_.push_back(leading + dim);
    batch_dims_.push_back(dim == 0 ? 0 : sample_leading + dim);
  }
}

Tensor MappedSelection::to_sample_order(const Tensor& chosen) const {
  return chosen_dims_ == batch_dims_ ? chosen : movedim(chosen, chosen_dims_, batch_dims_);
}

Tensor MappedSelection::from_sample_order(const Tensor& batch) const {
  return chosen_dims_ == batch_dims_ ? batch : movedim(batch, batch_dims_, chosen_dims_);
}

// Only `embedding` has padding: one index, which chooses rows of a matrix.
Tensor MappedSelection::padding_mask() const {
  return padding_ < 0 ? Tensor() : unsqueeze(indices.back(), -1) == padding_;
}

}  // namespace eagre::ops
