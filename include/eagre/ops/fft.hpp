// Discrete Fourier transforms of any length.
#pragma once

#include "eagre/tensor.hpp"

/// The lengths `n` and `s` are those of the signal, which is cut or padded with zeros to fit them.
namespace eagre::fft {

/// Which direction divides by the length: "backward", which is the default, or "forward". With "ortho", both
/// divide by its root.
using Norm = std::optional<std::string_view>;

/// The transform along one dim, and its inverse.
Tensor fft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});
Tensor ifft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});
/// The `n / 2 + 1` bins that decide the spectrum of a real signal, and the signal from those. Its length is
/// even unless `n` says otherwise.
Tensor rfft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});
Tensor irfft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});
/// The real spectrum of a Hermitian signal that is given by its first half, and the reverse.
Tensor hfft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});
Tensor ihfft(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1, Norm norm = {});

/// The same over two dims. It is the last of them that the real and Hermitian forms halve.
Tensor fft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});
Tensor ifft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});
Tensor rfft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});
Tensor irfft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});
Tensor hfft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});
Tensor ihfft2(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {-2, -1}, Norm norm = {});

/// The same over any dims: by default the last `s.size()`, or all. A length of -1 is that of the input.
Tensor fftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});
Tensor ifftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});
Tensor rfftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});
Tensor irfftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});
Tensor hfftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});
Tensor ihfftn(const Tensor& self, IntArrayRef s = {}, IntArrayRef dim = {}, Norm norm = {});

/// Moves the frequency zero to the middle of the dims named, or of all, and back.
Tensor fftshift(const Tensor& self, IntArrayRef dim = {});
Tensor ifftshift(const Tensor& self, IntArrayRef dim = {});

/// The frequency of each bin of `fft` or `rfft`, for `n` samples that lie `d` apart.
Tensor fftfreq(int64_t n, double d = 1, TensorOptions options = {});
Tensor rfftfreq(int64_t n, double d = 1, TensorOptions options = {});
inline Tensor fftfreq(int64_t n, TensorOptions options) { return fftfreq(n, 1, options); }
inline Tensor rfftfreq(int64_t n, TensorOptions options) { return rfftfreq(n, 1, options); }

}  // namespace eagre::fft
