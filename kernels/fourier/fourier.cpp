// Eigen's mixed-radix transform, on as many signals at once as fill a vector register.
#include "kernels/fourier/fourier.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "core/dispatch.hpp"
#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/fourier/pack.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

// Eigen's time grows with each prime factor of the length. Beyond this one, a convolution is faster.
constexpr int64_t kLargestRadix = 23;
// The width of the vectors that every processor has.
constexpr int kVectorBytes = 16;

bool has_small_factors(int64_t length) {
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
    if (!chirp_.empty()) return convolve([&](int i) { return input[i]; }, [&](int i, Z z) { output[i] = z; });
    is_inverse_ ? library_.inv(output, input, length_) : library_.fwd(output, input, length_);
  }

  void run(Z* bins, const P* signal) {
    if (chirp_.empty()) return library_.fwd(bins, signal, length_);
    convolve([&](int i) { return Z(signal[i], 0); }, [&](int i, Z z) { bins[i] = z; });
  }

  void run(P* signal, const Z* bins) {
    if (chirp_.empty()) return library_.inv(signal, bins, length_);
    convolve([&](int i) { return 2 * i > length_ ? conj(bins[length_ - i]) : bins[i]; },
             [&](int i, Z z) { signal[i] = z.real(); });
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
  Eigen::default_fft_impl<P> library_;
  std::vector<Z> chirp_, filter_, signal_, spectrum_;
};

// Neighbouring signals that are transformed together, as a few packs with `room` for pairs in each.
template <class P>
struct Group {
  // Those of so many packs fill two cache lines.
  static constexpr int64_t kMostPacks = 4;

  P* numbers(int64_t pack) const { return reinterpret_cast<P*>(pairs(pack)); }
  std::complex<P>* pairs(int64_t pack) const { return memory + pack * room; }
  int64_t packs() const { return core::ceil_div(end - first, P::kCount); }

  std::complex<P>* memory;
  int64_t room, first, end;
};

// The signals of a tensor, each a run of real numbers or of pairs.
template <class P>
class Signals {
 public:
  using T = typename P::Element;

  Signals(const Tensor& tensor, int64_t dim)
      : header_(impl(tensor)),
        dim_(dim),
        parts_(tensor.is_complex() ? 2 : 1),
        length_(header_.sizes[dim]),
        step_(header_.strides[dim] * parts_) {}

  bool are_runs() const { return step_ == parts_; }

  // If the signals do not fill the last pack, the last of them is repeated.
  void read(const Group<P>& group) const {
    walk(
        group,
        [](P* packs, const Starts& starts, int64_t offset) {
          Square square;
          for (int i = 0; i < P::kCount; ++i) std::memcpy(&square[i].lanes, starts[i] + offset, sizeof(P));
          transpose_lanes(square);
          for (int i = 0; i < P::kCount; ++i) packs[i] = square[i];
        },
        [](P& to, const Starts& starts, int64_t offset) {
          P pack(0);
          for (int lane = 0; lane < P::kCount; ++lane) pack.lanes[lane] = starts[lane][offset];
          to = pack;
        });
  }

  void write(const Group<P>& group, P scale) const {
    walk(
        group,
        [scale](const P* packs, const Starts& starts, int64_t offset) {
          Square square;
          for (int i = 0; i < P::kCount; ++i) square[i] = packs[i] * scale;
          transpose_lanes(square);
          for (int i = 0; i < P::kCount; ++i) std::memcpy(starts[i] + offset, &square[i].lanes, sizeof(P));
        },
        [scale](P from, const Starts& starts, int64_t offset) {
          const P pack = from * scale;
          for (int lane = 0; lane < P::kCount; ++lane) starts[lane][offset] = pack.lanes[lane];
        });
  }

 private:
  using Starts = std::array<T*, P::kCount>;
  using Square = std::array<P, P::kCount>;

  Starts starts_from(int64_t first, int64_t end) const {
    Starts starts{};
    for (int lane = 0; lane < P::kCount; ++lane) {
      starts[lane] = header_.data_as<T>();
      int64_t rest = std::min(first + lane, end - 1);
      for (int64_t dim = header_.rank() - 1; rest > 0; --dim) {
        if (dim == dim_) continue;
        starts[lane] += rest % header_.sizes[dim] * header_.strides[dim] * parts_;
        rest /= header_.sizes[dim];
      }
    }
    return starts;
  }

  // Runs move in squares, a vector of each at a time. Other signals move side by side, a number at a time.
  template <class MoveSquare, class MoveNumber>
  void walk(const Group<P> group, const MoveSquare& move_square, const MoveNumber& move_number) const {
    const int64_t packs = group.packs(), parts = parts_, step = step_, count = length_ * parts;
    const int64_t in_squares = are_runs() ? count / P::kCount * P::kCount : 0;
    std::array<Starts, Group<P>::kMostPacks> starts{};
    for (int64_t pack = 0; pack < packs; ++pack) {
      const Starts own = starts[pack] = starts_from(group.first + pack * P::kCount, group.end);
      for (int64_t i = 0; i < in_squares; i += P::kCount) move_square(group.numbers(pack) + i, own, i);
    }
    for (int64_t i = in_squares / parts; i * parts < count; ++i) {
      for (int64_t pack = 0; pack < packs; ++pack) {
        P* const numbers = group.numbers(pack) + i * parts;
        move_number(numbers[0], starts[pack], i * step);
        if (parts == 2) move_number(numbers[1], starts[pack], i * step + 1);
      }
    }
  }

  const core::TensorImpl& header_;
  int64_t dim_, parts_, length_, step_;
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
void transform_range(const Tensor& output, const Tensor& input, const Transform& transform, int64_t begin,
                     int64_t end) {
  using Z = std::complex<P>;
  Plan<P> plan(transform.length, transform.is_inverse);
  const Signals<P> sources(input, transform.dim), results(output, transform.dim);
  const bool are_runs = sources.are_runs() && results.are_runs();
  const int64_t packs = are_runs ? 1 : std::min(Group<P>::kMostPacks, core::ceil_div(end - begin, P::kCount));
  // Packs that are a power of two apart would compete for a few sets of the cache.
  const int64_t room = transform.length + 2;
  const core::Scratch<Z> memory(2 * packs * room);
  for (int64_t first = begin; first < end; first += packs * P::kCount) {
    const Group<P> from{memory.data(), room, first, std::min(first + packs * P::kCount, end)};
    const Group<P> to{memory.data() + packs * room, room, first, from.end};
    sources.read(from);
    for (int64_t pack = 0; pack < from.packs(); ++pack) {
      if (!input.is_complex()) {
        plan.run(to.pairs(pack), from.numbers(pack));
        settle_bins(to.pairs(pack), transform);
      } else if (!output.is_complex()) {
        settle_bins(from.pairs(pack), transform);
        plan.run(to.numbers(pack), from.pairs(pack));
      } else {
        plan.run(to.pairs(pack), from.pairs(pack));
      }
    }
    results.write(to, transform.scale);
  }
}

}  // namespace

void fourier_transform(const Tensor& output, const Tensor& input, const Transform& transform) {
  const int64_t count = impl(input).numel / impl(input).sizes[transform.dim];
  core::visit_float("fft", real_type_of(input.dtype()), [&]<class T>() {
    // A long signal that is alone would only take more memory in a pack.
    if (count == 1) return transform_range<Pack<T, 1>>(output, input, transform, 0, 1);
    constexpr int kCount = kVectorBytes / sizeof(T);
    core::parallel_for(core::ceil_div(count, kCount),
                       std::max<int64_t>(core::grain_for(4 * kCount * transform.length), 2),
                       [&](int64_t begin, int64_t end) {
                         transform_range<Pack<T, kCount>>(output, input, transform, begin * kCount,
                                                          std::min(end * kCount, count));
                       });
  });
}

}  // namespace eagre::kernels
