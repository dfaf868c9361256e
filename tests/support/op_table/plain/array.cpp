#include "support/op_table/plain/array.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <sstream>

namespace op_table::plain {
namespace {

Int count_of(Shape::const_iterator first, Shape::const_iterator last) {
  return std::accumulate(first, last, Int{1}, std::multiplies<>());
}

Int offset(const Shape& shape, const std::array<Int, 4>& index) {
  Int position = 0;
  for (size_t dim = 0; dim < shape.size(); ++dim) position = position * shape[dim] + index.at(dim);
  return position;
}

Shape common_shape(const std::vector<Array>& arrays) {
  Shape shape;
  for (const Array& array : arrays) {
    if (array.shape.size() > shape.size()) shape.insert(shape.begin(), array.shape.size() - shape.size(), 1);
    std::transform(array.shape.rbegin(), array.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](Int size, Int so_far) { return size == 1 ? so_far : size; });
  }
  return shape;
}

Lane expanded(const Array& array, const Shape& shape) {
  if (array.shape == shape) return array.values;
  Shape strides(shape.size());
  Int stride = 1;
  for (size_t back = 1; back <= array.shape.size(); ++back) {
    const Int size = array.shape[array.shape.size() - back];
    if (size != 1) strides[shape.size() - back] = stride;
    stride *= size;
  }
  Lane values = positions(shape, strides);
  for (double& value : values) value = array.values[static_cast<size_t>(value)];
  return values;
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const Int size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

}  // namespace

Array::Array(Shape sizes) : shape(std::move(sizes)), values(count_of(shape.begin(), shape.end())) {}

Int Array::size(Int dim) const { return shape.at(dim < 0 ? dim + std::ssize(shape) : dim); }
double Array::operator()(Int i, Int j, Int k, Int l) const { return values.at(offset(shape, {i, j, k, l})); }
double& Array::at(Int i, Int j, Int k, Int l) { return values.at(offset(shape, {i, j, k, l})); }

Array number(double value) { return {{}, {value}}; }

Array list(Lane values) {
  const Int count = std::ssize(values);
  return {{count}, std::move(values)};
}

Array reshaped(const Array& array, Shape shape) { return {std::move(shape), array.values}; }

Lane positions(const Shape& shape, const Shape& strides) {
  return fill(shape,
              [&](const Int* index) {
                return std::inner_product(strides.begin(), strides.end(), index, Int{0});
              })
      .values;
}

Array fill(const Shape& shape, const std::function<double(const Int*)>& element) {
  Array result(shape);
  Shape index(shape.size());
  for (double& value : result.values) {
    value = element(index.data());
    for (size_t dim = shape.size(); dim > 0 && ++index[dim - 1] == shape[dim - 1]; --dim) index[dim - 1] = 0;
  }
  return result;
}

Array broadcast(const std::vector<Array>& arrays, const std::function<double(const double*)>& element) {
  Array result(common_shape(arrays));
  std::vector<Lane> operands;
  operands.reserve(arrays.size());
  for (const Array& array : arrays) operands.push_back(expanded(array, result.shape));
  Lane numbers(arrays.size());
  for (size_t i = 0; i < result.values.size(); ++i) {
    for (size_t j = 0; j < numbers.size(); ++j) numbers[j] = operands[j][i];
    result.values[i] = element(numbers.data());
  }
  return result;
}

Array along(const Array& array, Int dim, const std::function<Lane(Lane)>& function, Int length) {
  const Int size = array.shape.at(dim);
  if (length < 0) length = size;
  Shape shape = array.shape;
  shape[dim] = length;
  Array result(shape);
  const Int inner = count_of(shape.begin() + dim + 1, shape.end());
  const Int lanes = count_of(shape.begin(), shape.begin() + dim) * inner;
  for (Int lane = 0; lane < lanes; ++lane) {
    const Int outer = lane / inner;
    Lane values(size);
    for (Int i = 0; i < size; ++i) values[i] = array.values[(outer * size + i) * inner + lane % inner];
    values = function(std::move(values));
    for (Int i = 0; i < length; ++i)
      result.values[(outer * length + i) * inner + lane % inner] = values.at(i);
  }
  return result;
}

Array reduce(const Array& array, Int dim, const std::function<double(const Lane&)>& function) {
  Array result = along(
      array, dim, [&](const Lane& lane) { return Lane{function(lane)}; }, 1);
  result.shape.erase(result.shape.begin() + dim);
  return result;
}

Array accumulate(const Array& array, Int dim, double (*combine)(double, double)) {
  return along(array, dim, [combine](Lane lane) {
    std::partial_sum(lane.begin(), lane.end(), lane.begin(), combine);
    return lane;
  });
}

std::string difference(const Array& actual, const Array& expected, double tolerance) {
  if (actual.shape != expected.shape)
    return "shape " + describe(actual.shape) + ", expected " + describe(expected.shape);
  double scale = 1;
  for (const double value : expected.values) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  for (size_t i = 0; i < expected.values.size(); ++i) {
    const double got = actual.values[i];
    const double want = expected.values[i];
    if (got == want || (std::isnan(got) && std::isnan(want))) continue;
    if (std::isfinite(want) && std::abs(got - want) <= tolerance * (std::abs(want) + scale / 10)) continue;
    std::ostringstream text;
    text.precision(12);
    text << "element " << i << " of " << describe(actual.shape) << " is " << got << ", expected " << want;
    return text.str();
  }
  return {};
}

}  // namespace op_table::plain
