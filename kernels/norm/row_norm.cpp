// Layer and RMS normalisation. A row stays in cache between its sums and its result.
#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/loop/optional_data.hpp"
#include "kernels/norm/norm.hpp"
#include "kernels/reduce/fold.hpp"
#include "kernels/reduce/sum.hpp"

#define EAGRE_SIMD_SOURCE "kernels/norm/row_norm.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"
// This needs `Vec`.
#include "kernels/norm/norm_sums.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

template <class S, class T>
HWY_INLINE void measure_row(const Norm& norm, const S* x, double inverse_width, T& mean, T& variance) {
  NormSums sums = deviation_sums(x, norm.shape.width, T{0});
  if (!norm.subtracts_mean) sums.plain = 0;
  Moments moments(sums, inverse_width, 0);
  if (norm.subtracts_mean && !moments.is_accurate()) {
    const auto centre = static_cast<T>(moments.mean);
    moments = {deviation_sums(x, norm.shape.width, centre), inverse_width, centre};
  }
  mean = static_cast<T>(moments.mean);
  variance = static_cast<T>(moments.variance);
}

template <class S, class T = core::Wide<S>>
HWY_FLATTEN void normalize_rows(S* result, const Norm& norm, const T* bias, int64_t begin, int64_t end) {
  // Measuring several rows before writing any lets their chains of additions and square roots overlap.
  constexpr int64_t kRowsTogether = 4;
  const int64_t width = norm.shape.width;
  const double inverse_width = 1 / static_cast<double>(width);
  const S* input = core::data<S>(norm.x);
  const T* weight = data_or_null<T>(norm.weight);
  T* means = core::data<T>(norm.mean);
  T* variances = core::data<T>(norm.variance);
  for (; begin < end; begin += kRowsTogether) {
    const int64_t stop = std::min(end, begin + kRowsTogether);
    T scales[kRowsTogether];
    for (int64_t row = begin; row < stop; ++row) {
      measure_row(norm, input + row * width, inverse_width, means[row], variances[row]);
      scales[row - begin] = static_cast<T>(norm.inverse_deviation(variances[row]));
    }
    for (int64_t row = begin; row < stop; ++row) {
      const T mean = means[row];
      const T scale = scales[row - begin];
      for_each_vector<T>(0, width, [=](auto lanes) EAGRE_SIMD_LAMBDA {
        Vec<T> y = (lanes.load(input + row * width) - mean) * scale;
        if (weight != nullptr) y = y * lanes.load(weight);
        lanes.store(result + row * width, bias == nullptr ? y : y + lanes.load(bias));
      });
    }
  }
}

// Also sets `weight_sums` and `bias_sums` to these rows' share of the parameters' gradients.
template <class S, class T = core::Wide<S>>
HWY_FLATTEN void differentiate_rows(const NormGradients& gradients, const Norm& norm, T* weight_sums,
                                    T* bias_sums, int64_t begin, int64_t end) {
  const int64_t width = norm.shape.width;
  const double inverse_width = 1 / static_cast<double>(width);
  const T* weight = data_or_null<T>(norm.weight);
  std::fill_n(weight_sums, width, T{0});
  std::fill_n(bias_sums, width, T{0});
  for (int64_t row = begin; row < end; ++row) {
    const S* x = core::data<S>(norm.x) + row * width;
    const S* dy = core::data<S>(gradients.dy) + row * width;
    S* dx = core::data<S>(gradients.dx) + row * width;
    const T mean = core::data<T>(norm.mean)[row];
    const auto scale = static_cast<T>(norm.inverse_deviation(core::data<T>(norm.variance)[row]));
    const auto weighted = [=](auto lanes) EAGRE_SIMD_LAMBDA {
      return weight == nullptr ? lanes.load(dy) : lanes.load(dy) * lanes.load(weight);
    };
    const NormSums sums = norm_sums<T>(width, [=](LaneSums<T>& lane_sums, auto lanes) EAGRE_SIMD_LAMBDA {
      lane_sums.add(weighted(lanes), lanes.load(x) - mean);
    });
    const auto shift = static_cast<T>(norm.subtracts_mean ? sums.plain * inverse_width : 0);
    const auto slope = static_cast<T>(sums.weighted * inverse_width * scale);
    for_each_vector<T>(0, width, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      const Vec<T> normal = (lanes.load(x) - mean) * scale;
      lanes.store(weight_sums, multiply_add(lanes.load(dy), normal, lanes.load(weight_sums)));
      lanes.store(bias_sums, lanes.load(dy) + lanes.load(bias_sums));
      lanes.store(dx, (weighted(lanes) - shift - normal * slope) * scale);
    });
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

void row_norm(const Tensor& y, const Norm& norm, const Tensor& bias) {
  core::visit_float_or_bfloat16("layer_norm", y.dtype(), [&]<class S>() {
    core::parallel_for(norm.shape.sets, core::grain_for(2 * norm.shape.width),
                       [&](int64_t begin, int64_t end) {
                         EAGRE_SIMD_BEST(normalize_rows<S>)
                         (core::data<S>(y), norm, data_or_null<core::Wide<S>>(bias), begin, end);
                       });
  });
}

void row_norm_gradient(const NormGradients& gradients, const Norm& norm) {
  const int64_t rows = norm.shape.sets;
  const int64_t width = norm.shape.width;
  const int64_t fair_share = std::max(core::ceil_div(rows, get_num_threads()), core::grain_for(3 * width));
  const int64_t block = std::min(kSumBlockRows, fair_share);
  const int64_t blocks = core::ceil_div(rows, block);
  const Tensor weight_sums = core::new_tensor({blocks, width}, norm.mean.dtype());
  const Tensor bias_sums = core::new_tensor({blocks, width}, norm.mean.dtype());
  core::visit_float_or_bfloat16("layer_norm", norm.x.dtype(), [&]<class S>() {
    using T = core::Wide<S>;
    const auto kernel = EAGRE_SIMD_BEST(differentiate_rows<S>);
    core::parallel_for(blocks, core::grain_for(3 * block * width), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        kernel(gradients, norm, core::data<T>(weight_sums) + i * width, core::data<T>(bias_sums) + i * width,
               i * block, std::min(rows, (i + 1) * block));
      }
    });
  });
  fold_middle(Fold::Sum, gradients.weight, weight_sums, 1, blocks, width);
  fold_middle(Fold::Sum, gradients.bias, bias_sums, 1, blocks, width);
}

}  // namespace eagre::kernels
#endif
