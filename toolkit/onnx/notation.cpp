#include "toolkit/onnx/notation.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace eagre::onnx {
namespace {

Wire binary(const char* op, const Term& a, const Term& b) { return node(op, {a.beside(b), b.beside(a)}); }
Wire compare(const char* op, const Term& a, const Term& b) {
  return node(kBool, op, {a.beside(b), b.beside(a)});
}

}  // namespace

Wire node(Dtype result, const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes) {
  return inputs[0].builder->add(op, inputs, attributes, result)[0];
}

Wire node(const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes) {
  return node(inputs[0].dtype, op, inputs, attributes);
}

Wire Term::beside(const Term& other) const {
  return wire.defined() ? wire : other.wire.builder->number(number, other.wire.dtype);
}

Wire operator+(const Term& a, const Term& b) { return binary("Add", a, b); }
Wire operator-(const Term& a, const Term& b) { return binary("Sub", a, b); }
Wire operator*(const Term& a, const Term& b) { return binary("Mul", a, b); }
Wire operator/(const Term& a, const Term& b) { return binary("Div", a, b); }
Wire operator-(Wire x) { return node("Neg", x); }
Wire operator<(const Term& a, const Term& b) { return compare("Less", a, b); }
Wire operator>(const Term& a, const Term& b) { return compare("Greater", a, b); }
Wire equal(const Term& a, const Term& b) { return compare("Equal", a, b); }

Wire where(Wire condition, const Term& yes, const Term& no) {
  const Wire first = yes.beside(no);
  return node(first.dtype, "Where", {condition, first, no.beside(yes)});
}

Wire cast(Wire x, Dtype dtype) { return x.dtype == dtype ? x : node(dtype, "Cast", x, {{"to", dtype}}); }

Wire widened(Wire x) { return x.dtype == kBool || x.dtype == kUInt8 ? cast(x, kInt32) : x; }

// If one size can be left to the runtime, the shape is a constant.
Wire reshape(Wire x, ArrayRef<Size> sizes) {
  Sizes shape = sizes.vec();
  if (std::ranges::count(shape, Size(0)) > 0)
    return node("Reshape", {x, x.builder->sizes(shape)}, {{"allowzero", 1}});
  if (std::ranges::count(shape, false, &Size::is_fixed) == 1)
    *std::ranges::find(shape, false, &Size::is_fixed) = -1;
  const bool is_constant = std::ranges::all_of(shape, &Size::is_fixed);
  return node("Reshape", {x, x.builder->sizes(shape)}, {{"allowzero", is_constant ? 0 : 1}});
}

Wire flattened(Wire x) { return node("Reshape", {x, x.builder->integers(-1)}); }

Wire expand(Wire x, ArrayRef<Size> sizes) { return node("Expand", {x, x.builder->sizes(sizes)}); }

Wire expand_like(Wire x, Wire model) { return node("Expand", {x, node(kInt64, "Shape", model)}); }

Wire squeeze(Wire x, IntArrayRef dims) {
  return dims.empty() ? x : node("Squeeze", {x, x.builder->integers(dims)});
}

Wire unsqueeze(Wire x, IntArrayRef dims) {
  return dims.empty() ? x : node("Unsqueeze", {x, x.builder->integers(dims)});
}

Wire permute(Wire x, const Integers& order) {
  return std::ranges::is_sorted(order) ? x : node("Transpose", x, {{"perm", order}});
}

Wire move_dims(Wire x, size_t rank, size_t from, size_t to, size_t count) {
  Integers order = span_of(0, rank);
  const auto at = [&](size_t position) { return order.begin() + static_cast<ptrdiff_t>(position); };
  from < to ? std::rotate(at(from), at(from + count), at(to + count))
            : std::rotate(at(to), at(from), at(from + count));
  return permute(x, order);
}

Wire slice(Wire x, int64_t dim, Size start, Size end, int64_t step) {
  Builder& builder = *x.builder;
  return node("Slice",
              {x, builder.sizes(start), builder.sizes(end), builder.integers(dim), builder.integers(step)});
}

Wire gather(Wire x, Wire indices, int64_t dim) { return node("Gather", {x, indices}, {{"axis", dim}}); }

Wire reduce(const char* op, Wire x, const Integers& dims, bool keepdim) {
  if (dims.empty()) return x;
  const Attribute keeps{"keepdims", keepdim ? 1 : 0};
  return std::string_view(op) == "ReduceSum" ? node(op, {x, x.builder->integers(dims)}, keeps)
                                             : node(op, x, {{"axes", dims}, keeps});
}

Integers span_of(size_t first, size_t end) {
  Integers numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Integers dims_in(int64_t set) {
  Integers dims;
  for (auto bits = static_cast<uint64_t>(set); bits != 0; bits &= bits - 1)
    dims.push_back(std::countr_zero(bits));
  return dims;
}

}  // namespace eagre::onnx
