// Moves signals between a tensor and packs. Include it after `simd.hpp`.
#if defined(EAGRE_FOURIER_SIGNALS) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_FOURIER_SIGNALS
#undef EAGRE_FOURIER_SIGNALS
#else
#define EAGRE_FOURIER_SIGNALS
#endif

#include "core/tensor_impl.hpp"
#include "kernels/fourier/pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

/// Neighbouring signals that are transformed together, as a few packs with `room` for pairs in each.
template <class P>
struct Group {
  /// Signals that lie side by side are then moved several cache lines at a time.
  static constexpr int64_t kMostPacks = 4;

  P* numbers(int64_t pack) const { return reinterpret_cast<P*>(pairs(pack)); }
  std::complex<P>* pairs(int64_t pack) const { return memory + pack * room; }
  int64_t packs() const { return core::ceil_div(end - first, P::kCount); }

  std::complex<P>* memory;
  int64_t room, first, end;
};

/// Where each signal of a pack starts.
template <class P>
using Starts = std::array<typename P::Element*, P::kCount>;

/// The ways to fill packs: from a vector of each run, from a vector of adjacent signals, or number by number.
template <class P>
struct Reading {
  using T = typename P::Element;

  void square(P* packs, const Starts<P>& starts, int64_t offset) const {
    std::array<P, P::kCount> rows;
    for (int i = 0; i < P::kCount; ++i) rows[i] = P::load(starts[i] + offset);
    transpose_lanes(rows);
    for (int i = 0; i < P::kCount; ++i) packs[i] = rows[i];
  }
  void numbers(P* packs, const T* place) const { packs[0] = P::load(place); }
  void pairs(P* packs, const T* place) const {
    const P low = P::load(place), high = P::load(place + P::kCount);
    packs[0] = every_other<0>(low, high, P::kLanes);
    packs[1] = every_other<1>(low, high, P::kLanes);
  }
  void scattered(P* packs, const Starts<P>& starts, int64_t offset) const {
    for (int lane = 0; lane < P::kCount; ++lane) packs->lanes[lane] = starts[lane][offset];
  }
};

/// The same ways back.
template <class P>
struct Writing {
  using T = typename P::Element;

  void square(const P* packs, const Starts<P>& starts, int64_t offset) const {
    std::array<P, P::kCount> rows;
    for (int i = 0; i < P::kCount; ++i) rows[i] = packs[i] * scale;
    transpose_lanes(rows);
    for (int i = 0; i < P::kCount; ++i) rows[i].store(starts[i] + offset);
  }
  void numbers(const P* packs, T* place) const { (packs[0] * scale).store(place); }
  void pairs(const P* packs, T* place) const {
    const P real = packs[0] * scale, imag = packs[1] * scale;
    interleaved<0, 1, P::kCount>(real, imag, P::kLanes).store(place);
    interleaved<1, 1, P::kCount>(real, imag, P::kLanes).store(place + P::kCount);
  }
  void scattered(const P* packs, const Starts<P>& starts, int64_t offset) const {
    for (int lane = 0; lane < P::kCount; ++lane) starts[lane][offset] = packs->lanes[lane] * scale.first();
  }

  P scale;
};

/// The signals of a tensor, each of real numbers or of pairs.
template <class P>
class Signals {
 public:
  using T = typename P::Element;

  Signals(const Tensor& tensor, int64_t dim)
      : header_(core::impl(tensor)),
        dim_(dim),
        parts_(tensor.is_complex() ? 2 : 1),
        length_(header_.sizes[dim]),
        step_(header_.strides[dim] * parts_) {}

  bool are_runs() const { return step_ == parts_; }

  /// If the signals do not fill the last pack, the last of them is repeated.
  template <class Way>
  HWY_NOINLINE HWY_FLATTEN void move(const Group<P> group, const Way& way) const {
    const int64_t packs = group.packs(), parts = parts_, step = step_, length = length_;
    const int64_t in_squares = are_runs() ? length * parts / P::kCount * P::kCount : 0;
    std::array<Starts<P>, Group<P>::kMostPacks> starts{};
    std::array<bool, Group<P>::kMostPacks> are_adjacent{};
    for (int64_t pack = 0; pack < packs; ++pack) {
      const Starts<P> own = starts[pack] = starts_from(group.first + pack * P::kCount, group.end);
      for (int64_t i = 0; i < in_squares; i += P::kCount) way.square(group.numbers(pack) + i, own, i);
      are_adjacent[pack] = P::kCount > 1;
      for (int lane = 1; lane < P::kCount; ++lane) are_adjacent[pack] &= own[lane] - own[lane - 1] == parts;
    }
    for (int64_t i = in_squares / parts; i < length; ++i) {
      for (int64_t pack = 0; pack < packs; ++pack) {
        P* const numbers = group.numbers(pack) + i * parts;
        if (are_adjacent[pack]) {
          T* const place = starts[pack][0] + i * step;
          __builtin_prefetch(place + std::min(kStepsAhead, length - 1 - i) * step);
          parts == 2 ? way.pairs(numbers, place) : way.numbers(numbers, place);
        } else {
          for (int64_t part = 0; part < parts; ++part)
            way.scattered(numbers + part, starts[pack], i * step + part);
        }
      }
    }
  }

 private:
  // The processor does not see a step coming that leaves the page.
  static constexpr int64_t kStepsAhead = 6;

  Starts<P> starts_from(int64_t first, int64_t end) const {
    Starts<P> starts{};
    // How many signals follow the last one along the innermost of the other dimensions, and how far apart.
    int64_t following = 0, stride = 0;
    for (int lane = 0; lane < P::kCount; ++lane) {
      if (lane > 0 && (first + lane >= end || following-- > 0)) {
        starts[lane] = starts[lane - 1] + (first + lane < end ? stride : 0);
        continue;
      }
      starts[lane] = header_.data_as<T>();
      const int64_t innermost = header_.rank() - (dim_ == header_.rank() - 1 ? 2 : 1);
      for (int64_t dim = innermost, rest = first + lane; dim >= 0; --dim) {
        if (dim == dim_) continue;
        const int64_t position = rest % header_.sizes[dim];
        starts[lane] += position * header_.strides[dim] * parts_;
        rest /= header_.sizes[dim];
        if (dim != innermost) continue;
        following = header_.sizes[dim] - 1 - position;
        stride = header_.strides[dim] * parts_;
      }
    }
    return starts;
  }

  const core::TensorImpl& header_;
  int64_t dim_, parts_, length_, step_;
};

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
