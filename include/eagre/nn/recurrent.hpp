// Recurrent layers: cells, which take one step, and stacks, which run over a sequence.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The kinds of recurrence.
enum class Recurrence : uint8_t { Elman, LongShortTerm, Gated };

/// The hidden state and the cell state of an LSTM. Left undefined, they are zeros.
struct LSTMState {
  Tensor h, c;

  auto tensors() { return std::tie(h, c); }
};

/// What a recurrence carries from step to step: `h`, or `h` and `c`.
template <Recurrence Kind>
using RecurrentState = std::conditional_t<Kind == Recurrence::LongShortTerm, LSTMState, Tensor>;

/// The weights of one cell, with the gates in PyTorch's order.
struct RecurrentWeights {
  Parameter weight_ih, weight_hh, bias_ih, bias_hh;
  Parameter weight_hr;  ///< The projection of an `LSTM` that has a `proj_size`.
};

/// The options of `RNNCell`, `LSTMCell` and `GRUCell`.
struct RecurrentCellOptions {
  bool bias = true;
  std::string nonlinearity = "tanh";  ///< For `RNNCell`, "relu" is the alternative.
};

/// One step: from `[batch, input_size]` and a state of `[batch, hidden_size]` to the next state.
/// The batch dim is optional.
template <Recurrence Kind>
class RecurrentCell final : public Module<RecurrentCell<Kind>>, public RecurrentWeights {
 public:
  using State = RecurrentState<Kind>;

  RecurrentCell(int64_t input_size, int64_t hidden_size, const RecurrentCellOptions& options = {});

  State operator()(LocatedTensor input, const State& state = {}) const {
    return Module<RecurrentCell>::operator()(input, state);
  }
  State forward(const Tensor& input, const State& state = {}) const;
  Members members() override;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  bool uses_relu_;
};

using RNNCell = RecurrentCell<Recurrence::Elman>;
using LSTMCell = RecurrentCell<Recurrence::LongShortTerm>;
using GRUCell = RecurrentCell<Recurrence::Gated>;

/// The options of `RNN`, `LSTM` and `GRU`.
struct RecurrentOptions {
  int64_t num_layers = 1;
  std::string nonlinearity = "tanh";  ///< For `RNN`, "relu" is the alternative.
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;  ///< Applies between layers.
  bool bidirectional = false;
  int64_t proj_size =
      0;  ///< For `LSTM`, a width below `hidden_size` to which `h` and the outputs are projected.
};

/// Layers of cells over a `[length, batch, input_size]` sequence. The batch dim is optional. Returns the last
/// layer's outputs, and the final state, whose tensors are `[layers * directions, batch, hidden_size]`.
///
/// `lengths` gives the true length of each sequence in a padded batch. The padding is then ignored, its
/// outputs are zeros, and the final state is the one at each sequence's own end, as with PyTorch's packed
/// sequences.
template <Recurrence Kind>
class Recurrent final : public Module<Recurrent<Kind>> {
 public:
  using State = RecurrentState<Kind>;

  Recurrent(int64_t input_size, int64_t hidden_size, RecurrentOptions options = {});

  std::tuple<Tensor, State> operator()(LocatedTensor input, const State& initial = {},
                                       const Tensor& lengths = {}) const {
    return Module<Recurrent>::operator()(input, initial, lengths);
  }
  std::tuple<Tensor, State> forward(const Tensor& input, const State& initial = {},
                                    const Tensor& lengths = {}) const;
  Members members() override;
  std::string type_name() const override;
  std::string extra_repr() const override;

  /// By layer and then by direction.
  std::vector<RecurrentWeights> all_weights;

 private:
  int64_t directions() const { return options_.bidirectional ? 2 : 1; }
  Tensor run_layers(Tensor sequence, LSTMState& state, const Tensor& lengths) const;

  RecurrentOptions options_;
  bool uses_relu_;
};

using RNN = Recurrent<Recurrence::Elman>;
using LSTM = Recurrent<Recurrence::LongShortTerm>;
using GRU = Recurrent<Recurrence::Gated>;

}  // namespace eagre::nn
