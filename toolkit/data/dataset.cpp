#include "eagre/data/dataset.hpp"

#include <algorithm>

#include "core/failure.hpp"

namespace eagre::data {

int64_t detail::common_length(TensorList tensors) {
  if (tensors.empty()) fail("TensorDataset", "expected at least one tensor");
  for (const Tensor& column : tensors) {
    if (column.dim() == 0 || column.size(0) != tensors[0].size(0))
      fail("TensorDataset", "expected tensors with one row for each example, got shapes ", tensors[0].sizes(),
           " and ", column.sizes());
  }
  return tensors[0].size(0);
}

Tensor detail::stack_examples(TensorList examples) {
  for (const Tensor& example : examples) {
    if (example.sizes() != examples[0].sizes())
      fail("default_collate", "cannot stack examples of shapes ", examples[0].sizes(), " and ",
           example.sizes(),
           "; give the DataLoader a function that joins them, such as one that calls pad_sequence");
  }
  return stack(examples);
}

Tensor pad_sequence(TensorList sequences, bool batch_first, Scalar padding_value) {
  if (sequences.empty()) fail("pad_sequence", "expected at least one sequence");
  int64_t longest = 0;
  for (const Tensor& sequence : sequences) {
    if (sequence.dim() == 0 || !(sequence.sizes().slice(1) == sequences[0].sizes().slice(1)))
      fail("pad_sequence", "expected sequences that differ only in their first dim, got shapes ",
           sequences[0].sizes(), " and ", sequence.sizes());
    longest = std::max(longest, sequence.size(0));
  }
  std::vector<Tensor> padded;
  padded.reserve(sequences.size());
  for (const Tensor& sequence : sequences) {
    std::vector<int64_t> rest = sequence.sizes().vec();
    rest[0] = longest - rest[0];
    padded.push_back(cat({sequence, sequence.new_full(rest, padding_value)}));
  }
  return stack(padded, batch_first ? 0 : 1);
}

}  // namespace eagre::data
