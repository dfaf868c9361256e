// The short-time Fourier transform and its inverse.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/fourier/fft.hpp"
#include "ops/precision.hpp"
#include "ops/shape/window.hpp"

namespace eagre {
namespace {

// Below this sum of squared windows, a sample cannot be recovered. The value is PyTorch's.
constexpr double kLeastEnvelope = 1e-11;

struct Framing {
  Framing(std::string_view op, int64_t n_fft, std::optional<int64_t> hop_length,
          std::optional<int64_t> win_length, const Tensor& given, Dtype dtype)
      : hop(hop_length.value_or(n_fft / 4)), width(win_length.value_or(n_fft)) {
    if (hop < 1 || width < 1 || width > n_fft) {
      fail(op, "expected a positive hop_length and a win_length from 1 to n_fft, got ", hop, ", ", width,
           " and ", n_fft);
    }
    if (given.defined() && given.sizes() != IntArrayRef(width))
      fail(op, "expected a window of shape [", width, "], got ", given.sizes());
    window = given.defined() ? given : ones(width, real_type_of(dtype));
    if (width < n_fft) window = constant_pad_nd(window, {(n_fft - width) / 2, (n_fft - width + 1) / 2}, 0);
  }

  int64_t hop, width;
  Tensor window;  // Of a whole frame.
};

fft::Norm norm_for(bool normalized) { return normalized ? "ortho" : "backward"; }

}  // namespace

Tensor stft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length,
            std::optional<int64_t> win_length, const Tensor& window, bool center, std::string_view pad_mode,
            bool normalized, std::optional<bool> onesided, std::optional<bool> return_complex) {
  const auto of = [&](const Tensor& signal, const Tensor& taper) {
    return stft(signal, n_fft, hop_length, win_length, taper, center, pad_mode, normalized, onesided,
                return_complex);
  };
  if (auto wide = ops::in_float32(of, self, window)) return *wide;
  if (!self.is_inexact() || self.dim() < 1 || self.dim() > 2)
    fail("stft", "expected a 1-d or 2-d floating-point or complex signal, got ", self.dtype(), " of shape ",
         self.sizes());
  const Framing framing("stft", n_fft, hop_length, win_length, window, self.dtype());
  const Tensor signal = center ? pad(self, {n_fft / 2, n_fft / 2}, pad_mode) : self;
  if (signal.size(-1) < n_fft)
    fail("stft", "a signal of ", signal.size(-1), " samples is shorter than n_fft, ", n_fft);

  const Tensor frames = unfold(signal, -1, n_fft, framing.hop);
  const bool is_complex = frames.is_complex() || framing.window.is_complex();
  const bool is_half = onesided.value_or(!is_complex);
  if (is_half && is_complex) fail("stft", "a complex signal or window has no onesided spectrum");
  const auto transformed = [&](fft::Norm norm) {
    if (is_half && framing.window.dtype() == frames.dtype())
      return ops::windowed_rfft(frames, framing.window, norm);
    const bool has_window = window.defined() || framing.width < n_fft;
    return (is_half ? fft::rfft : fft::fft)(has_window ? frames * framing.window : frames, {}, -1, norm);
  };
  const Tensor spectra = transformed(norm_for(normalized)).mT();
  return return_complex.value_or(true) ? spectra : view_as_real(spectra);
}

Tensor istft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length,
             std::optional<int64_t> win_length, const Tensor& window, bool center, bool normalized,
             std::optional<bool> onesided, std::optional<int64_t> length, bool return_complex) {
  if (auto wide = ops::in_float32(istft, self, n_fft, hop_length, win_length, window, center, normalized,
                                  onesided, length, return_complex))
    return *wide;
  if (!self.is_complex() || self.dim() < 2 || self.dim() > 3 || self.size(-1) == 0)
    fail("istft", "expected complex spectra of shape [bins, frames] or a batch of them, got ", self.dtype(),
         " of shape ", self.sizes());
  const Framing framing("istft", n_fft, hop_length, win_length, window, self.dtype());
  const bool is_half = onesided.value_or(self.size(-2) != n_fft);
  if (const int64_t bins = is_half ? n_fft / 2 + 1 : n_fft; self.size(-2) != bins)
    fail("istft", "expected ", bins, " bins for an n_fft of ", n_fft, ", got shape ", self.sizes());
  if (framing.hop > framing.width)
    fail("istft", "a hop_length of ", framing.hop, " leaves gaps between windows of ", framing.width);
  if (return_complex && is_half) fail("istft", "a onesided spectrum has no complex signal");
  if (!return_complex && framing.window.is_complex()) fail("istft", "a complex window needs return_complex");
  if (length && *length < 0) fail("istft", "the length cannot be negative, got ", *length);

  const Tensor frames = (return_complex ? fft::ifft : fft::irfft)(self.mT(), n_fft, -1, norm_for(normalized));
  const Tensor sums = ops::overlap_add(frames * framing.window, framing.hop);
  const Tensor weights =
      ops::overlap_add(expand(square(framing.window), {self.size(-1), n_fft}), framing.hop);

  const int64_t margin = center ? n_fft / 2 : 0;
  const int64_t kept = length ? std::min(*length, sums.size(-1) - margin) : sums.size(-1) - 2 * margin;
  const Tensor envelope = narrow(weights, -1, margin, kept);
  const Tensor signal =
      narrow(sums, -1, margin, kept) /
      ops::within_domain("istft", "windows whose squares add up to more than zero at every sample", envelope,
                         abs(envelope) >= kLeastEnvelope);
  return kept == length.value_or(kept) ? signal : constant_pad_nd(signal, {0, *length - kept}, 0);
}

}  // namespace eagre
