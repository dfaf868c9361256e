#include "eagre_torch/nn/pooling.hpp"

namespace torch::nn {
namespace {

template <size_t Dims>
auto largest(auto pool, const Tensor& input, const MaxPoolOptions<Dims>& options) {
  return pool(input, options.kernel_size(), options.stride(), options.padding(), options.dilation(),
              options.ceil_mode());
}

template <size_t Dims>
Tensor average(auto pool, const Tensor& input, const AvgPoolOptions<Dims>& options, auto... divisor) {
  return pool(input, options.kernel_size(), options.stride(), options.padding(), options.ceil_mode(),
              options.count_include_pad(), divisor...);
}

template <size_t Dims>
std::array<int64_t, Dims> output_sizes(const Tensor& input, const AdaptivePoolOptions<Dims>& options) {
  std::array<int64_t, Dims> sizes{};
  for (size_t dim = 0; dim < Dims; ++dim)
    sizes[dim] = options.output_size()->at(dim).value_or(input.size(-static_cast<int64_t>(Dims - dim)));
  return sizes;
}

template <size_t Dims>
Tensor unpool(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<Dims>& options) {
  const auto& wanted = options.output_size();
  if (input.dim() <= int64_t{Dims} || indices.sizes() != input.sizes())
    detail::fail("max_unpool", "expected values and indices of one shape, with channels, got ", input.sizes(),
                 " and ", indices.sizes());
  if (wanted && wanted->size() != Dims && wanted->size() != Dims + 2)
    detail::fail("max_unpool", "expected an output_size of ", Dims, " or ", Dims + 2, " dims, got ",
                 IntArrayRef(*wanted));
  const int64_t first = input.dim() - Dims;
  std::vector<int64_t> sizes = input.sizes().vec();
  for (size_t dim = 0; dim < Dims; ++dim) {
    int64_t& size = sizes[first + dim];
    size = wanted ? wanted->at(wanted->size() - Dims + dim)
                  : (size - 1) * options.stride()->at(dim) - 2 * options.padding()->at(dim) +
                        options.kernel_size()->at(dim);
  }
  return input.new_zeros(sizes)
      .flatten(first)
      .scatter(first, indices.flatten(first), input.flatten(first))
      .view(sizes);
}

}  // namespace

template <size_t Dims>
std::string AdaptivePoolOptions<Dims>::describe() const {
  std::string sizes;
  for (const optional<int64_t> size : *output_size_)
    sizes += str(sizes.empty() ? "" : ", ", size ? str(*size) : "None");
  return Dims == 1 ? "output_size=" + sizes : str("output_size=[", sizes, "]");
}

template struct AdaptivePoolOptions<1>;
template struct AdaptivePoolOptions<2>;
template struct AdaptivePoolOptions<3>;

namespace functional {

Tensor max_pool1d(const Tensor& input, const MaxPoolOptions<1>& options) {
  return largest(eagre::max_pool1d, input, options);
}
Tensor max_pool2d(const Tensor& input, const MaxPoolOptions<2>& options) {
  return largest(eagre::max_pool2d, input, options);
}
Tensor max_pool3d(const Tensor& input, const MaxPoolOptions<3>& options) {
  return largest(eagre::max_pool3d, input, options);
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& input, const MaxPoolOptions<1>& options) {
  return largest(eagre::max_pool1d_with_indices, input, options);
}
std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& input, const MaxPoolOptions<2>& options) {
  return largest(eagre::max_pool2d_with_indices, input, options);
}
std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& input, const MaxPoolOptions<3>& options) {
  return largest(eagre::max_pool3d_with_indices, input, options);
}

Tensor avg_pool1d(const Tensor& input, const AvgPoolOptions<1>& options) {
  if (options.divisor_override()) detail::fail("avg_pool1d", "divisor_override needs two or three dims");
  return average(eagre::avg_pool1d, input, options);
}
Tensor avg_pool2d(const Tensor& input, const AvgPoolOptions<2>& options) {
  return average(eagre::avg_pool2d, input, options, options.divisor_override());
}
Tensor avg_pool3d(const Tensor& input, const AvgPoolOptions<3>& options) {
  return average(eagre::avg_pool3d, input, options, options.divisor_override());
}

Tensor adaptive_avg_pool1d(const Tensor& input, const AdaptivePoolOptions<1>& options) {
  return eagre::adaptive_avg_pool1d(input, output_sizes(input, options));
}
Tensor adaptive_avg_pool2d(const Tensor& input, const AdaptivePoolOptions<2>& options) {
  return eagre::adaptive_avg_pool2d(input, output_sizes(input, options));
}
Tensor adaptive_avg_pool3d(const Tensor& input, const AdaptivePoolOptions<3>& options) {
  return eagre::adaptive_avg_pool3d(input, output_sizes(input, options));
}

Tensor adaptive_max_pool1d(const Tensor& input, const AdaptivePoolOptions<1>& options) {
  return std::get<0>(adaptive_max_pool1d_with_indices(input, options));
}
Tensor adaptive_max_pool2d(const Tensor& input, const AdaptivePoolOptions<2>& options) {
  return std::get<0>(adaptive_max_pool2d_with_indices(input, options));
}
Tensor adaptive_max_pool3d(const Tensor& input, const AdaptivePoolOptions<3>& options) {
  return std::get<0>(adaptive_max_pool3d_with_indices(input, options));
}

std::tuple<Tensor, Tensor> adaptive_max_pool1d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<1>& options) {
  return eagre::adaptive_max_pool1d(input, output_sizes(input, options));
}
std::tuple<Tensor, Tensor> adaptive_max_pool2d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<2>& options) {
  return eagre::adaptive_max_pool2d(input, output_sizes(input, options));
}
std::tuple<Tensor, Tensor> adaptive_max_pool3d_with_indices(const Tensor& input,
                                                            const AdaptivePoolOptions<3>& options) {
  return eagre::adaptive_max_pool3d(input, output_sizes(input, options));
}

Tensor max_unpool1d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<1>& options) {
  return unpool(input, indices, options);
}
Tensor max_unpool2d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<2>& options) {
  return unpool(input, indices, options);
}
Tensor max_unpool3d(const Tensor& input, const Tensor& indices, const MaxUnpoolOptions<3>& options) {
  return unpool(input, indices, options);
}

}  // namespace functional
}  // namespace torch::nn
