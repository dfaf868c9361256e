// Attention, and the Transformer with its parts.
#include "toolkit/torch/program.hpp"

namespace programs::attention {

void main(Run& run) {
  const Tensor source = wave({3, 2, 4}), target = wave({2, 2, 4}, 1);
  const Tensor padding = torch::tensor({{0, 0, 1}, {0, 0, 0}}).to(torch::kBool);
  const Tensor causal = nn::TransformerImpl::generate_square_subsequent_mask(2);

  nn::MultiheadAttention attention = filled(nn::MultiheadAttention(4, 2));
  const auto [mixed, weights] = attention(target, source, source, padding, true, wave({2, 3}));
  run.show("weights", weights);
  run.differentiate("MultiheadAttention", mixed, attention->parameters());
  nn::MultiheadAttention uneven = filled(nn::MultiheadAttention(
      nn::MultiheadAttentionOptions(4, 2).kdim(3).vdim(3).add_bias_kv(true).add_zero_attn(true)));
  run.say(attention->named_parameters().keys(), uneven->named_parameters().keys());
  run.differentiate("of other widths",
                    std::get<0>(uneven->forward(target, wave({3, 2, 3}), wave({3, 2, 3}, 1))),
                    uneven->parameters());

  const auto layer =
      nn::TransformerEncoderLayerOptions(4, 2).dim_feedforward(6).dropout(0).activation(torch::kGELU);
  nn::TransformerEncoder encoder(
      nn::TransformerEncoderOptions(layer, 2).norm(nn::AnyModule(nn::LayerNorm(nn::LayerNormOptions({4})))));
  run.differentiate("TransformerEncoder", filled(encoder)->forward(source, {}, padding),
                    encoder->parameters());

  const nn::TransformerDecoderLayer block(
      nn::TransformerDecoderLayerOptions(4, 1).dim_feedforward(5).activation(
          [](const Tensor& x) { return x.tanh(); }));
  nn::TransformerDecoder decoder = filled(nn::TransformerDecoder(block, 1));
  decoder->eval();
  run.say(decoder->named_parameters().keys());
  run.differentiate("TransformerDecoder", decoder(target, source, causal), decoder->parameters());

  nn::Transformer whole =
      filled(nn::Transformer(nn::TransformerOptions(4, 2, 1, 1).dim_feedforward(4).dropout(0)));
  run.differentiate("Transformer", whole->forward(source, target, {}, causal, {}, padding, {}, padding),
                    whole->parameters());
}

const Register registered{"attention", main};

}  // namespace programs::attention
