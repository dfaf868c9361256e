// The public convolutions: their checks, and the sizes of their results.
#include "eagre/ops/convolution.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "ops/convolution/convolve.hpp"
#include "ops/precision.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace ops {
namespace {

// One call, with everything checked but the sizes of its result.
class ConvolutionCall {
 public:
  struct Arguments {
    const Tensor& input;
    const Tensor& weight;
    const Tensor& bias;
    IntArrayRef stride;
    IntArrayRef dilation;
    int64_t groups;
  };

  ConvolutionCall(std::string_view op, int64_t rank, const Arguments& arguments)
      : op_(op),
        rank_(rank),
        given_(arguments),
        x_(with_batch(op, arguments.input, rank)),
        stride_(per_dimension(op, "stride", arguments.stride, rank, 1)),
        dilation_(per_dimension(op, "dilation", arguments.dilation, rank, 1)) {
    check_weight();
    if (core::product(x_.sizes().slice(kFirstSpatialDim)) == 0 && x_.size(0) > 0)
      fail(op_, "the spatial dimensions must not be empty, got an input of shape ", given_.input.sizes());
  }

  Tensor padded_by(IntArrayRef padding) const {
    const core::Shape front = per_dimension(op_, "padding", padding, rank_, 0);
    core::Shape sizes;
    for (int64_t dim = 0; dim < rank_; ++dim) {
      const int64_t room = x_.size(kFirstSpatialDim + dim) + 2 * front[dim] - extent(dim);
      if (room < 0) {
        fail(op_, "a weight of shape ", given_.weight.sizes(), " with dilation ", dilation_,
             " does not fit in an input of shape ", given_.input.sizes(), " with padding ", front);
      }
      sizes.push_back(room / stride_[dim] + 1);
    }
    return run(false, front, sizes);
  }

  Tensor padded_as(std::string_view name) const {
    if (name == "valid") return padded_by(0);
    if (name != "same") fail(op_, R"(expected the padding "valid" or "same", got ")", name, "\"");
    if (std::ranges::max(stride_) > 1) fail(op_, R"(the padding "same" needs a stride of 1, got )", stride_);
    core::Shape front;
    for (int64_t dim = 0; dim < rank_; ++dim) front.push_back((extent(dim) - 1) / 2);
    return run(false, front, x_.sizes().slice(kFirstSpatialDim));
  }

  Tensor transposed(IntArrayRef padding, IntArrayRef output_padding) const {
    const core::Shape front = per_dimension(op_, "padding", padding, rank_, 0);
    const core::Shape extra = per_dimension(op_, "output_padding", output_padding, rank_, 0);
    core::Shape sizes;
    for (int64_t dim = 0; dim < rank_; ++dim) {
      if (extra[dim] >= std::max(stride_[dim], dilation_[dim]))
        fail(op_, "output_padding ", extra, " must be less than stride ", stride_, " or dilation ",
             dilation_);
      const int64_t spread = core::checked_product(op_, {x_.size(kFirstSpatialDim + dim), stride_[dim]});
      sizes.push_back(spread - stride_[dim] + extent(dim) + extra[dim] - 2 * front[dim]);
    }
    if (std::ranges::any_of(sizes, [](int64_t size) { return size < 1; }))
      fail(op_, "padding ", front, " leaves an output of size ", sizes, " from an input of shape ",
           given_.input.sizes());
    return run(true, front, sizes);
  }

 private:
  void check_weight() const {
    const IntArrayRef sizes = given_.weight.sizes();
    if (given_.weight.dim() != x_.dim())
      fail(op_, "expected a weight of ", x_.dim(), " dimensions, got shape ", sizes);
    if (given_.groups < 1) fail(op_, "groups must be at least 1, got ", given_.groups);
    if (sizes[0] == 0 || sizes[0] % given_.groups != 0)
      fail(op_, "cannot divide dimension 0 of a weight of shape ", sizes, " into ", given_.groups,
           " equal groups");
    if (core::product(sizes.slice(kFirstSpatialDim)) == 0)
      fail(op_, "the kernel of a weight of shape ", sizes, " is empty");
    check_dtype("weight", given_.weight);
  }

  void check_dtype(std::string_view name, const Tensor& operand) const {
    if (lowered_dtype(operand.dtype()) != lowered_dtype(x_.dtype()))
      fail(op_, "the input is ", x_.dtype(), " but the ", name, " is ", operand.dtype());
  }

  // How many input positions the kernel spans.
  int64_t extent(int64_t dim) const {
    return core::checked_product(op_, {given_.weight.size(kFirstSpatialDim + dim) - 1, dilation_[dim]}) + 1;
  }

  Tensor run(bool transposed, const core::Shape& padding, IntArrayRef spatial_sizes) const {
    const auto& [input, weight, bias, stride, dilation, groups] = given_;
    const int64_t in_channels = transposed ? weight.size(0) : weight.size(1) * groups;
    const int64_t out_channels = transposed ? weight.size(1) * groups : weight.size(0);
    if (x_.size(1) != in_channels) {
      fail(op_, "a weight of shape ", weight.sizes(), " with groups=", groups, " expects ", in_channels,
           " input channels, got ", x_.size(1), " in an input of shape ", input.sizes());
    }
    if (bias.defined()) check_dtype("bias", bias);
    if (bias.defined() && !(bias.sizes() == IntArrayRef(out_channels)))
      fail(op_, "expected a bias of shape [", out_channels, "], got ", bias.sizes());
    core::Shape sizes{x_.size(0), out_channels};
    sizes.append(spatial_sizes);
    return batched_like(
        convolve(op_, x_, weight, bias, sizes, {transposed, groups, stride_, padding, dilation_}), input);
  }

  std::string_view op_;
  int64_t rank_;
  Arguments given_;
  Tensor x_;
  core::Shape stride_;
  core::Shape dilation_;
};

}  // namespace
}  // namespace ops

Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv1d", 1, {input, weight, bias, stride, dilation, groups})
      .padded_by(padding);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv2d", 2, {input, weight, bias, stride, dilation, groups})
      .padded_by(padding);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv3d", 3, {input, weight, bias, stride, dilation, groups})
      .padded_by(padding);
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              PaddingName padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv1d", 1, {input, weight, bias, stride, dilation, groups})
      .padded_as(padding);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              PaddingName padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv2d", 2, {input, weight, bias, stride, dilation, groups})
      .padded_as(padding);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
              PaddingName padding, IntArrayRef dilation, int64_t groups) {
  return ops::ConvolutionCall("conv3d", 3, {input, weight, bias, stride, dilation, groups})
      .padded_as(padding);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
                        IntArrayRef padding, IntArrayRef output_padding, int64_t groups,
                        IntArrayRef dilation) {
  return ops::ConvolutionCall("conv_transpose1d", 1, {input, weight, bias, stride, dilation, groups})
      .transposed(padding, output_padding);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
                        IntArrayRef padding, IntArrayRef output_padding, int64_t groups,
                        IntArrayRef dilation) {
  return ops::ConvolutionCall("conv_transpose2d", 2, {input, weight, bias, stride, dilation, groups})
      .transposed(padding, output_padding);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, const Tensor& bias, IntArrayRef stride,
                        IntArrayRef padding, IntArrayRef output_padding, int64_t groups,
                        IntArrayRef dilation) {
  return ops::ConvolutionCall("conv_transpose3d", 3, {input, weight, bias, stride, dilation, groups})
      .transposed(padding, output_padding);
}

}  // namespace eagre
