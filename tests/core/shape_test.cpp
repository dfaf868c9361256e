#include "core/shape.hpp"

#include <memory>

#include "support/catch.hpp"

using namespace eagre::core;

TEST_CASE("dimensions count from either end, and a 0-d tensor has one") {
  CHECK(wrap_dim("op", -1, 3) == 2);
  CHECK(wrap_dim("op", -1, 0) == 0);
  CHECK_THROWS_WITH(wrap_dim("op", 3, 3), "op: dimension 3 is out of range: expected -3 to 2");
  CHECK_THROWS_WITH(wrap_dim("op", -4, 3), ContainsSubstring("-4 is out of range"));
  CHECK(dim_set("op", {0, -1}, 3) == 0b101);
  CHECK(dim_set("op", {}, kMaxRank) == UINT32_MAX);
  CHECK_THROWS_WITH(dim_set("op", {2, -1}, 3), ContainsSubstring("appears twice"));
}

TEST_CASE("shapes broadcast from their last dimensions") {
  CHECK(broadcast_shapes("op", {4, 1, 3}, {5, 1}) == Shape{4, 5, 3});
  CHECK(broadcast_shapes("op", {1}, {2, 0}) == Shape{2, 0});
  CHECK_THROWS_WITH(broadcast_shapes("op", {2, 3}, {2}),
                    ContainsSubstring("cannot broadcast [2, 3] with [2]"));
  CHECK(broadcasts_to({1, 3}, {4, 2, 3}));
  CHECK_FALSE(broadcasts_to({1, 3}, {3}));
  CHECK(broadcast_dims({1, 3}, {4, 2, 3}) == 0b011);
}

TEST_CASE("strides tell the order in memory, and whether it has gaps") {
  const Shape sizes{2, 3, 4, 5};
  const Shape channels_last = strides_in_order(sizes, channels_last_order(4));
  CHECK(contiguous_strides(sizes) == Shape{60, 20, 5, 1});
  CHECK(channels_last == Shape{60, 1, 15, 3});
  CHECK(memory_order(sizes, channels_last) == Shape{0, 2, 3, 1});
  CHECK(is_dense(sizes, channels_last));
  CHECK_FALSE(is_contiguous(sizes, channels_last));
  CHECK(is_contiguous({2, 1, 3}, {3, 99, 1}));
  CHECK(is_contiguous({2, 0}, {7, 7}));
  CHECK_FALSE(is_dense({2, 3}, {4, 1}));
  CHECK_FALSE(is_dense({2, 3}, {0, 1}));
  CHECK(span_of({2, 3}, {4, 1}) == 7);
  CHECK(span_of({2, 0}, {4, 1}) == 0);
}

TEST_CASE("a small vector keeps its items, and frees them, inline or not") {
  const size_t count = GENERATE(size_t{2}, size_t{9});
  const auto item = std::make_shared<int>();
  const auto holders = [&] { return static_cast<size_t>(item.use_count() - 1); };
  {
    SmallVector<std::shared_ptr<int>, 3> items(count, item);
    items.insert_at(1, nullptr);
    auto copy = items;
    CHECK(holders() == 2 * count);
    const auto moved = std::move(items);
    CHECK(moved == copy);
    copy.erase_at(0);
    CHECK(copy.size() == count);
    CHECK(copy.front() == nullptr);
    CHECK(holders() == 2 * count - 1);
  }
  CHECK(holders() == 0);
}
