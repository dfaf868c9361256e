// Ops on a table of weights.
#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

Array bilinear_forms(Ref x, Ref y, Ref w, Ref b) {
  return generate({x.size(0), w.size(0)}, [&](Int n, Int o) {
    return b(o) + sum_over(w.size(1), [&](Int i) {
             return x(n, i) * sum_over(w.size(2), [&](Int j) { return w(o, i, j) * y(n, j); });
           });
  });
}

// Each row of `indices` is a bag, in which row 1 of the table is padding.
Array bags(Ref table, Ref indices, double (*combine)(const Lane&)) {
  return generate({indices.size(0), table.size(1)}, [&](Int bag, Int column) {
    Lane held;
    for (Int i = 0; i < indices.size(1); ++i) {
      if (indices.integer(bag, i) != 1) held.push_back(table(indices.integer(bag, i), column));
    }
    return held.empty() ? 0 : combine(held);
  });
}

}  // namespace

Cases table_cases() {
  return {
      {"bilinear",
       {real({kN, kK}), real({kN, 3}), real({4, kK, 3}), real({4})},
       [](In x, In y, In w, In b) { return bilinear(x, y, w, b); },
       [](Ref x, Ref y, Ref w, Ref b) { return bilinear_forms(x, y, w, b); }},
      {"bilinear with few outputs",
       {real({kN, 3}), real(), real({2, 3, kM}), real({2})},
       [](In x, In y, In w, In b) { return bilinear(x, y, w, b); },
       [](Ref x, Ref y, Ref w, Ref b) { return bilinear_forms(x, y, w, b); }},
      {"embedding_bag",
       {real({5, kM}), below(5, {kN, 3})},
       [](In w, In i) { return embedding_bag(w, i, {}, "mean", {}, false, 1); },
       [](Ref w, Ref i) { return bags(w, i, average); }},
      {"embedding_bag max",
       {real({5, kK}), below(5, {kN, 3})},
       [](In w, In i) { return embedding_bag(w, i, {}, "max", {}, false, -4); },
       [](Ref w, Ref i) { return bags(w, i, largest); }},
      {"embedding_bag weighted, by offsets",
       {real({kM, kK}), below(kM, {kN, 5}), real({kN, 5})},
       [](In w, In i, In factors) {
         return embedding_bag(w, flatten(i), arange(i.size(0) + 1) * 5, "sum", flatten(factors), true);
       },
       [](Ref w, Ref indices, Ref factors) {
         return generate({indices.size(0), w.size(1)}, [&](Int bag, Int column) {
           return sum_over(5, [&](Int i) { return factors(bag, i) * w(indices.integer(bag, i), column); });
         });
       }},
      {"embedding_renorm_",
       {real({5, kK}), below(5, {kN})},
       [](In w, In i) { return embedding_renorm_(w.detach().clone(), i, 1.5, 1); },
       [](Ref w, Ref indices) {
         const Array norms = reduce(w, 1, [](const Lane& lane) { return p_norm(lane, 1); });
         return generate({5, w.size(1)}, [&](Int row, Int column) {
           const bool is_named =
               sum_over(indices.size(0), [&](Int i) { return truth(indices.integer(i) == row); }) > 0;
           return w(row, column) * (is_named && norms(row) > 1.5 ? 1.5 / (norms(row) + 1e-7) : 1);
         });
       },
       Quirk::NoGradient},
  };
}

}  // namespace op_table
