#include "kernels/linalg/reflections.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads/parallel.hpp"

namespace eagre::kernels {
namespace {

// This many are applied at once. More would make deeper products, but also more work on their overlaps.
constexpr int64_t kPanel = 32;

// The part of a series from `first` on, without the zeros before that column.
Block panel_at(const Block& reflections, int64_t first) {
  return reflections.part(first, first, std::min(kPanel, reflections.rows - first),
                          reflections.columns - first);
}

// Calls `use(first, panel)` for parts of a series.
template <class Use>
void for_each_panel(const Block& reflections, Order order, const Use& use) {
  const int64_t count = core::ceil_div(reflections.rows, kPanel);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = kPanel * (order == Order::Forward ? i : count - 1 - i);
    use(first, panel_at(reflections, first));
  }
}

void reflect_plainly(const Block& lines, const Block& panel, Order order) {
  for (int64_t i = 0; i < panel.rows; ++i) {
    const int64_t k = order == Order::Forward ? i : panel.rows - 1 - i, count = lines.columns - k;
    for (int64_t line = 0; line < lines.rows; ++line)
      subtract_multiple(&lines(line, k), dot(&lines(line, k), &panel(k, k), count), &panel(k, k), count);
  }
}

// What each reflection takes from a line depends on what the earlier ones took, through their overlaps. That
// is a triangular system.
void reflect_with_overlaps(const Block& lines, const Block& panel, const Block& overlaps, Order order) {
  const Zeros shares(panel.rows, lines.rows);
  add_product(shares, 1, panel, lines.transposed());
  divide_by_triangle(shares, overlaps, {.is_upper = order == Order::Backward, .has_unit_diagonal = true});
  add_product(lines, -1, shares.transposed(), panel);
}

void reflect_by_panel(const Block& lines, const Block& panel, Order order) {
  if (lines.rows <= kPlainSize) return reflect_plainly(lines, panel, order);
  const Zeros overlaps(panel.rows, panel.rows);
  add_product(overlaps, 1, panel, panel.transposed());
  // Each thread keeps its lines, and so its cache, through all three steps.
  const int64_t grain = std::max(kPlainSize, core::grain_for(panel.rows * panel.columns / 4));
  core::parallel_for(lines.rows, grain, [&](int64_t begin, int64_t end) {
    reflect_with_overlaps(lines.rows_from(begin, end - begin), panel, overlaps, order);
  });
}

void triangularise_by_halves(const Block& lines, const Block& reflections) {
  if (lines.rows == 1) {
    lines(0, 0) = make_reflection(reflections.data, lines.data, lines.columns).image;
    std::fill_n(lines.data + 1, lines.columns - 1, 0);
    return;
  }
  const int64_t half = lines.rows <= kPlainSize ? 1 : std::min(half_of(lines.rows), reflections.rows);
  const int64_t rest = lines.rows - half, length = lines.columns - half;
  triangularise_by_halves(lines.rows_from(0, half), reflections.rows_from(0, half));
  reflect(lines.rows_from(half, rest), reflections.rows_from(0, half), Order::Forward);
  if (half < reflections.rows) {
    triangularise_by_halves(lines.part(half, half, rest, length),
                            reflections.part(half, half, reflections.rows - half, length));
  }
}

}  // namespace

Reflection make_reflection(double* v, const double* x, int64_t count) {
  // Beside elements near one, a smaller sum counts for nothing, and its terms are not normal numbers.
  constexpr double kNegligibleSquares = 1e-300;
  const double head = x[0], tail = dot(x + 1, x + 1, count - 1);
  if (tail < kNegligibleSquares) return {head, 0};
  const double norm = std::sqrt(head * head + tail), image = -std::copysign(norm, head);
  const double scale = 1 / std::sqrt(norm * (norm + std::abs(head)));
  v[0] = scale * (head - image);
  for (int64_t i = 1; i < count; ++i) v[i] = scale * x[i];
  return {image, scale};
}

void reflect(const Block& lines, const Block& reflections, Order order) {
  for_each_panel(reflections, order, [&](int64_t first, const Block& panel) {
    reflect_by_panel(lines.columns_from(first, panel.columns), panel, order);
  });
}

// Finding a panel's reflections hardly divides among threads. So the first thread does that for the next
// panel, while the others still apply the present one.
void triangularise(const Block& lines, const Block& reflections) {
  // It takes about as long as reflecting this many lines.
  constexpr int64_t kLinesForPanel = 2 * kPanel;
  const int64_t count = reflections.rows;
  if (count <= 2 * kPanel) return triangularise_by_halves(lines, reflections);
  const Zeros overlaps(count, kPanel);
  const auto find_panel = [&](int64_t first) {
    const Block panel = panel_at(reflections, first);
    triangularise_by_halves(lines.part(first, first, panel.rows, panel.columns), panel);
    add_product(overlaps.part(first, 0, panel.rows, panel.rows), 1, panel, panel.transposed());
  };
  find_panel(0);
  for_each_panel(reflections, Order::Forward, [&](int64_t first, const Block& panel) {
    const int64_t next = first + panel.rows, extra = next < count ? kLinesForPanel : 0;
    core::parallel_for(extra + lines.rows - next, extra + kPanel, [&](int64_t begin, int64_t end) {
      const int64_t skipped = std::max<int64_t>(begin - extra, 0);
      reflect_with_overlaps(lines.part(next + skipped, first, end - extra - skipped, panel.columns), panel,
                            overlaps.part(first, 0, panel.rows, panel.rows), Order::Forward);
      if (begin == 0 && next < count) find_panel(next);
    });
  });
}

void multiply_out(const Block& lines, const Block& reflections) {
  for (int64_t i = 0; i < lines.rows; ++i) lines(i, i) = 1;
  for_each_panel(reflections, Order::Backward, [&](int64_t first, const Block& panel) {
    reflect_by_panel(lines.part(first, first, lines.rows - first, panel.columns), panel, Order::Backward);
  });
}

}  // namespace eagre::kernels
