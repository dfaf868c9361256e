#include "eagre/nn/pooling.hpp"

#include "core/failure.hpp"
#include "eagre/ops/pooling.hpp"

namespace eagre::nn {
namespace {

std::string describe(IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding) {
  return core::text("kernel_size=", kernel_size, ", stride=", stride, ", padding=", padding);
}

}  // namespace

template <size_t Dims>
Tensor MaxPool<Dims>::forward(const Tensor& input) const {
  constexpr std::array kOps = {max_pool1d, max_pool2d, max_pool3d};
  const auto& [stride, padding, dilation, ceil_mode] = options_;
  return kOps[Dims - 1](input, kernel_size_, stride.value_or(kernel_size_), padding, dilation, ceil_mode);
}

template <size_t Dims>
std::string MaxPool<Dims>::type_name() const {
  return core::text("MaxPool", Dims, "d");
}

template <size_t Dims>
std::string MaxPool<Dims>::extra_repr() const {
  return describe(kernel_size_, options_.stride.value_or(kernel_size_), options_.padding);
}

template <size_t Dims>
Tensor AvgPool<Dims>::forward(const Tensor& input) const {
  const Extent<Dims> stride = options_.stride.value_or(kernel_size_);
  if constexpr (Dims == 1) {
    return avg_pool1d(input, kernel_size_, stride, options_.padding, options_.ceil_mode,
                      options_.count_include_pad);
  } else {
    constexpr auto kOp = Dims == 2 ? avg_pool2d : avg_pool3d;
    return kOp(input, kernel_size_, stride, options_.padding, options_.ceil_mode, options_.count_include_pad,
               {});
  }
}

template <size_t Dims>
std::string AvgPool<Dims>::type_name() const {
  return core::text("AvgPool", Dims, "d");
}

template <size_t Dims>
std::string AvgPool<Dims>::extra_repr() const {
  return describe(kernel_size_, options_.stride.value_or(kernel_size_), options_.padding);
}

template <size_t Dims, Pooled Value>
Tensor AdaptivePool<Dims, Value>::forward(const Tensor& input) const {
  if constexpr (Value == Pooled::Mean) {
    constexpr std::array kOps = {adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d};
    return kOps[Dims - 1](input, output_size_);
  } else {
    constexpr std::array kOps = {adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d};
    return std::get<0>(kOps[Dims - 1](input, output_size_));
  }
}

template <size_t Dims, Pooled Value>
std::string AdaptivePool<Dims, Value>::type_name() const {
  return core::text(Value == Pooled::Mean ? "AdaptiveAvgPool" : "AdaptiveMaxPool", Dims, "d");
}

template <size_t Dims, Pooled Value>
std::string AdaptivePool<Dims, Value>::extra_repr() const {
  return core::text("output_size=", IntArrayRef(output_size_));
}

template class MaxPool<1>;
template class MaxPool<2>;
template class MaxPool<3>;
template class AvgPool<1>;
template class AvgPool<2>;
template class AvgPool<3>;
template class AdaptivePool<1, Pooled::Mean>;
template class AdaptivePool<2, Pooled::Mean>;
template class AdaptivePool<3, Pooled::Mean>;
template class AdaptivePool<1, Pooled::Largest>;
template class AdaptivePool<2, Pooled::Largest>;
template class AdaptivePool<3, Pooled::Largest>;

}  // namespace eagre::nn
