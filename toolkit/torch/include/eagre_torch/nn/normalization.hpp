// Norms: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

/// The options of the batch norms, which learn and track by default, and of the instance norms.
template <bool IsBatchNorm>
struct ChannelNormOptions {
  using Momentum = std::conditional_t<IsBatchNorm, optional<double>, double>;

  ChannelNormOptions(int64_t num_features) : num_features_(num_features) {}
  std::string describe() const {
    const optional<double> share = momentum_;
    return detail::settings(num_features_, ", eps=", eps_, ", momentum=", share ? str(*share) : "None",
                            ", affine=", affine_, ", track_running_stats=", track_running_stats_);
  }
  TORCH_ARG(int64_t, num_features);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(Momentum, momentum) = 0.1;
  TORCH_ARG(bool, affine) = IsBatchNorm;
  TORCH_ARG(bool, track_running_stats) = IsBatchNorm;
};
using BatchNormOptions = ChannelNormOptions<true>;
using BatchNorm1dOptions = BatchNormOptions;
using BatchNorm2dOptions = BatchNormOptions;
using BatchNorm3dOptions = BatchNormOptions;
using InstanceNormOptions = ChannelNormOptions<false>;
using InstanceNorm1dOptions = InstanceNormOptions;
using InstanceNorm2dOptions = InstanceNormOptions;
using InstanceNorm3dOptions = InstanceNormOptions;

struct LayerNormOptions {
  LayerNormOptions(std::vector<int64_t> normalized_shape) : normalized_shape_(std::move(normalized_shape)) {}
  std::string describe() const {
    return detail::settings(IntArrayRef(normalized_shape_), ", eps=", eps_,
                            ", elementwise_affine=", elementwise_affine_);
  }
  TORCH_ARG(std::vector<int64_t>, normalized_shape);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(bool, elementwise_affine) = true;
};

struct GroupNormOptions {
  GroupNormOptions(int64_t num_groups, int64_t num_channels)
      : num_groups_(num_groups), num_channels_(num_channels) {}
  std::string describe() const {
    return detail::settings(num_groups_, ", ", num_channels_, ", eps=", eps_, ", affine=", affine_);
  }
  TORCH_ARG(int64_t, num_groups);
  TORCH_ARG(int64_t, num_channels);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(bool, affine) = true;
};

struct LocalResponseNormOptions {
  LocalResponseNormOptions(int64_t size) : size_(size) {}
  std::string describe() const { return str(size_, ", alpha=", alpha_, ", beta=", beta_, ", k=", k_); }
  TORCH_ARG(int64_t, size);
  TORCH_ARG(double, alpha) = 1e-4;
  TORCH_ARG(double, beta) = 0.75;
  TORCH_ARG(double, k) = 1;
};

struct CosineSimilarityOptions {
  TORCH_ARG(int64_t, dim) = 1;
  TORCH_ARG(double, eps) = 1e-8;
};

struct PairwiseDistanceOptions {
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, keepdim) = false;
};

namespace functional {

struct BatchNormFuncOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(bool, training) = false;
  TORCH_ARG(double, momentum) = 0.1;
  TORCH_ARG(double, eps) = 1e-5;
};

struct InstanceNormFuncOptions {
  TORCH_ARG(Tensor, running_mean);
  TORCH_ARG(Tensor, running_var);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(bool, use_input_stats) = true;
  TORCH_ARG(double, momentum) = 0.1;
  TORCH_ARG(double, eps) = 1e-5;
};

struct LayerNormFuncOptions {
  LayerNormFuncOptions(std::vector<int64_t> normalized_shape)
      : normalized_shape_(std::move(normalized_shape)) {}
  TORCH_ARG(std::vector<int64_t>, normalized_shape);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(double, eps) = 1e-5;
};

struct GroupNormFuncOptions {
  GroupNormFuncOptions(int64_t num_groups) : num_groups_(num_groups) {}
  TORCH_ARG(int64_t, num_groups);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(double, eps) = 1e-5;
};

struct NormalizeFuncOptions {
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(int64_t, dim) = 1;
  TORCH_ARG(double, eps) = 1e-12;
};

using LocalResponseNormFuncOptions = LocalResponseNormOptions;
using CosineSimilarityFuncOptions = CosineSimilarityOptions;
using PairwiseDistanceFuncOptions = PairwiseDistanceOptions;

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormFuncOptions& options = {});
Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options = {});
Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options);
Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options);
Tensor local_response_norm(const Tensor& input, const LocalResponseNormOptions& options);
Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options = {});
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, const CosineSimilarityOptions& options = {});
Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, const PairwiseDistanceOptions& options = {});

}  // namespace functional

namespace detail {

/// A norm with a scale and a shift, which are undefined if its options turn them off.
template <class Options>
struct Norm : Layer<Options> {
  using Layer<Options>::Layer;

  void reset_parameters();

  Tensor weight, bias;

 protected:
  void register_affine(bool is_affine, IntArrayRef sizes);
};

template <bool IsBatchNorm, size_t Dims>
struct ChannelNorm : Norm<ChannelNormOptions<IsBatchNorm>> {
  using Norm<ChannelNormOptions<IsBatchNorm>>::Norm;

  void reset() override;
  void reset_running_stats();
  void reset_parameters();
  Tensor forward(const Tensor& input) const;

  Tensor running_mean, running_var, num_batches_tracked;
};

struct LastDimsNorm : Norm<LayerNormOptions> {
  using Norm::Norm;

  void reset() override;
  Tensor forward(const Tensor& input) const;
};

struct GroupedNorm : Norm<GroupNormOptions> {
  using Norm::Norm;

  void reset() override;
  Tensor forward(const Tensor& input) const;
};

}  // namespace detail

EAGRE_TORCH_LAYER(BatchNorm1d, detail::ChannelNorm<true, 1>);
EAGRE_TORCH_LAYER(BatchNorm2d, detail::ChannelNorm<true, 2>);
EAGRE_TORCH_LAYER(BatchNorm3d, detail::ChannelNorm<true, 3>);
EAGRE_TORCH_LAYER(InstanceNorm1d, detail::ChannelNorm<false, 1>);
EAGRE_TORCH_LAYER(InstanceNorm2d, detail::ChannelNorm<false, 2>);
EAGRE_TORCH_LAYER(InstanceNorm3d, detail::ChannelNorm<false, 3>);
EAGRE_TORCH_LAYER(LayerNorm, detail::LastDimsNorm);
EAGRE_TORCH_LAYER(GroupNorm, detail::GroupedNorm);
EAGRE_TORCH_LAYER(LocalResponseNorm,
                  detail::Mapping<functional::local_response_norm, LocalResponseNormOptions>);
EAGRE_TORCH_LAYER(CosineSimilarity,
                  detail::Applying<CosineSimilarityOptions, functional::cosine_similarity, Tensor, Tensor>);
EAGRE_TORCH_LAYER(PairwiseDistance,
                  detail::Applying<PairwiseDistanceOptions, functional::pairwise_distance, Tensor, Tensor>);

}  // namespace torch::nn
