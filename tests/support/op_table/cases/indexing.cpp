#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

using namespace indexing;

double replace(double /*old*/, double value) { return value; }
double plus(double old, double value) { return old + value; }

// The column that `picks`, a matrix or one row for all, names at this place.
Int column(Ref picks, Int i, Int j) {
  return picks.shape.size() == 1 ? picks.integer(j) : picks.integer(i, j);
}

Array gathered(Ref x, Ref picks) {
  return generate({x.size(0), picks.size(-1)}, [&](Int i, Int j) { return x(i, column(picks, i, j)); });
}

Array scattered(Array x, Ref picks, Ref source, double (*combine)(double, double)) {
  for (Int i = 0; i < source.size(0); ++i) {
    for (Int j = 0; j < source.size(1); ++j) {
      double& target = x.at(i, column(picks, i, j));
      target = combine(target, source(i, j));
    }
  }
  return x;
}

Array selected(Ref x, Ref keep) {
  Lane kept;
  for (size_t i = 0; i < x.values.size(); ++i) {
    if (keep.values[i] != 0) kept.push_back(x.values[i]);
  }
  return list(kept);
}

}  // namespace

Cases indexing_cases() {
  return {
      {"index",
       {real(), below(kM, {kM})},
       [](In x, In picks) {
         return x.index({Ellipsis, picks});
       },
       [](Ref x, Ref picks) { return gathered(x, picks); }},
      {"index by slices",
       {real()},
       [](In x) {
         return x.index({Slice(), None, Slice(1, None, 2)});
       },
       [](Ref x) {
         return generate({x.size(0), 1, x.size(1) / 2},
                         [&](Int i, Int /*added*/, Int j) { return x(i, 1 + 2 * j); });
       }},
      {"index by mask",
       {real(), mask()},
       [](In x, In m) { return x[m]; },
       [](Ref x, Ref m) { return selected(x, m); }},
      {"index by two tensors",
       {real({kK, kM}), below(kK, {kN, 1}), below(kM)},
       [](In x, In rows, In picks) {
         return x.index({rows, picks});
       },
       [](Ref x, Ref rows, Ref picks) {
         return generate({picks.size(0), picks.size(1)},
                         [&](Int i, Int j) { return x(rows.integer(i), picks.integer(i, j)); });
       }},
      {"index_put",
       {real(), distinct_below(kM, {kK}), real({kN, kK})},
       [](In x, In picks, In y) {
         return index_put(x, {Slice(), picks}, y);
       },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, replace); }},
      {"index_put_",
       {real(), below(kM, {kM}), real()},
       [](In x, In picks, In y) {
         return x.clone().index_put_({arange(x.size(0)).unsqueeze(1), picks}, y, true);
       },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, plus); }},
      {"index_select",
       {real(), below(kM, {kM})},
       [](In x, In picks) { return index_select(x, 1, picks); },
       [](Ref x, Ref picks) { return gathered(x, picks); }},
      {"index_add",
       {real(), below(kM, {kM}), real()},
       [](In x, In picks, In y) { return index_add(x, 1, picks, y, 2); },
       [](Ref x, Ref picks, Ref y) {
         return scattered(x, picks, y, [](double a, double b) { return a + 2 * b; });
       }},
      {"index_add_",
       {real(), below(kM, {kM}), real()},
       [](In x, In picks, In y) { return x.clone().index_add_(1, picks, y); },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, plus); }},
      {"index_copy",
       {real(), distinct_below(kM, {kK}), real({kN, kK})},
       [](In x, In picks, In y) { return index_copy(x, 1, picks, y); },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, replace); }},
      {"index_fill",
       {real(), below(kM, {kK})},
       [](In x, In picks) { return index_fill(x, 1, picks, 0); },
       [](Ref x, Ref picks) {
         return scattered(x, picks, Array({x.size(0), picks.size(0)}), replace);
       }},
      {"gather",
       {real(), below(kM)},
       [](In x, In picks) { return gather(x, 1, picks); },
       [](Ref x, Ref picks) { return gathered(x, picks); }},
      {"take_along_dim",
       {real(), below(kM)},
       [](In x, In picks) { return take_along_dim(x, picks, 1); },
       [](Ref x, Ref picks) { return gathered(x, picks); }},
      {"take",
       {real({kK, kM}), below(kM)},
       [](In x, In picks) { return take(x, 2 * picks); },
       [](Ref x, Ref picks) {
         return generate({picks.size(0), picks.size(1)},
                         [&](Int i, Int j) { return x.values[2 * picks.integer(i, j)]; });
       }},
      {"scatter",
       {real(), distinct_below(kM, {kK}), real({kN, kK})},
       [](In x, In picks, In y) { return scatter(x, 1, picks.expand_as(y), y); },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, replace); }},
      {"scatter_add",
       {real(), below(kM), real()},
       [](In x, In picks, In y) { return scatter_add(x, 1, picks, y); },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, plus); }},
      {"scatter_add_",
       {real(), below(kM), real()},
       [](In x, In picks, In y) { return x.clone().scatter_add_(1, picks, y); },
       [](Ref x, Ref picks, Ref y) { return scattered(x, picks, y, plus); }},
      {"scatter_reduce amax",
       {real(), below(kM), real()},
       [](In x, In picks, In y) { return scatter_reduce(x, 1, picks, y, "amax"); },
       [](Ref x, Ref picks, Ref y) {
         return scattered(x, picks, y, [](double a, double b) { return std::fmax(a, b); });
       }},
      {"scatter_reduce prod",
       {positive(), below(kM), positive()},
       [](In x, In picks, In y) { return scatter_reduce(x, 1, picks, y, "prod"); },
       [](Ref x, Ref picks, Ref y) {
         return scattered(x, picks, y, [](double a, double b) { return a * b; });
       }},
      {"masked_select",
       {real(), mask()},
       [](In x, In m) { return masked_select(x, m); },
       [](Ref x, Ref m) { return selected(x, m); }},
      {"masked_scatter",
       {real(), mask(), real()},
       [](In x, In m, In y) { return masked_scatter(x, m, y); },
       [](Ref x, Ref m, Ref y) {
         size_t next = 0;
         return generate({x.size(0), x.size(1)},
                         [&](Int i, Int j) { return m(i, j) != 0 ? y.values[next++] : x(i, j); });
       }},
      {"nonzero",
       {mask()},
       [](In m) { return nonzero(m); },
       [](Ref m) {
         const Array found = selected(list(positions(m.shape, {m.size(1), 1})), m);
         return generate({found.size(0), 2}, [&](Int i, Int j) {
           return j == 0 ? found.integer(i) / m.size(1) : found.integer(i) % m.size(1);
         });
       }},
      {"embedding",
       {real({kK, kM}), below(kK, {kN})},
       [](In w, In picks) { return embedding(w, picks); },
       [](Ref w, Ref picks) {
         return generate({picks.size(0), w.size(1)}, [&](Int i, Int j) { return w(picks.integer(i), j); });
       }},
      {"one_hot",
       {below(7, {kN})},
       [](In picks) { return one_hot(picks, 7); },
       [](Ref picks) {
         return generate({picks.size(0), 7}, [&](Int i, Int j) { return picks.integer(i) == j; });
       }},
  };
}

}  // namespace op_table
