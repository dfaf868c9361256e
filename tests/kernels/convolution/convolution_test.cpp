// Each method of computing a convolution, in each pass, against plain loops.
#include <limits>
#include <random>

#include "core/tensor_impl.hpp"
#include "kernels/convolution/correlation.hpp"
#include "ops/layout.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::kernels;
using namespace testing;

namespace {

constexpr std::array kPasses{ConvolutionPass::Forward, ConvolutionPass::InputGradient,
                             ConvolutionPass::WeightGradient};

ConvolutionAxis axis(int64_t input, int64_t kernel, int64_t stride, int64_t padding, int64_t dilation = 1) {
  return {input,   (input + 2 * padding - (kernel - 1) * dilation - 1) / stride + 1, kernel, stride, padding,
          dilation};
}

ConvolutionShape images(int64_t batch, int64_t in, int64_t out, ConvolutionAxis side, int64_t groups = 1) {
  return {batch, groups, in, out, {ConvolutionAxis{}, side, side}};
}

// What a method leaves unwritten then spoils the comparison.
void spoil_result(const Convolution& convolution) {
  convolution.result().fill_(std::numeric_limits<double>::quiet_NaN());
}

Convolution random_operands(ConvolutionPass pass, const ConvolutionShape& shape) {
  const auto& [batch, groups, in, out, axes] = shape;
  const Tensor x = randn({batch, groups * in, axes[0].input, axes[1].input, axes[2].input});
  const Tensor y = randn({batch, groups * out, axes[0].output, axes[1].output, axes[2].output});
  const Tensor weight = randn({groups * out, in, axes[0].kernel, axes[1].kernel, axes[2].kernel});
  Convolution convolution{pass, shape, ops::channels_last(x), weight, ops::channels_last(y), {}};
  if (pass != ConvolutionPass::WeightGradient) convolution.bias = randn(convolution.result().size(1));
  spoil_result(convolution);
  return convolution;
}

Convolution in_float64(Convolution convolution) {
  convolution.x = ops::channels_last(convolution.x.to(kFloat64));
  convolution.y = ops::channels_last(convolution.y.to(kFloat64));
  convolution.weight = convolution.weight.to(kFloat64);
  if (convolution.bias.defined()) convolution.bias = convolution.bias.to(kFloat64);
  return convolution;
}

// The input pixel that an output pixel reads with a tap, or -1 in the padding.
int64_t pixel_read(const ConvolutionAxes& axes, int64_t output, int64_t tap) {
  int64_t pixel = 0;
  int64_t step = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    const auto& [size, outputs, kernel, stride, padding, dilation] = axes[i];
    const int64_t position = output % outputs * stride + tap % kernel * dilation - padding;
    if (position < 0 || position >= size) return -1;
    pixel += position * step;
    step *= size;
    output /= outputs;
    tap /= kernel;
  }
  return pixel + output * step;
}

Tensor by_plain_loops(const Convolution& given) {
  const Convolution convolution = in_float64(given);
  const auto& [batch, groups, in, out, axes] = convolution.shape;
  const int64_t taps = convolution.shape.taps();
  convolution.result().zero_();
  convolution.add_bias();
  for (int64_t output = 0; output < convolution.y.numel() / (groups * out); ++output) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t input = pixel_read(axes, output, tap);
      for (int64_t o = 0; input >= 0 && o < groups * out; ++o) {
        double* x = core::data<double>(convolution.x) + (input * groups + o / out) * in;
        double* weight = core::data<double>(convolution.weight) + o * in * taps + tap;
        double& y = core::data<double>(convolution.y)[output * groups * out + o];
        for (int64_t i = 0; i < in; ++i, weight += taps) {
          switch (convolution.pass) {
            case ConvolutionPass::Forward: y += x[i] * *weight; break;
            case ConvolutionPass::InputGradient: x[i] += y * *weight; break;
            case ConvolutionPass::WeightGradient: *weight += y * x[i]; break;
          }
        }
      }
    }
  }
  return convolution.result();
}

Tensor directly(const Convolution& convolution) {
  spoil_result(convolution);
  convolve_directly(convolution);
  return convolution.result();
}

Tensor by_winograd(const Convolution& convolution) {
  for (const Correlation& part : correlations_of(convolution)) {
    if (part.filter.numel() == 0) {
      correlate_directly(part);
    } else {
      REQUIRE(correlate_by_winograd(part));
    }
  }
  return convolution.result();
}

// The largest error, as a share of the largest value.
double error(const Tensor& actual, const Tensor& expected) {
  return (actual - expected).abs().max().item<double>() / (expected.abs().max().item<double>() + 1e-30);
}

ConvolutionShape random_shape(unsigned seed, int64_t most_groups, int64_t most_dilation) {
  std::mt19937 generator(seed);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(generator() % most); };
  ConvolutionShape shape{up_to(2), up_to(most_groups), up_to(19), up_to(19), {}};
  if (seed % 8 == 1) shape = {shape.batch, 1, 32, up_to(4), {}};
  if (seed % 8 == 2) shape = {shape.batch, 1, up_to(4), 32, {}};
  if (shape.groups == 3) shape = {shape.batch, 1 + up_to(36), 1, 1, {}};
  for (int64_t rank = up_to(3), i = 3 - rank; i < 3; ++i) {
    const int64_t kernel = up_to(8 - 2 * rank + 1);
    const int64_t dilation = up_to(i == 0 ? 2 : most_dilation);
    const int64_t padding = up_to(6 - rank) - 1;
    const int64_t least = std::max<int64_t>((kernel - 1) * dilation - 2 * padding, 0);
    const int64_t input = least + up_to(12 / rank);
    shape.axes[i] = axis(input, kernel, up_to(3), padding, dilation);
  }
  return shape;
}

}  // namespace

TEST_CASE("the direct method matches plain loops for any shape", "[convolution][long]") {
  manual_seed(1);
  for (unsigned seed = 0; seed < (kIsSanitized ? 24 : 300); ++seed) {
    for (const ConvolutionPass pass : kPasses) {
      CAPTURE(seed, pass);
      const Convolution convolution = random_operands(pass, random_shape(seed, 3, 3));
      const Tensor expected = by_plain_loops(convolution);
      CHECK(error(directly(in_float64(convolution)), expected) < 1e-13);
      CHECK(error(directly(convolution), expected) < 1e-5);
    }
  }
}

TEST_CASE("Winograd's method matches plain loops for any kernel, stride and padding", "[convolution][long]") {
  manual_seed(2);
  for (unsigned seed = 0; seed < (kIsSanitized ? 16 : 200); ++seed) {
    for (const ConvolutionPass pass : kPasses) {
      CAPTURE(seed, pass);
      const Convolution convolution = random_operands(pass, random_shape(seed, 1, 1));
      CHECK(error(by_winograd(convolution), by_plain_loops(convolution)) < 1e-5);
    }
  }
}

TEST_CASE("the methods agree over many blocks, at any thread count", "[convolution][long]") {
  manual_seed(3);
  const ThreadCount threads(GENERATE(1, 3, 16));
  std::vector shapes{images(5, 20, 21, axis(37, 3, 1, 1)), images(2, 130, 150, axis(9, 3, 1, 1)),
                     images(3, 33, 40, axis(30, 4, 2, 1)), images(3, 3, 17, axis(51, 7, 2, 3))};
  if (kIsSanitized) shapes = {images(2, 20, 21, axis(13, 3, 1, 1))};
  for (const ConvolutionShape& shape : shapes) {
    for (const ConvolutionPass pass : kPasses) {
      CAPTURE(shape.in_channels, pass);
      const Convolution convolution = random_operands(pass, shape);
      const Tensor expected = directly(in_float64(convolution));
      CHECK(error(by_winograd(convolution), expected) < 1e-5);
      CHECK(error(directly(convolution), expected) < 1e-5);
    }
  }
}

// On other CPUs, a oneDNN that is built without a further library may have only reference loops.
#ifdef __x86_64__
TEST_CASE("oneDNN has a kernel better than its reference loops for the common layers", "[convolution]") {
  manual_seed(4);
  const ConvolutionAxis cube = axis(6, 3, 1, 1);
  for (const ConvolutionShape& shape :
       {images(2, 32, 48, axis(9, 1, 1, 0)), images(2, 16, 32, axis(12, 3, 2, 1)),
        images(2, 16, 16, axis(12, 3, 1, 2, 2)), images(2, 1, 1, axis(12, 3, 1, 1), 32),
        images(2, 16, 16, axis(8, 3, 1, 1), 2),
        ConvolutionShape{2, 1, 16, 16, {ConvolutionAxis{}, ConvolutionAxis{}, axis(40, 5, 1, 2)}},
        ConvolutionShape{1, 1, 16, 16, {cube, cube, cube}}}) {
    for (const ConvolutionPass pass : kPasses) {
      // On AVX2 it has none for the weight's gradient with dilation or in three dimensions.
      if (pass == ConvolutionPass::WeightGradient && (shape.axes[2].dilation > 1 || shape.axes[0].kernel > 1))
        continue;
      CAPTURE(shape.groups, shape.taps(), shape.out_channels, pass);
      const Convolution convolution = random_operands(pass, shape);
      REQUIRE(convolve_with_onednn(convolution));
      CHECK(error(convolution.result(), directly(in_float64(convolution))) < 1e-5);
    }
  }
}
#endif

TEST_CASE("oneDNN is either right or declines, whatever the shape", "[convolution][long]") {
  manual_seed(5);
  for (unsigned seed = 0; seed < (kIsSanitized ? 8 : 60); ++seed) {
    for (const ConvolutionPass pass : kPasses) {
      CAPTURE(seed, pass);
      const Convolution convolution = random_operands(pass, random_shape(seed, 3, 2));
      const Tensor expected = directly(in_float64(convolution));
      CHECK(error(convolve_with_onednn(convolution) ? convolution.result() : directly(convolution),
                  expected) < 1e-5);
    }
  }
}

TEST_CASE("Winograd's method is chosen only where it saves work", "[convolution][long]") {
  const auto is_chosen = [](const ConvolutionShape& shape) {
    const auto& [batch, groups, in, out, axes] = shape;
    const Tensor x = empty({batch, 1, axes[1].input, axes[2].input, in}).movedim(-1, 1);
    const Tensor y = empty({batch, 1, axes[1].output, axes[2].output, out}).movedim(-1, 1);
    const Tensor weight = zeros({out, in, 1, axes[1].kernel, axes[2].kernel});
    return suits_winograd(correlations_of({ConvolutionPass::Forward, shape, x, weight, y, {}})[0]);
  };
  CHECK(is_chosen(images(8, 64, 64, axis(16, 3, 1, 1))));
  CHECK(is_chosen(images(16, 64, 64, axis(32, 4, 2, 1))));
  CHECK_FALSE(is_chosen(images(32, 1, 32, axis(28, 3, 1, 1))));
  CHECK_FALSE(is_chosen(images(8, 64, 64, axis(16, 1, 1, 0))));
  CHECK_FALSE(is_chosen(images(8, 64, 64, axis(16, 3, 1, 2, 2))));
  CHECK_FALSE(is_chosen(images(1, 256, 256, axis(4, 3, 1, 1))));
}

TEST_CASE("an infinity reaches only the results that read it", "[convolution][long]") {
  manual_seed(6);
  for (const ConvolutionPass pass : kPasses) {
    const Convolution convolution = random_operands(pass, images(8, 32, 32, axis(16, 3, 1, 1)));
    const Tensor& read = pass == ConvolutionPass::InputGradient ? convolution.y : convolution.x;
    read.index_put_({3, 5, 0, 6, 9}, std::numeric_limits<double>::infinity());
    CHECK_FALSE(correlate_by_winograd(correlations_of(convolution)[0]));
    convolve(convolution);
    CHECK(convolution.result().isinf().sum().item<int64_t>() == 9 * 32);
    CHECK_FALSE(convolution.result().isnan().any().item<bool>());
  }
}
