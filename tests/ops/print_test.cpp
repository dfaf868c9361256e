// The expected texts are what PyTorch prints, but for its "torch." before a dtype.
#include <cmath>
#include <sstream>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

using namespace eagre;

TEST_CASE("the numbers of a tensor share one notation and one width") {
  CHECK(to_string(tensor({1.5, -20.0})) == "tensor([  1.5000, -20.0000])");
  CHECK(to_string(tensor({{1.0, 2.0}, {30.0, 4.0}})) == "tensor([[ 1.,  2.],\n        [30.,  4.]])");
  CHECK(to_string(tensor({1e-5, 1.0})) == "tensor([1.0000e-05, 1.0000e+00])");
  CHECK(to_string(tensor({1.0, 1e9})) == "tensor([1.0000e+00, 1.0000e+09])");
  CHECK(to_string(tensor({NAN, -INFINITY, 1.25})) == "tensor([   nan,   -inf, 1.2500])");
  CHECK(to_string(tensor({true, false})) == "tensor([ True, False])");
}

TEST_CASE("what the numbers do not show follows them") {
  CHECK(to_string(empty({0, 3})) == "tensor([], size=(0, 3))");
  CHECK(to_string(empty(0, kInt64)) == "tensor([], dtype=int64)");
  CHECK(to_string(ones(1, dtype(kFloat64).requires_grad(true))) ==
        "tensor([1.], dtype=float64, requires_grad=True)");
  std::ostringstream stream;
  stream << tensor(7) << ' ' << Tensor();
  CHECK(stream.str() == "tensor(7) None");
}

TEST_CASE("long rows wrap, and blank lines part matrices") {
  CHECK(to_string(arange(11) / 2) ==
        "tensor([0.0000, 0.5000, 1.0000, 1.5000, 2.0000, 2.5000, 3.0000, 3.5000, 4.0000,\n"
        "        4.5000, 5.0000])");
  CHECK(to_string(arange(8).view({2, 2, 2})) ==
        "tensor([[[0, 1],\n"
        "         [2, 3]],\n\n"
        "        [[4, 5],\n"
        "         [6, 7]]])");
}

TEST_CASE("a large tensor shows its edges") {
  CHECK(to_string(arange(2000)) == "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])");
  CHECK(to_string(arange(1600).view({40, 40})) ==
        "tensor([[   0,    1,    2,  ...,   37,   38,   39],\n"
        "        [  40,   41,   42,  ...,   77,   78,   79],\n"
        "        [  80,   81,   82,  ...,  117,  118,  119],\n"
        "        ...,\n"
        "        [1480, 1481, 1482,  ..., 1517, 1518, 1519],\n"
        "        [1520, 1521, 1522,  ..., 1557, 1558, 1559],\n"
        "        [1560, 1561, 1562,  ..., 1597, 1598, 1599]])");
}
