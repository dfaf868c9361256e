#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

double blend(double bias, double product) { return 2 * bias + 0.5 * product; }

Array distances(Ref x, Ref y, double p) {
  const Array offsets = each(std::minus<>(), reshaped(x, {x.size(0), 1, x.size(1)}), y);
  return reduce(offsets, 2, [p](const Lane& lane) { return p_norm(lane, p); });
}

}  // namespace

Cases product_cases() {
  return {
      {"matmul",
       {real(), real({kM, kK})},
       [](In x, In y) { return matmul(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"matmul over rows",
       {real({kK, kN}), real()},
       [](In x, In y) { return matmul(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"matmul of batch",
       {real({kN, 3, kK}), real({kK, kK})},
       [](In x, In y) { return matmul(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"matmul by batch",
       {real({3, kK}), real({kN, kK, kK})},
       [](In x, In y) { return matmul(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"linear",
       {real(), real({kK, kM}), real({kK})},
       [](In x, In w, In b) { return linear(x, w, b); },
       [](Ref x, Ref w, Ref b) { return each(std::plus<>(), multiply(x, transposed(w)), b); }},
      {"mm",
       {real(), real({kM, kK})},
       [](In x, In y) { return mm(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"bmm",
       {real({kN, kK, 4}), real({kN, 4, kK})},
       [](In x, In y) { return bmm(x, y); },
       [](Ref x, Ref y) { return multiply(x, y); }},
      {"mv",
       {real(), real({kM})},
       [](In x, In y) { return mv(x, y); },
       [](Ref x, Ref y) { return reduce(each(std::multiplies<>(), x, y), 1, total); }},
      {"dot",
       {real({kN}), positive({kN})},
       [](In x, In y) { return dot(x, y); },
       [](Ref x, Ref y) { return reduce(each(std::multiplies<>(), x, y), 0, total); }},
      {"outer",
       {real({kN}), real({kM})},
       [](In x, In y) { return outer(x, y); },
       [](Ref x, Ref y) {
         return generate({x.size(0), y.size(0)}, [&](Int i, Int j) { return x(i) * y(j); });
       }},
      {"addmm",
       {real({kK}), real(), real({kM, kK})},
       [](In b, In x, In y) { return addmm(b, x, y, 2, 0.5); },
       [](Ref b, Ref x, Ref y) { return each(blend, b, multiply(x, y)); }},
      {"baddbmm",
       {real({kK, 1}), real({kN, kK, 4}), real({kN, 4, kK})},
       [](In b, In x, In y) { return baddbmm(b, x, y, 2, 0.5); },
       [](Ref b, Ref x, Ref y) { return each(blend, b, multiply(x, y)); }},
      {"einsum",
       {real({kN, kK, 4}), real({kN, 4, kK})},
       [](In x, In y) {
         return einsum("bij,bjk->bki", {x, y});
       },
       [](Ref x, Ref y) { return transposed(multiply(x, y)); }},
      {"einsum of diagonals",
       {real({kN, kK, kK})},
       [](In x) { return einsum("...ii", {x}); },
       [](Ref x) {
         return generate({x.size(0)},
                         [&](Int i) { return sum_over(x.size(1), [&](Int j) { return x(i, j, j); }); });
       }},
      {"tensordot",
       {real(), real({kK, kM})},
       [](In x, In y) { return tensordot(x, y, 1, 1); },
       [](Ref x, Ref y) { return multiply(x, transposed(y)); }},
      {"kron",
       {real({kN, kK}), real({2, 3})},
       [](In x, In y) { return kron(x, y); },
       [](Ref x, Ref y) {
         return generate({2 * x.size(0), 3 * x.size(1)},
                         [&](Int i, Int j) { return x(i / 2, j / 3) * y(i % 2, j % 3); });
       }},
      {"cdist",
       {real({kN, 3}), between(3, 5, {kM, 3})},
       [](In x, In y) { return cdist(x, y); },
       [](Ref x, Ref y) { return distances(x, y, 2); }},
      {"cdist cubic",
       {real({kN, 3}), real({kK, 3})},
       [](In x, In y) { return cdist(x, y, 3); },
       [](Ref x, Ref y) { return distances(x, y, 3); }},
      {"trace",
       {real()},
       [](In x) { return trace(x); },
       [](Ref x) { return number(sum_over(x.size(0), [&](Int i) { return x(i, i); })); }},
  };
}

}  // namespace op_table
