#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/windows.hpp"

namespace op_table {
namespace {

// The elements of the last dim in this order.
Array rearranged(Ref x, const Shape& order) {
  return generate({x.size(0), x.size(1), std::ssize(order)},
                  [&](Int n, Int c, Int i) { return x(n, c, order[i]); });
}

}  // namespace

Cases resample_cases() {
  return {
      {"pad",
       {real()},
       [](In x) {
         return pad(x, {2, -1}, "constant", 7);
       },
       [](Ref x) {
         return generate({x.size(0), x.size(1) + 1}, [&](Int i, Int j) { return j < 2 ? 7 : x(i, j - 2); });
       }},
      {"constant_pad_nd",
       {real()},
       [](In x) {
         return constant_pad_nd(x, {0, 0, 1, 0});
       },
       [](Ref x) {
         return generate({x.size(0) + 1, x.size(1)}, [&](Int i, Int j) { return i == 0 ? 0 : x(i - 1, j); });
       }},
      {"pad reflect",
       {real({kN, kK, 9})},
       [](In x) {
         return pad(x, {2, 1}, "reflect");
       },
       [](Ref x) {
         return rearranged(x, {2, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 7});
       }},
      {"pad replicate",
       {real({kN, kK, 9})},
       [](In x) {
         return pad(x, {2, 1}, "replicate");
       },
       [](Ref x) {
         return rearranged(x, {0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 8});
       }},
      {"pad circular",
       {real({kN, kK, 9})},
       [](In x) {
         return pad(x, {2, 1}, "circular");
       },
       [](Ref x) {
         return rearranged(x, {7, 8, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0});
       }},
      {"interpolate nearest",
       {real({kN, kK, 9})},
       [](In x) { return interpolate(x, 4); },
       [](Ref x) {
         return rearranged(x, {0, 2, 4, 6});
       }},
      {"interpolate nearest-exact",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return interpolate(x, {}, {2.0, 1.0}, "nearest-exact");
       },
       [](Ref x) {
         return resize(x, {8, 5}, nearest_at);
       }},
      {"interpolate linear",
       {real({kN, kK, 9})},
       [](In x) { return interpolate(x, 13, {}, "linear", true); },
       [](Ref x) { return resize(x, {13}, linear_at, true); }},
      {"interpolate bilinear",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return interpolate(x, {6, 3}, {}, "bilinear");
       },
       [](Ref x) {
         return resize(x, {6, 3}, linear_at);
       }},
      {"interpolate bicubic",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return interpolate(x, {6, 3}, {}, "bicubic");
       },
       [](Ref x) {
         return resize(x, {6, 3}, cubic_at);
       }},
      {"interpolate trilinear",
       {real({kN, 2, 3, 4, 3})},
       [](In x) {
         return interpolate(x, {2, 3, 4}, {}, "trilinear");
       },
       [](Ref x) {
         return resize(x, {2, 3, 4}, linear_at);
       }},
      {"interpolate area",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return interpolate(x, {3, 2}, {}, "area");
       },
       [](Ref x) {
         return adaptive_pool(x, {3, 2}, average);
       }},
      {"pixel_shuffle",
       {real({kN, 4, kK, 3})},
       [](In x) { return pixel_shuffle(x, 2); },
       [](Ref x) {
         return generate({x.size(0), 1, 2 * x.size(2), 6}, [&](Int n, Int /*channel*/, Int i, Int j) {
           return x(n, i % 2 * 2 + j % 2, i / 2, j / 2);
         });
       }},
      {"pixel_unshuffle",
       {real({kN, 1, 4, 6})},
       [](In x) { return pixel_unshuffle(x, 2); },
       [](Ref x) {
         return generate({x.size(0), 4, 2, 3},
                         [&](Int n, Int c, Int i, Int j) { return x(n, 0, 2 * i + c / 2, 2 * j + c % 2); });
       }},
  };
}

}  // namespace op_table
