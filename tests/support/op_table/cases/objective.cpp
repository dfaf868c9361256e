// The losses that ask for a margin, and those that are likelihoods.
#include <algorithm>
#include <numbers>

#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

constexpr Reduction kEach = Reduction::None;

Tensor signs_of(In mask) { return where(mask, 1, -1); }
double sign_of(double mask) { return 2 * mask - 1; }
double hinge(double x) { return std::max(x, 0.0); }

Array distances(Ref x, Ref y, double p) {
  return reduce(each([](double a, double b) { return a - b + 1e-6; }, x, y), 1,
                [p](const Lane& lane) { return p_norm(lane, p); });
}

Array row_products(Ref x, Ref y) { return reduce(each(std::multiplies<>(), x, y), 1, total); }

// Every path of `frames` classes is tried. Class 0 is the blank.
double path_loss(Ref log_probs, Int sequence, Int frames, const Shape& target) {
  const Int classes = log_probs.size(2);
  return -std::log(sum_over(static_cast<Int>(std::pow(classes, frames)), [&](Int path) {
    Shape spelt;
    double log_chance = 0;
    for (Int frame = 0, previous = 0; frame < frames; ++frame, path /= classes) {
      const Int emitted = path % classes;
      log_chance += log_probs(frame, sequence, emitted);
      if (emitted != 0 && emitted != previous) spelt.push_back(emitted);
      previous = emitted;
    }
    return spelt == target ? std::exp(log_chance) : 0;
  }));
}

}  // namespace

Cases margin_cases() {
  return {
      {"margin_ranking_loss",
       {real(), real(), mask()},
       [](In x, In y, In m) { return margin_ranking_loss(x, y, signs_of(m), 0.3, kEach); },
       [](double x, double y, double m) { return hinge(0.3 - sign_of(m) * (x - y)); }},
      {"hinge_embedding_loss",
       {real(), mask()},
       [](In x, In m) { return hinge_embedding_loss(x, signs_of(m), 0.3, kEach); },
       [](double x, double m) { return m == 1 ? x : hinge(0.3 - x); }},
      {"soft_margin_loss",
       {real(), mask()},
       [](In x, In m) { return soft_margin_loss(x, signs_of(m), kEach); },
       [](double x, double m) { return std::log1p(std::exp(-sign_of(m) * x)); }},
      {"multi_margin_loss",
       {real(), below(kM, {kN}), positive({kM})},
       [](In x, In y, In w) { return multi_margin_loss(x, y, 2, 0.7, w, kEach); },
       [](Ref x, Ref y, Ref w) {
         return generate({x.size(0)}, [&](Int i) {
           const Int right = y.integer(i);
           const auto term = [&](Int j) {
             return j == right ? 0 : std::pow(hinge(0.7 - x(i, right) + x(i, j)), 2);
           };
           return w(right) * sum_over(x.size(1), term) / static_cast<double>(x.size(1));
         });
       }},
      {"multilabel_margin_loss",
       {real({kN, 4}), below(5, {kN, 4})},
       [](In x, In y) { return multilabel_margin_loss(x, y - 1, kEach); },
       [](Ref x, Ref y) {
         return generate({x.size(0)}, [&](Int i) {
           Shape listed;
           for (Int j = 0; j < 4 && y(i, j) > 0; ++j) listed.push_back(y.integer(i, j) - 1);
           return sum_over(4 * std::ssize(listed), [&](Int pair) {
             const Int other = pair % 4;
             return std::ranges::count(listed, other) > 0
                        ? 0
                        : hinge(1 - x(i, listed[pair / 4]) + x(i, other)) / 4;
           });
         });
       }},
      {"multilabel_soft_margin_loss",
       {real(), probability()},
       [](In x, In y) { return multilabel_soft_margin_loss(x, y, {}, kEach); },
       [](Ref x, Ref y) {
         return reduce(each([](double a, double b) { return std::log1p(std::exp(a)) - a * b; }, x, y), 1,
                       average);
       }},
      {"cosine_embedding_loss",
       {real(), real(), mask({kN})},
       [](In x, In y, In m) { return cosine_embedding_loss(x, y, signs_of(m), -0.2, kEach); },
       [](Ref x, Ref y, Ref m) {
         const auto loss = [](double xy, double xx, double yy, double is_alike) {
           const double cosine = xy / std::sqrt(xx * yy);
           return is_alike == 1 ? 1 - cosine : hinge(cosine + 0.2);
         };
         return each(loss, row_products(x, y), row_products(x, x), row_products(y, y), m);
       }},
      {"pairwise_distance",
       {real(), real()},
       [](In x, In y) { return pairwise_distance(x, y, 3); },
       [](Ref x, Ref y) { return distances(x, y, 3); }},
      {"triplet_margin_loss",
       {real({kN, kK}), real({kN, kK}), real({kN, kK})},
       [](In a, In p, In n) { return triplet_margin_loss(a, p, n, 0.5, 2, 1e-6, true, kEach); },
       [](Ref a, Ref p, Ref n) {
         return each([](double ap, double an, double pn) { return hinge(0.5 + ap - std::min(an, pn)); },
                     distances(a, p, 2), distances(a, n, 2), distances(p, n, 2));
       }},
      {"triplet_margin_with_distance_loss",
       {real(), real(), real()},
       [](In a, In p, In n) {
         return triplet_margin_with_distance_loss(
             a, p, n, [](In x, In y) { return x * y; }, 1, false, kEach);
       },
       [](double a, double p, double n) { return hinge(1 + a * p - a * n); }},
  };
}

Cases likelihood_cases() {
  return {
      {"poisson_nll_loss",
       {real(), between(0, 5)},
       [](In x, In y) { return poisson_nll_loss(x, y, true, true, 1e-8, kEach); },
       [](double x, double y) {
         const double stirling = y * std::log(y) - y + std::log(2 * std::numbers::pi * y) / 2;
         return std::exp(x) - y * x + (y > 1 ? stirling : 0);
       }},
      {"poisson_nll_loss of rates",
       {positive(), positive()},
       [](In x, In y) { return poisson_nll_loss(x, y, false, false, 0.1, kEach); },
       [](double x, double y) { return x - y * std::log(x + 0.1); }},
      {"gaussian_nll_loss",
       {real(), real(), positive()},
       [](In x, In y, In v) { return gaussian_nll_loss(x, y, v, true, 1e-6, kEach); },
       [](double x, double y, double v) {
         return (std::log(2 * std::numbers::pi * v) + (x - y) * (x - y) / v) / 2;
       }},
      {"ctc_loss",
       {between(-2, 0, {4, kN, 3}), below(2, {kN, 2}), mask({kN}), below(3, {kN})},
       [](In x, In y, In is_long, In lengths) { return ctc_loss(x, y + 1, is_long + 3, lengths, 0, kEach); },
       [](Ref x, Ref y, Ref is_long, Ref lengths) {
         return generate({x.size(1)}, [&](Int n) {
           Shape target = {y.integer(n, 0) + 1, y.integer(n, 1) + 1};
           target.resize(lengths.integer(n));
           return path_loss(x, n, is_long.integer(n) + 3, target);
         });
       }},
  };
}

}  // namespace op_table
