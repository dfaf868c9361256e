#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("arange stops before its end, in either direction") {
  CHECK(numbers(arange(3)) == Numbers{0, 1, 2});
  CHECK(numbers(arange(5, 0, -2)) == Numbers{5, 3, 1});
  CHECK(numbers(arange(0, 1, 0.25)) == Numbers{0, 0.25, 0.5, 0.75});
  CHECK(arange(2, 2).numel() == 0);
  CHECK(arange(3).dtype() == kInt64);
  CHECK(arange(3.0).dtype() == kFloat32);
}

TEST_CASE("arange is exact over the whole range of int64") {
  CHECK(arange(INT64_MAX - 2, INT64_MAX).to_vector<int64_t>() == Sizes{INT64_MAX - 2, INT64_MAX - 1});
  CHECK(arange(INT64_MIN, INT64_MAX, INT64_MAX).to_vector<int64_t>() == Sizes{INT64_MIN, -1, INT64_MAX - 1});
}

TEST_CASE("a range that never ends is refused") {
  CHECK_THROWS_WITH(arange(0, 5, -1), "arange: a step of -1 does not lead from 0 to 5");
  CHECK_THROWS_WITH(arange(INT64_MAX, INT64_MAX - 1), ContainsSubstring("does not lead"));
  CHECK_THROWS_WITH(arange(0, 5, 0), ContainsSubstring("does not lead"));
  CHECK_THROWS_WITH(arange(0, INFINITY), ContainsSubstring("does not lead"));
  CHECK_THROWS_WITH(arange(0, 1, NAN), ContainsSubstring("does not lead"));
  CHECK_THROWS_WITH(arange(0, 1, 1e-30), ContainsSubstring("too many steps"));
}

TEST_CASE("linspace reaches both of its ends exactly") {
  const Numbers values = numbers(linspace(0.1, 0.7, 1001, kFloat64));
  CHECK(values.front() == 0.1);
  CHECK(values.back() == 0.7);
  CHECK(numbers(linspace(3, 9, 1)) == Numbers{3});
  CHECK_THROWS_WITH(linspace(0, 1, -1), ContainsSubstring("linspace: sizes cannot be negative"));
}
