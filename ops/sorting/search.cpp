// Binary search in sorted rows.
#include <algorithm>
#include <bit>

#include "core/dispatch.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"

namespace eagre {
namespace ops {
namespace {

// How many of the sorted `bounds` come before `value`. NaN is larger than every number.
template <class T>
int64_t count_before(const T* bounds, int64_t length, T value, bool after_equals) {
  if (length == 0 || value != value) return length;
  const auto precedes = [&](T bound) { return after_equals ? bound <= value : bound < value; };
  // The range halves whatever the comparison says, which leaves no branch to mispredict.
  const T* first = bounds;
  for (; length > 1; length -= length / 2)
    first += length / 2 & -static_cast<int64_t>(precedes(first[length / 2 - 1]));
  return first - bounds + (precedes(*first) ? 1 : 0);
}

// Attributes: whether a value goes after its equals. Inputs: the sorted rows, and the values.
struct SearchSorted final : Primitive {
  constexpr SearchSorted() : Primitive("searchsorted", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const IntArrayRef rows = call.inputs[0].sizes();
    const IntArrayRef values = call.inputs[1].sizes();
    if (rows.empty()) fail(name(), "the sorted sequence needs at least one dimension");
    const size_t last = rows.size() - 1;
    if (last > 0 && (values.size() != rows.size() || values.slice(0, last) != rows.slice(0, last))) {
      fail(name(), "a sorted sequence of shape ", rows, " and values of shape ", values,
           " must agree in all but the last dimension");
    }
    outputs[0] = core::placeholder(values, kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Tensor rows = row_major(call.inputs[0]);
    const Tensor values = row_major(call.inputs[1]);
    const int64_t length = rows.size(-1);
    const int64_t per_row = rows.dim() == 1 ? values.numel() : values.size(-1);
    const int64_t grain =
        core::grain_for(4 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(length))));
    core::allocate(outputs[0]);
    core::visit_number(name(), rows.dtype(), [&]<class T>() {
      core::parallel_for(values.numel(), grain, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          core::data<int64_t>(outputs[0])[i] =
              count_before(core::data<T>(rows) + i / per_row * length, length, core::data<T>(values)[i],
                           call.attributes[0] != 0);
        }
      });
    });
  }
};

}  // namespace
}  // namespace ops

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right) {
  const Dtype dtype = promote_types(sorted_sequence.dtype(), self.dtype());
  const Tensor positions =
      ops::apply<ops::SearchSorted>(int64_t{right ? 1 : 0}, to(sorted_sequence, dtype), to(self, dtype));
  return out_int32 ? to(positions, kInt32) : positions;
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  if (boundaries.dim() != 1) fail("bucketize", "expected 1-d boundaries, got shape ", boundaries.sizes());
  return searchsorted(boundaries, self, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/, bool invert) {
  const Dtype dtype = promote_types(elements.dtype(), test_elements.dtype());
  if (is_complex(dtype)) core::fail_dtype("isin", dtype);
  if (test_elements.numel() == 0) return full_like(elements, invert, kBool);
  const Tensor values = to(elements.detach(), dtype);
  const Tensor sorted = std::get<0>(sort(flatten(to(test_elements.detach(), dtype))));
  // Leaving the last one out of the search keeps every position in range.
  const Tensor nearest = take(sorted, searchsorted(slice(sorted, 0, 0, -1), values));
  return invert ? nearest != values : nearest == values;
}

Tensor isin(const Tensor& elements, Scalar test_element, bool /*assume_unique*/, bool invert) {
  return invert ? elements != test_element : elements == test_element;
}

}  // namespace eagre
