#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

// Finite differences move one element at a time, so an op that needs a symmetric matrix gets this one.
Tensor symmetrized(In a) { return (a + a.mT()) / 2; }

}  // namespace

Cases linalg_cases() {
  return {
      {"linalg_solve",
       {dominant({kN, 4, 4}), real({kN, 4, kK})},
       [](In a, In b) { return linalg_solve(a, b); },
       [](Ref a, Ref b) { return solve(a, b); }},
      {"linalg_solve on the right",
       {dominant({2, kK, kK}), real({2, kN, kK})},
       [](In a, In b) { return linalg_solve(a, b, false); },
       [](Ref a, Ref b) { return transposed(solve(transposed(a), transposed(b))); }},
      {"linalg_solve_triangular",
       {dominant({kN, 4, 4}), real({kN, 4, kK})},
       [](In a, In b) { return linalg_solve_triangular(a, b, false); },
       [](Ref a, Ref b) { return solve(lower_triangle(a), b); }},
      {"cholesky_solve",
       {dominant({kN, 4, 4}), real({kN, 4, kK})},
       [](In a, In b) { return cholesky_solve(b, a.tril()); },
       [](Ref a, Ref b) { return solve(multiply(lower_triangle(a), transposed(lower_triangle(a))), b); }},
      {"linalg_inv",
       {dominant({2, kK, kK})},
       [](In a) { return linalg_inv(a); },
       [](Ref a) { return solve(a, identities_like(a)); }},
      {"linalg_det",
       {dominant({kN, 4, 4})},
       [](In a) { return linalg_det(a); },
       [](Ref a) { return determinant(a); }},
      {"linalg_slogdet",
       {dominant({kN, 3, 3})},
       [](In a) {
         const auto [sign, magnitude] = linalg_slogdet(-a);
         return sign * magnitude;
       },
       [](Ref a) { return each([](double d) { return -std::log(d); }, determinant(a)); }},
      {"linalg_cholesky",
       {dominant({2, kK, kK})},
       [](In a) { return linalg_cholesky(symmetrized(a)); },
       [](Ref a) { return cholesky_factor(symmetric_part(a)); }},
      {"linalg_qr",
       {dominant({kN, 4, 3})},
       [](In a) {
         const auto [q, r] = linalg_qr(a);
         return matmul(q, r);
       },
       [](double a) { return a; }},
      {"linalg_qr triangle",
       {dominant({kN, 4, 3})},
       [](In a) { return std::get<1>(linalg_qr(a)).square(); },
       [](Ref a) {
         return each([](double r) { return r * r; }, transposed(cholesky_factor(multiply(transposed(a), a))));
       }},
      {"linalg_eigh",
       {dominant({kN, 4, 4})},
       [](In a) {
         const auto [values, vectors] = linalg_eigh(symmetrized(a));
         return matmul(vectors * values.square().unsqueeze(1), vectors.mT());
       },
       [](Ref a) { return multiply(symmetric_part(a), symmetric_part(a)); }},
      {"linalg_eigvalsh",
       {dominant({2, kK, kK})},
       [](In a) { return linalg_eigvalsh(symmetrized(a), "U"); },
       [](Ref a) { return eigenvalues(symmetric_part(a)); }},
      {"linalg_svd",
       {dominant({kN, 4, 3})},
       [](In a) {
         const auto [u, s, vh] = linalg_svd(a, false);
         return matmul(u * s.pow(3).unsqueeze(1), vh);
       },
       [](Ref a) { return multiply(a, multiply(transposed(a), a)); }},
      {"linalg_svdvals",
       {dominant({2, kK, kK})},
       [](In a) { return linalg_svdvals(a); },
       [](Ref a) { return singular_values(a); }},
      {"linalg_vector_norm",
       {real()},
       [](In x) { return linalg_vector_norm(x); },
       [](Ref x) { return number(p_norm(x.values, 2)); }},
      {"linalg_vector_norm cubic",
       {real()},
       [](In x) { return linalg_vector_norm(x, 3, 1); },
       [](Ref x) { return reduce(x, 1, [](const Lane& lane) { return p_norm(lane, 3); }); }},
      {"linalg_matrix_norm",
       {real()},
       [](In x) { return linalg_matrix_norm(x); },
       [](Ref x) { return number(p_norm(x.values, 2)); }},
      {"linalg_matrix_norm nuclear",
       {dominant({kN, 4, 3})},
       [](In a) { return linalg_matrix_norm(a, "nuc"); },
       [](Ref a) { return reduce(singular_values(a), 1, total); }},
      {"linalg_matrix_norm spectral",
       {dominant({kN, 4, 3})},
       [](In a) { return linalg_matrix_norm(a, 2); },
       [](Ref a) { return reduce(singular_values(a), 1, largest); }},
      {"linalg_cross",
       {real({kN, 3}), real({3})},
       [](In x, In y) { return linalg_cross(x, y.unsqueeze(0)); },
       [](Ref x, Ref y) {
         return generate({x.size(0), 3}, [&](Int i, Int j) {
           return x(i, (j + 1) % 3) * y((j + 2) % 3) - x(i, (j + 2) % 3) * y((j + 1) % 3);
         });
       }},
  };
}

}  // namespace op_table
