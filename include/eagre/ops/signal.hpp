// Short-time Fourier transforms and their windows.
#pragma once

#include <concepts>

#include "eagre/tensor.hpp"

namespace eagre {

/// The spectra of overlapping frames of a `[length]` or `[batch, length]` signal, as `[..., bins, frames]`.
/// The hop is `n_fft / 4` by default, and the window is centred in the frame. With `center`, frame `t` is
/// centred on sample `t * hop_length`. Real signals are `onesided` by default. The result is complex unless
/// `return_complex` is false, which gives its `view_as_real`.
Tensor stft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length = {},
            std::optional<int64_t> win_length = {}, const Tensor& window = {}, bool center = true,
            std::string_view pad_mode = "reflect", bool normalized = false, std::optional<bool> onesided = {},
            std::optional<bool> return_complex = {});
/// libtorch's older form, which does not centre.
Tensor stft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length,
            std::optional<int64_t> win_length, const Tensor& window, bool normalized,
            std::same_as<bool> auto onesided, std::optional<bool> return_complex = {}) {
  return stft(self, n_fft, hop_length, win_length, window, false, "constant", normalized, onesided,
              return_complex);
}

/// The signal whose `stft` is nearest to `self`. Some window must be non-zero at each of its samples.
Tensor istft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length = {},
             std::optional<int64_t> win_length = {}, const Tensor& window = {}, bool center = true,
             bool normalized = false, std::optional<bool> onesided = {}, std::optional<int64_t> length = {},
             bool return_complex = false);

/// Windows. A `periodic` one, which is the default, is the symmetric one of a sample more, without its last.
Tensor hamming_window(int64_t window_length, bool periodic, double alpha, double beta,
                      TensorOptions options = {});
Tensor kaiser_window(int64_t window_length, bool periodic, double beta, TensorOptions options = {});
Tensor hann_window(int64_t window_length, bool periodic = true, TensorOptions options = {});
Tensor hamming_window(int64_t window_length, bool periodic = true, TensorOptions options = {});
Tensor blackman_window(int64_t window_length, bool periodic = true, TensorOptions options = {});
Tensor bartlett_window(int64_t window_length, bool periodic = true, TensorOptions options = {});
Tensor kaiser_window(int64_t window_length, bool periodic = true, TensorOptions options = {});
inline Tensor hann_window(int64_t window_length, TensorOptions options) {
  return hann_window(window_length, true, options);
}
inline Tensor hamming_window(int64_t window_length, TensorOptions options) {
  return hamming_window(window_length, true, options);
}
inline Tensor blackman_window(int64_t window_length, TensorOptions options) {
  return blackman_window(window_length, true, options);
}
inline Tensor bartlett_window(int64_t window_length, TensorOptions options) {
  return bartlett_window(window_length, true, options);
}
inline Tensor kaiser_window(int64_t window_length, TensorOptions options) {
  return kaiser_window(window_length, true, options);
}

}  // namespace eagre
