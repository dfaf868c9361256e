// Matrices that are large enough to be split, or whose spectra are awkward.
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("factors multiply back to their matrix at sizes that recursions and blocks split") {
  const int64_t n = GENERATE(1, 9, 64, 141);
  CAPTURE(n);
  const Tensor a = randn({n, n}, kFloat64), b = randn({n, 67}, kFloat64), gram = matmul(a, a.t()) + eye(n);
  const auto is_close = [](const Tensor& actual, const Tensor& expected) {
    return allclose(actual, expected, 0, 1e-9);
  };
  CHECK(is_close(matmul(a, linalg_solve(a, b)), b));
  const Tensor lower = linalg_cholesky(gram.tril() + full_like(gram, NAN).triu(1));
  CHECK(equal(lower, linalg_cholesky(gram.tril().t().contiguous().t())));
  CHECK(is_close(matmul(lower, lower.t()), gram));
  CHECK(is_close(matmul(gram, cholesky_solve(b, lower)), b));
  for (const Tensor& matrix : {b, b.t()}) {
    const auto [p, l, u] = linalg_lu(matrix);
    CHECK(is_close(matmul(p, matmul(l, u)), matrix));
    CHECK(l.abs().max().item<double>() == 1);
    const auto [q, r] = linalg_qr(matrix);
    CHECK(is_close(matmul(q, r), matrix));
    CHECK(is_close(matmul(q.t(), q), eye(q.size(1), kFloat64)));
    CHECK(equal(r, r.triu()));
    const auto [left, values, right] = linalg_svd(matrix, false);
    CHECK(is_close(matmul(left * values, right), matrix));
  }
}

static bool is_orthogonal(const Tensor& a) {
  return allclose(matmul(a.t(), a), eye(a.size(1), kFloat64), 0, 1e-13);
}

TEST_CASE("singular vectors are orthogonal, whatever the shape, the rank and the scale") {
  const auto [rows, columns] =
      GENERATE(table<int64_t, int64_t>({{1, 1}, {2, 3}, {5, 5}, {37, 33}, {12, 40}}));
  const Tensor full = randn({rows, columns}, kFloat64), grades = logspace(0, -200, columns, 10, kFloat64);
  const Tensor identity = eye(rows, columns, kFloat64);
  const std::vector<Tensor> matrices{full * 1e300,
                                     full * 1e-300,
                                     full * grades,
                                     full * grades.flip(0),
                                     full * (arange(columns) % 3 == 1),
                                     ones_like(full),
                                     ones_like(full).triu(1).tril(1),
                                     ones_like(full).triu().tril(1),
                                     identity + 1e-15 * full};
  for (const Tensor& a : matrices) {
    CAPTURE(rows, columns, &a - matrices.data());
    const auto [u, values, vh] = linalg_svd(a);
    const Tensor scale = a.abs().max().clamp_min(1e-305);
    const int64_t size = values.numel();
    CHECK((is_orthogonal(u) && is_orthogonal(vh)));
    CHECK(allclose(matmul(u.narrow(1, 0, size) * (values / scale), vh.narrow(0, 0, size)), a / scale, 0,
                   1e-12));
    CHECK(equal(values, linalg_svdvals(a)));
    CHECK(all(diff(pad(values, {0, 1})) <= 0).item<bool>());
  }
}

TEST_CASE("a diagonal matrix keeps its values exactly, however small") {
  const Tensor a = diag(tensor({1e-100, -3.0, 0.0, 2.0}, kFloat64));
  CHECK(numbers(linalg_svdvals(a)) == Numbers{3, 2, 1e-100, 0});
  CHECK(numbers(linalg_eigvalsh(a)) == Numbers{-3, 0, 1e-100, 2});
}

TEST_CASE("threads share the reduction of a large matrix", "[long]") {
  const Tensor a = kIsSanitized ? randn({70, 60}, kFloat64) : randn({270, 260}, kFloat64),
               gram = matmul(a.t(), a);
  const auto [u, values, vh] = linalg_svd(a, false);
  const auto [squares, vectors] = linalg_eigh(gram);
  CHECK((is_orthogonal(u) && is_orthogonal(vh) && is_orthogonal(vectors)));
  CHECK(allclose(matmul(u * values, vh), a, 0, 1e-11));
  CHECK(allclose(matmul(vectors * squares, vectors.t()), gram, 0, 1e-10));
}

TEST_CASE("symmetric matrices have orthogonal eigenvectors, whatever their spectra and scale") {
  constexpr int64_t kSize = 70;
  const Tensor noise = randn({kSize, kSize}, kFloat64), full = noise + noise.t(),
               grades = logspace(0, -100, kSize, 10, kFloat64);
  const Tensor beside = diag(ones(kSize - 1, kFloat64), 1);
  const std::vector<Tensor> matrices{full,
                                     full * 1e300,
                                     full * 1e-300,
                                     ones_like(full),
                                     beside + beside.t(),
                                     beside + beside.t() + diag(abs(arange(kSize) - kSize / 2)),
                                     full * outer(grades, grades),
                                     (full * outer(grades, grades)).flip({0, 1}),
                                     eye(kSize) + 1e-14 * full};
  for (const Tensor& a : matrices) {
    CAPTURE(&a - matrices.data());
    const auto [values, vectors] = linalg_eigh(a);
    const Tensor scale = a.abs().max();
    CHECK(is_orthogonal(vectors));
    CHECK(allclose(matmul(vectors * (values / scale), vectors.t()), a / scale, 0, 1e-12));
    CHECK(equal(values, linalg_eigvalsh(a)));
    CHECK(all(diff(values) >= 0).item<bool>());
  }
  CHECK(equal(std::get<1>(linalg_eigh(zeros({3, 3}))), eye(3)));
  CHECK_THROWS_WITH(linalg_eigh(full * NAN), ContainsSubstring("NaN"));
}

TEST_CASE("general matrices have eigenvectors, also where values repeat or shifts would cycle") {
  const int64_t n = GENERATE(1, 2, 3, 4, 8, 33);
  const Tensor full = randn({n, n}, kFloat64), identity = eye(n, kFloat64),
               grades = logspace(0, -8, n, 10, kFloat64);
  const std::vector<Tensor> matrices{full,
                                     full * 1e300,
                                     full - full.t(),
                                     full.tril(),
                                     full * grades,
                                     ones_like(full),
                                     ones_like(full).tril(),
                                     ones_like(full).triu(1),
                                     identity.roll(1, 0),
                                     identity.flip(0)};
  for (const Tensor& a : matrices) {
    CAPTURE(n, &a - matrices.data());
    const auto [values, vectors] = linalg_eig(a);
    const Tensor scale = a.abs().max().clamp_min(1);
    CHECK(allclose(matmul((a / scale).to(kComplex128), vectors), vectors * (values / scale), 0, 1e-12));
    CHECK(allclose(vectors.norm(2, 0), ones(n, kFloat64), 0, 1e-13));
    CHECK(abs((values.sum() - a.trace()) / scale).item<double>() < 1e-12);
    CHECK(equal(values, linalg_eigvals(a)));
  }
}

TEST_CASE("threads share the eigenvectors of a large matrix", "[long]") {
  // The zeros split the iteration at a row that starts no band.
  constexpr int64_t kSize = kIsSanitized ? 50 : 150;
  const Tensor a = randn({kSize, kSize}, kFloat64);
  a.narrow(0, 21, kSize - 21).narrow(1, 0, 21).zero_();
  const ThreadCount threads(2);
  const auto [values, vectors] = linalg_eig(a);
  CHECK(allclose(matmul(a.to(kComplex128), vectors), vectors * values, 0, 1e-11));
  CHECK(equal(values, linalg_eigvals(a)));
}

TEST_CASE("the first thread runs ahead in a QR factorisation", "[long]") {
  const ThreadCount threads(3);
  constexpr int64_t kSize = kIsSanitized ? 90 : 340;
  for (const Tensor& a : {randn({kSize, kSize - 10}, kFloat64), randn({70, kSize}, kFloat64)}) {
    const auto [q, r] = linalg_qr(a);
    CHECK((is_orthogonal(q) && equal(r, r.triu()) && allclose(matmul(q, r), a, 0, 1e-12)));
  }
}

TEST_CASE("the units of a basis cost the eigenvalues no digits") {
  const Tensor noise = randn({6, 6}, kFloat64), a = noise + noise.t(),
               units = logspace(0, 20, 6, 10, kFloat64);
  const Tensor values = real(linalg_eigvals(a * units / units.unsqueeze(1)));
  CHECK(allclose(std::get<0>(values.sort()), linalg_eigvalsh(a), 0, 1e-12));
}

TEST_CASE("a pseudo-inverse has a gradient where singular values repeat") {
  const Tensor a = eye(3, 2).requires_grad_();
  linalg_pinv(a).sum().backward();
  CHECK(allclose(a.grad(), tensor({{-1.0, -1.0}, {-1.0, -1.0}, {1.0, 1.0}})));
}

TEST_CASE("each matrix of a batch has its own exponential, however their sizes differ") {
  const Tensor angles = tensor({1e-3, 200.0, NAN}, kFloat64);
  const Tensor turns = linalg_matrix_exp(angles.view({3, 1, 1}) * tensor({{0, -1}, {1, 0}}));
  CHECK(allclose(turns.select(1, 1), stack({sin(angles), cos(angles)}, 1), 1e-12, 0, true));
}
