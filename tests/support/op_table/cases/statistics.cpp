// Statistics, integrals, and the rarer ops on the order and the bits of elements.
#include <algorithm>
#include <numbers>

#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

Array covariances(Ref x, Ref weights) {
  const Int count = x.size(1);
  const double sum = total(weights.values);
  const double freedom = sum - sum_over(count, [&](Int k) { return weights(k) * weights(k); }) / sum;
  const Array means = generate(
      {x.size(0)}, [&](Int i) { return sum_over(count, [&](Int k) { return weights(k) * x(i, k); }) / sum; });
  return generate({x.size(0), x.size(0)}, [&](Int i, Int j) {
    return sum_over(count, [&](Int k) { return weights(k) * (x(i, k) - means(i)) * (x(j, k) - means(j)); }) /
           freedom;
  });
}

}  // namespace

Cases statistics_cases() {
  return {
      {"quantile",
       {real()},
       [](In x) {
         return quantile(x, tensor({0.375, 0.875}, x.dtype()), 1);
       },
       [](Ref x) {
         const Array sorted = along(x, 1, ascending);
         return generate({2, x.size(0)}, [&](Int q, Int i) {
           const double rank = (0.375 + 0.5 * q) * (x.size(1) - 1);
           const auto lower = static_cast<Int>(rank);
           return std::lerp(sorted(i, lower), sorted(i, lower + 1), rank - lower);
         });
       }},
      {"nanquantile",
       {real()},
       [](In x) { return nanquantile(where(x == amax(x), NAN, x), 1, {}, false, "lower"); },
       [](Ref x) { return number(ascending(x.values)[x.values.size() - 2]); },
       Quirk::RejectsEmpty},
      {"mode",
       {below(4)},
       [](In x) { return std::get<0>(mode(x)); },
       [](Ref x) {
         return reduce(x, 1, [](const Lane& lane) {
           Lane counts(4);
           for (const double value : lane) ++counts[static_cast<size_t>(value)];
           return static_cast<double>(std::max_element(counts.begin(), counts.end()) - counts.begin());
         });
       }},
      {"mode of distinct values",
       {real()},
       [](In x) { return std::get<0>(mode(x)); },
       [](Ref x) { return reduce(x, 1, smallest); }},
      {"bucketize",
       {real()},
       [](In x) {
         return bucketize(x, tensor({0, 1}, x.dtype()));
       },
       [](double x) { return truth(x > 0) + truth(x > 1); }},
      {"histc",
       {below(9)},
       [](In x) { return histc(x.to(kFloat32), 3, 1, 7).to(kInt64); },
       [](Ref x) {
         return generate({3}, [&](Int bin) {
           return std::count_if(x.values.begin(), x.values.end(), [&](double value) {
             return value >= 1 + 2 * bin && value <= (bin == 2 ? 7 : 2 + 2 * bin);
           });
         });
       }},
      {"isin",
       {below(40), below(40, {kK})},
       [](In x, In set) { return isin(x, set); },
       [](Ref x, Ref set) {
         return each(
             [&](double value) { return truth(std::count(set.values.begin(), set.values.end(), value) > 0); },
             x);
       }},
      {"cov",
       {real({kN, kK})},
       [](In x) { return cov(x); },
       [](Ref x) { return covariances(x, Array({x.size(1)}, Lane(x.size(1), 1))); }},
      {"cov with weights",
       {real({3, kM}), positive({kM})},
       [](In x, In weights) { return cov(x, 1, {}, weights); },
       [](Ref x, Ref weights) { return covariances(x, weights); }},
      {"corrcoef",
       {real({3, kM})},
       [](In x) { return corrcoef(x).triu(1); },
       [](Ref x) {
         const Array c = covariances(x, Array({x.size(1)}, Lane(x.size(1), 1)));
         return generate({3, 3},
                         [&](Int i, Int j) { return j > i ? c(i, j) / std::sqrt(c(i, i) * c(j, j)) : 0; });
       }},
      {"tensor_split",
       {real()},
       [](In x) {
         return tensor_split(x, 3, 1)[0].narrow(1, -1, 1) + tensor_split(x, {1, -1}, 1)[2];
       },
       [](Ref x) {
         return generate({x.size(0), 1},
                         [&](Int i, Int) { return x(i, (x.size(1) - 1) / 3) + x(i, x.size(1) - 1); });
       }},
      {"rot90",
       {real()},
       [](In x) { return rot90(x); },
       [](Ref x) {
         return generate({x.size(1), x.size(0)}, [&](Int i, Int j) { return x(j, x.size(1) - 1 - i); });
       }},
      {"tril_indices and triu_indices",
       {real()},
       [](In x) {
         const Tensor lower = tril_indices(x.size(0), x.size(1), 1),
                      upper = triu_indices(x.size(0), x.size(1), 2);
         return x.index({lower[0], lower[1]}).sum() + 2 * x.index({upper[0], upper[1]}).sum();
       },
       [](Ref x) {
         return number(total(generate({x.size(0), x.size(1)}, [&](Int i, Int j) {
                               return x(i, j) * (j - i > 1 ? 2 : 1);
                             }).values));
       }},
      {"unique_dim",
       {below(3, {kN, 2})},
       [](In x) {
         const auto [rows, inverse, counts] = unique_dim(x, 0);
         return cat({3 * rows.select(1, 0) + rows.select(1, 1), counts.take(inverse)});
       },
       [](Ref x) {
         const Lane codes = generate({x.size(0)}, [&](Int i) { return 3 * x(i, 0) + x(i, 1); }).values;
         Lane result = ascending(codes);
         result.erase(std::unique(result.begin(), result.end()), result.end());
         for (const double code : codes) result.push_back(std::count(codes.begin(), codes.end(), code));
         return list(result);
       }},
      {"unique_consecutive",
       {below(2)},
       [](In x) { return std::get<0>(unique_consecutive(x)); },
       [](Ref x) {
         Lane runs = x.values;
         runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
         return list(runs);
       }},
      {"bitwise_left_shift",
       {below(99), below(20)},
       [](In x, In n) { return bitwise_left_shift(x - 50, n); },
       [](double x, double n) { return (x - 50) * std::exp2(n); }},
      {"bitwise_right_shift",
       {below(9999), below(70)},
       [](In x, In n) { return bitwise_right_shift(x - 5000, n); },
       [](double x, double n) { return std::floor((x - 5000) / std::exp2(n)); }},
      {"trapezoid",
       {real(), real({kM})},
       [](In y, In x) { return trapezoid(y, x) + trapezoid(y, 0.5); },
       [](Ref y, Ref x) {
         return generate({y.size(0)}, [&](Int i) {
           return sum_over(y.size(1) - 1,
                           [&](Int j) { return (y(i, j) + y(i, j + 1)) / 2 * (x(j + 1) - x(j) + 0.5); });
         });
       }},
      {"cumulative_trapezoid",
       {real({kN, kK})},
       [](In y) { return cumulative_trapezoid(y, 3); },
       [](Ref y) {
         return generate({y.size(0), y.size(1) - 1}, [&](Int i, Int end) {
           return sum_over(end + 1, [&](Int j) { return 1.5 * (y(i, j) + y(i, j + 1)); });
         });
       }},
      {"special_ndtr",
       {real()},
       [](In x) { return special_ndtr(x); },
       [](double x) { return (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
      {"polygamma",
       {positive()},
       [](In x) { return polygamma(2, x + 1) - polygamma(2, x); },
       [](double x) { return 2 / (x * x * x); }},
      {"fill_diagonal_",
       {real()},
       [](In x) { return x.clone().fill_diagonal_(7); },
       [](Ref x) {
         return generate({x.size(0), x.size(1)}, [&](Int i, Int j) { return i == j ? 7 : x(i, j); });
       }},
  };
}

}  // namespace op_table
