#include "kernels/loop/random.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "core/dispatch.hpp"
#include "core/random.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/loop/random.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include <hwy/contrib/math/math-inl.h>

EAGRE_SIMD_BEGIN(eagre::kernels)

// The bits of one group: consecutive blocks of `core::random_block`, one in each lane.
// Each word sits in the low half of a 64-bit lane, where `MulEven` reads it and ignores the rest.
template <class Word>
HWY_INLINE std::array<Word, kRandomGroup> random_words(RandomState draw, int64_t group) {
  using Wide = hn::ScalableTag<uint64_t>;
  constexpr hn::ScalableTag<uint32_t> kNarrow;
  constexpr size_t kLanes = hn::MaxLanes(Wide());
  constexpr size_t kBlocks = kRandomGroup * sizeof(Word) / 16;
  const auto splat = [](uint64_t value) EAGRE_SIMD_LAMBDA { return hn::Set(Wide(), value); };
  const auto times = [&](auto word, uint32_t factor) EAGRE_SIMD_LAMBDA {
    return hn::MulEven(hn::BitCast(kNarrow, word), hn::Set(kNarrow, factor));
  };
  const auto join = [&](auto low, auto high) EAGRE_SIMD_LAMBDA {
    return hn::Or(hn::And(low, splat(UINT32_MAX)), hn::ShiftLeft<32>(high));
  };

  // Two vectors of blocks at a time hide the latency of a multiplication.
  constexpr size_t kInFlight = 2;
  std::array<uint64_t, 2 * kBlocks> halves;
  for (size_t block = 0; block < kBlocks; block += kInFlight * kLanes) {
    hn::Vec<Wide> state[kInFlight][4];
    for (size_t i = 0; i < kInFlight; ++i) {
      state[i][0] =
          hn::Add(hn::Iota(Wide(), 0), splat(static_cast<uint64_t>(group) * kBlocks + block + i * kLanes));
      state[i][1] = hn::ShiftRight<32>(state[i][0]);
      state[i][2] = splat(draw.counter);
      state[i][3] = splat(draw.counter >> 32U);
    }
    for (uint64_t round = 0; round < core::kPhiloxRounds; ++round) {
      const auto low_key = splat(draw.seed + round * core::kPhiloxKeySteps[0]);
      const auto high_key = splat((draw.seed >> 32U) + round * core::kPhiloxKeySteps[1]);
      for (auto& words : state) {
        const auto first = times(words[0], core::kPhiloxFactors[0]);
        const auto second = times(words[2], core::kPhiloxFactors[1]);
        words[0] = hn::Xor(hn::ShiftRight<32>(second), hn::Xor(words[1], low_key));
        words[1] = second;
        words[2] = hn::Xor(hn::ShiftRight<32>(first), hn::Xor(words[3], high_key));
        words[3] = first;
      }
    }
    for (size_t i = 0; i < kInFlight; ++i) {
      hn::StoreInterleaved2(join(state[i][0], state[i][1]), join(state[i][2], state[i][3]), Wide(),
                            &halves[2 * (block + i * kLanes)]);
    }
  }
  return std::bit_cast<std::array<Word, kRandomGroup>>(halves);
}

// How a random word of the size of `T` is divided: as many bits as `T` has digits, and the spare ones.
template <class T>
struct Bits {
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  static constexpr unsigned kSpare = 8 * sizeof(T) - std::numeric_limits<T>::digits;
  static constexpr T kStep = std::numeric_limits<T>::epsilon() / 2;

  // Only signed integers have a vector conversion on every CPU.
  static HWY_INLINE T real(Word word) { return static_cast<T>(static_cast<std::make_signed_t<Word>>(word)); }
  // A multiple of `kStep` in [0, 1).
  static HWY_INLINE T unit(Word word) { return real(word >> kSpare) * kStep; }
  // A number in (0, kStep) from the bits of two words that `unit` leaves.
  static HWY_INLINE T fraction_of_step(Word first, Word second) {
    constexpr Word kValues = Word{1} << kSpare;
    return (real(first % kValues * kValues + second % kValues) + T{0.5}) * (kStep / (kValues * kValues));
  }
};

template <class T>
HWY_INLINE void fill_units(T* units, RandomState draw, int64_t group) {
  const auto words = random_words<typename Bits<T>::Word>(draw, group);
  for (size_t i = 0; i < words.size(); ++i) units[i] = Bits<T>::unit(words[i]);
}

template <class T>
void uniform_group(T* values, RandomState draw, int64_t group, T low, T high) {
  fill_units(values, draw, group);
  for (int64_t i = 0; i < kRandomGroup; ++i) {
    // Rounding can reach the upper bound, which is excluded.
    const T value = low + (high - low) * values[i];
    values[i] = value < high ? value : low;
  }
}

// Box and Muller's transform, with the radii from one half of the group and the angles from the other. The
// spare bits of both refine the radius, which in float32 would otherwise end at 5.8 deviations.
template <class T>
void normal_group(T* values, RandomState draw, int64_t group, T mean, T deviation) {
  using V = Vec<T>;
  using B = Bits<T>;
  constexpr typename V::Tag kTag;
  constexpr int64_t kHalf = kRandomGroup / 2;
  const auto words = random_words<typename B::Word>(draw, group);
  for (int64_t i = 0; i < kHalf; ++i) {
    values[i] = 1 - B::unit(words[i]) - B::fraction_of_step(words[i], words[kHalf + i]);
    values[kHalf + i] = B::unit(words[kHalf + i]) - T{0.5} + B::kStep / 2;
  }
  for (int64_t i = 0; i < kHalf; i += V::kLanes) {
    const V radius = sqrt(-2 * V{hn::Log(kTag, smaller(V::load(values + i), V::splat(1 - B::kStep)).raw)});
    const V angle = V::load(values + kHalf + i) * (2 * std::numbers::pi);
    (radius * V{hn::Cos(kTag, angle.raw)} * deviation + mean).store(values + i);
    (radius * V{hn::Sin(kTag, angle.raw)} * deviation + mean).store(values + kHalf + i);
  }
}

// In float64 whatever `T` is, since both ends of the distribution need the digits.
template <class T>
void exponential_group(T* values, RandomState draw, int64_t group, double rate, double /*unused*/) {
  using V = Vec<double>;
  std::array<double, kRandomGroup> times;
  fill_units(times.data(), draw, group);
  for (size_t i = 0; i < times.size(); i += V::kLanes) {
    const V survival = 1 - larger(V::load(&times[i]), V::splat(Bits<double>::kStep));
    const V time = V{hn::Log(V::Tag(), survival.raw)} / -rate;
    limited(time, std::numeric_limits<T>::denorm_min(), std::numeric_limits<T>::max()).store(&times[i]);
  }
  for (size_t i = 0; i < times.size(); ++i) values[i] = static_cast<T>(times[i]);
}

template <class T, class Unit = T>
void bernoulli_group(T* values, RandomState draw, int64_t group, Unit probability, Unit value) {
  std::array<Unit, kRandomGroup> units;
  fill_units(units.data(), draw, group);
  for (size_t i = 0; i < units.size(); ++i) values[i] = units[i] < probability ? static_cast<T>(value) : 0;
}

template <class T>
void rare_bernoulli_group(T* values, RandomState draw, int64_t group, double probability, double value) {
  bernoulli_group<T, double>(values, draw, group, probability, value);
}

// `low + floor(unit * (high - low))` for a unit of 128 bits, which leaves no bias even in the widest range.
inline void integer_group(int64_t* values, RandomState draw, int64_t group, int64_t low, int64_t high) {
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  const auto words = random_words<__uint128_t>(draw, group);
  for (size_t i = 0; i < words.size(); ++i) {
    const __uint128_t carry = (words[i] & UINT64_MAX) * range >> 64U;
    values[i] =
        static_cast<int64_t>(static_cast<uint64_t>(low) + (((words[i] >> 64U) * range + carry) >> 64U));
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// A random number costs about as much as this many elements of a simple pass.
constexpr int64_t kCostOfNumber = 4;

// The 24 bits of a float32 get a chance of this size right to five digits. A smaller one is drawn with 53.
constexpr double kRareChance = 0.01;

template <class T, class Parameter>
void fill_groups(void (*fill)(T*, RandomState, int64_t, Parameter, Parameter), const Tensor& output,
                 RandomState draw, Scalar first, Scalar second) {
  T* const values = core::data<T>(output);
  const auto parameters = std::pair(first.to<Parameter>(), second.to<Parameter>());
  const auto fill_group = [&](T* place, int64_t group) {
    fill(place, draw, group, parameters.first, parameters.second);
  };
  const int64_t groups = output.numel() / kRandomGroup;
  core::parallel_for(groups, core::grain_for(kRandomGroup * kCostOfNumber), [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) fill_group(values + group * kRandomGroup, group);
  });
  if (const int64_t rest = output.numel() % kRandomGroup; rest > 0) {
    std::array<T, kRandomGroup> last;
    fill_group(last.data(), groups);
    std::copy_n(last.begin(), rest, values + groups * kRandomGroup);
  }
}

}  // namespace

void fill_uniform(const Tensor& output, RandomState draw, Scalar low, Scalar high) {
  core::visit_float("uniform", output.dtype(), [&]<class T>() {
    fill_groups(EAGRE_SIMD_BEST(uniform_group<T>), output, draw, low, high);
  });
}

void fill_normal(const Tensor& output, RandomState draw, Scalar mean, Scalar deviation) {
  core::visit_float("normal", output.dtype(), [&]<class T>() {
    fill_groups(EAGRE_SIMD_BEST(normal_group<T>), output, draw, mean, deviation);
  });
}

void fill_exponential(const Tensor& output, RandomState draw, Scalar rate, Scalar unused) {
  core::visit_float("exponential", output.dtype(), [&]<class T>() {
    fill_groups(EAGRE_SIMD_BEST(exponential_group<T>), output, draw, rate, unused);
  });
}

void fill_bernoulli(const Tensor& output, RandomState draw, Scalar probability, Scalar value) {
  const bool is_rare = std::min(probability.to<double>(), 1 - probability.to<double>()) < kRareChance;
  core::visit_float("bernoulli", output.dtype(), [&]<class T>() {
    if (is_rare)
      return fill_groups(EAGRE_SIMD_BEST(rare_bernoulli_group<T>), output, draw, probability, value);
    fill_groups(EAGRE_SIMD_BEST(bernoulli_group<T>), output, draw, probability, value);
  });
}

void fill_integers(const Tensor& output, RandomState draw, Scalar low, Scalar high) {
  fill_groups(EAGRE_SIMD_BEST(integer_group), output, draw, low, high);
}

// Fisher and Yates's shuffle, inside out. Until its turn, each element holds the bits that choose its
// partner.
void fill_permutation(const Tensor& output, RandomState draw, Scalar low, Scalar /*high*/) {
  constexpr unsigned kBits = 62;
  fill_integers(output, draw, 0, int64_t{1} << kBits);
  auto* const values = core::data<int64_t>(output);
  const int64_t count = output.numel();
  const auto first = low.to<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    const auto partner =
        static_cast<int64_t>(static_cast<__uint128_t>(values[i]) * static_cast<uint64_t>(i + 1) >> kBits);
    values[i] = values[partner];
    values[partner] = first + i;
  }
}

}  // namespace eagre::kernels
#endif
