// Singular, repeated, non-finite and empty matrices.
#include <limits>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("an error names the matrix of a batch that has no answer") {
  const Tensor batch = stack({eye(2), ones({2, 2}), eye(2)});
  CHECK_THROWS_WITH(linalg_inv(batch), ContainsSubstring("linalg_inv: matrix 1 of the batch is singular"));
  CHECK_THROWS_WITH(linalg_cholesky(batch),
                    ContainsSubstring("matrix 1 of the batch is not positive definite"));
  CHECK_THROWS_WITH(linalg_svdvals(eye(2) * std::numeric_limits<double>::quiet_NaN()),
                    ContainsSubstring("NaN"));
}

TEST_CASE("the determinant of a singular matrix has its cofactors as gradient") {
  const Tensor a = tensor({{1.0, 2.0}, {3.0, 6.0}}).requires_grad_();
  linalg_det(a).backward();
  CHECK(allclose(a.grad(), tensor({{6.0, -3.0}, {-2.0, 1.0}})));
}

TEST_CASE("repeated eigenvalues and singular values have a gradient while their vectors are unused") {
  const Tensor a = eye(3).requires_grad_();
  (std::get<0>(linalg_eigh(a)) + std::get<1>(linalg_svd(a))).sum().backward();
  CHECK(allclose(a.grad(), 2 * eye(3)));
}

TEST_CASE("empty matrices have empty factors and a determinant of one") {
  CHECK(numbers(linalg_det(zeros({2, 0, 0}))) == Numbers{1, 1});
  CHECK(equal(std::get<0>(linalg_svd(zeros({3, 0}))), eye(3)));
  CHECK(linalg_solve(zeros({0, 0}), zeros({0, 4})).sizes().vec() == Sizes{0, 4});
}

TEST_CASE("matrices beyond the block sizes are factorised, in one system for a whole batch") {
  manual_seed(3);
  const Tensor a = randn({70, 70}, kFloat64);
  const Tensor b = randn({5, 70, 2}, kFloat64);
  CHECK(allclose(matmul(a, linalg_solve(a, b)), b, 0, 1e-9));
  const auto [u, values, vh] = linalg_svd(a);
  CHECK(allclose(matmul(u * values, vh), a, 0, 1e-9));
  const auto [q, r] = linalg_qr(a);
  CHECK(allclose(matmul(q, r), a, 0, 1e-9));
}
