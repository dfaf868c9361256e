#include <algorithm>

#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

Int count_below(const Lane& lane, double limit) {
  Int count = 0;
  for (const double *value = lane.data(), *end = value + lane.size(); value != end; ++value)
    count += *value < limit ? 1 : 0;
  return count;
}

}  // namespace

Cases ordering_cases() {
  return {
      {"max",
       {real()},
       [](In x) { return max(x); },
       [](Ref x) { return number(largest(x.values)); },
       Quirk::RejectsEmpty},
      {"min",
       {real()},
       [](In x) { return min(x); },
       [](Ref x) { return number(smallest(x.values)); },
       Quirk::RejectsEmpty},
      {"max of rows",
       {real()},
       [](In x) { return std::get<0>(max(x, 1)); },
       [](Ref x) { return reduce(x, 1, largest); }},
      {"min of columns",
       {real()},
       [](In x) { return std::get<0>(min(x, 0)); },
       [](Ref x) { return reduce(x, 0, smallest); },
       Quirk::RejectsEmpty},
      {"min with ties",
       {below(4)},
       [](In x) { return std::get<1>(min(x, 1)); },
       [](Ref x) { return reduce(x, 1, [](const Lane& lane) { return ascending_order(lane).front(); }); }},
      {"amax",
       {real()},
       [](In x) { return amax(x, 0); },
       [](Ref x) { return reduce(x, 0, largest); },
       Quirk::RejectsEmpty},
      {"amin", {real()}, [](In x) { return amin(x, 1); }, [](Ref x) { return reduce(x, 1, smallest); }},
      {"argmax",
       {real()},
       [](In x) { return argmax(x, 1); },
       [](Ref x) { return reduce(x, 1, [](const Lane& lane) { return ascending_order(lane).back(); }); }},
      {"argmin",
       {real()},
       [](In x) { return argmin(x); },
       [](Ref x) { return number(ascending_order(x.values).front()); },
       Quirk::RejectsEmpty},
      {"sort",
       {real()},
       [](In x) { return std::get<0>(sort(x, 1, true)); },
       [](Ref x) { return along(along(x, 1, ascending), 1, reversed); }},
      {"argsort",
       {below(4)},
       [](In x) { return argsort(x, 0); },
       [](Ref x) { return along(x, 0, ascending_order); }},
      {"topk",
       {real()},
       [](In x) { return std::get<0>(topk(x, 3)); },
       [](Ref x) { return along(along(x, 1, ascending), 1, reversed, 3); }},
      {"topk indices",
       {real()},
       [](In x) { return std::get<1>(topk(x, 3, 1, false)); },
       [](Ref x) { return along(x, 1, ascending_order, 3); }},
      {"kthvalue",
       {real()},
       [](In x) { return std::get<0>(kthvalue(x, 2)); },
       [](Ref x) { return reduce(x, 1, [](const Lane& lane) { return ascending(lane)[1]; }); }},
      {"median",
       {real()},
       [](In x) { return std::get<0>(median(x, 1)); },
       [](Ref x) {
         return reduce(x, 1, [](const Lane& lane) { return ascending(lane)[(lane.size() - 1) / 2]; });
       }},
      {"searchsorted",
       {real({kK}), real()},
       [](In edges, In x) { return searchsorted(std::get<0>(sort(edges)), x); },
       [](Ref edges, Ref x) {
         return generate({x.size(0), x.size(1)},
                         [&](Int i, Int j) { return count_below(edges.values, x(i, j)); });
       }},
      {"bincount",
       {below(9, {kM})},
       [](In x) { return bincount(x, {}, 9); },
       [](Ref x) {
         return generate({9}, [&](Int i) { return std::count(x.values.begin(), x.values.end(), i); });
       }},
      {"unique",
       {below(9999)},
       [](In x) { return unique(x); },
       [](Ref x) {
         Lane sorted = ascending(x.values);
         sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
         return list(sorted);
       }},
      {"unique_all",
       {below(9)},
       [](In x) {
         const auto [values, inverse, counts] = unique_all(x);
         return (values + 10 * counts).take(inverse);
       },
       [](Ref x) {
         Array counts({9});
         for (const double value : x.values) ++counts.at(static_cast<Int>(value));
         return generate({x.size(0), x.size(1)},
                         [&](Int i, Int j) { return x(i, j) + 10 * counts(x.integer(i, j)); });
       }},
  };
}

}  // namespace op_table
