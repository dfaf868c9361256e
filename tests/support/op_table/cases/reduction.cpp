#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

double times(double a, double b) { return a * b; }
double last(const Lane& lane) { return lane.back(); }

}  // namespace

Cases reduction_cases() {
  return {
      {"sum", {real()}, [](In x) { return sum(x); }, [](Ref x) { return number(total(x.values)); }},
      {"sum of rows", {real()}, [](In x) { return sum(x, 1); }, [](Ref x) { return reduce(x, 1, total); }},
      {"sum of columns",
       {real()},
       [](In x) { return sum(x, 0, true); },
       [](Ref x) {
         return reshaped(reduce(x, 0, total), {1, x.size(1)});
       }},
      {"sum of outer dims",
       {real({kN, kK, 9})},
       [](In x) {
         return sum(x, {0, 2});
       },
       [](Ref x) { return reduce(reduce(x, 2, total), 0, total); }},
      {"sum of bools", {mask()}, [](In x) { return sum(x, 1); }, [](Ref x) { return reduce(x, 1, total); }},
      {"sum_to_size",
       {real()},
       [](In x) { return sum_to_size(x, x.size(1)); },
       [](Ref x) { return reduce(x, 0, total); }},
      {"nansum",
       {real(), mask()},
       [](In x, In m) { return nansum(x.masked_fill(m, NAN), 1); },
       [](Ref x, Ref m) {
         return reduce(each([](double a, double gone) { return gone != 0 ? 0 : a; }, x, m), 1, total);
       }},
      {"mean", {real()}, [](In x) { return mean(x); }, [](Ref x) { return number(average(x.values)); }},
      {"mean of rows",
       {real()},
       [](In x) { return mean(x, -1); },
       [](Ref x) { return reduce(x, 1, average); }},
      {"prod",
       {between(0.9, 1.1)},
       [](In x) { return prod(x, 1); },
       [](Ref x) { return reduce(accumulate(x, 1, times), 1, last); }},
      {"logsumexp",
       {real()},
       [](In x) { return logsumexp(x, 1); },
       [](Ref x) { return reduce(x, 1, log_sum_exp); }},
      {"all",
       {mask({kN, kM, 2})},
       [](In x) { return all(x, 2); },
       [](Ref x) { return reduce(x, 2, smallest); }},
      {"any",
       {mask({2, kN, kM})},
       [](In x) { return any(x, 0); },
       [](Ref x) { return reduce(x, 0, largest); }},
      {"count_nonzero",
       {below(3)},
       [](In x) { return count_nonzero(x, 1); },
       [](Ref x) { return reduce(each([](double a) { return truth(a != 0); }, x), 1, total); }},
      {"var",
       {real()},
       [](In x) { return var(x, 1); },
       [](Ref x) { return reduce(x, 1, [](const Lane& lane) { return variance(lane, 1); }); }},
      {"var of all",
       {real()},
       [](In x) { return var(x, false); },
       [](Ref x) { return number(variance(x.values, 0)); }},
      {"std",
       {real()},
       [](In x) { return x.std(0); },
       [](Ref x) { return reduce(x, 0, [](const Lane& lane) { return std::sqrt(variance(lane, 1)); }); }},
      {"var_mean",
       {real()},
       [](In x) {
         const auto [spread, centre] = var_mean(x, 1, 0);
         return spread + 2 * centre;
       },
       [](Ref x) {
         return reduce(x, 1, [](const Lane& lane) { return variance(lane, 0) + 2 * average(lane); });
       }},
      {"std_mean",
       {real()},
       [](In x) {
         const auto [spread, centre] = std_mean(x, 1);
         return spread + 2 * centre;
       },
       [](Ref x) {
         return reduce(x, 1,
                       [](const Lane& lane) { return std::sqrt(variance(lane, 1)) + 2 * average(lane); });
       }},
      {"cumsum",
       {real()},
       [](In x) { return cumsum(x, 1); },
       [](Ref x) { return accumulate(x, 1, [](double a, double b) { return a + b; }); }},
      {"cumsum of columns",
       {real()},
       [](In x) { return cumsum(x, 0); },
       [](Ref x) { return accumulate(x, 0, [](double a, double b) { return a + b; }); }},
      {"cumprod",
       {between(0.9, 1.1)},
       [](In x) { return cumprod(x, 1); },
       [](Ref x) { return accumulate(x, 1, times); }},
      {"logcumsumexp",
       {real()},
       [](In x) { return logcumsumexp(x, 1); },
       [](Ref x) {
         return accumulate(x, 1, [](double a, double b) { return std::log(std::exp(a) + std::exp(b)); });
       }},
      {"cummax",
       {real()},
       [](In x) { return std::get<0>(cummax(x, 1)); },
       [](Ref x) { return accumulate(x, 1, [](double a, double b) { return std::fmax(a, b); }); }},
      {"cummin",
       {real()},
       [](In x) { return x.gather(1, std::get<1>(cummin(x, 1))); },
       [](Ref x) { return accumulate(x, 1, [](double a, double b) { return std::fmin(a, b); }); }},
      {"diff",
       {real()},
       [](In x) { return diff(x, 2); },
       [](Ref x) {
         return generate({x.size(0), x.size(1) - 2},
                         [&](Int i, Int j) { return x(i, j + 2) - 2 * x(i, j + 1) + x(i, j); });
       }},
  };
}

}  // namespace op_table
