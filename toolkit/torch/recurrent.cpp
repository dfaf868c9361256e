#include "eagre_torch/nn/recurrent.hpp"

#include "eagre/nn/recurrent.hpp"
#include "toolkit/torch/native.hpp"

namespace torch::nn {

std::string RecurrentOptions::describe() const {
  return detail::settings("input_size=", input_size_, ", hidden_size=", hidden_size_,
                          ", num_layers=", num_layers_, ", bias=", bias_, ", batch_first=", batch_first_,
                          ", dropout=", dropout_, ", bidirectional=", bidirectional_,
                          proj_size_ > 0 ? str(", proj_size=", proj_size_) : "");
}

namespace detail {
namespace {

template <Recurrence Kind>
using NativeStack = eagre::nn::Recurrent<static_cast<eagre::nn::Recurrence>(Kind)>;
template <Recurrence Kind>
using NativeCell = eagre::nn::RecurrentCell<static_cast<eagre::nn::Recurrence>(Kind)>;

template <Recurrence Kind>
NativeStack<Kind> fresh(const RecurrentOptions& options) {
  return {options.input_size(),
          options.hidden_size(),
          {.num_layers = options.num_layers(),
           .nonlinearity = std::string(options.nonlinearity().name),
           .bias = options.bias(),
           .batch_first = options.batch_first(),
           .dropout = options.dropout(),
           .bidirectional = options.bidirectional(),
           .proj_size = options.proj_size()}};
}

template <Recurrence Kind>
NativeCell<Kind> fresh(const RecurrentCellOptions& options) {
  return {options.input_size(),
          options.hidden_size(),
          {.bias = options.bias(), .nonlinearity = std::string(options.nonlinearity().name)}};
}

const Tensor& to_native(const Tensor& state) { return state; }
eagre::nn::LSTMState to_native(const optional<std::tuple<Tensor, Tensor>>& state) {
  return state ? eagre::nn::LSTMState{std::get<0>(*state), std::get<1>(*state)} : eagre::nn::LSTMState();
}

Tensor from_native(const Tensor& state) { return state; }
std::tuple<Tensor, Tensor> from_native(const eagre::nn::LSTMState& state) { return {state.h, state.c}; }

}  // namespace

template <Recurrence Kind>
void Recurrent<Kind>::reset() {
  for (const auto& [key, parameter] : wrap(fresh<Kind>(options)).named_parameters())
    register_parameter(key, parameter);
}

template <Recurrence Kind>
void Recurrent<Kind>::reset_parameters() {
  refill(*this, fresh<Kind>(options));
}

template <Recurrence Kind>
std::tuple<Tensor, State<Kind>> Recurrent<Kind>::run(const Tensor& input, const GivenState<Kind>& initial,
                                                     const Tensor& lengths) const {
  const eagre::CellGuard cell = open_cell();
  const auto [output, state] = wrapped<NativeStack<Kind>>().forward(input, to_native(initial), lengths);
  return {output, from_native(state)};
}

template <Recurrence Kind>
std::tuple<Tensor, State<Kind>> Recurrent<Kind>::forward(const Tensor& input,
                                                         const GivenState<Kind>& initial) const {
  return run(input, initial, {});
}

template <Recurrence Kind>
std::tuple<utils::rnn::PackedSequence, State<Kind>> Recurrent<Kind>::forward_with_packed_input(
    const utils::rnn::PackedSequence& input, const GivenState<Kind>& initial) const {
  const auto [padded, lengths] = utils::rnn::pad_packed_sequence(input, options.batch_first());
  const auto [output, state] = run(padded, initial, lengths);
  return {input.repacked(options.batch_first() ? output.transpose(0, 1) : output), state};
}

template <Recurrence Kind>
void RecurrentCell<Kind>::reset() {
  const auto& layer = wrap(fresh<Kind>(options));
  weight_ih = register_parameter("weight_ih", layer.weight_ih);
  weight_hh = register_parameter("weight_hh", layer.weight_hh);
  bias_ih = register_parameter("bias_ih", layer.bias_ih);
  bias_hh = register_parameter("bias_hh", layer.bias_hh);
}

template <Recurrence Kind>
void RecurrentCell<Kind>::reset_parameters() {
  refill(*this, fresh<Kind>(options));
}

template <Recurrence Kind>
State<Kind> RecurrentCell<Kind>::forward(const Tensor& input, const GivenState<Kind>& state) const {
  const eagre::CellGuard cell = open_cell();
  auto& layer = wrapped<NativeCell<Kind>>();
  follow(layer.weight_ih, weight_ih);
  follow(layer.weight_hh, weight_hh);
  follow(layer.bias_ih, bias_ih);
  follow(layer.bias_hh, bias_hh);
  return from_native(layer.forward(input, to_native(state)));
}

template class Recurrent<Recurrence::Elman>;
template class Recurrent<Recurrence::LongShortTerm>;
template class Recurrent<Recurrence::Gated>;
template struct RecurrentCell<Recurrence::Elman>;
template struct RecurrentCell<Recurrence::LongShortTerm>;
template struct RecurrentCell<Recurrence::Gated>;

}  // namespace detail
}  // namespace torch::nn
