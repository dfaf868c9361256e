#include "support/op_table/plain/windows.hpp"

#include <algorithm>
#include <cmath>

namespace op_table::plain {
namespace {

// One use of a kernel element: flat positions within a channel of the input, the kernel and the output.
struct Tap {
  Int input, kernel, output;
};

// Where element `kernel` of window `output` lies along one dim of the input.
Int position(Int output, Int kernel, Window window) {
  return output * window.stride - window.padding + kernel * window.dilation;
}

Int window_count(Int size, Int kernel, Window window) {
  return (size - 1 + window.padding - position(0, kernel - 1, window)) / window.stride + 1;
}

std::vector<Tap> taps(const Shape& input, const Shape& kernel, const Shape& output, Window window) {
  std::vector<Tap> all = {{0, 0, 0}};
  for (size_t dim = 2; dim < input.size(); ++dim) {
    for (const Tap& outer : std::exchange(all, {})) {
      for (Int o = 0; o < output[dim]; ++o) {
        for (Int k = 0; k < kernel[dim]; ++k) {
          const Int i = position(o, k, window);
          if (i < 0 || i >= input[dim]) continue;
          all.push_back(
              {outer.input * input[dim] + i, outer.kernel * kernel[dim] + k, outer.output * output[dim] + o});
        }
      }
    }
  }
  return all;
}

Int channel_start(const Array& array, Int first, Int second) {
  return (first * array.size(1) + second) * (std::ssize(array.values) / (array.size(0) * array.size(1)));
}

// Calls `visit` with the flat positions of the three factors of every term of a convolution.
template <class Visit>
void for_each_term(const Array& input, const Array& weight, const Array& output, Window window, Visit visit) {
  const std::vector<Tap> all = taps(input.shape, weight.shape, output.shape, window);
  for (Int batch = 0; batch < input.size(0); ++batch) {
    for (Int filter = 0; filter < weight.size(0); ++filter) {
      const Int group = filter / (weight.size(0) / window.groups);
      for (Int channel = 0; channel < weight.size(1); ++channel) {
        const Tap start{channel_start(input, batch, group * weight.size(1) + channel),
                        channel_start(weight, filter, channel), channel_start(output, batch, filter)};
        for (const Tap& tap : all)
          visit(start.input + tap.input, start.kernel + tap.kernel, start.output + tap.output);
      }
    }
  }
}

// Replaces the lanes of one dim by `length` values of `element(lane, index)`.
Array resample(const Array& input, Int dim, Int length,
               const std::function<double(const Lane&, Int)>& element) {
  const auto resample_lane = [&](const Lane& lane) {
    Lane result(length);
    for (Int i = 0; i < length; ++i) result[i] = element(lane, i);
    return result;
  };
  return along(input, dim, resample_lane, length);
}

double clamped_at(const Lane& lane, double position) {
  return lane[std::clamp<Int>(static_cast<Int>(position), 0, std::ssize(lane) - 1)];
}

// Keys' cubic convolution kernel, with PyTorch's constant.
double cubic_weight(double distance) {
  constexpr double kSharpness = -0.75;
  if (distance <= 1) return ((kSharpness + 2) * distance - (kSharpness + 3)) * distance * distance + 1;
  return kSharpness * (((distance - 5) * distance + 8) * distance - 4);
}

}  // namespace

Array convolve(const Array& input, const Array& weight, Window window) {
  Shape shape = {input.size(0), weight.size(0)};
  for (Int dim = 2; dim < std::ssize(input.shape); ++dim)
    shape.push_back(window_count(input.size(dim), weight.size(dim), window));
  Array result(shape);
  for_each_term(input, weight, result, window,
                [&](Int i, Int k, Int o) { result.values[o] += input.values[i] * weight.values[k]; });
  return result;
}

Array convolve_transposed(const Array& input, const Array& weight, Window window, Int output_padding) {
  Shape shape = {input.size(0), weight.size(1) * window.groups};
  for (Int dim = 2; dim < std::ssize(input.shape); ++dim) {
    shape.push_back(position(input.size(dim) - 1, weight.size(dim) - 1, window) + 1 - window.padding +
                    output_padding);
  }
  Array result(shape);
  for_each_term(result, weight, input, window,
                [&](Int i, Int k, Int o) { result.values[i] += input.values[o] * weight.values[k]; });
  return result;
}

Array plus_channel_bias(const Array& input, const Array& bias) {
  Shape shape(input.shape.size() - 1, 1);
  shape[0] = bias.size(0);
  return each(std::plus<>(), input, reshaped(bias, shape));
}

// Maxima, sums and means over a box can all be taken one dim at a time.
Array pool(Array input, Int kernel, Window window, LaneReduction combine) {
  for (Int dim = 2; dim < std::ssize(input.shape); ++dim) {
    input = resample(input, dim, window_count(input.size(dim), kernel, window), [&](const Lane& lane, Int o) {
      Lane inside;
      for (Int k = 0; k < kernel; ++k) {
        if (const Int i = position(o, k, window); i >= 0 && i < std::ssize(lane)) inside.push_back(lane[i]);
      }
      return combine(inside);
    });
  }
  return input;
}

Array adaptive_pool(Array input, const Shape& output_size, LaneReduction combine) {
  Int dim = 2;
  for (const Int count : output_size) {
    input = resample(input, dim++, count, [&](const Lane& lane, Int o) {
      const Int size = std::ssize(lane);
      return combine({lane.begin() + o * size / count, lane.begin() + ((o + 1) * size + count - 1) / count});
    });
  }
  return input;
}

double linear_at(const Lane& lane, double position) {
  const double left = std::floor(position);
  return std::lerp(clamped_at(lane, left), clamped_at(lane, left + 1), position - left);
}

double cubic_at(const Lane& lane, double position) {
  return sum_over(4, [&](Int i) {
    const double neighbour = std::floor(position) + static_cast<double>(i - 1);
    return cubic_weight(std::abs(position - neighbour)) * clamped_at(lane, neighbour);
  });
}

double nearest_at(const Lane& lane, double position) { return clamped_at(lane, position + 0.5); }

Array resize(Array input, const Shape& output_size, Interpolation value_at, bool align_corners) {
  Int dim = 2;
  for (const Int count : output_size) {
    const auto from = static_cast<double>(input.size(dim));
    const auto to = static_cast<double>(count);
    input = resample(input, dim++, count, [&](const Lane& lane, Int index) {
      const auto o = static_cast<double>(index);
      return value_at(lane, align_corners ? o * (from - 1) / (to - 1) : (o + 0.5) * from / to - 0.5);
    });
  }
  return input;
}

}  // namespace op_table::plain
