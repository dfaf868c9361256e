// Eigen's mixed-radix transform, on as many signals at once as fill a vector register.
#include "kernels/fourier/fourier.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <vector>

#include "core/dispatch.hpp"
#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/fourier/fourier.cpp"
#include "kernels/simd/simd.hpp"
// These follow `simd.hpp`, which chooses the instruction set.
#include "kernels/fourier/library.hpp"
#include "kernels/fourier/signals.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Eigen's time grows with each prime factor of the length. Beyond this one, a convolution is faster.
constexpr int64_t kLargestRadix = 23;
// Wider packs would only crowd the caches.
constexpr int kVectorBytes = HWY_TARGET <= HWY_AVX2 ? 32 : 16;

inline bool has_small_factors(int64_t length) {
  for (int64_t factor = 2; factor <= kLargestRadix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// Unscaled transforms of one length and direction.
template <class P>
class Plan {
 public:
  using Z = std::complex<P>;

  Plan(int64_t length, bool is_inverse) : length_(static_cast<int>(length)), is_inverse_(is_inverse) {
    // Eigen fails on a single sample.
    if (length == 1 || !has_small_factors(length)) make_chirp();
  }

  void run(Z* output, const Z* input) {
    if (!chirp_.empty())
      return convolve([&](int i) { return input[i]; }, [&](int i, const Z& z) { output[i] = z; });
    is_inverse_ ? library_.inv(output, input, length_) : library_.fwd(output, input, length_);
  }

  void run(Z* bins, const P* signal) {
    if (chirp_.empty()) return library_.fwd(bins, signal, length_);
    convolve([&](int i) { return Z(signal[i], 0); }, [&](int i, const Z& z) { bins[i] = z; });
  }

  void run(P* signal, const Z* bins) {
    if (chirp_.empty()) return library_.inv(signal, bins, length_);
    convolve([&](int i) { return 2 * i > length_ ? conj(bins[length_ - i]) : bins[i]; },
             [&](int i, const Z& z) { signal[i] = z.real(); });
  }

 private:
  // Bluestein's method: since `2 j k = j^2 + k^2 - (k - j)^2`, the transform is a convolution with a chirp,
  // which may be padded to a power of two.
  void make_chirp() {
    const auto padded = static_cast<int>(std::bit_ceil(2U * length_));
    signal_.assign(padded, Z(0, 0));
    spectrum_.resize(padded);
    filter_.resize(padded);
    for (int64_t i = 0; i < length_; ++i) {
      const double angle = std::numbers::pi * static_cast<double>(i * i % (2 * length_)) / length_;
      chirp_.emplace_back(std::cos(angle), is_inverse_ ? std::sin(angle) : -std::sin(angle));
      signal_[i] = signal_[(padded - i) % padded] = conj(chirp_.back()) * P(1.0 / padded);
    }
    library_.fwd(filter_.data(), signal_.data(), padded);
  }

  template <class Read, class Write>
  void convolve(const Read& read, const Write& write) {
    if (length_ == 1) return write(0, read(0));
    const auto padded = static_cast<int>(signal_.size());
    for (int i = 0; i < padded; ++i) signal_[i] = i < length_ ? read(i) * chirp_[i] : Z(0, 0);
    library_.fwd(spectrum_.data(), signal_.data(), padded);
    for (int i = 0; i < padded; ++i) spectrum_[i] *= filter_[i];
    library_.inv(signal_.data(), spectrum_.data(), padded);
    for (int i = 0; i < length_; ++i) write(i, signal_[i] * chirp_[i]);
  }

  int length_;
  bool is_inverse_;
  Library<P> library_;
  std::vector<Z> chirp_, filter_, signal_, spectrum_;
};

// Weighs the half spectrum of a real signal, whose unpaired bins are real.
template <class P>
void settle_bins(std::complex<P>* bins, const Transform& transform) {
  bins[0].imag(0);
  if (transform.length % 2 == 0) bins[transform.length / 2].imag(0);
  if (transform.paired_scale == 1) return;
  for (int64_t bin = 1; 2 * bin < transform.length; ++bin) bins[bin] *= P(transform.paired_scale);
}

template <class P>
void apply_window(P* signal, const Transform& transform) {
  if (!transform.window.defined()) return;
  const auto* const weights = core::data<typename P::Element>(transform.window);
  for (int64_t i = 0, length = transform.length; i < length; ++i) signal[i] *= weights[i];
}

template <class P>
void transform_range(const Tensor& output, const Tensor& input, const Transform& transform, int64_t begin,
                     int64_t end) {
  using Z = std::complex<P>;
  Plan<P> plan(transform.length, transform.is_inverse);
  const Signals<P> sources(input, transform.dim), results(output, transform.dim);
  const bool are_runs = sources.are_runs() && results.are_runs();
  const int64_t packs = are_runs ? 1 : std::min(Group<P>::kMostPacks, core::ceil_div(end - begin, P::kCount));
  // Packs that are a power of two apart would compete for a few sets of the cache.
  const int64_t room = transform.length + 2;
  const core::Scratch<Z> memory((packs + 1) * room);
  for (int64_t first = begin; first < end; first += packs * P::kCount) {
    // Each result takes the place of the pack before its source.
    const Group<P> from{memory.data() + room, room, first, std::min(first + packs * P::kCount, end)};
    const Group<P> to{memory.data(), room, first, from.end};
    sources.move(from, Reading<P>{});
    for (int64_t pack = 0; pack < from.packs(); ++pack) {
      if (!input.is_complex()) {
        apply_window(from.numbers(pack), transform);
        plan.run(to.pairs(pack), from.numbers(pack));
        settle_bins(to.pairs(pack), transform);
      } else if (!output.is_complex()) {
        settle_bins(from.pairs(pack), transform);
        plan.run(to.numbers(pack), from.pairs(pack));
        apply_window(to.numbers(pack), transform);
      } else {
        plan.run(to.pairs(pack), from.pairs(pack));
      }
    }
    results.move(to, Writing<P>{transform.scale});
  }
}

template <class T, int Count = kVectorBytes / sizeof(T)>
void transform_all(const Tensor& output, const Tensor& input, const Transform& transform, int64_t count) {
  core::parallel_for(core::ceil_div(count, Count), core::grain_for(2 * Count * transform.length),
                     [&](int64_t begin, int64_t end) {
                       transform_range<Pack<T, Count>>(output, input, transform, begin * Count,
                                                       std::min(end * Count, count));
                     });
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

void fourier_transform(const Tensor& output, const Tensor& input, const Transform& transform) {
  // Packs of longer signals would take hundreds of megabytes for each thread.
  constexpr int64_t kLongestPacked = 1 << 20;
  const int64_t count = input.numel() / input.size(transform.dim);
  core::visit_float("fft", real_type_of(input.dtype()), [&]<class T>() {
    const auto run =
        count == 1 || transform.length > kLongestPacked
            ? &HWY_NAMESPACE::transform_all<T, 1>
            : best_version(&HWY_NAMESPACE::transform_all<T>, HWY_CHOOSE_AVX2(transform_all<T>), nullptr);
    run(output, input, transform, count);
  });
}

}  // namespace eagre::kernels
#endif
