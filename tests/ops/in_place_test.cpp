#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a write through a view shows in its base, and counts once for both") {
  const Tensor base = zeros({2, 3});
  const Tensor column = base.select(1, 1);
  const int64_t version = base.version();
  column += tensor({1.0, 2.0});
  CHECK(numbers(base) == Numbers{0, 1, 0, 0, 2, 0});
  CHECK(base.version() == version + 1);
  CHECK(column.version() == base.version());
}

TEST_CASE("assignment writes to a temporary, and rebinds a variable") {
  const Tensor x = zeros({2, 2});
  x[0] = tensor({1, 2});
  x[1][1] = 5;
  Tensor row = x[1];
  row = ones(2);
  CHECK(numbers(x) == Numbers{1, 2, 0, 5});
}

TEST_CASE("operands that overlap the target are read before it is written") {
  const Tensor square = tensor({{1.0, 2.0}, {30.0, 4.0}});
  square += square.t();
  CHECK(numbers(square) == Numbers{2, 32, 32, 8});
  square -= square[0];
  CHECK(numbers(square) == Numbers{0, 0, 30, -24});

  const int64_t size = GENERATE(5, 200'000);
  const Tensor line = arange(size);
  line.slice(0, 1).copy_(line.slice(0, 0, -1));
  CHECK(line.slice(0, 1).to_vector<int64_t>() == arange(size - 1).to_vector<int64_t>());
}

TEST_CASE("a target whose elements share memory takes only one value for all") {
  const Tensor repeated = ones(1).expand(3);
  CHECK_THROWS_WITH(repeated += 1, ContainsSubstring("share one memory location"));
  CHECK_THROWS_AS(repeated.copy_(arange(3)), Error);
  CHECK_THROWS_AS(arange(4).unfold(0, 2, 1).neg_(), Error);
  CHECK(numbers(repeated.fill_(2)) == Numbers{2, 2, 2});
}

TEST_CASE("a result that does not fit the target leaves it unchanged") {
  const Tensor x = tensor({1, 2});
  const int64_t version = x.version();
  CHECK_THROWS_WITH(x *= 1.5, "mul_: a float32 result cannot be stored in a int64 tensor");
  CHECK_THROWS_WITH(x += ones({3, 2}, kInt64), ContainsSubstring("does not fit the target's [2]"));
  CHECK_THROWS_WITH(x.copy_(ones(3)), ContainsSubstring("cannot broadcast [3]"));
  CHECK(numbers(x) == Numbers{1, 2});
  CHECK(x.version() == version);
  CHECK(numbers(x.copy_(tensor({2.9, -2.9}))) == Numbers{2, -2});
}

TEST_CASE("a change of shape in place shows through every handle, and keeps the history") {
  const Tensor x = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}}, requires_grad());
  const Tensor y = x * 2;
  Tensor(y).t_().unsqueeze_(0);
  CHECK(y.sizes().vec() == Sizes{1, 3, 2});
  CHECK(numbers(y.squeeze_()) == Numbers{2, 8, 4, 10, 6, 12});
  y.backward(arange(6.0).view({3, 2}));
  CHECK(numbers(x.grad()) == Numbers{0, 4, 8, 2, 6, 10});
  CHECK_THROWS_WITH(x.t_(), ContainsSubstring("requires a gradient"));
}
