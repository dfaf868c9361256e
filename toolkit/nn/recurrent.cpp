#include "eagre/nn/recurrent.hpp"

#include <algorithm>
#include <array>

#include "eagre/jit.hpp"
#include "eagre/ops.hpp"
#include "ops/elementwise/gate.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

using enum Recurrence;

// Within this file every state is an `LSTMState`, whose `c` only an LSTM defines.
LSTMState widened(const Tensor& h) { return {h, {}}; }
LSTMState widened(const LSTMState& state) { return state; }

template <Recurrence Kind>
RecurrentState<Kind> narrowed(LSTMState state) {
  if constexpr (Kind == LongShortTerm) {
    return state;
  } else {
    return std::move(state.h);
  }
}

template <class Change>
LSTMState changed(const LSTMState& state, const Change& change) {
  return {change(state.h), state.c.defined() ? change(state.c) : Tensor()};
}

std::string_view name_of(Recurrence kind) {
  if (kind == Elman) return "RNN";
  return kind == Gated ? "GRU" : "LSTM";
}

bool is_relu(Recurrence kind, const std::string& nonlinearity) {
  if (nonlinearity == "tanh" || (nonlinearity == "relu" && kind == Elman)) return nonlinearity == "relu";
  fail(name_of(kind), R"(expected the nonlinearity "tanh")", kind == Elman ? R"( or "relu")" : "", ", got \"",
       nonlinearity, "\"");
}

RecurrentWeights make_weights(Recurrence kind, int64_t input_size, int64_t hidden_size, bool has_bias,
                              int64_t proj_size = 0) {
  constexpr std::array<int64_t, 3> kGateCounts = {1, 4, 3};
  at_least(1, name_of(kind), "an input_size", input_size);
  const int64_t rows =
      kGateCounts[static_cast<size_t>(kind)] * at_least(1, name_of(kind), "a hidden_size", hidden_size);
  if (proj_size != 0 && kind != LongShortTerm) fail(name_of(kind), "only an LSTM takes a proj_size");
  if (proj_size < 0 || proj_size >= hidden_size)
    fail(name_of(kind), "expected a proj_size below the hidden_size ", hidden_size, ", got ", proj_size);
  const auto bias = [&] { return has_bias ? default_parameter(rows, hidden_size) : Parameter(); };
  return {default_parameter({rows, input_size}, hidden_size),
          default_parameter({rows, proj_size > 0 ? proj_size : hidden_size}, hidden_size), bias(), bias(),
          proj_size > 0 ? default_parameter({proj_size, hidden_size}, hidden_size) : Parameter()};
}

int64_t hidden_size_of(const RecurrentWeights& weights) {
  return (weights.weight_hr.defined() ? weights.weight_hr : weights.weight_hh).size(1);
}

void list_weights(RecurrentWeights& weights, const std::string& suffix, Members& members) {
  members.emplace_back("weight_ih" + suffix, weights.weight_ih);
  members.emplace_back("weight_hh" + suffix, weights.weight_hh);
  members.emplace_back("bias_ih" + suffix, weights.bias_ih);
  members.emplace_back("bias_hh" + suffix, weights.bias_hh);
  members.emplace_back("weight_hr" + suffix, weights.weight_hr);
}

void check_input(Recurrence kind, const Tensor& input, int64_t batched_rank,
                 const RecurrentWeights& weights) {
  const int64_t width = weights.weight_ih.size(1);
  if ((input.dim() == batched_rank || input.dim() == batched_rank - 1) && input.size(-1) == width) return;
  fail(name_of(kind), "expected an input of ", batched_rank - 1, " or ", batched_rank,
       " dims, the last of size ", width, ", got shape ", input.sizes());
}

// `leading` are the sizes of the state but for its width.
LSTMState initial_state(Recurrence kind, const LSTMState& given, IntArrayRef leading,
                        const RecurrentWeights& weights, Dtype dtype) {
  const auto checked = [&](const Tensor& part, int64_t width) {
    std::array<int64_t, 3> all{};
    *std::ranges::copy(leading, all.begin()).out = width;
    const IntArrayRef sizes(all.data(), leading.size() + 1);
    if (!part.defined()) return zeros(sizes, dtype);
    if (!(part.sizes() == sizes))
      fail(name_of(kind), "expected a state of shape ", sizes, ", got ", part.sizes());
    return part;
  };
  return {checked(given.h, weights.weight_hh.size(1)),
          kind == LongShortTerm ? checked(given.c, hidden_size_of(weights)) : Tensor()};
}

// Marks the third of an LSTM's four gates.
Tensor candidate_columns(int64_t hidden_size, Dtype dtype) {
  std::vector<float> marks(4 * hidden_size);
  std::fill_n(marks.begin() + 2 * hidden_size, hidden_size, 1);
  return tensor(marks, dtype);
}

// One direction of one layer.
struct Recursion {
  Tensor project(const Tensor& input) {
    Tensor projected = linear(input, weights.weight_ih, weights.bias_ih);
    if (kind == LongShortTerm) is_candidate = candidate_columns(hidden_size_of(weights), projected.dtype());
    return projected;
  }

  LSTMState step(const Tensor& from_input, const LSTMState& state) const {
    Tensor from_state = linear(state.h, weights.weight_hh, weights.bias_hh);
    if (uses_relu) return {(std::move(from_state) + from_input).relu(), {}};
    if (kind == Elman) return {ops::tanh_gate(from_input, std::move(from_state)), {}};
    if (kind == Gated) {
      const std::vector<Tensor> x = from_input.chunk(3, -1), h = from_state.chunk(3, -1);
      const Tensor candidate = ops::tanh_gate(x[2], ops::sigmoid_gate(x[0], h[0]) * h[2]);
      return {lerp(candidate, state.h, ops::sigmoid_gate(x[1], h[1])), {}};
    }
    const std::vector<Tensor> gates =
        ops::mixed_gates(from_input, std::move(from_state), is_candidate).chunk(4, -1);
    Tensor c = ops::gated_sum(gates[1], state.c, gates[0], gates[2]);
    Tensor h = gates[3] * c.tanh();
    return {weights.weight_hr.defined() ? linear(h, weights.weight_hr) : std::move(h), std::move(c)};
  }

  // The input's share of all steps is one large product. Where `is_padding` holds, the state stays as it is.
  Tensor run(const Tensor& sequence, LSTMState& state, const std::vector<Tensor>& is_padding,
             bool backwards) {
    std::vector<Tensor> steps = project(sequence).unbind();
    for (size_t count = 0; count < steps.size(); ++count) {
      const size_t t = backwards ? steps.size() - 1 - count : count;
      const CellGuard guard("step");
      LSTMState next = step(steps[t], state);
      if (!is_padding.empty()) {
        next.h = where(is_padding[t], state.h, next.h);
        if (next.c.defined()) next.c = where(is_padding[t], state.c, next.c);
      }
      state = std::move(next);
      steps[t] = state.h;
    }
    return stack(steps);
  }

  Recurrence kind;
  bool uses_relu;
  const RecurrentWeights& weights;
  Tensor is_candidate{};  // In the dtype of what `project` has given.
};

// A mask of shape [length, batch, 1].
Tensor padding_mask(Recurrence kind, const Tensor& lengths, int64_t length, int64_t batch) {
  if (lengths.dim() > 1 || lengths.numel() != batch || lengths.is_floating_point())
    fail(name_of(kind), "expected ", batch, " whole lengths, one for each sequence, got ", lengths.dtype(),
         lengths.sizes(), lengths.numel() == length && length != batch ? "; check batch_first" : "");
  const Tensor steps = arange(length).view({length, 1, 1});
  // A trace has no values to check, but its lookup refuses those that are out of range when it runs.
  if (is_tracing())
    return steps >= arange(length + 1).index_select(0, lengths.flatten().to(kInt64)).view({1, batch, 1});
  for (const int64_t given : lengths.to_vector<int64_t>()) {
    if (given < 0 || given > length)
      fail(name_of(kind), "expected lengths from 0 to ", length, ", got ", given);
  }
  return steps >= lengths.reshape({1, batch, 1});
}

}  // namespace

template <Recurrence Kind>
RecurrentCell<Kind>::RecurrentCell(int64_t input_size, int64_t hidden_size,
                                   const RecurrentCellOptions& options)
    : RecurrentWeights(make_weights(Kind, input_size, hidden_size, options.bias)),
      uses_relu_(is_relu(Kind, options.nonlinearity)) {}

template <Recurrence Kind>
auto RecurrentCell<Kind>::forward(const Tensor& input, const State& state) const -> State {
  check_input(Kind, input, 2, *this);
  const IntArrayRef batch = input.sizes().slice(0, input.dim() - 1);
  Recursion recursion{Kind, uses_relu_, *this};
  const Tensor from_input = recursion.project(input);
  return narrowed<Kind>(
      recursion.step(from_input, initial_state(Kind, widened(state), batch, *this, input.dtype())));
}

template <Recurrence Kind>
Members RecurrentCell<Kind>::members() {
  Members all;
  list_weights(*this, "", all);
  return all;
}

template <Recurrence Kind>
std::string RecurrentCell<Kind>::type_name() const {
  return core::text(name_of(Kind), "Cell");
}

template <Recurrence Kind>
std::string RecurrentCell<Kind>::extra_repr() const {
  return core::text(weight_ih.size(1), ", ", weight_hh.size(1));
}

template <Recurrence Kind>
Recurrent<Kind>::Recurrent(int64_t input_size, int64_t hidden_size, RecurrentOptions options)
    : options_(std::move(options)), uses_relu_(is_relu(Kind, options_.nonlinearity)) {
  dropout_probability(name_of(Kind), options_.dropout);
  const int64_t count = at_least(1, name_of(Kind), "num_layers", options_.num_layers) * directions();
  const int64_t output_size = (options_.proj_size > 0 ? options_.proj_size : hidden_size) * directions();
  for (int64_t i = 0; i < count; ++i)
    all_weights.push_back(make_weights(Kind, i < directions() ? input_size : output_size, hidden_size,
                                       options_.bias, options_.proj_size));
}

template <Recurrence Kind>
Tensor Recurrent<Kind>::run_layers(Tensor sequence, LSTMState& state, const Tensor& lengths) const {
  Tensor padding;
  std::vector<Tensor> is_padding, final_h, final_c;
  if (lengths.defined()) {
    padding = padding_mask(Kind, lengths, sequence.size(0), sequence.size(1));
    is_padding = padding.unbind();
    // NaN in the padding would otherwise reach the gradients of the weights.
    sequence = sequence.masked_fill(padding, 0);
  }
  for (int64_t layer = 0; layer < options_.num_layers; ++layer) {
    if (layer > 0) sequence = dropout(sequence, options_.dropout, this->is_training());
    std::vector<Tensor> outputs;
    for (int64_t direction = 0; direction < directions(); ++direction) {
      const int64_t index = layer * directions() + direction;
      LSTMState own = changed(state, [&](const Tensor& part) { return part[index]; });
      outputs.push_back(
          Recursion{Kind, uses_relu_, all_weights.at(index)}.run(sequence, own, is_padding, direction == 1));
      final_h.push_back(own.h);
      final_c.push_back(own.c);
    }
    sequence = options_.bidirectional ? cat(outputs, 2) : outputs[0];
  }
  state = {stack(final_h), Kind == LongShortTerm ? stack(final_c) : Tensor()};
  return padding.defined() ? sequence.masked_fill(padding, 0) : sequence;
}

template <Recurrence Kind>
auto Recurrent<Kind>::forward(const Tensor& input, const State& initial, const Tensor& lengths) const
    -> std::tuple<Tensor, State> {
  check_input(Kind, input, 3, all_weights.at(0));
  const bool is_batched = input.dim() == 3;
  const auto swap_if_batch_first = [&](const Tensor& x) {
    return options_.batch_first ? x.transpose(0, 1) : x;
  };
  const Tensor sequence = is_batched ? swap_if_batch_first(input) : input.unsqueeze(1);
  if (sequence.size(0) == 0)
    fail(name_of(Kind), "expected a sequence of at least one step, got shape ", input.sizes());

  std::vector<int64_t> leading = {options_.num_layers * directions()};
  if (is_batched) leading.push_back(sequence.size(1));
  LSTMState state = initial_state(Kind, widened(initial), leading, all_weights[0], input.dtype());
  if (!is_batched) state = changed(state, [](const Tensor& part) { return part.unsqueeze(1); });

  const Tensor output = run_layers(sequence, state, lengths);
  if (is_batched) return {swap_if_batch_first(output), narrowed<Kind>(state)};
  return {output.squeeze(1),
          narrowed<Kind>(changed(state, [](const Tensor& part) { return part.squeeze(1); }))};
}

template <Recurrence Kind>
Members Recurrent<Kind>::members() {
  Members all;
  int64_t index = 0;
  for (RecurrentWeights& weights : all_weights) {
    list_weights(weights, core::text("_l", index / directions(), index % directions() == 1 ? "_reverse" : ""),
                 all);
    ++index;
  }
  return all;
}

template <Recurrence Kind>
std::string Recurrent<Kind>::type_name() const {
  return std::string(name_of(Kind));
}

template <Recurrence Kind>
std::string Recurrent<Kind>::extra_repr() const {
  return core::text(all_weights.at(0).weight_ih.size(1), ", ", hidden_size_of(all_weights[0]),
                    options_.proj_size > 0 ? core::text(", proj_size=", options_.proj_size) : "",
                    ", num_layers=", options_.num_layers, options_.batch_first ? ", batch_first=true" : "",
                    options_.bidirectional ? ", bidirectional=true" : "");
}

template class RecurrentCell<Elman>;
template class RecurrentCell<LongShortTerm>;
template class RecurrentCell<Gated>;
template class Recurrent<Elman>;
template class Recurrent<LongShortTerm>;
template class Recurrent<Gated>;

}  // namespace eagre::nn
