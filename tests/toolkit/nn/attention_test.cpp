#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using testing::Sizes;

TEST_CASE("each head attends with its own part of the projections") {
  manual_seed(1);
  const nn::MultiheadAttention attention(4, 2, {.kdim = 3, .vdim = 5});
  nn::init::normal_(attention.in_proj_bias);
  const Tensor query = randn({3, 4}), key = randn({6, 3}), value = randn({6, 5});
  const auto [output, weights] = attention(query, key, value, {.average_attn_weights = false});

  const std::vector<Tensor> biases = attention.in_proj_bias.chunk(3);
  std::vector<Tensor> heads;
  for (int head = 0; head < 2; ++head) {
    const Tensor q = linear(query, attention.q_proj_weight, biases[0]).chunk(2, 1)[head];
    const Tensor k = linear(key, attention.k_proj_weight, biases[1]).chunk(2, 1)[head];
    CHECK(is_close(weights[head], (q.mm(k.t()) * std::sqrt(0.5)).softmax(1)));
    heads.push_back(weights[head].mm(linear(value, attention.v_proj_weight, biases[2]).chunk(2, 1)[head]));
  }
  CHECK(is_close(output, attention.out_proj(cat(heads, 1))));
}

TEST_CASE("the fused and the explicit attention agree under every kind of mask") {
  manual_seed(2);
  const nn::MultiheadAttention attention(4, 2);
  const Tensor x = randn({3, 2, 4}, requires_grad()), seed = randn({3, 2, 4});
  const Tensor padding = tensor({{false, false, true}, {true, true, true}});
  const std::vector<nn::AttentionArguments> calls = {{},
                                                     {.is_causal = true},
                                                     {.key_padding_mask = padding, .is_causal = true},
                                                     {.attn_mask = randn({4, 3, 3})},
                                                     {.attn_mask = eye(3, kBool)}};
  for (nn::AttentionArguments arguments : calls) {
    const Tensor slow = std::get<0>(attention(x, x.clone(), x, arguments));
    arguments.need_weights = false;
    const Tensor fused = std::get<0>(attention(x, x, x, arguments));
    CHECK(is_close(fused, slow));
    CHECK(is_close(autograd::grad(fused, x, seed)[0], autograd::grad(slow, x, seed)[0]));
  }
  const Tensor weights = std::get<1>(attention(x, x, x, calls[2]));
  CHECK((weights > 0).equal(ones({3, 3}, kBool).tril() & ~padding.unsqueeze(1)));
}

TEST_CASE("an encoder layer is attention and a feed-forward network, with the norms after or before") {
  manual_seed(3);
  const bool norm_first = GENERATE(false, true);
  nn::TransformerEncoderLayer layer(
      4, 2, {.dim_feedforward = 8, .activation = "gelu", .batch_first = true, .norm_first = norm_first});
  layer.eval();
  nn::init::normal_(layer.norm2.weight);
  const auto attend = [&](const Tensor& x) { return std::get<0>(layer.self_attn(x, x, x)); };
  const auto mix = [&](const Tensor& x) { return layer.linear2(gelu(layer.linear1(x))); };
  const Tensor x = randn({2, 3, 4});
  const Tensor middle = norm_first ? x + attend(layer.norm1(x)) : layer.norm1(x + attend(x));
  CHECK(
      is_close(layer(x), norm_first ? middle + mix(layer.norm2(middle)) : layer.norm2(middle + mix(middle))));
}

TEST_CASE("a transformer sees neither padding nor later targets") {
  manual_seed(4);
  const nn::Transformer model({4, 2, 2, 2, {.dim_feedforward = 8, .dropout = 0}});
  const Tensor source = randn({5, 1, 4}), target = randn({3, 1, 4}), padding = (arange(5) >= 3).unsqueeze(0);
  const Tensor masked = model(source, target,
                              {.source = {.key_padding_mask = padding},
                               .target = {.mask = nn::Transformer::generate_square_subsequent_mask(3)},
                               .memory = {.key_padding_mask = padding}});
  CHECK(is_close(masked.slice(0, 0, 2),
                 model(source.slice(0, 0, 3), target.slice(0, 0, 2), {.target = {.is_causal = true}})));

  CHECK(model.parameters().size() == 64);
  CHECK(model.state_dict().at("decoder.layers.1.multihead_attn.in_proj_weight").sizes().vec() ==
        Sizes{12, 4});
}

TEST_CASE("attention refuses shapes that do not fit") {
  const nn::MultiheadAttention attention(4, 2);
  const Tensor x = ones({3, 2, 4});
  CHECK_THROWS_WITH(nn::MultiheadAttention(4, 3), ContainsSubstring("3 heads"));
  CHECK_THROWS_WITH(attention(x, ones({3, 1, 4}), ones({3, 1, 4})), ContainsSubstring("one batch size"));
  CHECK_THROWS_WITH(attention(x, x, x, {.key_padding_mask = ones({3, 2}, kBool)}),
                    ContainsSubstring("[2, 3]") && ContainsSubstring("batch_first"));
  CHECK_THROWS_WITH(attention(x, x, x, {.attn_mask = ones({3, 3}, kInt64)}),
                    ContainsSubstring("bool or float"));
}
