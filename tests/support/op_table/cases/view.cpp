#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

Array columns(Ref x, Int start, Int count) {
  return generate({x.size(0), count}, [&](Int i, Int j) { return x(i, start + j); });
}

}  // namespace

Cases view_cases() {
  return {
      {"view",
       {real()},
       [](In x) {
         return x.contiguous().view({x.size(1), x.size(0)});
       },
       [](Ref x) {
         return reshaped(x, {x.size(1), x.size(0)});
       }},
      {"reshape",
       {real()},
       [](In x) {
         return reshape(x, {x.size(1), 1, -1});
       },
       [](Ref x) {
         return reshaped(x, {x.size(1), 1, x.size(0)});
       }},
      {"flatten",
       {real({kN, kK, 4})},
       [](In x) { return flatten(x, 1); },
       [](Ref x) {
         return reshaped(x, {x.size(0), x.size(1) * 4});
       }},
      {"unflatten",
       {real({kN, 6})},
       [](In x) {
         return unflatten(x, 1, {2, 3});
       },
       [](Ref x) {
         return reshaped(x, {x.size(0), 2, 3});
       }},
      {"squeeze",
       {real({kN, 1, kM})},
       [](In x) { return squeeze(x, 1); },
       [](Ref x) {
         return reshaped(x, {x.size(0), x.size(2)});
       }},
      {"unsqueeze",
       {real()},
       [](In x) { return unsqueeze(x, -1); },
       [](Ref x) {
         return reshaped(x, {x.size(0), x.size(1), 1});
       }},
      {"transpose",
       {real({kN, kK, 4})},
       [](In x) { return transpose(x, 1, 2); },
       [](Ref x) { return transposed(x); }},
      {"t", {real()}, [](In x) { return t(x); }, [](Ref x) { return transposed(x); }},
      {"permute",
       {real({kN, kK, 4})},
       [](In x) {
         return permute(x, {2, 0, 1});
       },
       [](Ref x) {
         return generate({4, x.size(0), x.size(1)}, [&](Int k, Int i, Int j) { return x(i, j, k); });
       }},
      {"movedim",
       {real({kN, kK, 4})},
       [](In x) { return movedim(x, 0, -1); },
       [](Ref x) {
         return generate({x.size(1), 4, x.size(0)}, [&](Int j, Int k, Int i) { return x(i, j, k); });
       }},
      {"expand",
       {real({kN, 1, kM})},
       [](In x) {
         return expand(x, {-1, 3, -1});
       },
       [](Ref x) {
         return generate({x.size(0), 3, x.size(2)}, [&](Int i, Int /*copy*/, Int j) { return x(i, 0, j); });
       }},
      {"broadcast_tensors",
       {real({kM}), real({kN, 1})},
       [](In x, In y) {
         return broadcast_tensors({x, y})[0];
       },
       [](double x, double /*y*/) { return x; }},
      {"meshgrid",
       {real({kM}), real({kN})},
       [](In x, In y) {
         return meshgrid({x, y}, "xy")[0];
       },
       [](Ref x, Ref y) {
         return generate({y.size(0), x.size(0)}, [&](Int /*row*/, Int j) { return x(j); });
       }},
      {"slice",
       {real()},
       [](In x) { return slice(x, 1, 1, -1, 2); },
       [](Ref x) {
         return generate({x.size(0), (x.size(1) - 1) / 2}, [&](Int i, Int j) { return x(i, 1 + 2 * j); });
       }},
      {"narrow", {real()}, [](In x) { return narrow(x, 1, 1, 3); }, [](Ref x) { return columns(x, 1, 3); }},
      {"select",
       {real()},
       [](In x) { return select(x, 1, -2); },
       [](Ref x) { return generate({x.size(0)}, [&](Int i) { return x(i, x.size(1) - 2); }); }},
      {"split", {real()}, [](In x) { return split(x, 2, 1)[1]; }, [](Ref x) { return columns(x, 2, 2); }},
      {"split_with_sizes",
       {real()},
       [](In x) {
         return split_with_sizes(x, {2, x.size(1) - 2}, 1)[1];
       },
       [](Ref x) { return columns(x, 2, x.size(1) - 2); }},
      {"chunk",
       {real()},
       [](In x) { return chunk(x, 2, 1)[1]; },
       [](Ref x) { return columns(x, (x.size(1) + 1) / 2, x.size(1) / 2); }},
      {"unbind",
       {real()},
       [](In x) {
         const auto parts = unbind(x, 1);
         return parts[0] * parts[3];
       },
       [](Ref x) { return generate({x.size(0)}, [&](Int i) { return x(i, 0) * x(i, 3); }); }},
      {"diagonal",
       {real()},
       [](In x) { return diagonal(x, 1); },
       [](Ref x) { return generate({x.size(0)}, [&](Int i) { return x(i, i + 1); }); }},
      {"unfold",
       {real()},
       [](In x) { return unfold(x, 1, 3, 2); },
       [](Ref x) {
         return generate({x.size(0), (x.size(1) - 1) / 2, 3},
                         [&](Int i, Int j, Int k) { return x(i, 2 * j + k); });
       }},
      {"as_strided",
       {real({kM})},
       [](In x) {
         return as_strided(x.contiguous(), {x.size(0) - 2, 2}, {1, 1}, 1);
       },
       [](Ref x) {
         return generate({x.size(0) - 2, 2}, [&](Int i, Int j) { return x(1 + i + j); });
       }},
  };
}

Cases creation_cases() {
  return {
      {"clone", {real()}, [](In x) { return clone(x); }, [](double x) { return x; }},
      {"contiguous", {real()}, [](In x) { return contiguous(x); }, [](double x) { return x; }},
      {"to int32", {real()}, [](In x) { return to(x, kInt32); }, [](double x) { return std::trunc(x); }},
      {"to bool", {below(3)}, [](In x) { return to(x, kBool); }, [](double x) { return truth(x != 0); }},
      {"zeros",
       {real()},
       [](In x) { return zeros(x.sizes(), x.options()); },
       [](double /*x*/) { return 0.0; },
       Quirk::NoGradient},
      {"ones",
       {real()},
       [](In x) { return ones(x.sizes(), x.options()); },
       [](double /*x*/) { return 1.0; },
       Quirk::NoGradient},
      {"full",
       {real()},
       [](In x) { return full(x.sizes(), 2.5, x.options()); },
       [](double /*x*/) { return 2.5; },
       Quirk::NoGradient},
      {"zeros_like",
       {real()},
       [](In x) { return zeros_like(x); },
       [](double /*x*/) { return 0.0; },
       Quirk::NoGradient},
      {"ones_like",
       {real()},
       [](In x) { return ones_like(x); },
       [](double /*x*/) { return 1.0; },
       Quirk::NoGradient},
      {"full_like", {real()}, [](In x) { return full_like(x, 7, kInt32); }, [](double /*x*/) { return 7.0; }},
      {"arange",
       {real()},
       [](In x) { return arange(3, 3 + 2 * x.numel(), 2); },
       [](Ref x) { return generate({x.size(0) * x.size(1)}, [&](Int i) { return 3 + 2 * i; }); }},
      {"linspace",
       {real()},
       [](In x) { return linspace(0, 1 - x.numel(), x.numel(), x.options()); },
       [](Ref x) { return generate({x.size(0) * x.size(1)}, [&](Int i) { return -i; }); },
       Quirk::NoGradient},
      {"logspace",
       {real()},
       [](In x) { return logspace(0, 3, 4, 2, x.options()); },
       [](Ref /*x*/) {
         return list({1, 2, 4, 8});
       },
       Quirk::NoGradient},
      {"eye",
       {real()},
       [](In x) { return eye(x.size(0), x.size(1), x.options()); },
       [](Ref x) {
         return generate({x.size(0), x.size(1)}, [&](Int i, Int j) { return i == j; });
       },
       Quirk::NoGradient},
  };
}

}  // namespace op_table
