// Batch, instance and group normalisation: one pass sums each channel, and one maps it.
#include "core/dispatch.hpp"
#include "kernels/loop/optional_data.hpp"
#include "kernels/norm/channel_passes.hpp"
#include "kernels/norm/norm.hpp"

namespace eagre::kernels {
namespace {

using core::data;

template <class T>
double value_or(const T* optional, int64_t index, double absent) {
  return optional == nullptr ? absent : optional[index];
}

// The mean of each channel's group, for each set.
template <class T>
std::vector<T> channel_means(const Norm& norm) {
  std::vector<T> means(norm.shape.sets * norm.shape.channels());
  for (int64_t group = 0; group < norm.shape.sets * norm.shape.groups; ++group)
    std::fill_n(&means[group * norm.shape.width], norm.shape.width, data<T>(norm.mean)[group]);
  return means;
}

// Sets the statistics from sums about `centres`. Those that lay too far from their mean are moved there, and
// the result says whether none did.
template <class S, class T = core::Wide<S>>
bool measure_about(std::vector<T>& centres, const Norm& norm, const ChannelLayout& layout) {
  const int64_t width = norm.shape.width;
  const std::vector<NormSums> sums = channel_sums<S>(layout, data<S>(norm.x), centres.data(), nullptr);
  const double inverse_count = 1 / static_cast<double>(norm.shape.population());
  bool is_accurate = true;
  for (int64_t group = 0; group < norm.shape.sets * norm.shape.groups; ++group) {
    NormSums total;
    for (int64_t i = 0; i < width; ++i) total += sums[group * width + i];
    const Moments moments(total, inverse_count, centres[group * width]);
    data<T>(norm.mean)[group] = static_cast<T>(moments.mean);
    data<T>(norm.variance)[group] = static_cast<T>(moments.variance);
    if (moments.is_accurate()) continue;
    std::fill_n(&centres[group * width], width, static_cast<T>(moments.mean));
    is_accurate = false;
  }
  return is_accurate;
}

template <class S, class T = core::Wide<S>>
void normalize_channels(const Tensor& y, const Norm& norm, const T* bias) {
  const NormShape& shape = norm.shape;
  const ChannelLayout layout(norm.x, shape.sets);
  std::vector<T> centres(shape.sets * shape.channels());
  if (!measure_about<S>(centres, norm, layout)) measure_about<S>(centres, norm, layout);

  centres = channel_means<T>(norm);
  std::vector<T> scales(centres.size());
  std::vector<T> shifts(centres.size());
  const T* weight = data_or_null<T>(norm.weight);
  for (int64_t group = 0; group < shape.sets * shape.groups; ++group) {
    const double scale = norm.inverse_deviation(data<T>(norm.variance)[group]);
    const int64_t first_channel = group % shape.groups * shape.width;
    for (int64_t i = 0; i < shape.width; ++i) {
      scales[group * shape.width + i] = static_cast<T>(scale * value_or(weight, first_channel + i, 1));
      shifts[group * shape.width + i] = static_cast<T>(value_or(bias, first_channel + i, 0));
    }
  }
  map_channels<S>(data<S>(y), layout, {data<S>(norm.x), centres.data(), scales.data(), shifts.data()});
}

// With g = dy * weight and n the normalised input, dx = (g - mean(g) - n * mean(g * n)) / deviation.
template <class S, class T = core::Wide<S>>
void differentiate_channels(const NormGradients& gradients, const Norm& norm) {
  const NormShape& shape = norm.shape;
  const ChannelLayout layout(norm.x, shape.sets);
  const T* weight = data_or_null<T>(norm.weight);
  const std::vector<T> means = channel_means<T>(norm);
  const std::vector<NormSums> sums =
      channel_sums(layout, data<S>(norm.x), means.data(), data<S>(gradients.dy));

  std::vector<T> dy_scales(means.size());
  std::vector<T> slopes(means.size());
  std::vector<T> shifts(means.size());
  std::vector<NormSums> parameter_sums(shape.channels());
  const double inverse_count = 1 / static_cast<double>(shape.population());
  for (int64_t group = 0; group < shape.sets * shape.groups; ++group) {
    const double scale = norm.inverse_deviation(data<T>(norm.variance)[group]);
    const int64_t first = group * shape.width;
    const int64_t first_channel = group % shape.groups * shape.width;
    NormSums total;
    for (int64_t i = 0; i < shape.width; ++i) {
      const auto [plain, weighted] = sums[first + i];
      const double factor = scale * value_or(weight, first_channel + i, 1);
      total += {plain * factor, weighted * factor};
      parameter_sums[first_channel + i] += {plain, weighted * scale};
      dy_scales[first + i] = static_cast<T>(factor);
    }
    std::fill_n(&slopes[first], shape.width, static_cast<T>(-total.weighted * inverse_count * scale * scale));
    std::fill_n(&shifts[first], shape.width, static_cast<T>(-total.plain * inverse_count));
  }
  for (int64_t channel = 0; channel < shape.channels(); ++channel) {
    data<T>(gradients.weight)[channel] = static_cast<T>(parameter_sums[channel].weighted);
    data<T>(gradients.bias)[channel] = static_cast<T>(parameter_sums[channel].plain);
  }
  map_channels<S>(
      data<S>(gradients.dx), layout,
      {data<S>(norm.x), means.data(), slopes.data(), shifts.data(), data<S>(gradients.dy), dy_scales.data()});
}

}  // namespace

void channel_norm(const Tensor& y, const Norm& norm, const Tensor& bias) {
  core::visit_float_or_bfloat16("batch_norm", y.dtype(), [&]<class S>() {
    normalize_channels<S>(y, norm, data_or_null<core::Wide<S>>(bias));
  });
}

void channel_norm_gradient(const NormGradients& gradients, const Norm& norm) {
  core::visit_float_or_bfloat16("batch_norm", norm.x.dtype(),
                                [&]<class S>() { differentiate_channels<S>(gradients, norm); });
}

}  // namespace eagre::kernels
