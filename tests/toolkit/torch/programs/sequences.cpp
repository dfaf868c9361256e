// Recurrent layers and cells, and packed sequences.
#include "toolkit/torch/program.hpp"

namespace programs::sequences {

namespace rnn = nn::utils::rnn;

void packed(Run& run) {
  const Tensor x = wave({3, 4, 2}).requires_grad_(), lengths = torch::tensor({2, 4, 1});
  const rnn::PackedSequence input =
      rnn::pack_padded_sequence(x, lengths, /*batch_first=*/true, /*enforce_sorted=*/false);
  run.show("packed", input.data());
  run.show("sizes and order",
           torch::cat({input.batch_sizes(), input.sorted_indices(), input.unsorted_indices()}));

  nn::LSTM lstm = filled(nn::LSTM(nn::LSTMOptions(2, 3).bidirectional(true).batch_first(true)));
  const auto [output, state] =
      lstm->forward_with_packed_input(input, std::make_tuple(wave({2, 3, 3}), wave({2, 3, 3}, 1)));
  const auto [padded, found] = rnn::pad_packed_sequence(output, true, -1, 5);
  run.show("lengths", found);
  run.show("state", std::get<1>(state));
  run.differentiate("unpacked", padded, {x, lstm->all_weights()[0]});

  const std::vector<Tensor> ragged = {wave({3, 2}), wave({1, 2})};
  run.show("a GRU",
           std::get<1>(filled(nn::GRU(2, 2))->forward_with_packed_input(rnn::pack_sequence(ragged))));
  run.show("pad_sequence", rnn::pad_sequence(ragged, true, 9));
  run.refusal("unsorted lengths", [&] { rnn::pack_padded_sequence(x, lengths, true); });
}

void main(Run& run) {
  const Tensor x = wave({4, 2, 3});
  nn::LSTM lstm = filled(nn::LSTM(nn::LSTMOptions(3, 4).num_layers(2).dropout(0.5).proj_size(2)));
  lstm->eval();
  lstm->flatten_parameters();
  run.say(lstm, lstm->named_parameters().keys());
  Tensor output, h, c;
  std::forward_as_tuple(output, std::tie(h, c)) = lstm(x);
  run.differentiate("LSTM", torch::cat({output.flatten(), h.flatten(), c.flatten()}), lstm->parameters());
  run.show("its clone", std::get<0>(lstm->clone()->as<nn::LSTM>()->forward(x)));

  nn::GRU gru = filled(nn::GRU(nn::GRUOptions(3, 2).batch_first(true).bidirectional(true).bias(false)));
  run.differentiate("GRU", std::get<0>(gru->forward(x, wave({2, 4, 2}))), gru->parameters());
  nn::RNN plain = filled(nn::RNN(nn::RNNOptions(3, 2).nonlinearity(torch::kReLU)));
  run.differentiate("RNN", std::get<1>(plain(x)), plain->parameters());

  nn::LSTMCell cell = filled(nn::LSTMCell(3, 2));
  run.differentiate("LSTMCell", std::get<1>(cell(x[1], cell(x[0]))), cell->parameters());
  cell->weight_hh = wave({8, 2});
  run.show("with another weight", std::get<0>(cell(x[1], cell(x[0]))));
  run.probe("GRUCell", nn::GRUCell(3, 2), {2, 3});
  run.probe("RNNCell", nn::RNNCell(nn::RNNCellOptions(3, 2).bias(false)), {2, 3});
  packed(run);
}

const Register registered{"sequences", main};

}  // namespace programs::sequences
