#include <cmath>

#include "support/catch.hpp"
#include "support/concealed.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;

TEST_CASE("softmax gives masked scores zero, and NaN to a distribution that has no answer", "[softmax]") {
  const Tensor rows = tensor({{1e30F, -INFINITY, 1e30F},
                              {-INFINITY, -INFINITY, -INFINITY},
                              {1.0F, NAN, 2.0F},
                              {1.0F, INFINITY, 2.0F}});
  for (const Tensor& y : {softmax(rows, 1), softmax(rows.t(), 0).t(), log_softmax(rows, 1).exp(),
                          log_softmax(rows.t(), 0).t().exp()}) {
    CHECK(allclose(y[0], tensor({0.5, 0.0, 0.5})));
    CHECK(isnan(y.slice(0, 1)).all().item<bool>());
  }
}

TEST_CASE("softmax keeps the channels-last memory that the library chose", "[softmax]") {
  const Tensor plain = randn({2, 5, 3, 4}, kFloat64).requires_grad_();
  const Tensor chosen = testing::concealed(plain).requires_grad_();
  const Tensor dy = randn_like(plain);
  for (int64_t dim = 0; dim < 4; ++dim) {
    const Tensor y = softmax(chosen, dim);
    CHECK(testing::lies_channels_last(y));
    CHECK(allclose(y, softmax(plain, dim)));
    CHECK(allclose(autograd::grad(y, chosen, dy)[0], autograd::grad(softmax(plain, dim), plain, dy)[0]));
  }
}

TEST_CASE("softmax refuses integers unless it may convert them", "[softmax]") {
  CHECK_THROWS_WITH(log_softmax(arange(2), 0), ContainsSubstring("log_softmax: not defined for int64"));
  CHECK(numbers(softmax(zeros({2}, kInt64), 0, kFloat64)) == Numbers{0.5, 0.5});
}
