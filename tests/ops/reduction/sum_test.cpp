#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a long float32 sum does not drift, along any dimension") {
  constexpr int64_t kLength = 524'288;
  const int64_t width = GENERATE(1, 3, 16);
  const double exact = kLength * double{0.1F};
  for (const Tensor& sums : {full({kLength, width}, 0.1).sum(0), full({width, kLength}, 0.1).sum(1)}) {
    for (const double sum : numbers(sums)) CHECK(sum == Approx(exact).epsilon(2e-6));
  }
}

TEST_CASE("a sum has the same bits at every thread count", "[long]") {
  manual_seed(1);
  const Tensor x = randn({kIsSanitized ? 100 : 300, 70, 11});
  const Sizes dims = GENERATE(Sizes{}, Sizes{0}, Sizes{1}, Sizes{2}, Sizes{0, 2});
  const auto sum_with = [&](int count) {
    const ThreadCount threads(count);
    return numbers(x.sum(dims));
  };
  CHECK(sum_with(1) == sum_with(3));
}

TEST_CASE("a sum over any set of dimensions is right in any layout") {
  const Tensor x = arange(120.0).view({2, 3, 4, 5}).permute(GENERATE(Sizes{0, 1, 2, 3}, Sizes{3, 1, 0, 2}));
  for (unsigned set = 1; set < 16; ++set) {
    Sizes dims;
    Tensor expected = x;
    for (int64_t dim = 3; dim >= 0; --dim) {
      if ((set >> dim) % 2 == 0) continue;
      dims.push_back(dim);
      Tensor total = zeros({});
      for (const Tensor& part : expected.unbind(dim)) total = total + part;
      expected = total;
    }
    INFO("set " << set);
    CHECK(x.sum(dims).sizes() == expected.sizes());
    CHECK(numbers(x.sum(dims)) == numbers(expected));
  }
}

TEST_CASE("narrow integers are summed in int64, and nothing sums to zero") {
  CHECK(full(1000, 255, kUInt8).sum().item<int64_t>() == 255'000);
  CHECK(ones(300, kBool).sum().item<int64_t>() == 300);
  CHECK(numbers(empty({0, 2}).sum(0)) == Numbers{0, 0});
  CHECK(std::isnan(empty(0).mean().item<double>()));
  CHECK_THROWS_WITH(arange(3).mean(), ContainsSubstring("mean: expected a floating-point dtype"));
}

TEST_CASE("an expanded tensor is reduced to the same bits as its copy") {
  const int64_t columns = GENERATE(1, 8, 9, 100);
  const Tensor expanded = arange(900, kFloat32).sin().view({3, 300, 1}).expand({3, 300, columns});
  for (const Sizes& dims : {Sizes{0}, Sizes{1}, Sizes{0, 1}, Sizes{1, 2}}) {
    for (const bool keepdim : {false, true}) {
      CHECK(equal(expanded.sum(dims, keepdim), expanded.contiguous().sum(dims, keepdim)));
      CHECK(equal(expanded.amax(dims, keepdim), expanded.contiguous().amax(dims, keepdim)));
    }
  }
}
