#include "pytorch_check/cases.hpp"

#include "pytorch_check/case_forms.hpp"

namespace pytorch_check {
namespace {

std::vector<Case> simple_layers() {
  return {
      layer("Linear(6, 5)", Linear(6, 5)),
      layer("Linear(6, 5, bias=False)", Linear(6, 5, {.bias = false}), "randn(6)"),
      layer("Embedding(7, 3, padding_idx=-2)", Embedding(7, 3, {.padding_idx = -2}), "randint(7, (4, 9))"),
      layer("Sequential(Linear(6, 5), Tanh(), Sequential(LayerNorm(5), Linear(5, 2)))",
            Sequential{Linear(6, 5), Tanh(), Sequential{LayerNorm(5), Linear(5, 2)}}),
      called("ModuleList([Linear(3, 3), Linear(3, 3)])", ModuleList<Linear>(2, 3, 3), "randn(2, 3)",
             "module[0](module[1](*x))",
             [](const auto& list, TensorList x) { return list[0](list[1](x[0])); }),
      layer("Identity()", Identity()),
      layer("Dropout(1)", Dropout(1)),
      layer("Dropout2d(1)", Dropout2d(1), kImage),
      layer("Dropout1d(1)", Dropout1d(1), "randn(4, 9)"),
      layer("Dropout3d(1)", Dropout3d(1), kVolume),
      layer("AlphaDropout(1)", AlphaDropout(1)),
      layer("FeatureAlphaDropout(1)", FeatureAlphaDropout(1)),
      layer("Flatten()", Flatten()),
      layer("Unflatten(2, (2, 3))", Unflatten(2, {2, 3})),
      layer("Upsample(scale_factor=2)", Upsample({.scale_factor = 2}), kImage),
      layer("Upsample((5, 11), mode='bilinear')", Upsample({.size = {5, 11}, .mode = "bilinear"}), kImage),
      layer("Upsample(scale_factor=3, mode='bicubic', align_corners=True)",
            Upsample({.scale_factor = 3, .mode = "bicubic", .align_corners = true}), kImage),
      layer("PixelShuffle(2)", PixelShuffle(2), kImage),
      layer("PixelUnshuffle(2)", PixelUnshuffle(2)),
  };
}

std::vector<Case> activations() {
  return {
      layer("ReLU()", ReLU()),
      layer("ReLU6()", ReLU6()),
      layer("LeakyReLU()", LeakyReLU()),
      layer("PReLU(4)", PReLU(4)),
      layer("ELU(0.7)", ELU(0.7)),
      layer("CELU(0.7)", CELU(0.7)),
      layer("SELU()", SELU()),
      layer("GELU()", GELU()),
      layer("GELU('tanh')", GELU("tanh")),
      layer("SiLU()", SiLU()),
      layer("Mish()", Mish()),
      layer("Softplus(2, 5)", Softplus(2, 5)),
      layer("Sigmoid()", Sigmoid()),
      layer("LogSigmoid()", LogSigmoid()),
      layer("Tanh()", Tanh()),
      layer("Hardtanh(-2, 3)", Hardtanh(-2, 3)),
      layer("Hardsigmoid()", Hardsigmoid()),
      layer("Hardswish()", Hardswish()),
      layer("GLU()", GLU()),
      layer("Softmax(1)", Softmax(1)),
      layer("LogSoftmax(-1)", LogSoftmax(-1)),
  };
}

std::vector<Case> convolutions() {
  return {
      layer("Conv1d(4, 6, 3, stride=2, padding=1)", Conv1d(4, 6, 3, {.stride = 2, .padding = 1}), kLine),
      layer("Conv1d(4, 6, 4, padding='same', padding_mode='circular')",
            Conv1d(4, 6, 4, {.padding = "same", .padding_mode = "circular"}), kLine),
      layer("Conv2d(4, 6, 3)", Conv2d(4, 6, 3), "randn(4, 9, 8)"),
      layer("Conv2d(4, 6, (2, 3), padding='same', dilation=(1, 2), groups=2, bias=False)",
            Conv2d(4, 6, {2, 3}, {.padding = "same", .dilation = {1, 2}, .groups = 2, .bias = false}),
            kImage),
      layer("Conv2d(4, 4, 3, stride=2, padding=(1, 2), groups=4, padding_mode='reflect')",
            Conv2d(4, 4, 3, {.stride = 2, .padding = {1, 2}, .groups = 4, .padding_mode = "reflect"}),
            kImage),
      layer("Conv3d(4, 3, 3, padding=1, padding_mode='replicate')",
            Conv3d(4, 3, 3, {.padding = 1, .padding_mode = "replicate"}), kVolume),
      layer("ConvTranspose1d(4, 6, 3, stride=2, dilation=2)",
            ConvTranspose1d(4, 6, 3, {.stride = 2, .dilation = 2}), kLine),
      layer("ConvTranspose2d(4, 6, 3, stride=2, padding=1, output_padding=1, groups=2)",
            ConvTranspose2d(4, 6, 3, {.stride = 2, .padding = 1, .output_padding = 1, .groups = 2}), kImage),
      layer("ConvTranspose3d(4, 2, 2, bias=False)", ConvTranspose3d(4, 2, 2, {.bias = false}), kVolume),
  };
}

std::vector<Case> pools() {
  return {
      layer("MaxPool1d(2, dilation=2)", MaxPool1d(2, {.dilation = 2}), kLine),
      layer("MaxPool2d(3, 2, 1, ceil_mode=True)",
            MaxPool2d(3, {.stride = 2, .padding = 1, .ceil_mode = true}), kImage),
      layer("MaxPool3d((1, 2, 3))", MaxPool3d({1, 2, 3}), kVolume),
      layer("AvgPool1d(2, ceil_mode=True)", AvgPool1d(2, {.ceil_mode = true}), kLine),
      layer("AvgPool2d(3, 2, 1, count_include_pad=False)",
            AvgPool2d(3, {.stride = 2, .padding = 1, .count_include_pad = false}), kImage),
      layer("AvgPool3d(2, padding=1)", AvgPool3d(2, {.padding = 1}), kVolume),
      layer("AdaptiveAvgPool1d(4)", AdaptiveAvgPool1d(4), kLine),
      layer("AdaptiveAvgPool2d((2, 3))", AdaptiveAvgPool2d({2, 3}), kImage),
      layer("AdaptiveAvgPool3d(1)", AdaptiveAvgPool3d(1), kVolume),
      layer("AdaptiveMaxPool1d(4)", AdaptiveMaxPool1d(4), kLine),
      layer("AdaptiveMaxPool2d(1)", AdaptiveMaxPool2d(1), kImage),
      layer("AdaptiveMaxPool3d(3)", AdaptiveMaxPool3d(3), kVolume),
  };
}

std::vector<Case> norms() {
  return {
      layer("BatchNorm1d(4, momentum=None)", BatchNorm1d(4, {.momentum = std::nullopt}), "randn(6, 4)"),
      layer("BatchNorm1d(4, affine=False)", BatchNorm1d(4, {.affine = false}), kLine),
      layer("BatchNorm2d(4)", BatchNorm2d(4), kImage),
      layer("BatchNorm3d(4, 0.1, track_running_stats=False)",
            BatchNorm3d(4, {.eps = 0.1, .track_running_stats = false}), kVolume),
      layer("InstanceNorm1d(4)", InstanceNorm1d(4), "randn(4, 9)"),
      layer("InstanceNorm2d(4, affine=True, track_running_stats=True)",
            InstanceNorm2d(4, {.affine = true, .track_running_stats = true}), kImage),
      layer("InstanceNorm3d(4, affine=True)", InstanceNorm3d(4, {.affine = true}), kVolume),
      layer("LayerNorm((4, 6))", LayerNorm({4, 6})),
      layer("LayerNorm(6, bias=False)", LayerNorm(6, {.bias = false})),
      layer("RMSNorm(6)", RMSNorm(6)),
      layer("GroupNorm(2, 4)", GroupNorm(2, 4), kImage),
  };
}

std::vector<Case> losses() {
  constexpr auto kClasses = "randn(9, 4, 3), randint(4, (9, 3))";
  return {
      binary("MSELoss()", MSELoss()),
      binary("L1Loss(reduction='none')", L1Loss({.reduction = Reduction::None})),
      binary("SmoothL1Loss(beta=0.5)", SmoothL1Loss({.beta = 0.5})),
      binary("HuberLoss('sum', 0.5)", HuberLoss({.reduction = Reduction::Sum, .delta = 0.5})),
      binary("KLDivLoss(reduction='sum')", KLDivLoss({.reduction = Reduction::Sum}),
             "randn(5, 4), rand(5, 4)"),
      binary("CrossEntropyLoss(ones(4), ignore_index=1, label_smoothing=0.1)",
             CrossEntropyLoss({.weight = ones(4), .ignore_index = 1, .label_smoothing = 0.1}), kClasses),
      binary("CrossEntropyLoss()", CrossEntropyLoss(), "randn(5, 4), rand(5, 4)"),
      binary("NLLLoss(ones(4))", NLLLoss({.weight = ones(4)}), kClasses),
      binary("BCELoss(ones(4))", BCELoss({.weight = ones(4)}), "rand(5, 4), rand(5, 4)"),
      binary("BCEWithLogitsLoss(pos_weight=ones(4))", BCEWithLogitsLoss({.pos_weight = ones(4)}),
             "randn(5, 4), rand(5, 4)"),
  };
}

std::vector<Case> recurrences() {
  const auto from_zeros = [](const auto& module, TensorList x) { return module(x[0]); };
  const auto from_state = [](const auto& module, TensorList x) { return module(x[0], {x[1], x[2]}); };
  const auto padded = [](const auto& module, TensorList x) { return module(x[0], {}, x[1]); };
  constexpr auto kPadded = "randn(5, 3, 4), tensor([2, 5, 1])";
  return {
      binary("RNNCell(4, 6, nonlinearity='relu')", RNNCell(4, 6, {.nonlinearity = "relu"}),
             "randn(3, 4), randn(3, 6)"),
      binary("GRUCell(4, 6)", GRUCell(4, 6), "randn(4), randn(6)"),
      called("LSTMCell(4, 6)", LSTMCell(4, 6), "randn(3, 4), randn(3, 6), randn(3, 6)", "module(x[0], x[1:])",
             from_state),
      binary("RNN(4, 6, 2)", RNN(4, 6, {.num_layers = 2}), "randn(5, 3, 4), randn(2, 3, 6)"),
      called("GRU(4, 6, 2, bias=False, batch_first=True, dropout=1)",
             GRU(4, 6, {.num_layers = 2, .bias = false, .batch_first = true, .dropout = 1}), "randn(3, 5, 4)",
             "module(*x)", from_zeros),
      called("LSTM(4, 6)", LSTM(4, 6), "randn(5, 4)", "module(*x)", from_zeros),
      called("LSTM(4, 6, 2, bidirectional=True)", LSTM(4, 6, {.num_layers = 2, .bidirectional = true}),
             "randn(5, 3, 4), randn(4, 3, 6), randn(4, 3, 6)", "module(x[0], x[1:])", from_state),
      called("LSTM(4, 6, 2, bidirectional=True, proj_size=2)",
             LSTM(4, 6, {.num_layers = 2, .bidirectional = true, .proj_size = 2}),
             "randn(5, 3, 4), randn(4, 3, 2), randn(4, 3, 6)", "module(x[0], x[1:])", from_state),
      called("LSTM(4, 6, proj_size=3)", LSTM(4, 6, {.proj_size = 3}), kPadded, "packed(module, *x)", padded),
      called("RNN(4, 6, bidirectional=True)", RNN(4, 6, {.bidirectional = true}), kPadded,
             "packed(module, *x)", padded),
      called("GRU(4, 6, 2, bidirectional=True)", GRU(4, 6, {.num_layers = 2, .bidirectional = true}), kPadded,
             "packed(module, *x)", padded),
      called("LSTM(4, 6, 2, bidirectional=True)", LSTM(4, 6, {.num_layers = 2, .bidirectional = true}),
             kPadded, "packed(module, *x)", padded),
  };
}

std::vector<Case> attentions() {
  const std::string padding = ", arange(5) >= tensor([[2], [5], [4]])";
  const TransformerLayerOptions plain{.dim_feedforward = 16, .dropout = 0};
  const TransformerLayerOptions modern{.dim_feedforward = 16,
                                       .dropout = 0,
                                       .activation = "gelu",
                                       .batch_first = true,
                                       .norm_first = true,
                                       .bias = false};
  const auto encode = [](const auto& module, TensorList x) {
    return module(x[0], {.key_padding_mask = x[1]});
  };
  const auto decode = [](const auto& module, TensorList x) {
    return module(x[0], x[1], {.is_causal = true}, {.key_padding_mask = x[2]});
  };
  const std::string decode_call = "module(*x[:2], ones(4, 4).triu(1) > 0, memory_key_padding_mask=x[2])";
  return {
      called("MultiheadAttention(8, 2)", MultiheadAttention(8, 2), "randn(5, 3, 8)" + padding,
             "module(x[0], x[0], x[0], x[1])",
             [](const auto& module, TensorList x) {
               return module(x[0], x[0], x[0], {.key_padding_mask = x[1]});
             }),
      called("MultiheadAttention(8, 2, add_bias_kv=True, add_zero_attn=True)",
             MultiheadAttention(8, 2, {.add_bias_kv = true, .add_zero_attn = true}),
             "randn(5, 3, 8)" + padding, "module(x[0], x[0], x[0], x[1])",
             [](const auto& module, TensorList x) {
               return module(x[0], x[0], x[0], {.key_padding_mask = x[1]});
             }),
      called("MultiheadAttention(8, 2, add_bias_kv=True)", MultiheadAttention(8, 2, {.add_bias_kv = true}),
             "randn(5, 8)", "module(x[0], x[0], x[0], None, False, ones(5, 5).triu(1) > 0)",
             [](const auto& module, TensorList x) {
               return module(x[0], x[0], x[0], {.need_weights = false, .is_causal = true});
             }),
      called("MultiheadAttention(8, 2, bias=False)", MultiheadAttention(8, 2, {.bias = false}),
             "randn(4, 8), randn(5, 8)", "module(x[0], x[1], x[1], average_attn_weights=False)",
             [](const auto& module, TensorList x) {
               return module(x[0], x[1], x[1], {.average_attn_weights = false});
             }),
      called("MultiheadAttention(8, 2, kdim=3, vdim=6, batch_first=True)",
             MultiheadAttention(8, 2, {.kdim = 3, .vdim = 6, .batch_first = true}),
             "randn(3, 4, 8), randn(3, 5, 3), randn(3, 5, 6), randn(6, 4, 5)",
             "module(*x[:3], need_weights=False, attn_mask=x[3])",
             [](const auto& module, TensorList x) {
               return module(x[0], x[1], x[2], {.need_weights = false, .attn_mask = x[3]});
             }),
      called("TransformerEncoderLayer(8, 2, 16, 0)", TransformerEncoderLayer(8, 2, plain),
             "randn(5, 3, 8)" + padding, "module(x[0], None, x[1])", encode),
      called("TransformerEncoder(TransformerEncoderLayer(8, 2, 16, 0, 'gelu', 1e-5, True, True, False), 2)",
             TransformerEncoder({8, 2, modern}, 2), "randn(3, 5, 8)" + padding, "module(x[0], None, x[1])",
             encode),
      called("TransformerDecoderLayer(8, 2, 16, 0, 'gelu', 1e-5, True, True, False)",
             TransformerDecoderLayer(8, 2, modern), "randn(3, 4, 8), randn(3, 5, 8)" + padding, decode_call,
             decode),
      called("TransformerDecoder(TransformerDecoderLayer(8, 2, 16, 0), 2, LayerNorm(8))",
             TransformerDecoder({8, 2, plain}, 2, LayerNorm(8)), "randn(4, 3, 8), randn(5, 3, 8)" + padding,
             decode_call, decode),
      called("Transformer(8, 2, 2, 1, 16, 0)", Transformer({8, 2, 2, 1, plain}),
             "randn(5, 3, 8), randn(4, 3, 8)",
             "module(*x, tgt_mask=Transformer.generate_square_subsequent_mask(4))",
             [](const auto& module, TensorList x) {
               const Tensor mask = Transformer::generate_square_subsequent_mask(4);
               return module(x[0], x[1], {.target = {.mask = mask}});
             }),
  };
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const auto family :
       {simple_layers, activations, convolutions, pools, norms, losses, recurrences, attentions, objectives,
        tables, warps, densities, descents, schedules, image_transforms})
    for (Case& item : family()) all.push_back(std::move(item));
  return all;
}

}  // namespace pytorch_check
