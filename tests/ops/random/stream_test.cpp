#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "kernels/loop/random.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

Numbers one_of_each(int64_t count) {
  const Tensor weights = rand({count / 100, 10});
  return numbers(
      cat({rand(count, kFloat64), randn(count), randint(1000, count), randperm(count), dropout(ones(count)),
           multinomial(weights, 4).flatten(), multinomial(weights, 4, true).flatten()}));
}

}  // namespace

TEST_CASE("the vector generator gives the blocks of the plain one") {
  const RandomState draw{.seed = 0xFEDCBA9876543210, .counter = 0x0123456789ABCDEF};
  constexpr size_t kCount = 203;
  set_rng_state(draw);
  const Numbers floats = numbers(rand(kCount));
  set_rng_state(draw);
  const Numbers doubles = numbers(rand(kCount, kFloat64));
  for (size_t i = 0; i < kCount; ++i) {
    REQUIRE(floats[i] == (core::random_block(draw, i / 4).at(i % 4) >> 8U) * 0x1p-24);
    REQUIRE(doubles[i] == kernels::unit_double(&core::random_block(draw, i / 2).at(i % 2 * 2)));
  }
}

TEST_CASE("random values do not depend on the thread count", "[long]") {
  const auto values_with = [](int count) {
    const ThreadCount threads(count);
    manual_seed(11);
    return one_of_each(50'003);
  };
  CHECK((values_with(1) == values_with(3)));
}

TEST_CASE("random values do not depend on the layout of the input") {
  const Tensor x = ones({30, 20}).t();
  manual_seed(12);
  const Numbers strided = numbers(dropout(x));
  manual_seed(12);
  CHECK(numbers(dropout(x.contiguous())) == strided);
}

TEST_CASE("a saved state resumes the stream, and another seed gives another") {
  manual_seed(13);
  const Numbers first = one_of_each(100);
  const RandomState state = get_rng_state();
  const Numbers second = one_of_each(100);
  CHECK(second != first);
  set_rng_state(state);
  CHECK(one_of_each(100) == second);
  manual_seed(14);
  CHECK(one_of_each(100) != first);
}

TEST_CASE("seeds and states belong to the stream that the code draws from") {
  manual_seed(500);
  const Numbers expected = numbers(rand(5));
  manual_seed(3);
  {
    const RandomStreamGuard stream(4);
    CHECK(initial_seed() == 4);
    manual_seed(500);
    const RandomState start = get_rng_state();
    CHECK(numbers(rand(5)) == expected);
    set_rng_state(start);
    CHECK(numbers(rand(5)) == expected);
  }
  CHECK(get_rng_state() == RandomState{.seed = 3});
}

TEST_CASE("a recomputation that seeds leaves the stream alone") {
  const auto noisy = [](const Tensor& x) {
    manual_seed(11);
    return (x * rand(3)).exp().sum();
  };
  const Tensor x = ones(3, requires_grad());
  const Tensor y = checkpoint([=] { return noisy(x); });
  manual_seed(12);
  y.backward();
  CHECK(get_rng_state() == RandomState{.seed = 12});
}

TEST_CASE("the gradient of dropout uses the mask of its own call, also from a cached plan") {
  manual_seed(15);
  Numbers previous;
  for (int step = 0; step < 5; ++step) {
    const Tensor x = ones(256, requires_grad());
    const Tensor y = cell("twice", [&] { return dropout(x) + 10 * dropout(x); });
    y.sum().backward();
    CHECK(numbers(x.grad()) == numbers(y));
    CHECK(std::ranges::count(numbers(y), 2) > 0);
    CHECK(numbers(y) != previous);
    previous = numbers(y);
  }
}

TEST_CASE("dropout outside training is the identity, and draws nothing") {
  const Tensor x = ones({2, 2, 2, 2});
  const RandomState state = get_rng_state();
  CHECK(dropout(x, 0.5, false).is_same(x));
  CHECK(dropout2d(x, 0).is_same(x));
  CHECK(get_rng_state() == state);
}

TEST_CASE("parameters outside a distribution's domain are refused") {
  const Tensor x = ones(3);
  CHECK_THROWS_WITH(dropout(x, 1.5), "dropout: expected a probability between 0 and 1, got 1.5");
  CHECK_THROWS_WITH(dropout2d(x), ContainsSubstring("dropout2d: expected an input of shape"));
  CHECK_THROWS_WITH(rand(2, kInt64), ContainsSubstring("rand: not defined for int64"));
  CHECK_THROWS_WITH(randint(3, 3, 2), ContainsSubstring("expected low < high"));
  CHECK_THROWS_WITH(randint(257, 2, kUInt8), ContainsSubstring("uint8 cannot hold"));
  CHECK_THROWS_WITH(randperm(-1), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(bernoulli(x * 2), ContainsSubstring("expected probabilities in [0"));
  CHECK_THROWS_WITH(jit([](const Tensor& p) { return bernoulli(p); })(x * 2), ContainsSubstring("got 2"));
  CHECK_THROWS_WITH(normal(x, -x), ContainsSubstring("standard deviations"));
  CHECK_THROWS_WITH(x.normal_(0, NAN), ContainsSubstring("standard deviation"));
  CHECK_THROWS_WITH(x.uniform_(1, 0), ContainsSubstring("expected from <= to"));
  CHECK_THROWS_WITH(x.exponential_(0), ContainsSubstring("positive rate"));
  CHECK_THROWS_WITH(multinomial(-x, 1), ContainsSubstring("weights of at least 0"));
  CHECK_THROWS_WITH(multinomial(x * 0, 1), ContainsSubstring("positive weights"));
  CHECK_THROWS_WITH(multinomial(x, 4), ContainsSubstring("at least 4 positive weights"));
  CHECK(numbers(x) == Numbers{1, 1, 1});
}
