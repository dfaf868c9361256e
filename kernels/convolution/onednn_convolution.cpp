// Convolutions through oneDNN. Activations stay channels-last, and only the weight is reordered.
#include <optional>

#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "eagre/runtime.hpp"
#include "kernels/convolution/convolution.hpp"
#include "kernels/loop/optional_data.hpp"
#include "kernels/loop/packings.hpp"
#include "kernels/onednn/kernel.hpp"

namespace eagre::kernels {
namespace {

using Dims = dnnl::memory::dims;
using onednn::Kernel;

// oneDNN counts positions in 32 bits.
constexpr int64_t kLargestOperand = INT32_MAX;

// The resident memory that the kernels of one pass take, rounded up.
constexpr int64_t kKernelBytes = int64_t{256} << 10U;

struct Kernels {
  Kernel convolution;
  // Between the row-major weight and the layout that the convolution prefers, in the direction of the pass.
  Kernel reorder;
  int64_t weight_bytes;
};

dnnl::memory::desc channels_last_layout(const Dims& sizes, Dtype dtype) {
  return onednn::strided(sizes, core::strides_in_order(sizes, core::channels_last_order(std::ssize(sizes))),
                         dtype);
}

// The shape in oneDNN's terms. Images stand in for sequences, as they have more fast kernels.
struct Description {
  explicit Description(const ConvolutionShape& shape)
      : x{shape.batch, shape.groups * shape.in_channels},
        weight{shape.out_channels, shape.in_channels},
        y{shape.batch, shape.groups * shape.out_channels} {
    if (shape.groups > 1) weight.insert(weight.begin(), shape.groups);
    const ConvolutionAxis& depth = shape.axes[0];
    const bool is_flat = depth.input == 1 && depth.output == 1 && depth.kernel == 1 && depth.padding == 0;
    for (size_t i = is_flat ? 1 : 0; i < shape.axes.size(); ++i) {
      const ConvolutionAxis& axis = shape.axes[i];
      x.push_back(axis.input);
      weight.push_back(axis.kernel);
      y.push_back(axis.output);
      strides.push_back(axis.stride);
      gaps.push_back(axis.dilation - 1);
      front.push_back(axis.padding);
      back.push_back(axis.overhang() > -axis.stride ? std::max<int64_t>(axis.overhang(), 0)
                                                    : axis.overhang());
    }
  }

  Kernel kernel(ConvolutionPass pass, Dtype dtype, bool has_bias) const {
    constexpr auto kDirect = dnnl::algorithm::convolution_direct;
    const auto source = channels_last_layout(x, dtype);
    const auto filter = onednn::any_layout(weight, dtype);
    const auto destination = channels_last_layout(y, dtype);
    const auto forward = onednn::describe<dnnl::convolution_forward>(
        onednn::attributes(), dnnl::prop_kind::forward_training, kDirect, source, filter,
        has_bias ? onednn::strided(y[1], 1, dtype) : dnnl::memory::desc(), destination, strides, gaps, front,
        back);
    if (pass == ConvolutionPass::Forward) return Kernel(forward);
    if (pass == ConvolutionPass::InputGradient) {
      return Kernel(onednn::describe_backward<dnnl::convolution_backward_data>(
          forward, kDirect, source, filter, destination, strides, gaps, front, back));
    }
    return Kernel(onednn::describe_backward<dnnl::convolution_backward_weights>(
        forward, kDirect, source, onednn::any_layout(weight, kFloat32), destination, strides, gaps, front,
        back));
  }

  Dims x, weight, y;
  Dims strides, gaps, front, back;
};

bool adds_bias(const Convolution& convolution) {
  return convolution.pass == ConvolutionPass::Forward && convolution.bias.defined();
}

std::optional<Kernels> make_kernels(const Convolution& convolution) try {
  const Description description(convolution.shape);
  const Kernel kernel = description.kernel(convolution.pass, convolution.x.dtype(), adds_bias(convolution));
  if (kernel.is_reference()) return std::nullopt;
  const bool writes_weight = convolution.pass == ConvolutionPass::WeightGradient;
  const auto plain = onednn::strided(description.weight, core::contiguous_strides(description.weight),
                                     convolution.weight.dtype());
  const auto preferred = kernel.layout(writes_weight ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS);
  return Kernels{kernel,
                 writes_weight ? Kernel::reorder(preferred, plain) : Kernel::reorder(plain, preferred),
                 static_cast<int64_t>(preferred.get_size())};
} catch (const dnnl::error& error) {
  if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments) throw;
  return std::nullopt;
}

core::SmallVector<int64_t, 28> key_of(const Convolution& convolution) {
  const auto& [batch, groups, in_channels, out_channels, axes] = convolution.shape;
  core::SmallVector<int64_t, 28> key{static_cast<int64_t>(convolution.pass), int64_t{adds_bias(convolution)}};
  key.append({static_cast<int64_t>(convolution.x.dtype()), batch, groups, in_channels, out_channels});
  for (const ConvolutionAxis& axis : axes)
    key.append({axis.input, axis.output, axis.kernel, axis.stride, axis.padding, axis.dilation});
  return key;
}

}  // namespace

bool convolve_with_onednn(const Convolution& convolution) {
  if (std::max(convolution.x.numel(), convolution.y.numel()) > kLargestOperand) return false;
  auto key = key_of(convolution);
  const auto found = onednn::cached(key, kKernelBytes, [&] { return make_kernels(convolution); });
  if (!found->has_value()) return false;
  const Kernels& kernels = **found;
  const Kernel& kernel = kernels.convolution;
  kernel.tell_profiler();
  const void* x = core::data<void>(convolution.x);
  const void* weight = core::data<void>(convolution.weight);
  const void* y = core::data<void>(convolution.y);
  if (convolution.pass == ConvolutionPass::WeightGradient) {
    const core::Scratch<std::byte> blocked(kernels.weight_bytes);
    kernel.run({{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_WEIGHTS, blocked.data()}, {DNNL_ARG_DIFF_DST, y}});
    kernels.reorder.run({{DNNL_ARG_FROM, blocked.data()}, {DNNL_ARG_TO, weight}});
    return true;
  }
  key.append({get_num_threads(), convolution.weight.storage_offset()});
  const auto blocked = packing(
      {core::impl(convolution.weight).storage.get(), key, kernels.weight_bytes, [&](core::Storage& copy) {
         kernels.reorder.run({{DNNL_ARG_FROM, weight}, {DNNL_ARG_TO, copy.data()}});
       }});
  if (convolution.pass == ConvolutionPass::Forward) {
    kernel.run({{DNNL_ARG_SRC, x},
                {DNNL_ARG_WEIGHTS, blocked->data()},
                {DNNL_ARG_DST, y},
                {DNNL_ARG_BIAS, data_or_null<void>(convolution.bias)}});
  } else {
    kernel.run({{DNNL_ARG_DIFF_SRC, x}, {DNNL_ARG_WEIGHTS, blocked->data()}, {DNNL_ARG_DIFF_DST, y}});
    convolution.add_bias();
  }
  return true;
}

}  // namespace eagre::kernels
