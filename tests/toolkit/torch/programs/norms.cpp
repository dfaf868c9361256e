// The norms, and the layers that are one table of weights.
#include "toolkit/torch/program.hpp"

namespace programs::norms {

template <class Holder>
// NOLINTNEXTLINE(performance-unnecessary-value-param): libtorch cannot call a const holder.
void probe_modes(Run& run, const std::string& name, Holder norm, torch::IntArrayRef sizes) {
  run.probe(name, norm, sizes);
  norm(wave(sizes, 1) + 2);
  for (const auto& buffer : norm->named_buffers()) run.show(buffer.key(), *buffer);
  norm->eval();
  run.probe("  in evaluation", norm, sizes);
  norm->reset_parameters();
  run.show("  reset", norm(wave(sizes)));
}

void tables(Run& run) {
  run.probe("Linear", nn::Linear(3, 2), {4, 3});
  nn::Bilinear bilinear = filled(nn::Bilinear(2, 3, 2));
  run.differentiate("Bilinear", bilinear(wave({4, 2}), wave({4, 3})), bilinear->parameters());

  const Tensor indices = labels({2, 3}, 5);
  nn::Embedding words(nn::EmbeddingOptions(5, 3).padding_idx(3).max_norm(0.5));
  run.show("the padding row", words->weight[3]);
  run.differentiate("Embedding", filled(words)(indices), words->parameters());
  nn::Embedding given = nn::Embedding::from_pretrained(wave({5, 2}));
  run.say(given, given->weight.requires_grad());
  run.show("pretrained", given(indices) + F::embedding(indices, wave({5, 2}, 1)));
  nn::EmbeddingBag bags = filled(nn::EmbeddingBag(nn::EmbeddingBagOptions(5, 3).mode(torch::kSum)));
  run.differentiate("EmbeddingBag", bags(indices.flatten(), torch::tensor({0, 2}), wave({6})),
                    bags->parameters());
  run.show("bags", F::embedding_bag(indices, wave({5, 2}), F::EmbeddingBagFuncOptions().mode(torch::kMax)));
}

void main(Run& run) {
  probe_modes(run, "BatchNorm1d", nn::BatchNorm1d(nn::BatchNorm1dOptions(3).momentum(torch::nullopt)),
              {5, 3});
  probe_modes(run, "BatchNorm2d", nn::BatchNorm2d(nn::BatchNormOptions(2).eps(0.01).momentum(0.3)),
              {2, 2, 3, 3});
  probe_modes(run, "BatchNorm3d",
              nn::BatchNorm3d(nn::BatchNorm3dOptions(2).affine(false).track_running_stats(false)),
              {2, 2, 2, 2, 2});
  probe_modes(run, "InstanceNorm1d", nn::InstanceNorm1d(3), {3, 5});
  probe_modes(run, "InstanceNorm2d",
              nn::InstanceNorm2d(nn::InstanceNorm2dOptions(2).affine(true).track_running_stats(true)),
              {2, 2, 3, 3});
  run.probe("InstanceNorm3d", nn::InstanceNorm3d(2), {1, 2, 2, 2, 2});
  probe_modes(run, "LayerNorm", nn::LayerNorm(nn::LayerNormOptions({2, 3}).eps(0.01)), {2, 2, 3});
  probe_modes(run, "GroupNorm", nn::GroupNorm(2, 4), {2, 4, 3});
  run.probe("LocalResponseNorm", nn::LocalResponseNorm(nn::LocalResponseNormOptions(4).alpha(0.5).k(2)),
            {2, 5, 2, 2});
  run.say(nn::LayerNorm(nn::LayerNormOptions({8})), nn::GroupNorm(2, 4));
  run.refusal("another rank", [] { nn::BatchNorm2d(2)->forward(wave({2, 2})); });

  const Tensor x = wave({4, 3}), y = wave({4, 3}, 1);
  run.show("batch_norm",
           F::batch_norm(x, wave({3}), torch::ones(3), F::BatchNormFuncOptions().weight(wave({3}, 2))));
  run.show("instance_norm", F::instance_norm(x.unsqueeze(0)));
  run.show("layer_norm", F::layer_norm(x, F::LayerNormFuncOptions({3}).bias(wave({3}))));
  run.show("group_norm", F::group_norm(x, F::GroupNormFuncOptions(1)));
  run.show("normalize", F::normalize(x, F::NormalizeFuncOptions().p(1).dim(0)));
  run.show("distances",
           nn::CosineSimilarity()(x, y) + nn::PairwiseDistance(nn::PairwiseDistanceOptions().p(1))(x, y));
  tables(run);
}

const Register registered{"norms", main};

}  // namespace programs::norms
