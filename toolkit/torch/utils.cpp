#include "eagre_torch/nn/utils.hpp"

#include <algorithm>

#include "eagre/data/dataset.hpp"
#include "eagre/ops.hpp"
#include "eagre/optim/clip.hpp"
#include "eagre_torch/check.hpp"

namespace torch::nn::utils {

using torch::detail::fail;

double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type, bool error_if_nonfinite) {
  return eagre::optim::clip_grad_norm_(parameters, max_norm, norm_type, error_if_nonfinite).item<double>();
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  eagre::optim::clip_grad_value_(parameters, clip_value);
}

Tensor parameters_to_vector(TensorList parameters) {
  std::vector<Tensor> parts;
  for (const Tensor& parameter : parameters) parts.push_back(parameter.flatten());
  return eagre::cat(parts);
}

void vector_to_parameters(const Tensor& values, TensorList parameters) {
  int64_t start = 0;
  for (const Tensor& parameter : parameters) {
    parameter.set_data(values.detach().narrow(0, start, parameter.numel()).view(parameter.sizes()));
    start += parameter.numel();
  }
}

namespace rnn {
namespace {

// For each packed step, its row in the padded batch once time and batch are flattened together.
Tensor padded_rows(const Tensor& batch_sizes, const Tensor& sorted_indices) {
  const auto batch = batch_sizes[0].item<int64_t>();
  const Tensor places = eagre::arange(batch), order = sorted_indices.defined() ? sorted_indices : places;
  const Tensor rows = eagre::arange(batch_sizes.size(0)).unsqueeze(1) * batch + order;
  return rows.masked_select(places < batch_sizes.unsqueeze(1));
}

}  // namespace

PackedSequence::PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices,
                               Tensor unsorted_indices)
    : data_(std::move(data)),
      batch_sizes_(std::move(batch_sizes)),
      sorted_indices_(std::move(sorted_indices)),
      unsorted_indices_(std::move(unsorted_indices)) {
  if (sorted_indices_.defined() && !unsorted_indices_.defined())
    unsorted_indices_ = sorted_indices_.argsort();
}

PackedSequence PackedSequence::to(TensorOptions options) const {
  return PackedSequence(data_.to(options), batch_sizes_, sorted_indices_, unsorted_indices_);
}

PackedSequence PackedSequence::repacked(const Tensor& padded) const {
  return PackedSequence(padded.flatten(0, 1).index_select(0, padded_rows(batch_sizes_, sorted_indices_)),
                        batch_sizes_, sorted_indices_, unsorted_indices_);
}

PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                                    bool enforce_sorted) {
  constexpr std::string_view kOp = "pack_padded_sequence";
  const Tensor padded = batch_first ? input.transpose(0, 1) : input;
  if (lengths.sizes() != padded.size(1) || lengths.numel() == 0)
    fail(kOp, "expected ", padded.size(1), " lengths, one for each sequence, got shape ", lengths.sizes());
  const auto [sorted, order] = lengths.to(kInt64).sort(0, /*descending=*/true);
  const auto longest = sorted[0].item<int64_t>(), shortest = sorted[-1].item<int64_t>();
  if (shortest < 1 || longest > padded.size(0))
    fail(kOp, "expected lengths from 1 to ", padded.size(0), ", got ", shortest, " to ", longest);
  if (enforce_sorted && !sorted.equal(lengths.to(kInt64)))
    fail(kOp, "the lengths do not decrease; sort the batch, or pass enforce_sorted = false");
  const Tensor batch_sizes = (eagre::arange(longest).unsqueeze(1) < sorted).sum(1);
  return PackedSequence({}, batch_sizes, enforce_sorted ? Tensor() : order).repacked(padded);
}

PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted) {
  std::vector<int64_t> lengths;
  for (const Tensor& sequence : sequences) lengths.push_back(sequence.size(0));
  return pack_padded_sequence(pad_sequence(sequences), eagre::tensor(lengths), false, enforce_sorted);
}

std::tuple<Tensor, Tensor> pad_packed_sequence(const PackedSequence& sequence, bool batch_first,
                                               double padding_value, optional<int64_t> total_length) {
  const Tensor &data = sequence.data(), &batch_sizes = sequence.batch_sizes();
  const int64_t length = total_length.value_or(batch_sizes.size(0)), batch = batch_sizes[0].item<int64_t>();
  if (length < batch_sizes.size(0))
    fail("pad_packed_sequence", "expected a total_length of at least ", batch_sizes.size(0), ", got ",
         length);
  std::vector<int64_t> sizes = data.sizes().vec();
  sizes[0] = length * batch;
  const Tensor padded = data.new_full(sizes, padding_value)
                            .index_copy(0, padded_rows(batch_sizes, sequence.sorted_indices()), data)
                            .unflatten(0, {length, batch});
  const Tensor lengths = (eagre::arange(batch).unsqueeze(1) < batch_sizes).sum(1);
  return {
      batch_first ? padded.transpose(0, 1) : padded,
      sequence.unsorted_indices().defined() ? lengths.index_select(0, sequence.unsorted_indices()) : lengths};
}

Tensor pad_sequence(TensorList sequences, bool batch_first, double padding_value) {
  return eagre::data::pad_sequence(sequences, batch_first, padding_value);
}

}  // namespace rnn
}  // namespace torch::nn::utils
