// Reads and writes at the places that tensors name.
#include <algorithm>

#include "ops/indexing/selection.hpp"
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

using kernels::Combine;

bool chooses_slices(const Call& call) { return ops::Selection::from(call.op.attributes).chooses_slices(); }
Integers indexed_dims(const Call& call) { return dims_in(ops::Selection::from(call.op.attributes).dims); }

// Whether each index varies along a dimension of its own, as those of resizing and padding do.
bool is_grid(const Call& call, const Integers& dims, size_t first) {
  for (size_t i = 0; i < dims.size(); ++i) {
    const Sizes& sizes = call.sizes(first + i);
    if (dims[i] != dims[0] + static_cast<int64_t>(i) || sizes.size() != dims.size() - i ||
        std::count(sizes.begin() + 1, sizes.end(), Size(1)) != std::ssize(sizes) - 1)
      return false;
  }
  return true;
}

// How many dimensions of the result precede those of the indices: see `ops::Selection`.
size_t leading_dims(const Call& call, const Integers& dims, size_t first) {
  std::optional<size_t> leading;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (call.rank(first + i) == 0) continue;
    if (leading.value_or(dims[i] - i) != dims[i] - i) return 0;
    leading = dims[i] - i;
  }
  return leading.value_or(0);
}

// The slices of `whole`, which is like input 0, that the inputs from `first` on choose.
Wire read_slices(const Call& call, Wire whole, size_t first) {
  const Integers dims = indexed_dims(call);
  if (dims.size() == 1) return gather(whole, call[first], dims[0]);
  if (is_grid(call, dims, first)) {
    for (size_t i = 0; i < dims.size(); ++i) whole = gather(whole, flattened(call[first + i]), dims[i]);
    return whole;
  }
  // Each index is added into its own column, which broadcasts them too.
  Wire places;
  size_t index_rank = 0;
  for (size_t i = 0; i < dims.size(); ++i) {
    Integers column(dims.size());
    column[i] = 1;
    const Wire term = unsqueeze(call[first + i], -1) * call.builder.integers(column);
    places = i == 0 ? term : places + term;
    index_rank = std::max(index_rank, call.rank(first + i));
  }
  Integers order = dims;
  for (const int64_t dim : span_of(0, call.rank(0))) {
    if (std::ranges::count(dims, dim) == 0) order.push_back(dim);
  }
  return move_dims(node("GatherND", {permute(whole, order), places}), call.rank(0) - dims.size() + index_rank,
                   0, leading_dims(call, dims, first), index_rank);
}

Wire read(const Call& call) {
  if (chooses_slices(call)) return read_slices(call, call[0], 1);
  return node("GatherElements", {call[0], call[1]}, {{"axis", indexed_dims(call)[0]}});
}

Wire scatter(Wire target, Wire places, Wire values, int64_t dim, const char* reduction) {
  return node("ScatterElements", {target, places, expand_like(values, places)},
              {{"axis", dim}, {"reduction", reduction}});
}

// Slices are written element by element, at the positions that reading them would take.
Wire write(const Call& call) {
  const auto combine = static_cast<Combine>(call.op.attributes.back());
  if (combine == Combine::Max || combine == Combine::Min)
    call.refuse("opset 17 lacks its maximum and minimum");
  const char* reduction = combine == Combine::Replace ? "none" : combine == Combine::Add ? "add" : "mul";
  const Wire target = widened(call[0]), values = widened(call[1]);
  if (!chooses_slices(call)) return scatter(target, call[2], values, indexed_dims(call)[0], reduction);
  const Wire places = read_slices(call, call.builder.positions(call.sizes(0)), 2);
  return reshape(scatter(flattened(target), flattened(places), flattened(values), 0, reduction),
                 call.sizes(0));
}

// How often each number below `count` is among `places`.
Wire tally(Wire places, Size count) {
  Builder& builder = *places.builder;
  return scatter(expand(builder.size(0), count), places, builder.size(1), 0, "add");
}

Wire bag_members(const Call& call) {
  const Size total = call.sizes(0)[0], count = call.sizes(2)[0], padding = call.sizes(2)[2];
  const Wire begun = node("CumSum", {tally(call[1], total + 1), call.builder.size(0)});
  const Wire bags = where(equal(call[0], call.builder.size(padding)), call.builder.size(count),
                          slice(begun, 0, 0, total) - 1);
  if (call.wants(1)) call.set(1, unsqueeze(slice(tally(bags, count + 1), 0, 0, count), 1));
  return bags;
}

Wire bag_sums(const Call& call) {
  Wire rows = gather(call[0], call[1]);
  if (call.has(3)) rows = rows * unsqueeze(call[3], 1);
  const Wire zeros = expand(Term(0).beside(rows), call.result_sizes());
  return scatter(zeros, expand_like(unsqueeze(call[2], 1), rows), rows, 0, "add");
}

}  // namespace

Rules indexing_rules() {
  return {{"gather", read},
          {"scatter", write},
          {"embedding_bag_members", bag_members},
          {"embedding_bag", bag_sums}};
}

}  // namespace eagre::onnx
