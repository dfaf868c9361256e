// Ops that read images at computed places.
#include <algorithm>

#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

// Each gives the weight of a pixel at this distance.
double tent(double distance) { return std::max(1 - distance, 0.0); }
double box(double distance) { return truth(distance < 0.5); }
double cubic(double d) {
  if (d >= 2) return 0;
  return d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : -0.75 * (d - 1) * (d - 2) * (d - 2);
}

// Each gives the position, in pixels, of a coordinate.
double unaligned(double g, double size) { return ((g + 1) * size - 1) / 2; }
double aligned_clamped(double g, double size) { return (std::clamp(g, -1.0, 1.0) + 1) / 2 * (size - 1); }
double reflected(double g, double size) {
  return std::clamp(unaligned(std::abs(g) > 1 ? std::copysign(2, g) - g : g, size), 0.0, size - 1);
}

// Every pixel of an image or a volume is weighed at every point.
Array warped(Ref x, Ref grid, double (*weight)(double), double (*position)(double, double)) {
  const Int rank = grid.shape.back();
  Shape shape = {x.size(0), x.size(1)};
  Int pixels = 1, points = 1;
  for (Int dim = 0; dim < rank; ++dim) {
    pixels *= x.size(2 + dim);
    points *= shape.emplace_back(grid.size(1 + dim));
  }
  const auto read = [&](Int n, Int c, Int point) {
    return sum_over(pixels, [&](Int pixel) {
      double term = x.values[(n * x.size(1) + c) * pixels + pixel];
      for (Int axis = 0; axis < rank; ++axis) {
        const Int size = x.size(1 + rank - axis);
        const double at =
            position(grid.values[(n * points + point) * rank + axis], static_cast<double>(size));
        term *= weight(std::abs(at - static_cast<double>(pixel % size)));
        pixel /= size;
      }
      return term;
    });
  };
  return reshaped(generate({x.size(0), x.size(1), points}, read), shape);
}

Operand images() { return real({kN, 2, 3, 4}); }
Operand points() { return between(-1.3, 1.4, {kN, 2, kK, 2}); }

// Patches of 2 by 3 pixels in images of 4 by 5, with a dilation of (2, 1), a padding of 1 and a stride of (1,
// 2). Gives the pixel that an element of a patch is, or -1 in the padding.
Int pixel_of(Int element, Int patch) {
  const Int row = patch / 3 - 1 + element / 3 * 2, column = patch % 3 * 2 - 1 + element % 3;
  return row >= 0 && row < 4 && column >= 0 && column < 5 ? row * 5 + column : -1;
}

// The position that `i` copies, in a dim of size 3 that has been padded by one at each end.
Int mirrored(Int i) { return 2 - std::abs(2 - std::abs(i - 1)); }
Int repeated(Int i) { return std::clamp<Int>(i - 1, 0, 2); }

Array padded(Ref x, Int (*source)(Int)) {
  Array result = x;
  for (Int dim = 2; dim < std::ssize(x.shape); ++dim) {
    const auto widen = [source](Lane lane) {
      return generate({5}, [&](Int i) { return lane[source(i)]; }).values;
    };
    result = along(result, dim, widen, 5);
  }
  return result;
}

}  // namespace

Cases warp_cases() {
  return {
      {"grid_sample",
       {images(), points()},
       [](In x, In grid) { return grid_sample(x, grid); },
       [](Ref x, Ref grid) { return warped(x, grid, tent, unaligned); }},
      {"grid_sample nearest, border",
       {images(), points()},
       [](In x, In grid) { return grid_sample(x, grid, "nearest", "border", true); },
       [](Ref x, Ref grid) { return warped(x, grid, box, aligned_clamped); }},
      {"grid_sample bicubic",
       {images(), points()},
       [](In x, In grid) { return grid_sample(x, grid, "bicubic"); },
       [](Ref x, Ref grid) { return warped(x, grid, cubic, unaligned); }},
      {"grid_sample of volumes, reflection",
       {real({kN, 1, 2, 3, 2}), between(-1.7, 1.8, {kN, 1, 2, kK, 3})},
       [](In x, In grid) { return grid_sample(x, grid, "bilinear", "reflection"); },
       [](Ref x, Ref grid) { return warped(x, grid, tent, reflected); }},
      {"affine_grid",
       {real({kN, 2, 3})},
       [](In theta) {
         return affine_grid(theta, {theta.size(0), 1, 4, 5});
       },
       [](Ref theta) {
         return generate({theta.size(0), 4, 5, 2}, [&](Int n, Int i, Int j, Int axis) {
           const double x = static_cast<double>(2 * j - 4) / 5, y = static_cast<double>(2 * i - 3) / 4;
           return theta(n, axis, 0) * x + theta(n, axis, 1) * y + theta(n, axis, 2);
         });
       }},
      {"im2col",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return im2col(x, {2, 3}, {2, 1}, 1, {1, 2});
       },
       [](Ref x) {
         return generate({x.size(0), x.size(1) * 6, 12}, [&](Int n, Int row, Int patch) {
           const Int pixel = pixel_of(row % 6, patch);
           return pixel < 0 ? 0 : x(n, row / 6, pixel / 5, pixel % 5);
         });
       }},
      {"col2im",
       {real({kN, 6, 12})},
       [](In x) {
         return col2im(x, {4, 5}, {2, 3}, {2, 1}, 1, {1, 2});
       },
       [](Ref x) {
         return generate({x.size(0), 1, 4, 5}, [&](Int n, Int /*channel*/, Int i, Int j) {
           return sum_over(
               72, [&](Int k) { return pixel_of(k / 12, k % 12) == i * 5 + j ? x(n, k / 12, k % 12) : 0; });
         });
       }},
      {"interpolate with antialias",
       {real({kN, kK, 9})},
       [](In x) { return interpolate(x, 3, {}, "linear", {}, true); },
       [](Ref x) {
         return generate({x.size(0), x.size(1), 3}, [&](Int n, Int c, Int i) {
           const auto weight = [&](Int j) { return tent(std::abs(static_cast<double>(3 * i + 1 - j)) / 3); };
           return sum_over(9, [&](Int j) { return weight(j) * x(n, c, j); }) / sum_over(9, weight);
         });
       }},
      {"reflection_pad1d",
       {real({kN, kK, 3})},
       [](In x) { return reflection_pad1d(x, Shape(2, 1)); },
       [](Ref x) { return padded(x, mirrored); }},
      {"reflection_pad2d",
       {real({kN, 1, 3, 3})},
       [](In x) { return reflection_pad2d(x, Shape(4, 1)); },
       [](Ref x) { return padded(x, mirrored); }},
      {"reflection_pad3d",
       {real({kN, 1, 3, 3, 3})},
       [](In x) { return reflection_pad3d(x, Shape(6, 1)); },
       [](Ref x) { return padded(x, mirrored); }},
      {"replication_pad1d",
       {real({kN, kK, 3})},
       [](In x) { return replication_pad1d(x, Shape(2, 1)); },
       [](Ref x) { return padded(x, repeated); }},
      {"replication_pad2d",
       {real({kN, 1, 3, 3})},
       [](In x) { return replication_pad2d(x, Shape(4, 1)); },
       [](Ref x) { return padded(x, repeated); }},
      {"replication_pad3d",
       {real({kN, 1, 3, 3, 3})},
       [](In x) { return replication_pad3d(x, Shape(6, 1)); },
       [](Ref x) { return padded(x, repeated); }},
  };
}

}  // namespace op_table
