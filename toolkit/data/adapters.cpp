#include "eagre/data/adapters.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/ops/random.hpp"
#include "eagre/random_stream.hpp"

namespace eagre::data {
namespace {

std::vector<int64_t> counts_of(ArrayRef<Scalar> lengths, int64_t size) {
  // Above the rounding of shares that are written as floats.
  constexpr double kSlack = 1e-6;
  const bool are_shares = std::ranges::any_of(lengths, &Scalar::is_floating_point);
  double total = 0;
  for (const Scalar length : lengths) {
    if (!(length.to<double>() >= 0)) fail("random_split", "expected lengths of at least 0, got ", length);
    total += length.to<double>();
  }
  if (are_shares ? std::abs(total - 1) > kSlack : total != static_cast<double>(size))
    fail("random_split", "expected counts that add up to ", size,
         ", or shares that add up to 1, got a sum of ", total);

  std::vector<int64_t> counts;
  int64_t rest = size;
  for (const Scalar length : lengths) {
    const auto count = static_cast<int64_t>(length.to<double>() * static_cast<double>(are_shares ? size : 1));
    rest -= counts.emplace_back(std::min(count, rest));
  }
  // What rounding down has left over is dealt out in turn.
  for (int64_t i = 0; i < rest; ++i) ++counts[i % std::ssize(counts)];
  return counts;
}

}  // namespace

int64_t detail::checked_index(std::string_view dataset, int64_t index, int64_t size) {
  if (index < 0 || index >= size) fail(dataset, "index ", index, " is not one of the ", size, " examples");
  return index;
}

std::vector<std::vector<int64_t>> detail::split_indices(int64_t size, ArrayRef<Scalar> lengths,
                                                        uint64_t seed) {
  const RandomStreamGuard stream(seed);
  std::vector<std::vector<int64_t>> parts;
  for (const Tensor& part : randperm(size).split_with_sizes(counts_of(lengths, size)))
    parts.push_back(part.to_vector<int64_t>());
  return parts;
}

std::pair<size_t, int64_t> detail::locate(IntArrayRef ends, int64_t index) {
  const int64_t* const end = std::ranges::upper_bound(ends, index);
  return {end - ends.begin(), end == ends.begin() ? index : index - end[-1]};
}

}  // namespace eagre::data
