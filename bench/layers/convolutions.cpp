#include "core/tensor_impl.hpp"
#include "kernels/convolution/convolution.hpp"
#include "layers/plain_onednn.hpp"

namespace layers {
namespace {

using namespace eagre;
using namespace eagre::kernels;
using Dims = dnnl::memory::dims;

struct Form {
  int64_t batch, in, out, side, kernel;
  int64_t stride = 1, dilation = 1, groups = 1;
  size_t rank = 2;
  bool is_frozen = false;
};

dnnl::memory::desc layout_of(const Tensor& tensor) {
  return onednn::strided(tensor.sizes(), tensor.strides());
}

Run plain_pass(const Form& form, const Convolution& convolution) {
  Dims weight = convolution.weight.sizes().vec();
  if (form.groups > 1) {
    weight[0] /= form.groups;
    weight.insert(weight.begin(), form.groups);
  }
  const auto describe_with = [=](const auto& describe) {
    const Dims padding(form.rank, convolution.shape.axes.back().padding);
    return describe(dnnl::algorithm::convolution_direct, layout_of(convolution.x), onednn::any_layout(weight),
                    layout_of(convolution.y), Dims(form.rank, form.stride),
                    Dims(form.rank, form.dilation - 1), padding, padding);
  };
  const auto forward = [=] {
    return describe_with([](const auto&... arguments) {
      return onednn::describe<dnnl::convolution_forward>(onednn::attributes(),
                                                         dnnl::prop_kind::forward_training, arguments...);
    });
  };
  const auto backward = [=]<class Op>(std::type_identity<Op>) {
    return [=] {
      return describe_with(
          [=](const auto&... arguments) { return onednn::describe_backward<Op>(forward(), arguments...); });
    };
  };
  if (convolution.pass == ConvolutionPass::Forward)
    return plain_onednn({DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, forward);
  if (convolution.pass == ConvolutionPass::InputGradient) {
    return plain_onednn({DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
                        backward(std::type_identity<dnnl::convolution_backward_data>()));
  }
  return plain_onednn({DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
                      backward(std::type_identity<dnnl::convolution_backward_weights>()));
}

Passes passes_of(const Form& form) {
  const int64_t reach = (form.kernel - 1) * form.dilation;
  const ConvolutionAxis axis{form.side,   (form.side + reach / 2 * 2 - reach - 1) / form.stride + 1,
                             form.kernel, form.stride,
                             reach / 2,   form.dilation};
  ConvolutionShape shape{form.batch, form.groups, form.in / form.groups, form.out / form.groups, {}};
  std::fill(shape.axes.end() - static_cast<int64_t>(form.rank), shape.axes.end(), axis);
  const auto images = [&](int64_t side, int64_t channels) {
    Dims sizes(form.rank + 2, side);
    std::tie(sizes.front(), sizes.back()) = std::pair(form.batch, channels);
    return randn(sizes).movedim(-1, 1);
  };
  Dims weight(form.rank + 2, form.kernel);
  std::tie(weight[0], weight[1]) = std::pair(form.out, shape.in_channels);

  Passes passes;
  for (size_t i = 0; i < passes.size(); ++i) {
    const Convolution convolution{static_cast<ConvolutionPass>(i), shape, images(axis.input, form.in),
                                  randn(weight), images(axis.output, form.out)};
    const auto after_update = [=](auto method) {
      return [=] {
        if (!form.is_frozen) core::impl(convolution.weight).storage->bump_version();
        return method(convolution);
      };
    };
    passes[i] = {after_update(convolve), after_update(convolve_directly), after_update(convolve_with_onednn),
                 plain_pass(form, convolution)};
  }
  return passes;
}

}  // namespace

std::vector<Layer> convolutions() {
  const std::vector<std::pair<std::string, Form>> forms{
      {"MNIST first", {64, 1, 32, 28, 3}},
      {"MNIST second", {64, 32, 64, 14, 3}},
      {"LeNet second", {64, 6, 16, 14, 5}},
      {"ResNet-20 first", {32, 3, 16, 32, 3}},
      {"ResNet-20 16", {32, 16, 16, 32, 3}},
      {"ResNet-20 32", {32, 32, 32, 16, 3}},
      {"ResNet-20 64", {32, 64, 64, 8, 3}},
      {"ResNet-20 strided", {32, 16, 32, 32, 3, 2}},
      {"ResNet-20 shortcut", {32, 16, 32, 32, 1, 2}},
      {"ResNet-18 first", {4, 3, 64, 224, 7, 2}},
      {"ResNet-18 64", {4, 64, 64, 56, 3}},
      {"ResNet-18 strided", {8, 128, 256, 28, 3, 2}},
      {"ResNet-18 256", {8, 256, 256, 14, 3}},
      {"ResNet-18 512", {8, 512, 512, 7, 3}},
      {"ResNet-50 1x1", {8, 512, 128, 28, 1}},
      {"ResNeXt groups", {8, 256, 256, 28, 3, 1, 1, 32}},
      {"encoder 5x5 32", {16, 32, 64, 64, 5, 2}},
      {"encoder 5x5 64", {16, 64, 128, 32, 5, 2}},
      {"DQN second", {32, 32, 64, 20, 4, 2}},
      {"DCGAN", {32, 64, 128, 16, 4, 2}},
      {"MobileNet depthwise", {16, 128, 128, 24, 3, 1, 1, 128}},
      {"MobileNet strided", {16, 64, 64, 48, 3, 2, 1, 64}},
      {"MobileNet 1x1", {16, 32, 64, 48, 1}},
      {"MobileNetV2 1x1", {16, 24, 144, 28, 1}},
      {"ConvNeXt depthwise", {8, 96, 96, 28, 7, 1, 1, 96}},
      {"ShuffleNet 58", {16, 58, 58, 28, 1}},
      {"Inception 80", {4, 80, 192, 35, 3}},
      {"DeepLab dilated", {2, 128, 128, 33, 3, 1, 6}},
      {"U-Net last", {4, 32, 3, 96, 3}},
      {"WaveNet dilated", {8, 64, 64, 1000, 3, 1, 4, 1, 1}},
      {"text 1-d", {16, 100, 100, 50, 5, 1, 1, 1, 1}},
      {"C3D", {2, 16, 32, 16, 3, 1, 1, 1, 3}},
      {"one board, frozen", {1, 32, 32, 9, 3, 1, 1, 1, 2, true}},
  };
  std::vector<Layer> all;
  all.reserve(std::size(forms));
  for (const auto& [name, form] : forms) {
    all.push_back({name, [given = form](int64_t extra) {
                     Form wider = given;
                     wider.side += extra;
                     return passes_of(wider);
                   }});
  }
  return all;
}

}  // namespace layers
