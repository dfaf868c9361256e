// The ops that only scripts/check-pytorch records, under the names and arguments of `torch.nn.functional`.
#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

using eagre::Reduction;
using Flag = std::optional<bool>;

Tensor grid_sample(In input, In grid, std::string_view mode, std::string_view border, Flag align_corners) {
  return eagre::grid_sample(input, grid, mode, border, align_corners.value_or(false));
}

Tensor embedding_bag(In input, In weight, In offsets, std::optional<double> max_norm, double norm_type,
                     std::string_view mode, In factors, bool include_last_offset,
                     std::optional<int64_t> padding_idx) {
  if (max_norm) eagre::embedding_renorm_(weight, input, *max_norm, norm_type);
  return eagre::embedding_bag(weight, input, offsets, mode, factors, include_last_offset, padding_idx);
}

Tensor gaussian_nll_loss(In input, In target, double var, bool full, double eps, Reduction reduction) {
  return eagre::gaussian_nll_loss(input, target, input.new_full({}, var), full, eps, reduction);
}

template <class Lengths>
using CtcLoss = Tensor(In, In, Lengths, Lengths, int64_t, Reduction, bool);

}  // namespace

void bind_vision_and_speech(OpTable& table) {
  table.bind<grid_sample>("grid_sample", "input grid mode padding_mode align_corners");
  table.bind<eagre::im2col>("im2col", "self kernel_size dilation padding stride");
  table.bind<eagre::col2im>("col2im", "self output_size kernel_size dilation padding stride");
  table.bind<eagre::bilinear>("bilinear", "input1 input2 weight bias");
  table.bind<eagre::pairwise_distance>("pairwise_distance", "x1 x2 p eps keepdim");
  table.bind<embedding_bag>(
      "embedding_bag",
      "input weight offsets max_norm norm_type mode per_sample_weights include_last_offset padding_idx");

  const std::string_view transcription =
      "log_probs targets input_lengths target_lengths blank reduction zero_infinity";
  table.bind<CtcLoss<In>, eagre::ctc_loss>("ctc_loss", transcription);
  table.bind<CtcLoss<IntArrayRef>, eagre::ctc_loss>("ctc_loss", transcription);
  table.bind<eagre::poisson_nll_loss>("poisson_nll_loss", "input target log_input full eps reduction");
  table.bind<eagre::gaussian_nll_loss>("gaussian_nll_loss", "input target var full eps reduction");
  table.bind<gaussian_nll_loss>("gaussian_nll_loss", "input target var full eps reduction");
  table.bind<eagre::margin_ranking_loss>("margin_ranking_loss", "input1 input2 target margin reduction");
  table.bind<eagre::hinge_embedding_loss>("hinge_embedding_loss", "input target margin reduction");
  table.bind<eagre::soft_margin_loss>("soft_margin_loss", "input target reduction");
  table.bind<eagre::multi_margin_loss>("multi_margin_loss", "input target p margin weight reduction");
  table.bind<eagre::multilabel_margin_loss>("multilabel_margin_loss", "input target reduction");
  table.bind<eagre::multilabel_soft_margin_loss>("multilabel_soft_margin_loss",
                                                 "input target weight reduction");
  table.bind<eagre::cosine_embedding_loss>("cosine_embedding_loss", "input1 input2 target margin reduction");
  table.bind<eagre::triplet_margin_loss>("triplet_margin_loss",
                                         "anchor positive negative margin p eps swap reduction");
}

}  // namespace conformance
