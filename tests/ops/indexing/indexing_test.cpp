#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::indexing;
using namespace testing;

TEST_CASE("index tensors stand in place if adjacent, and otherwise first") {
  const Tensor x = arange(120).reshape({2, 3, 4, 5});
  const Tensor pair = tensor({1, -1});
  CHECK(x.index({Slice(), pair, pair}).sizes().vec() == Sizes{2, 2, 5});
  CHECK(x.index({Slice(1), pair, Slice(), pair}).sizes().vec() == Sizes{2, 1, 4});
  CHECK(x.index({0, Slice(), pair}).sizes().vec() == Sizes{3, 2, 5});
  CHECK(x.index({Ellipsis, None, pair.unsqueeze(1)}).sizes().vec() == Sizes{2, 3, 4, 1, 2, 1});
  CHECK(x.index({false}).sizes().vec() == Sizes{0, 2, 3, 4, 5});
  CHECK(numbers(x.index({pair, pair, Slice(None, None, 3), pair})) == Numbers{81, 96, 104, 119});
  CHECK(numbers(x.index({tensor(true), 1, 2, 3})) == Numbers{115, 116, 117, 118, 119});
}

TEST_CASE("subscripts without index tensors give a view") {
  const Tensor x = zeros({2, 3});
  x.index({1, Slice(1)}).fill_(1);
  x[tensor(0)] = 2;
  x.index_put_({Ellipsis, 0}, tensor({{3.0, 4.0}}));
  CHECK(numbers(x) == Numbers{3, 2, 2, 4, 1, 1});
  CHECK_THROWS_WITH(x[x > 1] = 0, ContainsSubstring("use index_put_"));
}

TEST_CASE("an index out of range is named, and nothing is written") {
  const Tensor x = zeros({2, 9});
  const Tensor wild = tensor({0, 9});
  CHECK_THROWS_WITH(embedding(x, wild), "embedding: index 9 is out of range for dimension 0 of [2, 9]");
  CHECK_THROWS_WITH(index_select(x, 1, tensor({-1})), ContainsSubstring("index_select: index -1"));
  CHECK_THROWS_WITH(gather(x, 1, wild.unsqueeze(0)), ContainsSubstring("gather: index 9"));
  CHECK_THROWS_WITH(take(x, tensor({INT64_MIN})), ContainsSubstring("take: index -9223372036854775808"));
  CHECK_THROWS_WITH(x.index({0, -10}), "index: index -10 is out of range for dimension 1 of [2, 9]");
  CHECK_THROWS_WITH(x.index_put_({Slice(), wild}, 1), ContainsSubstring("index_put: index 9"));
  CHECK_THROWS_WITH(x.scatter_(1, wild.unsqueeze(0), 1), ContainsSubstring("scatter: index 9"));
  CHECK_THROWS_WITH(x.index({ones(2)}), ContainsSubstring("int64 or int32 indices, got float32"));
  CHECK(count_nonzero(x).item<int64_t>() == 0);
  CHECK(x.version() == 0);
}

TEST_CASE("values and indices that overlap the target are read before it is written") {
  const Tensor x = tensor({1, 2, 0});
  x.index_put_({x}, x * 10);
  CHECK(numbers(x) == Numbers{0, 10, 20});
  x.index_copy_(0, tensor({2, 0, 1}), x);
  CHECK(numbers(x) == Numbers{10, 20, 0});
}

TEST_CASE("repeated indices add their gradients") {
  const Tensor x = tensor({1.0, 2.0, 3.0}).requires_grad_();
  (x[tensor({2, 0, 2, 2})] * tensor({1.0, 10.0, 100.0, 1000.0})).sum().backward();
  CHECK(numbers(x.grad()) == Numbers{10, 0, 1101});
}

TEST_CASE("a cell that recurs sees each call's indices") {
  const Tensor x = tensor({1.0, 2.0, 3.0}).requires_grad_();
  for (int round = 0; round < 4; ++round) {
    const auto gradient_at = [&](const Tensor& chosen) {
      return numbers(autograd::grad(cell("pick", [&] { return square(x[chosen]).sum(); }), x)[0]);
    };
    CHECK(gradient_at(tensor({0})) == Numbers{2, 0, 0});
    CHECK(gradient_at(tensor({2})) == Numbers{0, 0, 6});
    CHECK(gradient_at(tensor({0, 1, 2})) == Numbers{2, 4, 6});
  }
}

TEST_CASE("large scatters add every repeat, to the same bits at any thread count") {
  manual_seed(1);
  const Tensor rows = randint(7, {900});
  const Tensor values = randn({900, 300});
  const Tensor weight = zeros({7, 300}).requires_grad_();
  const auto sums_with = [&](int threads) {
    const ThreadCount count(threads);
    return stack({autograd::grad(embedding(weight, rows), weight, values)[0],
                  zeros({7, 300}).scatter_add(0, rows.unsqueeze(1).expand_as(values), values),
                  zeros({300, 7}).index_add(1, rows, values.t()).t()});
  };
  const Tensor serial = sums_with(1);
  CHECK(allclose(serial, one_hot(rows).t().to(kFloat32).matmul(values), 1e-4, 1e-4));
  CHECK(equal(sums_with(3), serial));
  CHECK(equal(sums_with(16), serial));
}

TEST_CASE("the padding row of an embedding gets no gradient") {
  for (const int64_t width : {2, 40}) {
    const Tensor weight = ones({3, width}).requires_grad_();
    embedding(weight, tensor({{1, 2}, {2, 1}}), 1).square().sum().backward();
    CHECK(numbers(weight.grad().mean(1)) == Numbers{0, 0, 4});
  }
}

TEST_CASE("a slice that index_fill names twice counts once") {
  const Tensor value = tensor(1.0).requires_grad_();
  index_fill(zeros({3, 2}), 0, tensor({0, 0, -1}), value).sum().backward();
  CHECK(numbers(value.grad()) == Numbers{4});
}

TEST_CASE("products by scatter_reduce have two orders of gradient at zeros") {
  const Tensor groups = tensor({0, 0, 1, 1, 1, 2, 2, 2});
  const std::vector<Tensor> inputs{
      tensor({2.0, 3.0, 4.0}, kFloat64).requires_grad_(),
      tensor({0.0, 5.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0}, kFloat64).requires_grad_()};
  const auto product = [&](const std::vector<Tensor>& x) -> std::vector<Tensor> {
    return {scatter_reduce(x[0], 0, groups, x[1], "prod")};
  };
  CHECK(autograd::gradcheck(product, inputs));
  CHECK(autograd::gradgradcheck(product, inputs));
}

TEST_CASE("nonzero lists a mask of many blocks in order") {
  const ThreadCount threads(3);
  const Tensor positions = arange(300'000).reshape({100, 3, 1000});
  const Tensor mask = (positions % 7 == 0) & ((positions < 1000) | (positions > 200'000));
  std::vector<int64_t> expected;
  for (int64_t i = 0; i < positions.numel(); i += 7) {
    if (i < 1000 || i > 200'000) expected.insert(expected.end(), {i / 3000, i / 1000 % 3, i % 1000});
  }
  CHECK(equal(nonzero(mask).flatten(), tensor(expected)));
}

TEST_CASE("a number that is written through indices must fit the integers, and may overflow floats") {
  const Tensor bytes = zeros(3, kUInt8);
  const Tensor first = zeros(1, kInt64);
  CHECK_THROWS_WITH(index_fill(bytes, 0, first, 300), ContainsSubstring("index_fill: the value 300"));
  CHECK_THROWS_WITH(scatter(bytes, 0, first, 300), ContainsSubstring("scatter: the value 300"));
  CHECK_THROWS_WITH(index_put(bytes, {first}, 300), ContainsSubstring("index_put: the value 300"));
  CHECK_THROWS_WITH(zeros(3, kInt64).index_put_({first}, -HUGE_VAL), ContainsSubstring("range of int64"));
  CHECK(numbers(scatter(zeros(2, kFloat16), 0, first, -1e9)) == Numbers{-HUGE_VAL, 0});
}
