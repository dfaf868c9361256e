// Arrays of doubles and the loops over them that the op table's references are written in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace op_table::plain {

using Int = int64_t;
using Shape = std::vector<Int>;
using Lane = std::vector<double>;

/// Row-major.
struct Array {
  /// Zeros.
  explicit Array(Shape sizes);
  Array(Shape sizes, Lane elements) : shape(std::move(sizes)), values(std::move(elements)) {}

  Int size(Int dim) const;
  double operator()(Int i, Int j = 0, Int k = 0, Int l = 0) const;
  double& at(Int i, Int j = 0, Int k = 0, Int l = 0);
  Int integer(Int i, Int j = 0) const { return static_cast<Int>((*this)(i, j)); }

  Shape shape;
  Lane values;
};

Array number(double value);
Array list(Lane values);
Array reshaped(const Array& array, Shape shape);

/// For each element of `shape` in row-major order, where these strides put it.
Lane positions(const Shape& shape, const Shape& strides);

/// `function(items[0], ..., items[Count - 1])`.
template <size_t Count, class Function, class Item>
auto call_with(const Function& function, [[maybe_unused]] const Item* items) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) { return function(items[Index]...); }
  (std::make_index_sequence<Count>());
}

Array fill(const Shape& shape, const std::function<double(const Int*)>& element);
Array broadcast(const std::vector<Array>& arrays, const std::function<double(const double*)>& element);

/// The array whose elements are `element(i, j, ...)`.
template <size_t Rank, class Element>
Array generate(const Int (&shape)[Rank],
               Element element) {  // NOLINT(modernize-avoid-c-arrays): deduces the rank.
  return fill({shape, shape + Rank},
              [&](const Int* index) { return static_cast<double>(call_with<Rank>(element, index)); });
}

/// `element(a, b, ...)` of the arrays' elements, with broadcasting.
template <class Element, class... Arrays>
Array each(Element element, const Arrays&... arrays) {
  return broadcast({arrays...},
                   [&](const double* numbers) { return call_with<sizeof...(Arrays)>(element, numbers); });
}

/// The sum of `term(i)` for `i` below `count`.
template <class Term>
double sum_over(Int count, Term term) {
  double sum = 0;
  for (Int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

/// Replaces each lane along `dim` by another of `length` elements, by default as many as before.
Array along(const Array& array, Int dim, const std::function<Lane(Lane)>& function, Int length = -1);
/// Replaces each lane along `dim` by a number.
Array reduce(const Array& array, Int dim, const std::function<double(const Lane&)>& function);
/// Running results along `dim`.
Array accumulate(const Array& array, Int dim, double (*combine)(double, double));

/// Where `actual` differs from `expected` by more than `tolerance` of that element and a tenth as much of the
/// largest one, which leaves room for cancellation. Empty if nowhere.
std::string difference(const Array& actual, const Array& expected, double tolerance);

}  // namespace op_table::plain
