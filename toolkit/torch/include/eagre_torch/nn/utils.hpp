// `nn::utils`: limits on gradients, parameters as one vector, and sequences of unequal length.
#pragma once

#include <tuple>
#include <vector>

#include "eagre_torch/types.hpp"

namespace torch::nn::utils {

/// Returns the norm from before.
double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2,
                       bool error_if_nonfinite = false);
void clip_grad_value_(TensorList parameters, double clip_value);

Tensor parameters_to_vector(TensorList parameters);
void vector_to_parameters(const Tensor& values, TensorList parameters);

namespace rnn {

/// The steps of a batch of sequences without their padding: step by step, and within a step the longest
/// sequence first. The indices are undefined if the batch came in that order.
class PackedSequence {
 public:
  explicit PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices = {},
                          Tensor unsorted_indices = {});

  const Tensor& data() const { return data_; }
  const Tensor& batch_sizes() const { return batch_sizes_; }
  const Tensor& sorted_indices() const { return sorted_indices_; }
  const Tensor& unsorted_indices() const { return unsorted_indices_; }

  PackedSequence to(TensorOptions options) const;
  PackedSequence cpu() const { return *this; }
  /// The same steps of another `[length, batch, ...]` tensor.
  PackedSequence repacked(const Tensor& padded) const;

 private:
  Tensor data_, batch_sizes_, sorted_indices_, unsorted_indices_;
};

PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first = false,
                                    bool enforce_sorted = true);
PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted = true);
/// The padded batch and its lengths.
std::tuple<Tensor, Tensor> pad_packed_sequence(const PackedSequence& sequence, bool batch_first = false,
                                               double padding_value = 0,
                                               optional<int64_t> total_length = nullopt);
Tensor pad_sequence(TensorList sequences, bool batch_first = false, double padding_value = 0);

}  // namespace rnn
}  // namespace torch::nn::utils
