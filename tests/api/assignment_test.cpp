#include <eagre/eagre.hpp>

#include "support/catch.hpp"

using namespace eagre;
using namespace eagre::indexing;

TEST_CASE("compound assignment writes through a view") {
  const Tensor x = tensor({{1, 2, 3}, {4, 5, 6}});
  x[0] += 10;
  x[1][2] -= x[0][0];
  x.index({Slice(), 1}) *= tensor({2, 3});
  x[tensor(0)] %= 7;
  CHECK(x.to_vector<int64_t>() == std::vector<int64_t>{4, 3, 6, 4, 15, -5});

  const Tensor weight = ones(2, requires_grad());
  weight.sum().backward();
  weight.grad() /= 4;
  weight.data() -= weight.grad();
  CHECK(weight.to_vector<float>() == std::vector<float>{0.75, 0.75});
}

TEST_CASE("assignment to the copy that a mask or a list of indices makes is an error") {
  const Tensor x = arange(4, dtype(kFloat32).requires_grad(GENERATE(false, true))) * 1;
  const Tensor mask = x > 1;
  const auto advice = ContainsSubstring("use index_put_");
  CHECK_THROWS_WITH(x[mask] = 0, advice);
  CHECK_THROWS_WITH(x[mask] += 1, advice);
  CHECK_THROWS_WITH(x[tensor({0, 2})] -= ones(2), advice);
  CHECK_THROWS_WITH(x.index({None, mask}) *= 2.0, advice);
  CHECK_THROWS_WITH(mask[mask] ^= true, advice);

  Tensor copy = x[mask];
  copy += 1;
  x.index_put_({mask}, copy, /*accumulate=*/true);
  CHECK(x.to_vector<float>() == std::vector<float>{0, 1, 5, 7});
}

TEST_CASE("a gradient is replaced through mutable_grad, since an assignment to grad would be lost") {
  const eagre::Tensor x = eagre::ones({2}, eagre::requires_grad());
  STATIC_REQUIRE(!std::is_assignable_v<decltype(x.grad()), eagre::Tensor>);
  x.mutable_grad() = eagre::full({2}, 3.0);
  x.grad() *= 2;
  CHECK(x.grad().sum().item<float>() == 12);
}
