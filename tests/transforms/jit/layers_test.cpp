// Every built-in layer, with its options, does under `jit` and `vmap` what it does eagerly.
#include "transforms/close.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;
using Call = std::function<Tensor(In)>;

// Its derivatives, and then its state. That is put back afterwards.
Tensors outcome_of(const nn::ModuleBase& layer, const Call& call, In input) {
  Tensors state = layer.parameters(), variables = layer.parameters(), before;
  for (In buffer : layer.buffers()) state.push_back(buffer);
  for (In part : state) before.push_back(part.detach().clone());
  if (input.requires_grad()) variables.push_back(input);
  Tensors all = derivatives([&](const Tensors& inputs) { return call(inputs[0]); }, {input}, variables, 0);
  std::erase_if(all, [](In value) { return !value.defined(); });
  for (size_t i = 0; i < state.size(); ++i) {
    all.push_back(state[i].detach().clone());
    state[i].detach().copy_(before[i]);
  }
  return all;
}

void check_call(nn::ModuleBase& layer, In input, const Call& call) {
  INFO(layer);
  layer.to(kFloat64);
  for (const bool is_training : {true, false}) {
    layer.train(is_training);
    CHECK(close(outcome_of(layer, jit(call), input), outcome_of(layer, call, input)));
  }
  const Tensor batch = stack({input, input.flip(0)}).detach();
  CHECK(close(vmap(call)(batch), looped(call, batch)));
}

void check(In input, std::vector<nn::AnyModule> layers) {
  for (nn::AnyModule& layer : layers) check_call(*layer.operator->(), input, [&](In x) { return layer(x); });
}

Tensor joined(const Tensors& parts) {
  Tensors flat;
  for (In part : parts) {
    if (part.defined()) flat.push_back(part.flatten());
  }
  return cat(flat);
}

Tensor joined(const nn::LSTMState& state) { return joined(Tensors{state.h, state.c}); }
Tensor joined(In state) { return state; }

template <class Layer>
void check_recurrent(Layer layer, In lengths) {
  check_call(layer, variable({3, 3, 2}), [&](In x) {
    const auto [output, state] = layer(x, {}, lengths);
    return joined(Tensors{output, joined(state)});
  });
}

}  // namespace

TEST_CASE("activations, dropouts and reshaping layers can be traced and mapped") {
  using namespace nn;
  manual_seed(1);
  check(variable({2, 4, 2, 2}), {ReLU(),
                                 ReLU6(),
                                 SELU(),
                                 SiLU(),
                                 Mish(),
                                 Sigmoid(),
                                 LogSigmoid(),
                                 Tanh(),
                                 Hardsigmoid(),
                                 Hardswish(),
                                 LeakyReLU(0.2),
                                 ELU(2),
                                 CELU(2),
                                 GELU(),
                                 GELU("tanh"),
                                 Softplus(2, 3),
                                 Hardtanh(-2, 3),
                                 GLU(1),
                                 Softmax(2),
                                 LogSoftmax(1),
                                 PReLU(),
                                 PReLU(4),
                                 Dropout(0.3),
                                 Dropout2d(),
                                 Dropout3d(),
                                 AlphaDropout(),
                                 FeatureAlphaDropout(),
                                 Identity(),
                                 Flatten(),
                                 Unflatten(1, {2, 2}),
                                 PixelShuffle(2),
                                 PixelUnshuffle(2),
                                 Upsample({.scale_factor = 2}),
                                 Upsample({.size = {3, 5}, .mode = "bilinear", .align_corners = true}),
                                 Upsample({.size = {3, 5}, .mode = "bicubic"}),
                                 Unfold(2, {.padding = 1, .stride = 2}),
                                 ZeroPad2d(1),
                                 ConstantPad1d(1, 2.5),
                                 ReflectionPad2d(1),
                                 ReplicationPad2d(2),
                                 CircularPad2d(1)});
  check(variable({2, 4, 4}), {Dropout1d(), Fold(3, 2), ZeroPad1d(1), ReflectionPad1d(2), ReplicationPad1d(1),
                              CircularPad1d(2), ConstantPad2d(1, -1)});
  check(variable({1, 2, 2, 2, 3}),
        {ZeroPad3d(1), ConstantPad3d(1, 2), ReflectionPad3d(1), ReplicationPad3d(1), CircularPad3d(1)});
}

TEST_CASE("convolutions, pools and norms can be traced and mapped", "[long]") {
  using namespace nn;
  manual_seed(2);
  check(variable({2, 4, 5}), {Linear(5, 3),
                              Linear(5, 3, {.bias = false}),
                              WeightNorm(Linear(5, 3)),
                              SpectralNorm(Linear(5, 3)),
                              Conv1d(4, 2, 2, {.padding = "same"}),
                              ConvTranspose1d(4, 2, 2),
                              MaxPool1d(2),
                              AvgPool1d(3, {.stride = 1}),
                              AdaptiveAvgPool1d(2),
                              AdaptiveMaxPool1d(2),
                              BatchNorm1d(4),
                              BatchNorm1d(4, {.momentum = std::nullopt}),
                              BatchNorm1d(4, {.affine = false, .track_running_stats = false}),
                              InstanceNorm1d(4),
                              LayerNorm(5),
                              LayerNorm({4, 5}, {.bias = false}),
                              LayerNorm(5, {.elementwise_affine = false}),
                              RMSNorm(5),
                              GroupNorm(2, 4),
                              GroupNorm(4, 4, {.affine = false})});
  check(variable({2, 4, 4, 5}),
        {Conv2d(4, 6, 3, {.stride = 2, .padding = 1, .groups = 2}),
         Conv2d(4, 2, 2, {.dilation = 2, .bias = false}),
         Conv2d(4, 2, 3, {.padding = 1, .padding_mode = "reflect"}),
         Conv2d(4, 2, 3, {.padding = 1, .padding_mode = "replicate"}),
         Conv2d(4, 2, 3, {.padding = 1, .padding_mode = "circular"}),
         ConvTranspose2d(4, 2, 3, {.stride = 2, .padding = 1, .output_padding = 1, .groups = 2}),
         MaxPool2d(3, {.stride = 2, .padding = 1, .ceil_mode = true}),
         AvgPool2d(2, {.padding = 1, .count_include_pad = false}), AdaptiveAvgPool2d({2, 3}),
         AdaptiveMaxPool2d(2), BatchNorm2d(4),
         InstanceNorm2d(4, {.affine = true, .track_running_stats = true})});
  check(variable({2, 2, 3, 3, 3}),
        {Conv3d(2, 2, 2), ConvTranspose3d(2, 1, 2), MaxPool3d(2, {.dilation = 2}), AvgPool3d(2),
         AdaptiveAvgPool3d(2), AdaptiveMaxPool3d(2), BatchNorm3d(2), InstanceNorm3d(2)});
}

TEST_CASE("tables and layers of two inputs can be traced and mapped") {
  using namespace nn;
  manual_seed(3);
  check(tensor({0, 2, 2, 1, 3, 0}).view({2, 3}),
        {Embedding(4, 3), Embedding(4, 3, {.padding_idx = 0}), EmbeddingBag(4, 3),
         EmbeddingBag(4, 3, {.mode = "max"}), EmbeddingBag(4, 3, {.mode = "sum", .padding_idx = 2})});
  Bilinear bilinear(3, 3, 2);
  check_call(bilinear, variable({2, 3}), [&](In x) { return bilinear(x, x.sin()); });
  CosineSimilarity similarity({.dim = 0});
  check_call(similarity, variable({2, 3}), [&](In x) { return similarity(x, x.cos()); });
  PairwiseDistance distance({.p = 1.5, .keepdim = true});
  check_call(distance, variable({2, 3}), [&](In x) { return distance(x, x.cos()); });
}

TEST_CASE("recurrent layers can be traced and mapped", "[long]") {
  using namespace nn;
  manual_seed(4);
  const Tensor lengths = GENERATE(Tensor(), tensor({3, 1, 2}));
  check_recurrent(RNN(2, 3, {.nonlinearity = "relu", .bias = false}), lengths);
  check_recurrent(GRU(2, 3, {.num_layers = 2, .batch_first = true, .dropout = 0.3}), lengths);
  check_recurrent(LSTM(2, 3, {.bidirectional = true}), lengths);
  check_recurrent(LSTM(2, 3, {.proj_size = 2}), lengths);
  const auto check_cell = [](auto cell) {
    check_call(cell, variable({3, 2}), [&](In x) { return joined(cell(x, cell(x))); });
  };
  check_cell(RNNCell(2, 3));
  check_cell(GRUCell(2, 3));
  check_cell(LSTMCell(2, 3));
}

TEST_CASE("attention and transformers can be traced and mapped", "[long]") {
  using namespace nn;
  manual_seed(5);
  const Tensor x = variable({3, 3, 4}), is_hidden = eye(3).roll(1, 1).to(kBool);
  for (const MultiheadAttentionOptions& options :
       std::vector<MultiheadAttentionOptions>{{.dropout = 0.2},
                                              {.bias = false, .batch_first = true},
                                              {.add_bias_kv = true, .add_zero_attn = true}}) {
    MultiheadAttention attention(4, 2, options);
    for (const AttentionArguments& arguments :
         std::vector<AttentionArguments>{{.key_padding_mask = is_hidden, .average_attn_weights = false},
                                         {.need_weights = false, .attn_mask = is_hidden}}) {
      check_call(attention, x, [&](In y) {
        const auto [output, weights] = attention(y, y.sin(), y.cos(), arguments);
        return joined(Tensors{output, weights});
      });
    }
  }
  for (const bool norm_first : {false, true}) {
    Transformer transformer(
        {4,
         2,
         1,
         1,
         {.dim_feedforward = 4, .activation = norm_first ? "gelu" : "relu", .norm_first = norm_first}});
    check_call(transformer, x, [&](In y) {
      return transformer(y, y.sin(),
                         {.source = {.key_padding_mask = is_hidden}, .target = {.is_causal = true}});
    });
  }
}

TEST_CASE("losses can be traced and mapped") {
  using namespace nn;
  manual_seed(6);
  const Tensor x = variable({4, 3}), y = rand({4, 3}, kFloat64), classes = tensor({0, 2, 1, 2});
  const Tensor weight = rand(3, kFloat64);
  const Reduction reduction = GENERATE(Reduction::None, Reduction::Mean, Reduction::Sum);
  const auto check_loss = [&](auto loss, const auto&... others) {
    check_call(loss, x, [&](In logits) { return loss(logits.sigmoid(), others...); });
  };
  check_loss(MSELoss({.reduction = reduction}), y);
  check_loss(L1Loss({.reduction = reduction}), y);
  check_loss(SmoothL1Loss({.reduction = reduction, .beta = 0.1}), y);
  check_loss(HuberLoss({.reduction = reduction, .delta = 0.1}), y);
  check_loss(BCELoss({.weight = weight, .reduction = reduction}), y);
  check_loss(BCEWithLogitsLoss({.reduction = reduction, .pos_weight = weight}), y);
  check_loss(KLDivLoss({.reduction = reduction}), y);
  check_loss(NLLLoss({.weight = weight, .ignore_index = 1, .reduction = reduction}), classes);
  check_loss(CrossEntropyLoss({.weight = weight, .reduction = reduction, .label_smoothing = 0.1}), classes);
  check_loss(CrossEntropyLoss({.reduction = reduction}), y);
  check_loss(PoissonNLLLoss({.log_input = false, .full = true, .reduction = reduction}), y * 4);
  check_loss(GaussianNLLLoss({.full = true, .reduction = reduction}), y, y + 0.1);

  const Tensor signs = (y - 0.5).sign(),
               labels = tensor({2, 0, -1, 1, -1, 0, -1, 0, 0, 0, 1, 2}).view({4, 3});
  check_loss(MarginRankingLoss({.margin = 0.1, .reduction = reduction}), y, signs);
  check_loss(HingeEmbeddingLoss({.margin = 0.5, .reduction = reduction}), signs);
  check_loss(SoftMarginLoss({.reduction = reduction}), signs);
  check_loss(MultiMarginLoss({.p = 2, .weight = weight, .reduction = reduction}), classes);
  check_loss(MultiLabelMarginLoss({.reduction = reduction}), labels);
  check_loss(MultiLabelSoftMarginLoss({.weight = weight, .reduction = reduction}), y.round());
  check_loss(CosineEmbeddingLoss({.margin = 0.2, .reduction = reduction}), y, signs.select(1, 0));
  check_loss(TripletMarginLoss({.swap = true, .reduction = reduction}), y, y.flip(0));
  check_loss(TripletMarginWithDistanceLoss({.reduction = reduction}), y, y.flip(0));

  CTCLoss transcription({.reduction = reduction, .zero_infinity = true});
  check_call(transcription, variable({4, 2, 3}), [&](In logits) {
    return transcription(logits.log_softmax(2), classes.slice(0, 1).repeat({2, 1}), tensor({4, 3}),
                         tensor({3, 2}));
  });
}
