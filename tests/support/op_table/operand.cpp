#include "support/op_table/operand.hpp"
#include "kernels/loop/hidden_order.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "eagre/ops/creation.hpp"

namespace op_table {
namespace {

using Kind = Operand::Kind;

int64_t resolve(int64_t size, const Extents& extents) {
  switch (size) {
    case kN: return extents.n;
    case kM: return extents.m;
    case kK: return extents.k;
    default: return size;
  }
}

plain::Lane shuffled_range(size_t count, std::mt19937_64& random) {
  plain::Lane numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  std::shuffle(numbers.begin(), numbers.end(), random);
  return numbers;
}

// One number from the middle of each of `count` equal steps, so that none are tied or nearly so. They are
// rounded to float32, so that both precisions see the same inputs.
plain::Lane spread(size_t count, double low, double high, std::mt19937_64& random) {
  std::uniform_real_distribution<double> within_step(0.25, 0.75);
  const double step = (high - low) / static_cast<double>(count);
  plain::Lane numbers = shuffled_range(count, random);
  for (double& number : numbers) number = static_cast<float>(low + step * (number + within_step(random)));
  return numbers;
}

void strengthen_diagonals(plain::Array& matrices) {
  const int64_t rows = matrices.size(-2);
  const int64_t columns = matrices.size(-1);
  for (int64_t i = 0; i < std::ssize(matrices.values); ++i) {
    const int64_t row = i / columns % rows;
    if (row == i % columns)
      matrices.values[i] = static_cast<float>(matrices.values[i] + 2 + static_cast<double>(row));
  }
}

Shape strides_of(const Shape& shape, Layout layout) {
  Shape strides(shape.size());
  int64_t stride = layout == Layout::Gapped ? 2 : 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t dim =
        layout == Layout::ColumnMajor || layout == Layout::Concealed ? i : shape.size() - 1 - i;
    strides[dim] = stride;
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

}  // namespace

plain::Array Operand::draw(const Extents& extents, uint64_t seed) const {
  Shape sizes = shape;
  for (int64_t& size : sizes) size = resolve(size, extents);
  plain::Array array(sizes);
  std::mt19937_64 random(seed);
  const size_t count = array.values.size();
  const auto limit = static_cast<size_t>(resolve(bound, extents));

  if (kind == Kind::Permutation) {
    array.values = shuffled_range(limit, random);
    array.values.resize(count);
  } else if (kind == Kind::Index || kind == Kind::Mask) {
    for (double& value : array.values) value = static_cast<double>(random() % limit);
  } else {
    array.values = spread(count, low, high, random);
    if (kind == Kind::Dominant) strengthen_diagonals(array);
  }
  return array;
}

eagre::Tensor Operand::to_tensor(const plain::Array& values, eagre::Dtype real_dtype, Layout layout) const {
  const bool is_real = kind == Kind::Real || kind == Kind::Dominant;
  const eagre::Dtype integer_dtype = kind == Kind::Mask ? eagre::kBool : eagre::kInt64;
  const double poison =
      is_real ? std::numeric_limits<double>::quiet_NaN() : std::numeric_limits<int32_t>::max();

  const Shape strides = strides_of(values.shape, layout);
  const plain::Lane positions = plain::positions(values.shape, strides);
  plain::Lane memory(values.values.size() * (layout == Layout::Gapped ? 2 : 1), poison);
  for (size_t i = 0; i < positions.size(); ++i) memory[static_cast<size_t>(positions[i])] = values.values[i];
  eagre::Tensor result =
      eagre::tensor(memory, is_real ? real_dtype : integer_dtype).as_strided(values.shape, strides).detach();
  if (layout == Layout::Concealed)
    eagre::kernels::conceal(result, strides_of(values.shape, Layout::RowMajor));
  return result;
}

Operand between(double low, double high, Shape shape) {
  return {.kind = Kind::Real, .shape = std::move(shape), .low = low, .high = high};
}

// Off centre, so that long sums do not cancel.
Operand real(Shape shape) { return between(-1.7, 2.4, std::move(shape)); }
Operand positive(Shape shape) { return between(0.3, 2.6, std::move(shape)); }
Operand probability(Shape shape) { return between(0.05, 0.95, std::move(shape)); }

Operand dominant(Shape shape) {
  return {.kind = Kind::Dominant, .shape = std::move(shape), .low = -0.25, .high = 0.25};
}
Operand below(int64_t bound, Shape shape) {
  return {.kind = Kind::Index, .shape = std::move(shape), .bound = bound};
}
Operand distinct_below(int64_t bound, Shape shape) {
  return {.kind = Kind::Permutation, .shape = std::move(shape), .bound = bound};
}
Operand mask(Shape shape) { return {.kind = Kind::Mask, .shape = std::move(shape), .bound = 2}; }

}  // namespace op_table
