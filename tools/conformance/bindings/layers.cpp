#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

template <class Padding>
using Convolution = Tensor(In, In, In, IntArrayRef, Padding, IntArrayRef, int64_t);
using RunningNorm = Tensor(In, In, In, In, In, bool, double, double);

template <auto Pool>
Tensor values_of(In self, IntArrayRef output_size) {
  return std::get<0>(Pool(self, output_size));
}

Tensor embedding(In weight, In indices, std::optional<int64_t> padding_idx) {
  return eagre::embedding(weight, indices, padding_idx.value_or(-1));
}

Tensor attention(In query, In key, In value, In mask, bool is_causal, std::optional<double> scale,
                 bool enable_gqa) {
  return eagre::scaled_dot_product_attention(query, key, value, mask, 0, is_causal, scale, enable_gqa);
}

void bind_convolutions(OpTable& table) {
  const std::string_view plain = "input weight bias stride padding dilation groups";
  table.bind<Convolution<IntArrayRef>, eagre::conv1d>("conv1d", plain);
  table.bind<Convolution<IntArrayRef>, eagre::conv2d>("conv2d", plain);
  table.bind<Convolution<IntArrayRef>, eagre::conv3d>("conv3d", plain);
  table.bind<Convolution<eagre::PaddingName>, eagre::conv1d>("conv1d", plain);
  table.bind<Convolution<eagre::PaddingName>, eagre::conv2d>("conv2d", plain);
  table.bind<Convolution<eagre::PaddingName>, eagre::conv3d>("conv3d", plain);
  const std::string_view transposed = "input weight bias stride padding output_padding groups dilation";
  table.bind<eagre::conv_transpose1d>("conv_transpose1d", transposed);
  table.bind<eagre::conv_transpose2d>("conv_transpose2d", transposed);
  table.bind<eagre::conv_transpose3d>("conv_transpose3d", transposed);
}

void bind_pools(OpTable& table) {
  table.bind<eagre::max_pool1d>("max_pool1d", "self kernel_size stride padding dilation ceil_mode");
  table.bind<eagre::max_pool2d>("max_pool2d", "self kernel_size stride padding dilation ceil_mode");
  table.bind<eagre::max_pool3d>("max_pool3d", "self kernel_size stride padding dilation ceil_mode");
  const std::string average = "self kernel_size stride padding ceil_mode count_include_pad";
  table.bind<eagre::avg_pool1d>("avg_pool1d", average);
  table.bind<eagre::avg_pool2d>("avg_pool2d", average + " divisor_override");
  table.bind<eagre::avg_pool3d>("avg_pool3d", average + " divisor_override");
  table.bind<eagre::adaptive_avg_pool1d>("adaptive_avg_pool1d", "self output_size");
  table.bind<eagre::adaptive_avg_pool2d>("adaptive_avg_pool2d", "self output_size");
  table.bind<eagre::adaptive_avg_pool3d>("adaptive_avg_pool3d", "self output_size");
  table.bind<values_of<eagre::adaptive_max_pool1d>>("adaptive_max_pool1d", "self output_size");
  table.bind<values_of<eagre::adaptive_max_pool2d>>("adaptive_max_pool2d", "self output_size");
  table.bind<values_of<eagre::adaptive_max_pool3d>>("adaptive_max_pool3d", "self output_size");
}

void bind_norms(OpTable& table) {
  const std::string running = "input weight bias running_mean running_var ";
  table.bind<RunningNorm, eagre::batch_norm>("batch_norm", running + "training momentum eps");
  table.bind<RunningNorm, eagre::instance_norm>("instance_norm", running + "use_input_stats momentum eps");
  table.bind<eagre::layer_norm>("layer_norm", "input normalized_shape weight bias eps");
  table.bind<eagre::group_norm>("group_norm", "input num_groups weight bias eps");
  table.bind<eagre::rms_norm>("rms_norm", "input normalized_shape weight eps");
  table.bind<eagre::normalize>("normalize", "input p dim eps");
  table.bind<eagre::cosine_similarity>("cosine_similarity", "x1 x2 dim eps");
}

void bind_other_layers(OpTable& table) {
  table.bind<embedding>("embedding", "weight indices padding_idx");
  table.bind<attention>("scaled_dot_product_attention",
                        "query key value attn_mask is_causal scale enable_gqa");
  table.bind<eagre::pad>("pad", "self pad mode value");
  table.bind<Tensor(const Tensor&, eagre::IntArrayRef, eagre::ArrayRef<double>, std::string_view,
                    std::optional<bool>),
             eagre::interpolate>("interpolate", "input size scale_factor mode align_corners");
  table.bind<eagre::pixel_shuffle>("pixel_shuffle", "self upscale_factor");
}

void bind_losses(OpTable& table) {
  table.bind<eagre::cross_entropy>("cross_entropy",
                                   "self target weight reduction ignore_index label_smoothing");
  table.bind<eagre::nll_loss>("nll_loss", "self target weight reduction ignore_index");
  table.bind<eagre::mse_loss>("mse_loss", "self target reduction");
  table.bind<eagre::l1_loss>("l1_loss", "self target reduction");
  table.bind<eagre::smooth_l1_loss>("smooth_l1_loss", "self target reduction beta");
  table.bind<eagre::huber_loss>("huber_loss", "self target reduction delta");
  table.bind<eagre::kl_div>("kl_div", "self target reduction log_target");
  table.bind<eagre::binary_cross_entropy>("binary_cross_entropy", "self target weight reduction");
  table.bind<eagre::binary_cross_entropy_with_logits>("binary_cross_entropy_with_logits",
                                                      "self target weight pos_weight reduction");
}

}  // namespace

void bind_layers(OpTable& table) {
  bind_convolutions(table);
  bind_pools(table);
  bind_norms(table);
  bind_other_layers(table);
  bind_losses(table);
}

}  // namespace conformance
