// The layers and losses of vision, speech and metric learning.
#include "pytorch_check/case_forms.hpp"

namespace pytorch_check {
namespace {

constexpr Reduction kEach = Reduction::None;

// PyTorch's gradient is right only for the logits behind a `log_softmax`.
Case transcription(std::string twin, CTCLossOptions options, std::string inputs) {
  return called(
      std::move(twin), CTCLoss(options), std::move(inputs), "module(x[0].log_softmax(-1), *x[1:])",
      [](const CTCLoss& loss, TensorList x) { return loss(x[0].log_softmax(-1), x[1], x[2], x[3]); });
}

Case warp(const std::string& mode, const std::string& border, bool aligns, bool is_volume) {
  return function(
      is_volume ? "randn(2, 3, 4, 1, 6), randn(2, 3, 4, 5, 3) * 2"
                : "randn(2, 3, 5, 6), randn(2, 13, 11, 2) * 2",
      "functional.grid_sample(*x, '" + mode + "', '" + border + (aligns ? "', True)" : "', False)"),
      [=](TensorList x) { return std::vector{grid_sample(x[0], x[1], mode, border, aligns)}; });
}

}  // namespace

std::vector<Case> objectives() {
  constexpr auto kTriplets = "randn(9, 4), randn(9, 4), randn(9, 4)",
                 kSigned = "randn(9, 4), randint(2, (9, 4)) * 2 - 1";
  const auto cosine_distance = [](const Tensor& a, const Tensor& b) { return 1 - cosine_similarity(a, b); };
  return {
      ternary("MarginRankingLoss(0.3)", MarginRankingLoss({.margin = 0.3}),
              "randn(9), randn(9), randint(2, (9,)) * 2 - 1"),
      binary("HingeEmbeddingLoss(0.5)", HingeEmbeddingLoss({.margin = 0.5}), kSigned),
      binary("SoftMarginLoss(reduction='sum')", SoftMarginLoss({.reduction = Reduction::Sum}), kSigned),
      binary("MultiMarginLoss()", MultiMarginLoss(), "randn(4), tensor(2)"),
      binary("MultiMarginLoss(2, 0.5, ones(4), reduction='none')", MultiMarginLoss({2, 0.5, ones(4), kEach}),
             "randn(9, 4), randint(4, (9,))"),
      binary("MultiLabelMarginLoss()", MultiLabelMarginLoss(), "randn(9, 5), randint(-1, 5, (9, 5))"),
      binary("MultiLabelSoftMarginLoss(ones(4))", MultiLabelSoftMarginLoss({.weight = ones(4)}),
             "randn(5, 4), rand(5, 4)"),
      ternary("CosineEmbeddingLoss(0.1)", CosineEmbeddingLoss({.margin = 0.1}),
              "randn(9, 4), randn(9, 4), randint(2, (9,)) * 2 - 1"),
      ternary("TripletMarginLoss()", TripletMarginLoss(), kTriplets),
      ternary("TripletMarginLoss(0.5, 1, swap=True)",
              TripletMarginLoss({.margin = 0.5, .p = 1, .swap = true}), kTriplets),
      ternary("TripletMarginWithDistanceLoss(distance_function=lambda a, b: 1 - cosine_similarity(a, b))",
              TripletMarginWithDistanceLoss({.distance_function = cosine_distance}), kTriplets),
      binary("CosineSimilarity(0)", CosineSimilarity({.dim = 0})),
      binary("PairwiseDistance(3, keepdim=True)", PairwiseDistance({.p = 3, .keepdim = true})),
      binary("PoissonNLLLoss()", PoissonNLLLoss(), "randn(5, 4), rand(5, 4) * 4"),
      binary("PoissonNLLLoss(False, True)", PoissonNLLLoss({.log_input = false, .full = true}),
             "rand(5, 4), rand(5, 4) * 4"),
      ternary("GaussianNLLLoss(full=True, eps=0.3)", GaussianNLLLoss({.full = true, .eps = 0.3}),
              "randn(5, 4), randn(5, 4), rand(5, 4)"),
      ternary("GaussianNLLLoss(reduction='none')", GaussianNLLLoss({.reduction = kEach}),
              "randn(4, 4), randn(4, 4), rand(4) + 0.1"),
      transcription("CTCLoss()", {},
                    "randn(30, 4, 5), randint(1, 5, (4, 9)), tensor([30, 21, 9, 25]), tensor([9, 4, 0, 7])"),
      transcription("CTCLoss(2, 'none', True)", {2, kEach, true},
                    "randn(8, 3, 3), randint(2, (12,)), tensor([8, 4, 7]), tensor([3, 7, 2])"),
      transcription("CTCLoss(reduction='none')", {.reduction = kEach},
                    "randn(9, 4), tensor([1, 1, 3]), tensor(9), tensor(3)"),
  };
}

std::vector<Case> tables() {
  constexpr auto kBags = "randint(7, (12,)), tensor([0, 3, 3, 8, 12])";
  const auto normed = [](const std::string& kind, const std::string& arguments) {
    return "utils.parametrizations." + kind + "_norm(" + arguments + ")";
  };
  return {
      binary("Bilinear(3, 4, 5)", Bilinear(3, 4, 5), "randn(2, 6, 3), randn(2, 6, 4)"),
      binary("Bilinear(3, 4, 2, False)", Bilinear(3, 4, 2, {.bias = false}), "randn(3), randn(4)"),
      layer("Embedding(7, 3, max_norm=1.5, norm_type=1)", Embedding(7, 3, {.max_norm = 1.5, .norm_type = 1}),
            "randint(7, (2, 3))"),
      layer("EmbeddingBag(7, 3, 1.5, padding_idx=2)", EmbeddingBag(7, 3, {.max_norm = 1.5, .padding_idx = 2}),
            "randint(7, (6, 2))"),
      binary("EmbeddingBag(7, 3, mode='max')", EmbeddingBag(7, 3, {.mode = "max"}), kBags),
      ternary("EmbeddingBag(7, 3, mode='sum', include_last_offset=True, padding_idx=-1)",
              EmbeddingBag(7, 3, {.mode = "sum", .include_last_offset = true, .padding_idx = -1}),
              std::string(kBags) + ", randn(12)"),
      called("ModuleDict({'z': Linear(3, 4), 'a': PReLU()})",
             ModuleDict<>{{"z", Linear(3, 4)}, {"a", PReLU()}}, "randn(2, 3)", "module['a'](module['z'](*x))",
             [](const auto& parts, TensorList x) { return parts["a"](parts["z"](x[0])); }),
      called("ParameterList([ones(3), ones(2, 3)])",
             ParameterList{Parameter(ones(3)), Parameter(ones({2, 3}))}, "randn(3)",
             "module[0] * x[0] + module[1]",
             [](const auto& list, TensorList x) { return list[0] * x[0] + list[1]; }),
      called("ParameterDict({'gain': ones(3)})", ParameterDict{{"gain", Parameter(ones(3))}}, "randn(3)",
             "module['gain'] * x[0]", [](const auto& parts, TensorList x) { return parts["gain"] * x[0]; }),
      layer(normed("weight", "Conv1d(4, 6, 3)"), WeightNorm(Conv1d(4, 6, 3)), kLine),
      layer(normed("weight", "Conv1d(4, 6, 3), dim=2"), WeightNorm(Conv1d(4, 6, 3), {.dim = 2}), kLine),
      layer(normed("weight", "Linear(6, 5), dim=None"), WeightNorm(Linear(6, 5), {.dim = std::nullopt})),
      layer(normed("spectral", "Linear(6, 5), n_power_iterations=2"),
            SpectralNorm(Linear(6, 5), {.n_power_iterations = 2})),
      layer(normed("spectral", "ConvTranspose2d(4, 6, 3)"), SpectralNorm(ConvTranspose2d(4, 6, 3)), kImage),
      layer(normed("spectral", "LayerNorm(6)"), SpectralNorm(LayerNorm(6))),
  };
}

std::vector<Case> warps() {
  std::vector<Case> cases = {
      layer("ZeroPad1d(2)", ZeroPad1d(2), kLine),
      layer("ZeroPad2d((1, 2, -1, 0))", ZeroPad2d({1, 2, -1, 0}), kImage),
      layer("ConstantPad3d(1, 3.5)", ConstantPad3d(1, 3.5), kVolume),
      layer("ReflectionPad1d((3, 1))", ReflectionPad1d({3, 1}), kLine),
      layer("ReflectionPad2d(3)", ReflectionPad2d(3), kImage),
      layer("ReplicationPad3d((1, 2, 0, 3, 2, 1))", ReplicationPad3d({1, 2, 0, 3, 2, 1}), kVolume),
      layer("CircularPad2d((1, 2, 0, 3))", CircularPad2d({1, 2, 0, 3}), kImage),
      layer("Unfold(3)", Unfold(3), "randn(2, 5, 6)"),
      layer("Unfold((2, 3), 2, (4, 1), (3, 2))", Unfold({2, 3}, {2, {4, 1}, {3, 2}}), kImage),
      layer("Fold((5, 6), 3, padding=1, stride=2)", Fold({5, 6}, 3, {.padding = 1, .stride = 2}),
            "randn(2, 18, 9)"),
      function("randn(2, 2, 3)", "functional.affine_grid(*x, (2, 3, 4, 5), False)",
               [](TensorList x) {
                 return std::vector{affine_grid(x[0], {2, 3, 4, 5})};
               }),
      function("randn(2, 3, 4)", "functional.affine_grid(*x, (2, 3, 4, 1, 5), True)",
               [](TensorList x) {
                 return std::vector{affine_grid(x[0], {2, 3, 4, 1, 5}, true)};
               }),
  };
  for (const std::string mode : {"bilinear", "bicubic"}) {
    cases.push_back(function("randn(2, 3, 17, 8)",
                             "functional.interpolate(*x, (5, 11), mode='" + mode + "', antialias=True)",
                             [mode](TensorList x) {
                               return std::vector{interpolate(x[0], {5, 11}, {}, mode, {}, true)};
                             }));
  }
  for (const std::string mode : {"bilinear", "nearest", "bicubic"}) {
    for (const std::string border : {"zeros", "border", "reflection"}) {
      for (const bool aligns : {false, true}) {
        cases.push_back(warp(mode, border, aligns, /*is_volume=*/false));
        if (mode != "bicubic") cases.push_back(warp(mode, border, aligns, /*is_volume=*/true));
      }
    }
  }
  return cases;
}

}  // namespace pytorch_check
