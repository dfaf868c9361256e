#include <array>
#include <span>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("nested lists give a tensor of their shape and of their widest kind") {
  const Tensor matrix = tensor({{1, 2, 3}, {4, 5, 6}});
  CHECK(matrix.sizes().vec() == Sizes{2, 3});
  CHECK(matrix.dtype() == kInt64);
  CHECK(numbers(matrix) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(tensor({1, 2.5}).dtype() == kFloat32);
  CHECK(tensor({true, false}).dtype() == kBool);
  CHECK(tensor({true, 2}).dtype() == kInt64);
  CHECK(tensor(3).dim() == 0);
  CHECK(tensor({3}).sizes().vec() == Sizes{1});
  CHECK(tensor({{3}}).sizes().vec() == Sizes{1, 1});
  CHECK(tensor({{{1}, {2}}}).sizes().vec() == Sizes{1, 2, 1});
  CHECK(tensor({}).sizes().vec() == Sizes{0});
  CHECK(tensor({{}, {}}).sizes().vec() == Sizes{2, 0});
}

TEST_CASE("literals lose no digits on their way into a tensor") {
  CHECK(tensor({0.1}, kFloat64).item<double>() == 0.1);
  CHECK(tensor({INT64_MAX}).item<int64_t>() == INT64_MAX);
}

TEST_CASE("ragged lists are refused") {
  CHECK_THROWS_WITH(tensor({{1, 2}, {3}}), ContainsSubstring("tensor: the lists are ragged"));
  CHECK_THROWS_WITH(tensor({1, {2, 3}}), ContainsSubstring("ragged"));
  CHECK_THROWS_WITH(tensor({{1, 2}, 3}), ContainsSubstring("ragged"));
}

TEST_CASE("a container is copied, with the dtype of its elements") {
  std::vector<float> values = {1.5, 2.5};
  const Tensor copy = tensor(values);
  values[0] = 9;
  CHECK(copy.dtype() == kFloat32);
  CHECK(numbers(copy) == Numbers{1.5, 2.5});
  CHECK(numbers(tensor(std::span<const float>(values), kInt64)) == Numbers{9, 2});
  CHECK(tensor(std::array{1, 2}).dtype() == kInt32);
  CHECK(tensor(Numbers{}).dtype() == kFloat64);
  CHECK(tensor(std::vector{true, false}).to_vector<bool>() == std::vector{true, false});
}

TEST_CASE("every factory can make a leaf that requires a gradient") {
  const TensorOptions options = dtype(kFloat64).requires_grad(true);
  for (const Tensor& made :
       {tensor({1, 2}, options), tensor(std::vector{1, 2}, options), zeros(2, options), arange(2, options),
        linspace(0, 1, 2, options), eye(2, options), rand(2, options), randn(2, options),
        randint(5, 2, options), randperm(2, options)}) {
    CHECK(made.dtype() == kFloat64);
    CHECK(made.requires_grad());
    CHECK(made.is_leaf());
  }
  CHECK_THROWS_AS(tensor({1, 2}, requires_grad()), Error);
}
