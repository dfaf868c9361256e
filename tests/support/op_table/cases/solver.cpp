// Elimination, least squares, and functions of matrices.
#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

// The rows are shifted so that they have to be swapped.
Tensor product_of_lu(In a) {
  const auto [p, l, u] = linalg_lu(a.roll(1, 1));
  return matmul(p, matmul(l.tril(), u.triu())).roll(-1, 1);
}

Array left_inverse(Ref a) { return solve(multiply(transposed(a), a), transposed(a)); }

// Of dominant 4 x 4 matrices, it makes ones with two complex pairs of eigenvalues.
Array rotating(Ref a) {
  return generate({a.size(0), 4, 4}, [&](Int n, Int i, Int j) { return a(n, 3 - i, j) * (j < 2 ? 1 : -1); });
}

}  // namespace

Cases solver_cases() {
  return {
      {"linalg_lu",
       {dominant({2, kK, kK})},
       [](In a) { return product_of_lu(a); },
       [](double a) { return a; }},
      {"linalg_lu tall",
       {dominant({kN, 4, 3})},
       [](In a) { return product_of_lu(a); },
       [](double a) { return a; }},
      {"linalg_lu wide",
       {dominant({kN, 3, 4})},
       [](In a) { return product_of_lu(a); },
       [](double a) { return a; }},
      {"linalg_lu_solve",
       {dominant({kN, 3, 3}), real({kN, 3, 2})},
       [](In a, In b) {
         const auto [factors, pivots] = linalg_lu_factor(a.roll(1, 1));
         return linalg_lu_solve(factors, pivots, b.roll(1, 1));
       },
       [](Ref a, Ref b) { return solve(a, b); }},
      {"linalg_pinv",
       {dominant({kN, 4, 3})},
       [](In a) { return linalg_pinv(a); },
       [](Ref a) { return left_inverse(a); }},
      {"linalg_pinv of low rank",
       {dominant({kN, 3, 2}), dominant({kN, 4, 2})},
       [](In a, In b) { return linalg_pinv(matmul(a, b.mT()), 1e-4); },
       [](Ref a, Ref b) { return multiply(transposed(left_inverse(b)), left_inverse(a)); }},
      {"linalg_lstsq",
       {dominant({kN, 4, 3}), real({kN, 4, 2})},
       [](In a, In b) { return std::get<0>(linalg_lstsq(a, b)); },
       [](Ref a, Ref b) { return multiply(left_inverse(a), b); }},
      {"linalg_matrix_rank",
       {dominant({kN, 4, 2})},
       [](In a) {
         return linalg_matrix_rank(cat({a, 2 * a}, 2));
       },
       [](Ref a) { return generate({a.size(0)}, [](Int) { return 2; }); }},
      {"linalg_eig",
       {dominant({kN, 4, 4})},
       [](In a) {
         const auto [values, vectors] = linalg_eig(a.flip(1) * tensor({1, 1, -1, -1}));
         return eagre::real(matmul(vectors * values.square().unsqueeze(1), linalg_inv(vectors)));
       },
       [](Ref a) { return multiply(rotating(a), rotating(a)); }},
      {"linalg_eigvals",
       {dominant({kN, 4, 4})},
       [](In a) {
         return log(abs(linalg_eigvals(a.flip(1) * tensor({1, 1, -1, -1})))).sum(1);
       },
       [](Ref a) { return each([](double d) { return std::log(d); }, determinant(a)); }},
      {"linalg_matrix_exp",
       {real({kN, 3, 3})},
       [](In a) { return linalg_matrix_exp(a); },
       [](Ref a) {
         Array sum = identities_like(a);
         for (int k = 45; k > 0; --k)
           sum = each([k](double one, double term) { return one + term / k; }, identities_like(a),
                      multiply(a, sum));
         return sum;
       }},
      {"linalg_matrix_power",
       {dominant({kN, 3, 3})},
       [](In a) { return linalg_matrix_power(a, -3); },
       [](Ref a) { return solve(a, solve(a, solve(a, identities_like(a)))); }},
      {"logdet",
       {dominant({kN, 4, 4})},
       [](In a) { return logdet(a); },
       [](Ref a) { return each([](double d) { return std::log(d); }, determinant(a)); }},
  };
}

}  // namespace op_table
