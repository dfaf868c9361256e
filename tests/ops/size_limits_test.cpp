#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("sizes that overflow are refused at once") {
  constexpr int64_t kHuge = int64_t{1} << 40U;
  const auto too_many = ContainsSubstring("too many elements");
  const Tensor one = ones({1, 1});
  CHECK_THROWS_WITH(empty({kHuge, kHuge}), too_many);
  CHECK_THROWS_WITH(zeros({0, kHuge, kHuge}), too_many);
  CHECK_THROWS_WITH(rand({kHuge, kHuge}), too_many);
  CHECK_THROWS_WITH(eye(kHuge), too_many);
  CHECK_THROWS_WITH(one.expand({kHuge, kHuge}), too_many);
  CHECK_THROWS_WITH(one.view({kHuge, kHuge, -1}), too_many);
  CHECK_THROWS_WITH(one.expand({kHuge, 1}) + one.expand({1, kHuge}), too_many);
  CHECK_THROWS_WITH(one.as_strided(kHuge, kHuge), too_many);
  CHECK_THROWS_WITH(empty_strided(2, INT64_MAX), too_many);
  CHECK_THROWS_WITH(zeros({2, -3}), ContainsSubstring("sizes cannot be negative, got [2, -3]"));
  CHECK_THROWS_WITH(eagre::empty(Sizes(33, 1)), ContainsSubstring("at most 32 dimensions"));
}

TEST_CASE("a tensor that cannot be allocated is an error, after which others can be") {
  CHECK_THROWS_WITH(zeros(int64_t{1} << 55U), ContainsSubstring("out of memory"));
  CHECK(numbers(ones(2)) == Numbers{1, 1});
}

TEST_CASE("a tensor of more than 2^31 elements works", "[large][long]") {
  constexpr int64_t kColumns = int64_t{1} << 16U;
  constexpr int64_t kRows = (int64_t{1} << 15U) + 1;
  const Tensor x = empty({kRows, kColumns}, kUInt8);
  REQUIRE(x.numel() > INT32_MAX);
  // The last columns reach as far into memory as the whole.
  const Tensor written = kIsSanitized ? x.slice(1, -3) : x;
  written.fill_(1);
  x[-1][-1] = 40;
  written.add_(2);
  x.select(1, -1).mul_(2);
  CHECK(numbers(x.flatten().slice(0, -2)) == Numbers{3, 84});
  CHECK(x.data_ptr<uint8_t>()[x.numel() - 1] == 84);
  CHECK(x.t()[-1].sum().item<int64_t>() == 6 * (kRows - 1) + 84);
  CHECK(to_string(x).ends_with("3, 84]], dtype=uint8)"));
}
