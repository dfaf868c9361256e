#include "eagre/nn/convolution.hpp"

#include <numeric>

#include "eagre/ops/convolution.hpp"
#include "eagre/ops/resample.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

void check_channels(std::string_view layer, int64_t in_channels, int64_t out_channels, int64_t groups) {
  at_least(0, layer, "in_channels", in_channels);
  at_least(0, layer, "out_channels", out_channels);
  at_least(1, layer, "groups", groups);
  if (in_channels % groups != 0 || out_channels % groups != 0)
    fail(layer, "cannot divide ", in_channels, " input and ", out_channels, " output channels into ", groups,
         " groups");
}

// Returns the weight, of shape `[rows, columns, kernel...]`, and a bias for `outputs` channels if there are
// any.
std::pair<Parameter, Parameter> make_filters(std::string_view layer, int64_t rows, int64_t columns,
                                             IntArrayRef kernel, std::optional<int64_t> outputs) {
  std::vector<int64_t> sizes = {rows, columns};
  for (const int64_t size : kernel) sizes.push_back(at_least(1, layer, "a kernel_size", size));
  const int64_t fan_in = std::accumulate(kernel.begin(), kernel.end(), columns, std::multiplies());
  Parameter weight = default_parameter(sizes, fan_in);
  return {std::move(weight), outputs ? default_parameter(*outputs, fan_in) : Parameter()};
}

void check_padding(std::string_view layer, const std::string& name, const std::string& mode,
                   IntArrayRef stride) {
  if (!name.empty() && name != "valid" && name != "same")
    fail(layer, R"(expected sizes, "valid" or "same" as padding, got ")", name, "\"");
  if (mode != "zeros" && mode != "reflect" && mode != "replicate" && mode != "circular")
    fail(layer, R"(expected "zeros", "reflect", "replicate" or "circular" as padding_mode, got ")", mode,
         "\"");
  for (const int64_t step : stride) {
    if (name == "same" && step != 1) fail(layer, R"(padding "same" needs a stride of 1, got )", stride);
  }
}

template <size_t Dims, class PaddingRule>
Tensor convolve(const Tensor& input, const Conv<Dims>& layer, const ConvOptions<Dims>& options,
                PaddingRule padding) {
  using Op =
      Tensor (*)(const Tensor&, const Tensor&, const Tensor&, IntArrayRef, PaddingRule, IntArrayRef, int64_t);
  constexpr std::array<Op, 3> kOps = {conv1d, conv2d, conv3d};
  return kOps[Dims - 1](input, layer.weight, layer.bias, options.stride, padding, options.dilation,
                        options.groups);
}

template <class Options>
std::string describe(int64_t in_channels, int64_t out_channels, const Tensor& weight, const Options& options,
                     const std::string& padding) {
  return core::text(in_channels, ", ", out_channels, ", kernel_size=", weight.sizes().slice(2),
                    ", stride=", IntArrayRef(options.stride), ", padding=", padding,
                    options.groups == 1 ? "" : core::text(", groups=", options.groups),
                    options.bias ? "" : ", bias=false");
}

}  // namespace

template <size_t Dims>
Conv<Dims>::Conv(int64_t in_channels, int64_t out_channels, Extent<Dims> kernel_size,
                 ConvOptions<Dims> options)
    : options_(std::move(options)) {
  const std::string layer = Conv::type_name();
  check_channels(layer, in_channels, out_channels, options_.groups);
  check_padding(layer, options_.padding.name, options_.padding_mode, options_.stride);
  std::tie(weight, bias) = make_filters(layer, out_channels, in_channels / options_.groups, kernel_size,
                                        options_.bias ? std::optional(out_channels) : std::nullopt);
  if (options_.padding_mode == "zeros") return;
  for (size_t dim = Dims; dim-- > 0;) {
    const int64_t total = options_.padding.name == "same" ? options_.dilation[dim] * (kernel_size[dim] - 1)
                                                          : 2 * options_.padding.sizes[dim];
    border_.push_back(total / 2);
    border_.push_back(total - total / 2);
  }
}

template <size_t Dims>
Tensor Conv<Dims>::forward(const Tensor& input) const {
  if (!border_.empty())
    return convolve<Dims, IntArrayRef>(pad(input, border_, options_.padding_mode), *this, options_, 0);
  if (!options_.padding.name.empty())
    return convolve<Dims, PaddingName>(input, *this, options_, options_.padding.name);
  return convolve<Dims, IntArrayRef>(input, *this, options_, options_.padding.sizes);
}

template <size_t Dims>
std::string Conv<Dims>::type_name() const {
  return core::text("Conv", Dims, "d");
}

template <size_t Dims>
std::string Conv<Dims>::extra_repr() const {
  const auto& [sizes, name] = options_.padding;
  return describe(weight.size(1) * options_.groups, weight.size(0), weight, options_,
                  name.empty() ? core::text(IntArrayRef(sizes)) : name);
}

template <size_t Dims>
ConvTranspose<Dims>::ConvTranspose(int64_t in_channels, int64_t out_channels, Extent<Dims> kernel_size,
                                   ConvTransposeOptions<Dims> options)
    : options_(options) {
  const std::string layer = ConvTranspose::type_name();
  check_channels(layer, in_channels, out_channels, options.groups);
  std::tie(weight, bias) = make_filters(layer, in_channels, out_channels / options.groups, kernel_size,
                                        options.bias ? std::optional(out_channels) : std::nullopt);
}

template <size_t Dims>
Tensor ConvTranspose<Dims>::forward(const Tensor& input) const {
  constexpr std::array kOps = {conv_transpose1d, conv_transpose2d, conv_transpose3d};
  return kOps[Dims - 1](input, weight, bias, options_.stride, options_.padding, options_.output_padding,
                        options_.groups, options_.dilation);
}

template <size_t Dims>
std::string ConvTranspose<Dims>::type_name() const {
  return core::text("ConvTranspose", Dims, "d");
}

template <size_t Dims>
std::string ConvTranspose<Dims>::extra_repr() const {
  return describe(weight.size(0), weight.size(1) * options_.groups, weight, options_,
                  core::text(IntArrayRef(options_.padding)));
}

template class Conv<1>;
template class Conv<2>;
template class Conv<3>;
template class ConvTranspose<1>;
template class ConvTranspose<2>;
template class ConvTranspose<3>;

}  // namespace eagre::nn
