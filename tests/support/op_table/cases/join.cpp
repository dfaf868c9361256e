#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

Array side_by_side(Ref x, Ref y) {
  const Int width = x.size(1);
  return generate({x.size(0), width + y.size(1)},
                  [&](Int i, Int j) { return j < width ? x(i, j) : y(i, j - width); });
}

}  // namespace

Cases join_cases() {
  return {
      {"cat",
       {real(), real({kN, kK})},
       [](In x, In y) {
         return cat({x, y}, 1);
       },
       [](Ref x, Ref y) { return side_by_side(x, y); }},
      {"hstack",
       {real(), real({kN, kK})},
       [](In x, In y) {
         return hstack({x, y});
       },
       [](Ref x, Ref y) { return side_by_side(x, y); }},
      {"vstack",
       {real(), real({kM})},
       [](In x, In y) {
         return vstack({x, y});
       },
       [](Ref x, Ref y) {
         return generate({x.size(0) + 1, x.size(1)},
                         [&](Int i, Int j) { return i < x.size(0) ? x(i, j) : y(j); });
       }},
      {"stack",
       {real(), real()},
       [](In x, In y) {
         return stack({x, y}, -1);
       },
       [](Ref x, Ref y) {
         return generate({x.size(0), x.size(1), 2},
                         [&](Int i, Int j, Int k) { return k == 0 ? x(i, j) : y(i, j); });
       }},
      {"repeat",
       {real()},
       [](In x) {
         return repeat(x, {2, 1});
       },
       [](Ref x) {
         return generate({2 * x.size(0), x.size(1)}, [&](Int i, Int j) { return x(i % x.size(0), j); });
       }},
      {"tile", {real()}, [](In x) { return tile(x, 2); }, [](Ref x) { return side_by_side(x, x); }},
      {"repeat_interleave",
       {real()},
       [](In x) { return repeat_interleave(x, 2, 1); },
       [](Ref x) {
         return generate({x.size(0), 2 * x.size(1)}, [&](Int i, Int j) { return x(i, j / 2); });
       }},
      {"repeat_interleave by counts",
       {real({kM}), below(4, {kM})},
       [](In x, In counts) { return repeat_interleave(x, counts); },
       [](Ref x, Ref counts) {
         Lane all;
         for (Int i = 0; i < x.size(0); ++i) all.insert(all.end(), counts.integer(i), x(i));
         return list(all);
       }},
      {"flip",
       {real()},
       [](In x) {
         return flip(x, {0, 1});
       },
       [](Ref x) { return Array(x.shape, reversed(x.values)); }},
      {"roll",
       {real()},
       [](In x) { return roll(x, -2, 1); },
       [](Ref x) {
         return generate({x.size(0), x.size(1)}, [&](Int i, Int j) { return x(i, (j + 2) % x.size(1)); });
       }},
      {"diag",
       {real({kN})},
       [](In x) { return diag(x, -1); },
       [](Ref x) {
         return generate({x.size(0) + 1, x.size(0) + 1}, [&](Int i, Int j) { return i == j + 1 ? x(j) : 0; });
       }},
      {"diag_embed",
       {real({kN, kK})},
       [](In x) { return diag_embed(x); },
       [](Ref x) {
         return generate({x.size(0), x.size(1), x.size(1)},
                         [&](Int i, Int j, Int k) { return j == k ? x(i, j) : 0; });
       }},
      {"tril",
       {real()},
       [](In x) { return tril(x, 1); },
       [](Ref x) {
         return generate({x.size(0), x.size(1)}, [&](Int i, Int j) { return j <= i + 1 ? x(i, j) : 0; });
       }},
      {"triu",
       {real()},
       [](In x) { return triu(x, -1); },
       [](Ref x) {
         return generate({x.size(0), x.size(1)}, [&](Int i, Int j) { return j >= i - 1 ? x(i, j) : 0; });
       }},
  };
}

}  // namespace op_table
