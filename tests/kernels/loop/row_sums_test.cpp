#include "kernels/loop/row_sums.hpp"

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

// Small integers keep every sum exact, in any order.
TEST_CASE("rows of any width are added in runs of any length", "[row_sums]") {
  manual_seed(1);
  const Tensor targets = repeat_interleave(tensor({2, 0, 2, 1, 0}), tensor({1, 70, 3, 32, 33}));
  const Tensor sources = randint(9, targets.sizes());
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    const Tensor factors = randint(5, targets.sizes()).to(dtype);
    for (const int64_t width : {1, 3, 4, 7, 16, 23, 64, 87, 131}) {
      CAPTURE(dtype, width);
      const Tensor table = randint(100, {9, width}).to(dtype), start = randint(100, {3, width}).to(dtype);
      const Tensor rows = table.index_select(0, sources), plain = start.clone(), scaled = start.clone();
      kernels::add_scaled_rows(plain, targets, table, sources, {});
      kernels::add_scaled_rows(scaled, targets, table, sources, factors);
      CHECK(equal(plain, start.index_add(0, targets, rows)));
      CHECK(equal(scaled, start.index_add(0, targets, rows * factors.unsqueeze(1))));
    }
  }
}
