#include "eagre_torch/nn/convolution.hpp"

#include "eagre/nn/convolution.hpp"
#include "toolkit/torch/native.hpp"

namespace torch::nn {
namespace {

template <size_t Dims>
eagre::nn::Extent<Dims> extent(const ExpandingArray<Dims>& sizes) {
  return std::make_from_tuple<eagre::nn::Extent<Dims>>(*sizes);
}

template <size_t Dims>
eagre::nn::Conv<Dims> fresh(const ConvOptions<Dims>& options) {
  eagre::nn::ConvOptions<Dims> own{.stride = extent(options.stride()),
                                   .groups = options.groups(),
                                   .bias = options.bias(),
                                   .padding_mode = std::string(options.padding_mode().name)};
  if (options.padding().rule) own.padding.name = options.padding().rule->name;
  return {options.in_channels(), options.out_channels(), extent(options.kernel_size()), own};
}

template <size_t Dims>
eagre::nn::ConvTranspose<Dims> fresh(const ConvTransposeOptions<Dims>& options) {
  if (options.padding_mode() != kZeros)
    detail::fail("ConvTranspose", "expected the padding_mode kZeros, got ", options.padding_mode());
  return {options.in_channels(),
          options.out_channels(),
          extent(options.kernel_size()),
          {.groups = options.groups(), .bias = options.bias()}};
}

template <class Padding>
using Op = Tensor (*)(const Tensor&, const Tensor&, const Tensor&, IntArrayRef, Padding, IntArrayRef,
                      int64_t);
template <class Padding>
constexpr std::array<Op<Padding>, 3> kOps = {eagre::conv1d, eagre::conv2d, eagre::conv3d};

template <size_t Dims>
Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias,
                const ConvPadding<Dims>& padding, const auto& options) {
  if (padding.rule)
    return kOps<eagre::PaddingName>[Dims - 1](input, weight, bias, options.stride(), padding.rule->name,
                                              options.dilation(), options.groups());
  return kOps<IntArrayRef>[Dims - 1](input, weight, bias, options.stride(), padding, options.dilation(),
                                     options.groups());
}

template <size_t Dims>
Tensor convolve_transposed(const Tensor& input, const Tensor& weight, const Tensor& bias,
                           const ExpandingArray<Dims>& output_padding, const auto& options) {
  constexpr std::array kTransposedOps = {eagre::conv_transpose1d, eagre::conv_transpose2d,
                                         eagre::conv_transpose3d};
  return kTransposedOps[Dims - 1](input, weight, bias, options.stride(), options.padding(), output_padding,
                                  options.groups(), options.dilation());
}

// How far a window reaches beyond its first element.
int64_t reach(const auto& options, size_t dim) {
  return options.dilation()->at(dim) * (options.kernel_size()->at(dim) - 1);
}

template <size_t Dims>
std::string unless_all(int64_t usual, std::string_view name, const ExpandingArray<Dims>& sizes) {
  return *sizes == *ExpandingArray<Dims>(usual) ? "" : str(", ", name, "=", sizes);
}

std::string describe_both(const auto& options, const std::string& padding,
                          const std::string& output_padding) {
  return str(options.in_channels(), ", ", options.out_channels(), ", kernel_size=", options.kernel_size(),
             ", stride=", options.stride(), padding, unless_all(1, "dilation", options.dilation()),
             output_padding, options.groups() == 1 ? "" : str(", groups=", options.groups()),
             options.bias() ? "" : ", bias=false",
             options.padding_mode() == kZeros ? "" : str(", padding_mode=", options.padding_mode()));
}

}  // namespace

template <size_t Dims>
std::string ConvOptions<Dims>::describe() const {
  return describe_both(
      *this,
      padding_.rule ? str(", padding='", *padding_.rule, "'") : unless_all<Dims>(0, "padding", padding_), "");
}

template <size_t Dims>
std::string ConvTransposeOptions<Dims>::describe() const {
  return describe_both(*this, unless_all(0, "padding", padding_),
                       unless_all(0, "output_padding", output_padding_));
}

template struct ConvOptions<1>;
template struct ConvOptions<2>;
template struct ConvOptions<3>;
template struct ConvTransposeOptions<1>;
template struct ConvTransposeOptions<2>;
template struct ConvTransposeOptions<3>;

namespace functional {

Tensor conv1d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<1>& options) {
  return convolve(input, weight, options.bias(), options.padding(), options);
}
Tensor conv2d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<2>& options) {
  return convolve(input, weight, options.bias(), options.padding(), options);
}
Tensor conv3d(const Tensor& input, const Tensor& weight, const ConvFuncOptions<3>& options) {
  return convolve(input, weight, options.bias(), options.padding(), options);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<1>& options) {
  return convolve_transposed(input, weight, options.bias(), options.output_padding(), options);
}
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<2>& options) {
  return convolve_transposed(input, weight, options.bias(), options.output_padding(), options);
}
Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const ConvTransposeFuncOptions<3>& options) {
  return convolve_transposed(input, weight, options.bias(), options.output_padding(), options);
}

}  // namespace functional

namespace detail {

template <size_t Dims>
void Convolution<Dims>::reset() {
  adopt_weights(*this, fresh(this->options));
}

template <size_t Dims>
void Convolution<Dims>::reset_parameters() {
  refill(*this, fresh(this->options));
}

template <size_t Dims>
Tensor Convolution<Dims>::forward(const Tensor& input) const {
  const eagre::CellGuard cell = this->open_cell();
  const ConvOptions<Dims>& given = this->options;
  if (given.padding_mode() == kZeros) return convolve(input, weight, bias, given.padding(), given);
  std::vector<int64_t> border;
  for (size_t dim = Dims; dim-- > 0;) {
    const int64_t total = given.padding().rule == kSame ? reach(given, dim) : 2 * given.padding()->at(dim);
    border.insert(border.end(), {total / 2, total - total / 2});
  }
  return convolve<Dims>(eagre::pad(input, border, given.padding_mode().name), weight, bias, 0, given);
}

template <size_t Dims>
void TransposedConvolution<Dims>::reset() {
  adopt_weights(*this, fresh(this->options));
}

template <size_t Dims>
void TransposedConvolution<Dims>::reset_parameters() {
  refill(*this, fresh(this->options));
}

template <size_t Dims>
Tensor TransposedConvolution<Dims>::forward(const Tensor& input,
                                            const optional<IntArrayRef>& output_size) const {
  const eagre::CellGuard cell = this->open_cell();
  const ConvTransposeOptions<Dims>& given = this->options;
  ExpandingArray<Dims> extra = given.output_padding();
  if (output_size && output_size->size() != Dims && output_size->size() != Dims + 2)
    fail("ConvTranspose", "expected an output_size of ", Dims, " or ", Dims + 2, " dims, got ", *output_size);
  for (size_t dim = 0; output_size && dim < Dims; ++dim) {
    const int64_t steps = input.size(-static_cast<int64_t>(Dims - dim)) - 1;
    const int64_t least =
        steps * given.stride()->at(dim) - 2 * given.padding()->at(dim) + reach(given, dim) + 1;
    extra->at(dim) = (*output_size)[output_size->size() - Dims + dim] - least;
  }
  return convolve_transposed(input, weight, bias, extra, given);
}

template struct Convolution<1>;
template struct Convolution<2>;
template struct Convolution<3>;
template struct TransposedConvolution<1>;
template struct TransposedConvolution<2>;
template struct TransposedConvolution<3>;

}  // namespace detail
}  // namespace torch::nn
