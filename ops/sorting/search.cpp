// Binary search in sorted rows.
#include <algorithm>
#include <bit>
#include <functional>

#include "core/dispatch.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

// Each step of a search waits for the last, so this many searches take their steps together.
constexpr int64_t kSearches = 64;

// How many of the sorted `bounds` precede each value. NaN is larger than every number.
template <class T, class Precedes>
void count_before(int64_t* counts, const T* values, int64_t size, const T* bounds, int64_t length,
                  Precedes precedes) {
  std::fill_n(counts, size, 0);
  // The range halves whatever the comparison says, which leaves no branch to mispredict.
  for (int64_t range = length; range > 0;) {
    const int64_t step = std::max<int64_t>(range / 2, 1);
    for (int64_t i = 0; i < size; ++i)
      counts[i] += step & -static_cast<int64_t>(precedes(bounds[counts[i] + step - 1], values[i]));
    range -= step;
  }
  for (int64_t i = 0; i < size; ++i) {
    if (values[i] != values[i]) counts[i] = length;
  }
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
        for (int64_t i = begin, size = 0; i < end; i += size) {
          size = std::min({kSearches, end - i, per_row - i % per_row});
          const auto search = [&](auto precedes) {
            count_before(core::data<int64_t>(outputs[0]) + i, core::data<T>(values) + i, size,
                         core::data<T>(rows) + i / per_row * length, length, precedes);
          };
          call.attributes[0] != 0 ? search(std::less_equal<T>()) : search(std::less<T>());
        }
      });
    });
  }
};

}  // namespace
}  // namespace ops

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right) {
  if (auto wide = ops::through_float32(searchsorted, sorted_sequence, self, out_int32, right)) return *wide;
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
