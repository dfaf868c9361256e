// Views, joins and padding, and writes through views.
#include <algorithm>

#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

Wire split(const Call& call) {
  const std::vector<Dtype> dtypes(call.op.outputs.size(), call[0].dtype);
  return call.set(call.builder.add("Split", {call[0], call.builder.sizes(call.sizes(1))},
                                   {{"axis", call.attribute(0)}}, dtypes));
}

Wire cat(const Call& call) {
  Wires pieces;
  for (size_t i = 1; i < call.op.inputs.size(); ++i) {
    if (!call.has(i)) call.refuse("it is part of a gradient");
    pieces.push_back(call[i]);
  }
  return node("Concat", pieces, {{"axis", call.attribute(0)}});
}

Wire slice_rule(const Call& call) {
  const Sizes& bounds = call.sizes(1);
  // A longer step than the dimension takes one element too, and might overflow.
  const int64_t step = bounds[1] == 1 ? 1 : call.fixed(bounds[2]);
  return slice(call[0], call.attribute(0), bounds[0], bounds[0] + bounds[1] * step, step);
}

Wire flip(const Call& call) {
  Wire x = call[0];
  for (const int64_t dim : dims_in(call.attribute(0)))
    x = call.rank(0) == 0 ? x : slice(x, dim, -1, -INT64_MAX, -1);
  return x;
}

Wire diagonal(const Call& call) {
  Integers order = call.op.attributes;
  for (const int64_t dim : span_of(0, call.rank(0))) {
    if (std::ranges::count(order, dim) == 0) order.push_back(dim);
  }
  const int64_t shift = call.fixed(call.sizes(1)[0]);
  const Wire places = unsqueeze(call.builder.range(call.result_sizes().back()), 1) +
                      call.builder.integers({std::max<int64_t>(-shift, 0), std::max<int64_t>(shift, 0)});
  const size_t rank = call.result_sizes().size();
  return move_dims(node("GatherND", {permute(call[0], order), places}), rank, 0, rank - 1);
}

Wire unfold(const Call& call) {
  const int64_t dim = call.attribute(0);
  const Sizes& bounds = call.sizes(1);
  const Wire starts = call.builder.range(call.result_sizes()[dim]) * call.builder.size(bounds[1]);
  const Wire windows = gather(call[0], unsqueeze(starts, 1) + call.builder.range(bounds[0]), dim);
  return move_dims(windows, call.rank(0) + 1, dim + 1, call.rank(0));
}

// Eagre lists the counts from the last dimension on, and ONNX all those in front and then all those behind.
Wire pad(const Call& call) {
  const size_t rank = call.rank(0);
  const Sizes& counts = call.sizes(1);
  if (counts.empty()) return call[0];
  Sizes pads(2 * rank);
  for (size_t i = 0; i < counts.size(); ++i)
    pads[i % 2 * rank + rank - 1 - i / 2] = counts[i] * call.attribute(0);
  return node("Pad", {widened(call[0]), call.builder.sizes(pads), widened(call[2])});
}

Wire triangle(const Call& call) {
  const Wire x = is_floating_point(call[0].dtype) ? call[0] : cast(call[0], kInt64);
  return node("Trilu", {x, call.builder.size(call.sizes(1)[0])}, {{"upper", call.attribute(0)}});
}

// A view within its base, from the last four inputs of a call: the sizes and strides of each, and the offset.
class Placement {
 public:
  explicit Placement(const Call& call)
      : call_(call),
        base_sizes_(call.sizes(call.op.inputs.size() - 4)),
        base_strides_(call.sizes(call.op.inputs.size() - 3)),
        sizes_(call.sizes(call.op.inputs.size() - 2)),
        strides_(call.sizes(call.op.inputs.size() - 1)),
        order_(span_of(0, base_sizes_.size())) {
    // At two sizes that are too large for any coincidence.
    constexpr int64_t kLarge = 1009;
    std::ranges::stable_sort(order_, std::greater(),
                             [&](int64_t dim) { return base_strides_[dim].at(kLarge); });
    if (!is_enclosed(kLarge) || !is_enclosed(kLarge + 1))
      call.refuse("the view is of a tensor with gaps, or reaches beyond it; use contiguous() first");
  }

  const Sizes& view_sizes() const { return sizes_; }
  Wire to_memory(Wire base) const { return flattened(permute(base, order_)); }

  Wire from_memory(Wire memory) const {
    Sizes sizes;
    Integers inverse(order_.size());
    for (const int64_t dim : order_) {
      inverse[dim] = std::ssize(sizes);
      sizes.push_back(base_sizes_[dim]);
    }
    return permute(reshape(memory, sizes), inverse);
  }

  // Where each element of the view lies in memory.
  Wire positions() const {
    Builder& builder = call_.builder;
    Wire places = builder.size(strides_.back());
    for (size_t dim = 0; dim < sizes_.size(); ++dim)
      places = unsqueeze(places, -1) + builder.range(sizes_[dim]) * builder.size(strides_[dim]);
    return places;
  }

 private:
  bool is_enclosed(int64_t batch) const {
    int64_t count = 1;
    for (auto dim = order_.rbegin(); dim != order_.rend(); ++dim) {
      if (base_sizes_[*dim] != 1 && base_strides_[*dim].at(batch) != count) return false;
      count *= base_sizes_[*dim].at(batch);
    }
    int64_t last = strides_.back().at(batch);
    for (size_t dim = 0; dim < sizes_.size(); ++dim)
      last += (sizes_[dim].at(batch) - 1) * strides_[dim].at(batch);
    return std::ranges::count(sizes_, Size(0)) > 0 || (strides_.back().at(batch) >= 0 && last < count);
  }

  const Call& call_;
  const Sizes &base_sizes_, &base_strides_, &sizes_, &strides_;
  Integers order_;  // The dimensions of the base, from the outermost in memory.
};

Wire read_view(const Call& call) {
  const Placement place(call);
  return gather(place.to_memory(call[0]), place.positions());
}

Wire write_view(const Call& call) {
  const Placement place(call);
  const Wire values = call.sizes(1) == place.view_sizes() ? call[1] : expand(call[1], place.view_sizes());
  return place.from_memory(
      node("ScatterElements", {place.to_memory(call[0]), flattened(place.positions()), flattened(values)}));
}

}  // namespace

Rules shape_rules() {
  return {
      {"reshape", [](const Call& call) { return reshape(call[0], call.result_sizes()); }},
      {"squeeze", [](const Call& call) { return squeeze(call[0], dims_in(call.attribute(0))); }},
      {"unsqueeze", [](const Call& call) { return unsqueeze(call[0], dims_in(call.attribute(0))); }},
      {"permute", [](const Call& call) { return permute(call[0], call.op.attributes); }},
      {"expand",
       [](const Call& call) {
         return call.sizes(0) == call.result_sizes() ? call[0] : expand(call[0], call.result_sizes());
       }},
      {"full", [](const Call& call) { return expand(call[1], call.result_sizes()); }},
      {"select",
       [](const Call& call) {
         return gather(call[0], call.builder.size(call.sizes(1)[0]), call.attribute(0));
       }},
      {"slice", slice_rule},
      {"split", split},
      {"cat", cat},
      {"flip", flip},
      {"diagonal", diagonal},
      {"unfold", unfold},
      {"pad", pad},
      {"triangle", triangle},
      {"as_strided", read_view},
      {"write_view", write_view},
  };
}

}  // namespace eagre::onnx
