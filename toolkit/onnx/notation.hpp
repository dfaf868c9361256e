// Short ways to write ONNX nodes. Each adds to the builder of its first operand.
#pragma once

#include "toolkit/onnx/builder.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

using Integers = std::vector<int64_t>;

/// A node with one result, which by default has the dtype of the first input.
Wire node(const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes = {});
Wire node(Dtype result, const char* op, ArrayRef<Wire> inputs, ArrayRef<Attribute> attributes = {});

/// A wire, or a number that takes the dtype of the wire beside it.
struct Term {
  Term(Wire given) : wire(given) {}
  Term(double given) : number(given) {}

  Wire beside(const Term& other) const;

  Wire wire;
  double number = 0;
};

Wire operator+(const Term& a, const Term& b);
Wire operator-(const Term& a, const Term& b);
Wire operator*(const Term& a, const Term& b);
Wire operator/(const Term& a, const Term& b);
Wire operator-(Wire x);
Wire operator<(const Term& a, const Term& b);
Wire operator>(const Term& a, const Term& b);
Wire equal(const Term& a, const Term& b);
Wire where(Wire condition, const Term& yes, const Term& no);

Wire cast(Wire x, Dtype dtype);
/// `x`, with truth values and bytes as int32, since most ops lack those.
Wire widened(Wire x);

Wire reshape(Wire x, ArrayRef<Size> sizes);
Wire flattened(Wire x);
Wire expand(Wire x, ArrayRef<Size> sizes);
/// `x`, broadcast with the shape that `model` has when the model runs.
Wire expand_like(Wire x, Wire model);
Wire squeeze(Wire x, IntArrayRef dims);
Wire unsqueeze(Wire x, IntArrayRef dims);
Wire permute(Wire x, const Integers& order);
/// `x`, of `rank` dimensions, with `count` of them moved from `from` on to `to` on.
Wire move_dims(Wire x, size_t rank, size_t from, size_t to, size_t count = 1);
Wire slice(Wire x, int64_t dim, Size start, Size end, int64_t step = 1);
Wire gather(Wire x, Wire indices, int64_t dim = 0);
/// `op` is one of ONNX's reductions.
Wire reduce(const char* op, Wire x, const Integers& dims, bool keepdim);

/// The numbers from `first` up to `end`.
Integers span_of(size_t first, size_t end);
/// The dimensions whose bits are set.
Integers dims_in(int64_t set);

}  // namespace eagre::onnx
#pragma GCC visibility pop
