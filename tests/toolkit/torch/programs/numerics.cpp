// Complex numbers, Fourier transforms, linear algebra and statistics.
#include "toolkit/torch/program.hpp"

namespace programs::numerics {

void signals(Run& run) {
  const Tensor x = wave({2, 16}).requires_grad_(), window = torch::hann_window(8);
  const Tensor filter = torch::polar(wave({9}) + 2, wave({9}, 1));
  run.differentiate("filtered", torch::fft::irfft(torch::fft::rfft(x) * filter, 16), {x});
  run.show("shifted",
           torch::view_as_real(torch::fft::fftshift(torch::fft::fft2(x.to(torch::kComplexFloat)))));
  const Tensor spectra = torch::stft(x, 8, 2, 8, window, true, "reflect", false, true, true);
  run.differentiate("stft", spectra.abs(), {x});
  run.show("istft", torch::istft(spectra, 8, 2, 8, window));
  run.show("special", torch::special::ndtr(x) + torch::sinc(x));
}

void matrices(Run& run) {
  const Tensor a = wave({3, 3}).requires_grad_(), b = wave({3, 2}, 1);
  const auto positive = [&] { return a.mm(a.t()) + torch::eye(3); };
  run.differentiate("solve", torch::linalg_solve(positive(), b), {a});
  run.differentiate("cholesky", torch::cholesky_solve(b, torch::linalg_cholesky(positive())), {a});
  run.differentiate("eigenvalues", torch::linalg_eigvalsh(positive()), {a});
  run.differentiate("exponential", torch::matrix_exp(a), {a});
  const auto [u, s, v] = torch::svd(b);
  run.show("svd", u.mm(s.square().diag()).mm(v.t()));
  run.show("norms",
           torch::stack({torch::linalg_norm(a), torch::linalg_norm(a, 2), torch::linalg_norm(b[0], 1)}));
  run.show("norms of rows", torch::linalg_norm(a, 3, {1}, true));
  run.show("addmv", torch::addmv(a[0], b, b[1]));
}

void main(Run& run) {
  signals(run);
  matrices(run);
  const Tensor x = wave({3, 7});
  run.show("quantile", torch::quantile(x, 0.3, 1));
  run.show("covariance", torch::cov(x));
  run.show("deviation", torch::std(x, 0));
  run.show("angles", torch::rad2deg(torch::arccos(torch::fliplr(x))) * torch::greater(x, 0));
}

const Register registered{"numerics", main};

}  // namespace programs::numerics
