// Recurrent layers. Each runs Eagre's layer of the same name, whose weights it registers.
#pragma once

#include "eagre_torch/nn/layer.hpp"
#include "eagre_torch/nn/utils.hpp"

namespace torch::nn {

/// Only `RNN` takes a `nonlinearity`, and only `LSTM` a `proj_size`.
struct RecurrentOptions {
  using nonlinearity_t = Choice;

  RecurrentOptions(int64_t input_size, int64_t hidden_size)
      : input_size_(input_size), hidden_size_(hidden_size) {}
  bool operator==(const RecurrentOptions&) const = default;
  std::string describe() const;
  TORCH_ARG(int64_t, input_size);
  TORCH_ARG(int64_t, hidden_size);
  TORCH_ARG(int64_t, num_layers) = 1;
  TORCH_ARG(Choice, nonlinearity) = kTanh;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(bool, batch_first) = false;
  TORCH_ARG(double, dropout) = 0;
  TORCH_ARG(bool, bidirectional) = false;
  TORCH_ARG(int64_t, proj_size) = 0;
};
using RNNOptions = RecurrentOptions;
using LSTMOptions = RecurrentOptions;
using GRUOptions = RecurrentOptions;

struct RecurrentCellOptions {
  using nonlinearity_t = Choice;

  RecurrentCellOptions(int64_t input_size, int64_t hidden_size)
      : input_size_(input_size), hidden_size_(hidden_size) {}
  bool operator==(const RecurrentCellOptions&) const = default;
  std::string describe() const { return str(input_size_, ", ", hidden_size_, bias_ ? "" : ", bias=false"); }
  TORCH_ARG(int64_t, input_size);
  TORCH_ARG(int64_t, hidden_size);
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(Choice, nonlinearity) = kTanh;
};
using RNNCellOptions = RecurrentCellOptions;
using LSTMCellOptions = RecurrentCellOptions;
using GRUCellOptions = RecurrentCellOptions;

namespace detail {

/// In the order of `eagre::nn::Recurrence`.
enum class Recurrence : uint8_t { Elman, LongShortTerm, Gated };

/// What a recurrence returns as its state, and how it is given one, which may be left out.
template <Recurrence Kind>
using State = std::conditional_t<Kind == Recurrence::LongShortTerm, std::tuple<Tensor, Tensor>, Tensor>;
template <Recurrence Kind>
using GivenState = std::conditional_t<Kind == Recurrence::LongShortTerm, optional<State<Kind>>, Tensor>;

template <Recurrence Kind>
class Recurrent : public Wrapping<RecurrentOptions> {
 public:
  using Wrapping::Wrapping;

  void reset() override;
  void reset_parameters();
  std::tuple<Tensor, State<Kind>> forward(const Tensor& input, const GivenState<Kind>& initial = {}) const;
  std::tuple<utils::rnn::PackedSequence, State<Kind>> forward_with_packed_input(
      const utils::rnn::PackedSequence& input, const GivenState<Kind>& initial = {}) const;

  std::vector<Tensor> all_weights() const { return parameters(); }
  /// Only cuDNN needs its weights in one block.
  void flatten_parameters() {}

 private:
  std::tuple<Tensor, State<Kind>> run(const Tensor& input, const GivenState<Kind>& initial,
                                      const Tensor& lengths) const;
};

template <Recurrence Kind>
struct RecurrentCell : Wrapping<RecurrentCellOptions> {
  using Wrapping::Wrapping;

  void reset() override;
  void reset_parameters();
  State<Kind> forward(const Tensor& input, const GivenState<Kind>& state = {}) const;

  Tensor weight_ih, weight_hh, bias_ih, bias_hh;
};

}  // namespace detail

EAGRE_TORCH_LAYER(RNN, detail::Recurrent<detail::Recurrence::Elman>);
EAGRE_TORCH_LAYER(LSTM, detail::Recurrent<detail::Recurrence::LongShortTerm>);
EAGRE_TORCH_LAYER(GRU, detail::Recurrent<detail::Recurrence::Gated>);
EAGRE_TORCH_LAYER(RNNCell, detail::RecurrentCell<detail::Recurrence::Elman>);
EAGRE_TORCH_LAYER(LSTMCell, detail::RecurrentCell<detail::Recurrence::LongShortTerm>);
EAGRE_TORCH_LAYER(GRUCell, detail::RecurrentCell<detail::Recurrence::Gated>);

}  // namespace torch::nn
