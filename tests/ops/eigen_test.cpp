#include "eagre/eigen.hpp"

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("to_eigen maps the memory of a tensor with any strides") {
  const Tensor x = arange(6.0).view({2, 3});
  auto transposed = to_eigen<float>(x.t());
  CHECK(transposed.rows() == 3);
  CHECK(transposed(2, 1) == 5);
  transposed(0, 1) = -3;
  CHECK(x[1][0].item<float>() == -3);
  CHECK(to_eigen<float>(x.select(1, 2))(1, 0) == 5);
  CHECK(to_eigen<float>(x[0].expand({4, 3}))(3, 2) == 2);
  CHECK_THROWS_WITH(to_eigen<double>(x), ContainsSubstring("holds float32"));
  CHECK_THROWS_WITH(to_eigen<float>(x.unsqueeze(0)), ContainsSubstring("expected 1 or 2 dimensions"));
}

TEST_CASE("from_eigen shares a variable or a block, and owns anything else") {
  Eigen::MatrixXd matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  const Tensor shared = from_eigen(matrix);
  const Tensor row = from_eigen(matrix.row(1));
  const Tensor copied = from_eigen(std::as_const(matrix));
  const Tensor computed = from_eigen(matrix * 2);
  matrix(1, 0) = 0;
  CHECK(shared.dtype() == kFloat64);
  CHECK(shared.sizes().vec() == Sizes{2, 3});
  CHECK(numbers(shared) == Numbers{1, 2, 3, 0, 5, 6});
  CHECK(row.sizes().vec() == Sizes{3});
  CHECK(numbers(row) == Numbers{0, 5, 6});
  CHECK(numbers(copied) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(numbers(computed) == Numbers{2, 4, 6, 8, 10, 12});

  Eigen::MatrixXd spare = matrix;
  const double* memory = spare.data();
  const Tensor adopted = from_eigen(std::move(spare));
  CHECK(adopted.data_ptr<double>() == memory);
}
