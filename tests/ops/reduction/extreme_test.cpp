#include <limits>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("the first of several extremes is found, wherever it lies and in every dtype") {
  const Dtype dtype = GENERATE(kFloat32, kFloat64, kInt64, kInt32, kUInt8);
  const int64_t side = GENERATE(1, 7, 75, 300);
  const Tensor steps = ones({side, side}, dtype).triu();
  const Numbers diagonal = numbers(arange(side));
  CHECK(numbers(steps.argmax(1)) == diagonal);
  CHECK(numbers(steps.t().argmax(0)) == diagonal);
  CHECK(numbers((1 - steps).t().contiguous().argmin(0)) == diagonal);
}

TEST_CASE("NaN is both the largest and the smallest, wherever it lies") {
  const int64_t position = GENERATE(0, 9, 4100, 69'999);
  const Tensor x = linspace(-1, 1, 70'000);
  x[position] = std::numeric_limits<double>::quiet_NaN();
  CHECK(x.max().isnan().item<bool>());
  CHECK(x.min().isnan().item<bool>());
  CHECK(x.argmax().item<int64_t>() == position);
  CHECK(x.view({-1, 10}).argmin(0)[position % 10].item<int64_t>() == position / 10);
}

TEST_CASE("extremes of a permuted tensor come out row-major") {
  manual_seed(2);
  const Tensor x = randn({4, 5, 6}).permute({2, 0, 1});
  const auto [values, indices] = x.max(GENERATE(0, 1, 2));
  CHECK(values.is_contiguous());
  CHECK(equal(x.flatten().max(), values.max()));
  for (int64_t dim = 0; dim < 3; ++dim) CHECK(equal(x.argmax(dim), x.contiguous().argmax(dim)));
}

TEST_CASE("no elements have no extreme, but are all true and none of them is") {
  const Tensor none = zeros({2, 0});
  CHECK_THROWS_WITH(none.amax(1), ContainsSubstring("amax"));
  CHECK(numbers(none.all(1)) == Numbers{1, 1});
  CHECK(numbers(none.any(1)) == Numbers{0, 0});
}
