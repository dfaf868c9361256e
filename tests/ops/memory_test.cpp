#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("from_blob shares memory, and calls its deleter once the last view is gone") {
  std::array<float, 6> memory = {0, 1, 2, 3, 4, 5};
  int deletions = 0;
  const Deleter count = [&](void* address) { deletions += address == memory.data() ? 1 : 100; };
  Tensor column = from_blob(memory.data(), {3, 2}, {1, 3}, count).select(1, 1);
  CHECK(numbers(column) == Numbers{3, 4, 5});
  column.fill_(7);
  CHECK(memory[4] == 7);
  CHECK(deletions == 0);
  column = Tensor();
  CHECK(deletions == 1);
}

TEST_CASE("an op on a temporary leaves borrowed memory alone") {
  std::array<float, 2> memory = {1, 2};
  CHECK(numbers(from_blob(memory.data(), 2) * 2) == Numbers{2, 4});
  CHECK(memory[1] == 2);
}

TEST_CASE("from_blob refuses memory that cannot be a tensor") {
  std::array<double, 4> memory{};
  CHECK_THROWS_WITH(from_blob(nullptr, 2), ContainsSubstring("the pointer is null"));
  CHECK_THROWS_WITH(from_blob(reinterpret_cast<char*>(memory.data()) + 1, 2),
                    ContainsSubstring("not aligned"));
  CHECK_THROWS_WITH(from_blob(memory.data(), {2, 2}, {-2, 1}),
                    ContainsSubstring("strides cannot be negative"));
}

TEST_CASE("item, data_ptr and to_vector check what they are asked for") {
  const Tensor x = tensor({{1.5, 2.5}, {3.5, 0.0}});
  CHECK(x[1][0].item<int>() == 3);
  CHECK(x.data_ptr<float>()[1] == 2.5);
  CHECK(x.t().to_vector<int64_t>() == Sizes{1, 3, 2, 0});
  CHECK(x.to_vector<bool>() == std::vector{true, true, true, false});
  CHECK(numbers(empty({0, 2})).empty());
  CHECK_THROWS_WITH(x.item(), "item: expected a tensor of one element, got shape [2, 2]");
  CHECK_THROWS_WITH(x.data_ptr<double>(), ContainsSubstring("holds float32, not float64"));
  CHECK_THROWS_WITH(Tensor().sizes(), ContainsSubstring("undefined"));
}

TEST_CASE("an accessor follows the strides and checks each index") {
  const Tensor x = arange(6).view({2, 3}).t();
  const auto accessor = x.accessor<int64_t, 2>();
  CHECK(accessor.size(0) == 3);
  CHECK(accessor[2][1] == 5);
  accessor[1][0] = -1;
  CHECK(x[1][0].item<int>() == -1);
  CHECK_THROWS_WITH(accessor[0][2], "accessor: index 2 is out of range for size 2");
  CHECK_THROWS_AS(accessor[-1], Error);
  CHECK_THROWS_WITH((x.accessor<int64_t, 3>()), ContainsSubstring("expected 3 dimensions, got shape [3, 2]"));
  CHECK_THROWS_WITH((x.accessor<float, 2>()), ContainsSubstring("holds int64"));
}

TEST_CASE("a fill value that the dtype cannot hold is refused") {
  CHECK_THROWS_WITH(full(2, 300, kUInt8), "full: the value 300 is out of the range of uint8");
  CHECK_THROWS_AS(full(2, NAN, kInt64), Error);
  CHECK_THROWS_AS(zeros(2, kInt32).fill_(int64_t{1} << 31U), Error);
  CHECK_THROWS_AS(scalar_tensor(1e300), Error);
  CHECK(full(1, -1, kUInt8).item<int>() == 255);
  CHECK(full(1, INT64_MAX).item<int64_t>() == INT64_MAX);
  CHECK(full(1, -INFINITY, kFloat16).item<float>() == -INFINITY);
}
