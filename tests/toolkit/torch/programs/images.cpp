// Convolutions, pools, padding and resizing.
#include "toolkit/torch/program.hpp"

namespace programs::images {

void convolutions(Run& run) {
  run.probe("Conv1d",
            nn::Conv1d(nn::Conv1dOptions(2, 3, 4).padding(torch::kSame).padding_mode(torch::kReflect)),
            {2, 2, 7});
  const nn::Conv2d grouped(
      nn::Conv2dOptions(4, 2, {3, 2}).stride({2, 1}).padding({1, 0}).dilation(2).groups(2).bias(false));
  run.probe("Conv2d", grouped, {1, 4, 6, 5});
  run.probe("same", nn::Conv2d(nn::Conv2dOptions(1, 2, 3).padding(torch::kSame)), {1, 1, 4, 4});
  run.probe("circular", nn::Conv2d(nn::Conv2dOptions(1, 2, 3).padding({1, 2}).padding_mode(torch::kCircular)),
            {1, 1, 4, 4});
  run.probe("Conv3d", nn::Conv3d(1, 2, 2), {1, 1, 3, 3, 3});
  run.probe("ConvTranspose1d", nn::ConvTranspose1d(2, 1, 3), {1, 2, 4});
  nn::ConvTranspose2d up(nn::ConvTranspose2dOptions(2, 3, 3).stride(2).padding(1).output_padding(1));
  run.probe("ConvTranspose2d", up, {1, 2, 3, 3});
  run.show("to a size", up->forward(wave({1, 2, 3, 3}), std::vector<int64_t>{5, 6}));
  run.probe("ConvTranspose3d", nn::ConvTranspose3d(1, 1, 2), {1, 1, 2, 2, 2});
  run.show("conv2d", F::conv2d(wave({1, 2, 4, 4}), wave({3, 2, 2, 2}),
                               F::Conv2dFuncOptions().bias(wave({3})).stride(2)));
  run.show("conv_transpose1d",
           F::conv_transpose1d(wave({1, 2, 4}), wave({2, 1, 2}), F::ConvTranspose1dFuncOptions().stride(2)));
  run.say(grouped, up, (*grouped->options.kernel_size())[1]);
}

void pools(Run& run) {
  const std::vector<int64_t> line = {1, 2, 7}, plane = {1, 2, 5, 6}, volume = {1, 1, 4, 4, 4};
  nn::MaxPool2d largest(nn::MaxPool2dOptions({3, 2}).stride(2).padding(1).ceil_mode(true));
  run.probe("MaxPool1d", nn::MaxPool1d(2), line);
  run.probe("MaxPool2d", largest, plane);
  run.show("indices", std::get<1>(largest->forward_with_indices(wave(plane))));
  const auto [peaks, places] = F::max_pool2d_with_indices(wave(plane), F::MaxPool2dFuncOptions(2));
  run.differentiate("MaxUnpool2d", nn::MaxUnpool2d(2)(peaks.requires_grad_(), places, plane), {peaks});
  run.show("its own size", F::max_unpool1d(wave({1, 1, 2}), torch::tensor({1, 4}).view({1, 1, 2}),
                                           F::MaxUnpool1dFuncOptions(3)));
  run.show("adaptive indices", std::get<1>(nn::AdaptiveMaxPool2d(2)->forward_with_indices(wave(plane))));
  run.probe("MaxPool3d", nn::MaxPool3d(2), volume);
  run.probe("AvgPool1d", nn::AvgPool1d(nn::AvgPool1dOptions(3).padding(1).count_include_pad(false)), line);
  run.probe("AvgPool2d", nn::AvgPool2d(nn::AvgPool2dOptions(2).divisor_override(3)), plane);
  run.probe("AvgPool3d", nn::AvgPool3d(2), volume);
  run.probe("AdaptiveAvgPool1d", nn::AdaptiveAvgPool1d(3), line);
  run.probe("AdaptiveAvgPool2d", nn::AdaptiveAvgPool2d(nn::AdaptiveAvgPool2dOptions({2, torch::nullopt})),
            plane);
  run.probe("AdaptiveAvgPool3d", nn::AdaptiveAvgPool3d(1), volume);
  run.probe("AdaptiveMaxPool1d", nn::AdaptiveMaxPool1d(2), line);
  run.probe("AdaptiveMaxPool2d", nn::AdaptiveMaxPool2d(nn::AdaptiveMaxPool2dOptions({2, 3})), plane);
  run.probe("AdaptiveMaxPool3d", nn::AdaptiveMaxPool3d(2), volume);
  run.show("functional",
           F::adaptive_avg_pool2d(F::max_pool2d(wave(plane), F::MaxPool2dFuncOptions(2).stride(1)),
                                  F::AdaptiveAvgPool2dFuncOptions(2)));
  run.say(largest, nn::AvgPool2d(2), nn::AdaptiveAvgPool2d(1));
}

void shapes(Run& run) {
  const std::vector<int64_t> plane = {1, 4, 4, 4};
  run.probe("Identity", nn::Identity(), plane);
  run.probe("Flatten", nn::Flatten(nn::FlattenOptions().start_dim(2)), plane);
  run.probe("Unflatten", nn::Unflatten(nn::UnflattenOptions(1, {2, 2})), plane);
  run.probe("Upsample",
            nn::Upsample(nn::UpsampleOptions()
                             .scale_factor(std::vector<double>{2, 1.5})
                             .mode(torch::kBilinear)
                             .align_corners(true)),
            plane);
  run.probe("PixelShuffle", nn::PixelShuffle(2), plane);
  run.probe("PixelUnshuffle", nn::PixelUnshuffle(2), plane);
  run.probe("Unfold", nn::Unfold(nn::UnfoldOptions({2, 3}).padding(1).stride(2)), plane);
  run.probe("Fold", nn::Fold(nn::FoldOptions({3, 4}, {2, 2})), {1, 4, 6});
  run.probe("ReflectionPad2d", nn::ReflectionPad2d(nn::ReflectionPad2dOptions({1, 2, 0, 1})), plane);
  run.probe("ReplicationPad1d", nn::ReplicationPad1d(2), {1, 2, 3});
  run.probe("ZeroPad2d", nn::ZeroPad2d(1), plane);
  run.probe("ConstantPad3d", nn::ConstantPad3d(1, 0.5), plane);

  const Tensor x = wave(plane);
  run.show(
      "to a size",
      F::interpolate(x, F::InterpolateFuncOptions().size(std::vector<int64_t>{3, 5}).mode(torch::kNearest)));
  run.show("recomputed", F::interpolate(x, F::InterpolateFuncOptions()
                                               .scale_factor(std::vector<double>{1.4, 1.7})
                                               .mode(torch::kBicubic)
                                               .align_corners(false)
                                               .recompute_scale_factor(true)));
  run.show("pad", F::pad(F::pad(x, F::PadFuncOptions({1, 0}).value(2)),
                         F::PadFuncOptions({1, 1, 1, 1}).mode(torch::kReplicate)));
  run.show("warp",
           F::grid_sample(x, F::affine_grid(wave({1, 2, 3}), plane, true),
                          F::GridSampleFuncOptions().padding_mode(torch::kBorder).align_corners(true)));
}

void main(Run& run) {
  convolutions(run);
  pools(run);
  shapes(run);
}

const Register registered{"images", main};

}  // namespace programs::images
