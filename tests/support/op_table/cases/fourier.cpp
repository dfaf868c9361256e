#include <numbers>

#include "support/op_table/cases/mixed.hpp"

namespace op_table {
namespace {

using std::numbers::pi;

// Bin `k` of the transform of `length` samples. That of the inverse is bin `-k`.
Z bin(Int length, Int k, const std::function<Z(Int)>& sample) {
  Z sum = 0;
  for (Int j = 0; j < length; ++j) sum += sample(j) * std::polar(1.0, -2 * pi * (j * k % length) / length);
  return sum;
}

// The whole of a row whose first half has these parts.
std::function<Z(Int)> hermitian(Ref a, Ref b, Int row, Int length) {
  return [&a, &b, row, length](Int j) {
    return 2 * j <= length ? Z(a(row, j), b(row, j)) : Z(a(row, length - j), -b(row, length - j));
  };
}

Array windowed(Ref x, double (*window)(double)) {
  return generate({x.size(0)}, [&](Int i) { return x(i) * window(static_cast<double>(i) / x.size(0)); });
}

double bessel(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = 0;
  for (int k = 1; k <= 80; ++k) {
    sum += term;
    term *= x * x / (4 * k * (k + order));
  }
  return sum;
}

}  // namespace

Cases fourier_cases() {
  return {
      {"fft",
       {real({kN, kK}), real({kN, kK})},
       [](In a, In b) { return mixed(fft::fft(complex(a, b))); },
       [](Ref a, Ref b) {
         return generate({a.size(0), a.size(1)}, [&](Int i, Int k) {
           return mixed(bin(a.size(1), k, [&](Int j) { return Z(a(i, j), b(i, j)); }));
         });
       }},
      {"ifft of columns with a large prime factor",
       {real({kM, 2})},
       [](In a) { return mixed(fft::ifft(a, {}, 0, "ortho")); },
       [](Ref a) {
         return generate({a.size(0), 2}, [&](Int k, Int i) {
           return mixed(bin(a.size(0), -k, [&](Int j) { return a(j, i); })) / std::sqrt(a.size(0));
         });
       }},
      {"rfft cut or padded",
       {real({kN, kK})},
       [](In a) { return mixed(fft::rfft(a, 20)); },
       [](Ref a) {
         return generate({a.size(0), 11}, [&](Int i, Int k) {
           return mixed(bin(20, k, [&](Int j) { return j < a.size(1) ? a(i, j) : 0; }));
         });
       }},
      {"ihfft of one signal",
       {real({kM})},
       [](In a) { return mixed(fft::ihfft(a)); },
       [](Ref a) {
         return generate({a.size(0) / 2 + 1}, [&](Int k) {
           return mixed(bin(a.size(0), -k, [&](Int j) { return a(j); })) / a.size(0);
         });
       }},
      {"irfft",
       {real({kN, 5}), real({kN, 5})},
       [](In a, In b) { return fft::irfft(complex(a, b)); },
       [](Ref a, Ref b) {
         return generate({a.size(0), 8},
                         [&](Int i, Int k) { return bin(8, -k, hermitian(a, b, i, 8)).real() / 8; });
       }},
      {"hfft of odd length",
       {real({kN, 5}), real({kN, 5})},
       [](In a, In b) { return fft::hfft(complex(a, b), 9); },
       [](Ref a, Ref b) {
         return generate({a.size(0), 9},
                         [&](Int i, Int k) { return bin(9, k, hermitian(a, b, i, 9)).real(); });
       }},
      {"fft2",
       {real({kN, 2, 3}), real({kN, 2, 3})},
       [](In a, In b) { return mixed(fft::fft2(complex(a, b))); },
       [](Ref a, Ref b) {
         return generate({a.size(0), 2, 3}, [&](Int i, Int p, Int q) {
           return mixed(
               bin(2, p, [&](Int j) { return bin(3, q, [&](Int k) { return Z(a(i, j, k), b(i, j, k)); }); }));
         });
       }},
      {"rfftn",
       {real({3, kN, 4})},
       [](In a) {
         return mixed(fft::rfftn(a, {}, {2, 0}, "forward"));
       },
       [](Ref a) {
         return generate({2, a.size(1), 4}, [&](Int p, Int i, Int q) {
           return mixed(bin(3, p, [&](Int j) { return bin(4, q, [&](Int k) { return a(j, i, k); }); })) / 12;
         });
       }},
      {"irfft2 and hfftn undo their inverses",
       {real({kN, 3, 4})},
       [](In a) {
         return fft::irfft2(fft::rfft2(a)) + fft::hfftn(fft::ihfftn(a, {3, 4}), {3, 4});
       },
       [](double a) { return 2 * a; }},
      {"fftshift",
       {real()},
       [](In a) { return fft::fftshift(a, 1) * fft::fftshift(fft::fftfreq(a.size(1), 0.5, a.dtype())); },
       [](Ref a) {
         const Int n = a.size(1), half = n / 2;
         return generate({a.size(0), n},
                         [&](Int i, Int j) { return a(i, (j + n - half) % n) * 2 * (j - half) / n; });
       }},
      {"stft",
       {real({kN, 9}), positive({4})},
       [](In x, In window) { return mixed(stft(x, 4, 2, 4, window)); },
       [](Ref x, Ref window) {
         const auto reflected = [](Int j) { return j > 8 ? 16 - j : std::abs(j); };
         return generate({x.size(0), 3, 5}, [&](Int i, Int k, Int frame) {
           return mixed(bin(4, k, [&](Int j) { return window(j) * x(i, reflected(2 * frame + j - 2)); }));
         });
       }},
      {"istft",
       {real({kN, 3, 4}), real({kN, 3, 4}), positive({4})},
       [](In a, In b, In window) { return istft(complex(a, b), 4, 2, 4, window); },
       [](Ref a, Ref b, Ref window) {
         return generate({a.size(0), 6}, [&](Int i, Int sample) {
           double sum = 0, weight = 0;
           for (Int frame = sample / 2; frame < sample / 2 + 2; ++frame) {
             const Int j = sample + 2 - 2 * frame;
             const auto spectrum = [&](Int k) {
               return k < 3 ? Z(a(i, k, frame), b(i, k, frame)) : Z(a(i, 1, frame), -b(i, 1, frame));
             };
             sum += window(j) * bin(4, -j, spectrum).real() / 4;
             weight += window(j) * window(j);
           }
           return sum / weight;
         });
       }},
      {"hann_window",
       {real({kM})},
       [](In x) { return x * hann_window(x.size(0), x.dtype()); },
       [](Ref x) { return windowed(x, [](double t) { return 0.5 - 0.5 * std::cos(2 * pi * t); }); }},
      {"hamming_window",
       {real({kM})},
       [](In x) { return x * hamming_window(x.size(0), x.dtype()); },
       [](Ref x) { return windowed(x, [](double t) { return 0.54 - 0.46 * std::cos(2 * pi * t); }); }},
      {"blackman_window",
       {real({kM})},
       [](In x) { return x * blackman_window(x.size(0), x.dtype()); },
       [](Ref x) {
         return windowed(
             x, [](double t) { return 0.42 - 0.5 * std::cos(2 * pi * t) + 0.08 * std::cos(4 * pi * t); });
       }},
      {"bartlett_window",
       {real({kM})},
       [](In x) { return x * bartlett_window(x.size(0), x.dtype()); },
       [](Ref x) { return windowed(x, [](double t) { return 2 * std::min(t, 1 - t); }); }},
      {"kaiser_window",
       {real({kM})},
       [](In x) { return x * kaiser_window(x.size(0), x.dtype()); },
       [](Ref x) {
         return windowed(x, [](double t) { return bessel(0, 24 * std::sqrt(t * (1 - t))) / bessel(0, 12); });
       }},
      {"i0",
       {between(-26, 31)},
       [](In x) { return log(i0(x)); },
       [](double x) { return std::log(bessel(0, x)); }},
      {"special_i1",
       {between(-26, 31)},
       [](In x) { return special_i1(x) * exp(-abs(x)); },
       [](double x) { return bessel(1, x) * std::exp(-std::abs(x)); }},
  };
}

}  // namespace op_table
