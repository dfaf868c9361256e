// Normalisation layers.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// What a batch norm or an instance norm holds for each channel. Those that its options turn off are
/// undefined.
struct ChannelTensors {
  Parameter weight, bias;
  Tensor running_mean, running_var, num_batches_tracked;
};

/// The options of the batch norms.
struct BatchNormOptions {
  double eps = 1e-5;
  std::optional<double> momentum = 0.1;  ///< Without one, the running statistics are plain averages.
  bool affine = true;
  bool track_running_stats = true;
};

/// Normalises each channel over the batch while training, and by its running statistics otherwise.
template <size_t Dims>
class BatchNorm final : public Module<BatchNorm<Dims>>, public ChannelTensors {
 public:
  explicit BatchNorm(int64_t num_features, BatchNormOptions options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override;
  std::string type_name() const override;
  std::string extra_repr() const override;
  /// The option of that name, which may be changed between calls.
  std::optional<double>& momentum() { return options_.momentum; }

 private:
  int64_t num_features_;
  BatchNormOptions options_;
};

using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;
using BatchNorm3d = BatchNorm<3>;

/// The options of the instance norms.
struct InstanceNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = false;
  bool track_running_stats = false;
};

/// Normalises each channel of each sample.
template <size_t Dims>
class InstanceNorm final : public Module<InstanceNorm<Dims>>, public ChannelTensors {
 public:
  explicit InstanceNorm(int64_t num_features, InstanceNormOptions options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override;
  std::string type_name() const override;
  std::string extra_repr() const override;

 private:
  int64_t num_features_;
  InstanceNormOptions options_;
};

using InstanceNorm1d = InstanceNorm<1>;
using InstanceNorm2d = InstanceNorm<2>;
using InstanceNorm3d = InstanceNorm<3>;

/// The options of `LayerNorm`.
struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;
  bool bias = true;
};

/// Normalises over the last dims, whose sizes are `normalized_shape`.
class LayerNorm final : public Module<LayerNorm> {
 public:
  explicit LayerNorm(IntArrayRef normalized_shape, LayerNormOptions options = {});
  /// Without this, `LayerNorm({8})` could also be a copy.
  explicit LayerNorm(const int64_t (&width)[1]) : LayerNorm(width[0]) {}

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string extra_repr() const override;

  Parameter weight, bias;

 private:
  std::vector<int64_t> shape_;
  double eps_;
};

/// The options of `RMSNorm`.
struct RMSNormOptions {
  std::optional<double> eps;  ///< The dtype's machine epsilon by default.
  bool elementwise_affine = true;
};

/// Divides by the root mean square of the last dims, whose sizes are `normalized_shape`.
class RMSNorm final : public Module<RMSNorm> {
 public:
  explicit RMSNorm(IntArrayRef normalized_shape, RMSNormOptions options = {});
  /// Without this, `RMSNorm({8})` could also be a copy.
  explicit RMSNorm(const int64_t (&width)[1]) : RMSNorm(width[0]) {}

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}}; }
  std::string extra_repr() const override;

  Parameter weight;

 private:
  std::vector<int64_t> shape_;
  std::optional<double> eps_;
};

/// The options of `GroupNorm`.
struct GroupNormOptions {
  double eps = 1e-5;
  bool affine = true;
};

/// Normalises each sample over groups of channels.
class GroupNorm final : public Module<GroupNorm> {
 public:
  GroupNorm(int64_t num_groups, int64_t num_channels, GroupNormOptions options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string extra_repr() const override;

  Parameter weight, bias;

 private:
  int64_t num_groups_, num_channels_;
  double eps_;
};

}  // namespace eagre::nn
