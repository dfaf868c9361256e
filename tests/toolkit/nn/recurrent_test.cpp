#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using testing::Sizes;

namespace {

Tensor hidden(const Tensor& state) { return state; }
Tensor hidden(const nn::LSTMState& state) { return state.h + state.c; }

}  // namespace

TEST_CASE("cells follow their equations, with the gates in PyTorch's order") {
  manual_seed(1);
  const Tensor x = randn({2, 3}), h = randn({2, 4}), c = randn({2, 4});
  const auto from_x = [&](const nn::RecurrentWeights& w, int gate) {
    return linear(x, w.weight_ih, w.bias_ih).narrow(1, 4 * gate, 4);
  };
  const auto from_h = [&](const nn::RecurrentWeights& w, int gate) {
    return linear(h, w.weight_hh, w.bias_hh).narrow(1, 4 * gate, 4);
  };
  const auto both = [&](const nn::RecurrentWeights& w, int gate) {
    return from_x(w, gate) + from_h(w, gate);
  };

  const nn::RNNCell rnn(3, 4, {.bias = false, .nonlinearity = "relu"});
  CHECK(is_close(rnn(x, h), both(rnn, 0).relu()));

  const nn::GRUCell gru(3, 4);
  const Tensor update = both(gru, 1).sigmoid();
  CHECK(is_close(gru(x, h), (1 - update) * (from_x(gru, 2) + both(gru, 0).sigmoid() * from_h(gru, 2)).tanh() +
                                update * h));
  CHECK(is_close(gru(x[0]), gru(x, zeros_like(h))[0]));

  const nn::LSTMCell lstm(3, 4);
  const auto [next_h, next_c] = lstm(x, {h, c});
  CHECK(is_close(next_c, both(lstm, 1).sigmoid() * c + both(lstm, 0).sigmoid() * both(lstm, 2).tanh()));
  CHECK(is_close(next_h, both(lstm, 3).sigmoid() * next_c.tanh()));
}

TEMPLATE_TEST_CASE("gates have first and second gradients, whether or not they fill whole vectors", "",
                   nn::RNN, nn::LSTM, nn::GRU) {
  manual_seed(4);
  TestType layer(2, GENERATE(3, 19));
  layer.to(kFloat64);
  const auto last = [&](const std::vector<Tensor>& in) {
    return std::vector{hidden(std::get<1>(layer(in[0]))).square().sum()};
  };
  const Tensor x = randn({3, 2, 2}, kFloat64).requires_grad_();
  CHECK(autograd::gradcheck(last, {x}));
  CHECK(autograd::gradgradcheck(last, {x}));
}

TEST_CASE("a stack runs its cells forwards and backwards, layer after layer") {
  manual_seed(2);
  const nn::GRU gru(3, 2, {.num_layers = 2, .bidirectional = true});
  const Tensor x = randn({5, 2, 3}), initial = randn({4, 2, 2});
  const auto [output, last] = gru(x, initial);

  Tensor sequence = x;
  for (int layer = 0; layer < 2; ++layer) {
    const Tensor next = empty({5, 2, 4});
    for (int direction = 0; direction < 2; ++direction) {
      nn::GRUCell cell(1, 1);
      static_cast<nn::RecurrentWeights&>(cell) = gru.all_weights[2 * layer + direction];
      Tensor h = initial[2 * layer + direction];
      for (int step = 0; step < 5; ++step) {
        const int t = direction == 0 ? step : 4 - step;
        h = cell(sequence[t], h);
        next[t].narrow(1, 2 * direction, 2) = h.detach();
      }
      CHECK(is_close(last[2 * layer + direction], h));
    }
    sequence = next;
  }
  CHECK(is_close(output, sequence));
  CHECK(gru.state_dict().at("weight_ih_l1_reverse").sizes().vec() == Sizes{6, 4});
}

TEMPLATE_TEST_CASE("a padded batch gives what each sequence gives alone", "", nn::RNN, nn::LSTM, nn::GRU) {
  manual_seed(3);
  const TestType layer(3, 2, {.num_layers = 2, .batch_first = true, .bidirectional = true});
  const std::vector<Tensor> sequences = {randn({2, 3}), randn({5, 3}), randn({1, 3})};
  const auto [output, state] = layer(data::pad_sequence(sequences, true, NAN), {}, tensor({2, 5, 1}));

  Tensor loss = zeros({});
  for (int i = 0; i < 3; ++i) {
    const auto [own_output, own_state] = layer(sequences[i]);
    CHECK(is_close(output[i], pad(own_output, {0, 0, 0, 5 - own_output.size(0)})));
    CHECK(is_close(hidden(state).select(1, i), hidden(own_state)));
    loss = loss + own_output.square().sum() + hidden(own_state).sum();
  }
  const auto batched = autograd::grad(output.square().sum() + hidden(state).sum(), layer.parameters());
  const auto alone = autograd::grad(loss, layer.parameters());
  for (size_t i = 0; i < alone.size(); ++i) CHECK(is_close(batched[i], alone[i]));
}

TEST_CASE("recurrent layers refuse inputs that do not fit") {
  const nn::LSTM lstm(3, 2);
  CHECK_THROWS_WITH(lstm(ones({4, 2, 5})), ContainsSubstring("last of size 3"));
  CHECK_THROWS_WITH(lstm(ones({0, 2, 3})), ContainsSubstring("at least one step"));
  CHECK_THROWS_WITH(lstm(ones({4, 2, 3}), {ones({1, 1, 2}), {}}),
                    ContainsSubstring("state of shape [1, 2, 2]"));
  CHECK_THROWS_WITH(lstm(ones({4, 2, 3}), {}, tensor({4, 5})), ContainsSubstring("from 0 to 4, got 5"));
  CHECK_THROWS_WITH(lstm(ones({2, 4, 3}), {}, tensor({4, 1})),
                    ContainsSubstring("got int64[2]; check batch_first"));
  CHECK_THROWS_WITH(nn::GRU(1, 1, {.nonlinearity = "relu"}), ContainsSubstring("nonlinearity"));
}
