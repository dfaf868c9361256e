// Tensors from nested lists of numbers.
#include <algorithm>

#include "core/complex.hpp"
#include "core/tensor_impl.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre {
namespace {

core::Shape shape_of_first_items(const NestedList& values) {
  core::Shape sizes;
  for (const NestedList* list = &values; !list->number(); list = list->items().data()) {
    sizes.push_back(std::ssize(list->items()));
    if (list->items().empty()) break;
  }
  return sizes;
}

void collect(const NestedList& list, IntArrayRef sizes, size_t depth, std::vector<Scalar>& numbers) {
  const bool fits = list.number() ? depth == sizes.size()
                                  : depth < sizes.size() && std::ssize(list.items()) == sizes[depth];
  if (!fits)
    fail("tensor", "the lists are ragged: the first items give the shape ", sizes, ", and one at depth ",
         depth, " does not fit it");
  if (list.number()) numbers.push_back(*list.number());
  for (const NestedList& item : list.items()) collect(item, sizes, depth + 1, numbers);
}

Dtype implied_dtype(const std::vector<Scalar>& numbers) {
  if (std::ranges::any_of(numbers, &Scalar::is_complex)) return kComplex64;
  if (numbers.empty() || std::ranges::any_of(numbers, &Scalar::is_floating_point)) return kFloat32;
  return std::ranges::count(numbers, kInt64, &Scalar::dtype) > 0 ? kInt64 : kBool;
}

}  // namespace

Tensor tensor(const NestedList& values, TensorOptions options) {
  const core::Shape sizes = shape_of_first_items(values);
  std::vector<Scalar> numbers;
  collect(values, sizes, 0, numbers);

  Tensor result = empty(sizes, options.dtype(options.dtype_or(implied_dtype(numbers))));
  auto* next = core::data<std::byte>(result);
  for (const Scalar number : numbers)
    core::write_element(std::exchange(next, next + result.element_size()), result.dtype(), number);
  return result;
}

}  // namespace eagre
