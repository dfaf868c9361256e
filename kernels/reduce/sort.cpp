// Each element becomes one unsigned entry, with a key that orders as the value does above its position. No
// two entries are equal, so every algorithm gives the stable order.
#include "kernels/reduce/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"

namespace eagre::kernels {
namespace {

__extension__ using WideEntry = unsigned __int128;

// Up to this length, counting the smaller entries of each beats a sort, whose branches are mispredicted. It
// does so for twice as long if they fill vectors, or take twice the passes to sort.
constexpr int64_t kLongestCounted = 40;
// A heap of the best entries turns most others away with one comparison, while it is this much shorter.
constexpr int64_t kHeapRatio = 32;
// Each entry can pass by this many of the best, without a branch, in less time than any sort takes.
constexpr int64_t kMostInserted = 8;
// Sorting an element costs about as much as this many simple ones.
constexpr int64_t kSortCost = 16;
constexpr size_t kDigits = 256;

template <class Entry>
constexpr unsigned kKeyShift = 4 * sizeof(Entry);

template <class T>
auto key_of(T value) {
  using Key = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<Key>(value + T{0});  // The sum turns -0 into 0.
    return value != value ? ~Key{0} : bits ^ ((Key{0} - (bits >> (8 * sizeof(Key) - 1))) | kSign);
  } else {
    return static_cast<Key>(static_cast<Key>(value) ^ kSign);
  }
}

template <class T, class Entry>
void fill_entries(std::span<Entry> entries, const T* lane, int64_t stride, uint64_t least_key,
                  bool descending) {
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    const uint64_t key = key_of(lane[i * stride]) - least_key;
    entries[i] = static_cast<Entry>(descending ? ~key : key) << kKeyShift<Entry> | static_cast<Entry>(i);
  }
}

template <class Entry>
void sort_by_counting(std::span<const Entry> from, std::span<Entry> to) {
  for (const Entry entry : from) {
    uint32_t smaller = 0;
    for (const Entry other : from) smaller += other < entry ? 1 : 0;
    to[smaller] = entry;
  }
}

template <class Entry>
void keep_smallest(std::span<const Entry> entries, std::span<Entry> smallest) {
  std::ranges::fill(smallest, ~Entry{0});
  for (Entry entry : entries) {
    for (Entry& kept : smallest) {
      const Entry lower = std::min(kept, entry);
      entry ^= kept ^ lower;
      kept = lower;
    }
  }
}

// Moves entries to `to` in the stable order of one byte. Returns false, and moves none, if all share that
// byte.
template <class Entry>
bool sort_by_byte(std::span<const Entry> from, std::span<Entry> to, size_t byte, int parts) {
  core::SmallVector<std::array<int64_t, kDigits>, 1> slots(parts);
  const auto digit = [byte](const Entry& entry) { return reinterpret_cast<const uint8_t*>(&entry)[byte]; };
  const auto for_each_entry = [&](const auto& visit) {
    core::parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        const Entry* const stop = from.data() + from.size() * (part + 1) / parts;
        int64_t* part_slots = slots[part].data();
        for (const Entry* entry = from.data() + from.size() * part / parts; entry != stop; ++entry)
          visit(part_slots[digit(*entry)], *entry);
      }
    });
  };
  for_each_entry([](int64_t& count, Entry) { ++count; });
  int64_t sharing = 0;
  for (const auto& counts : slots) sharing += counts[digit(from[0])];
  if (sharing == std::ssize(from)) return false;
  int64_t next = 0;
  for (size_t value = 0; value < kDigits; ++value) {
    for (auto& counts : slots) next += std::exchange(counts[value], next);
  }
  for_each_entry([out = to.data()](int64_t& slot, Entry entry) { out[slot++] = entry; });
  return true;
}

// Sorts `entries`, which are in the order of their positions. Returns whichever span holds the result.
template <class Entry>
std::span<Entry> sort_all(std::span<Entry> entries, std::span<Entry> spare, int parts) {
  static_assert(std::endian::native == std::endian::little);
  if (std::ssize(entries) <= kLongestCounted * (sizeof(Entry) == 8 ? 1 : 2)) {
    sort_by_counting<Entry>(entries, spare);
    return spare;
  }
  for (size_t byte = sizeof(Entry) / 2; byte < sizeof(Entry); ++byte) {
    if (sort_by_byte<Entry>(entries, spare, byte, parts)) std::swap(entries, spare);
  }
  return entries;
}

// Returns a span that holds the entries of the wanted ranks at those ranks.
template <class Entry>
std::span<Entry> rank_entries(std::span<Entry> entries, std::span<Entry> spare, Ranks ranks, int parts) {
  const int64_t end = ranks.first + ranks.count;
  if (end == 1 || end * kHeapRatio <= std::ssize(entries)) {
    std::partial_sort(entries.begin(), entries.begin() + end, entries.end());
  } else if (end <= kMostInserted) {
    keep_smallest<Entry>(entries, spare.first(end));
    return spare;
  } else if (ranks.count == 1) {
    std::nth_element(entries.begin(), entries.begin() + ranks.first, entries.end());
  } else {
    return sort_all(entries, spare, parts);
  }
  return entries;
}

template <class Entry>
void sort_lanes(const Tensor& positions, const Tensor& input, Lanes lanes, Ranks ranks, uint64_t least_key) {
  const Lanes result{lanes.outer, ranks.count, lanes.inner};
  const auto length = static_cast<size_t>(lanes.length);
  // A lone lane is shared among the threads instead.
  const int parts =
      lanes.count() > 1
          ? 1
          : static_cast<int>(std::clamp<int64_t>(lanes.length / core::kTaskElements, 1, get_num_threads()));
  core::parallel_for(
      lanes.count(), core::grain_for(kSortCost * lanes.length), [&](int64_t begin, int64_t end) {
        const Tensor memory = core::new_tensor({lanes.length, 2 * sizeof(Entry)}, kUInt8);
        const std::span<Entry> entries(core::data<Entry>(memory), length);
        for (int64_t lane = begin; lane < end; ++lane) {
          core::visit_number("sort", input.dtype(), [&]<class T>() {
            if constexpr (std::is_integral_v<T> || 2 * sizeof(T) <= sizeof(Entry))
              fill_entries(entries, core::data<T>(input) + lanes.start(lane), lanes.inner, least_key,
                           ranks.descending);
          });
          const auto sorted = rank_entries(entries, {entries.data() + length, length}, ranks, parts);
          int64_t* to = core::data<int64_t>(positions) + result.start(lane);
          constexpr Entry kPositionBits = (Entry{1} << kKeyShift<Entry>)-1;
          for (int64_t i = 0; i < ranks.count; ++i)
            to[i * lanes.inner] = static_cast<int64_t>(sorted[ranks.first + i] & kPositionBits);
        }
      });
}

// The keys of a tensor lie from `least` to `least + span`.
struct KeyRange {
  uint64_t least, span;
};

// Integers seldom use their whole range. A pass to find out is cheap beside a full sort.
KeyRange key_range(const Tensor& input, bool is_full_sort) {
  return core::visit_number("sort", input.dtype(), [&]<class T>() -> KeyRange {
    if constexpr (std::is_integral_v<T>) {
      if (is_full_sort) {
        const T* const values = core::data<T>(input);
        T least = values[0], most = values[0];
        for (const T value : std::span(values, core::impl(input).numel)) {
          least = std::min(least, value);
          most = std::max(most, value);
        }
        return {key_of(least), key_of(most) - key_of(least)};
      }
    }
    return {0, sizeof(T) == 8 ? UINT64_MAX : UINT32_MAX};
  });
}

template <class T>
int64_t end_of_longest_run(const T* lane, const int64_t* order, Lanes lanes) {
  int64_t best = order[0];
  for (int64_t i = 1, run = 1, longest = 1; i < lanes.length; ++i) {
    const int64_t position = order[i * lanes.inner], previous = order[(i - 1) * lanes.inner];
    run = lane[position * lanes.inner] == lane[previous * lanes.inner] ? run + 1 : 1;
    best = run > longest ? position : best;
    longest = std::max(longest, run);
  }
  return best;
}

}  // namespace

void sort_positions(const Tensor& positions, const Tensor& input, Lanes lanes, Ranks ranks) {
  if (positions.numel() == 0) return;
  const KeyRange keys = key_range(input, ranks.count == lanes.length);
  const uint64_t largest = std::max<uint64_t>(keys.span, lanes.length);
  const auto sort = largest <= UINT16_MAX   ? sort_lanes<uint32_t>
                    : largest <= UINT32_MAX ? sort_lanes<uint64_t>
                                            : sort_lanes<WideEntry>;
  sort(positions, input, lanes, ranks, keys.least);
}

void mode_positions(const Tensor& positions, const Tensor& input, Lanes lanes) {
  const Tensor order = core::new_tensor(input.sizes(), kInt64);
  sort_positions(order, input, lanes, {0, lanes.length, false});
  core::visit_number("mode", input.dtype(), [&]<class T>() {
    core::parallel_for(lanes.count(), core::grain_for(lanes.length), [&](int64_t begin, int64_t end) {
      for (int64_t lane = begin; lane < end; ++lane) {
        core::data<int64_t>(positions)[lane] = end_of_longest_run(
            core::data<T>(input) + lanes.start(lane), core::data<int64_t>(order) + lanes.start(lane), lanes);
      }
    });
  });
}

}  // namespace eagre::kernels
