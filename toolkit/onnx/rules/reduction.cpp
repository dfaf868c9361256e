// Ops along dimensions. The first attributes of a reduction are the sets of those reduced and those removed.
#include "kernels/reduce/fold.hpp"
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

Wire reduced(const Call& call, const char* op, Wire x) {
  if (call.rank(0) == 0) return x;
  const bool drops_all = call.attribute(0) == call.attribute(1);
  const Wire result = reduce(op, x, dims_in(call.attribute(0)), !drops_all);
  return drops_all ? result : squeeze(result, dims_in(call.attribute(1)));
}

Wire mean(const Call& call) {
  double count = 1;
  for (const int64_t dim : call.rank(0) == 0 ? Integers() : dims_in(call.attribute(0))) {
    const Size size = call.sizes(0)[dim];
    count *= size.is_fixed() ? static_cast<double>(size.offset) : 0;
  }
  if (count > 0 && call.number(1) == count) return reduced(call, "ReduceMean", call[0]);
  return reduced(call, "ReduceSum", call[0]) / call[1];
}

Wire mean_square(const Call& call) { return reduced(call, "ReduceSum", call[0] * call[0]) / call[1]; }

bool is_largest(const Call& call) {
  return static_cast<kernels::Fold>(call.attribute(2)) == kernels::Fold::Largest;
}

Wire extreme(const Call& call) {
  return reduced(call, is_largest(call) ? "ReduceMax" : "ReduceMin", widened(call[0]));
}

Wire indexed_extreme(const Call& call) {
  const Wire x = widened(call[0]);
  if (call.rank(0) == 0) return call.set({x, call.builder.size(0)});
  const int64_t dim = dims_in(call.attribute(0))[0];
  const Wire places = node(kInt64, is_largest(call) ? "ArgMax" : "ArgMin", x, {{"axis", dim}});
  const Integers dropped = dims_in(call.attribute(1));
  call.set(1, squeeze(places, dropped));
  return call.wants(0) ? squeeze(node("GatherElements", {x, places}, {{"axis", dim}}), dropped) : Wire();
}

Wire cumsum(const Call& call) {
  return node("CumSum", {call[0], call.builder.size(call.attribute(0))},
              {{"reverse", call.attribute(1) < 0 ? 1 : 0}});
}

Wire argsort(const Call& call) {
  const Wire x = widened(call[0]);
  const int64_t dim = call.attribute(0);
  const Size first = call.sizes(1)[0], end = first + call.sizes(1)[1];
  const Wire places = call.builder.add("TopK", {x, call.builder.sizes(end)},
                                       {{"axis", dim}, {"largest", call.attribute(1)}}, {x.dtype, kInt64})[1];
  return first == 0 ? places : slice(places, dim, first, end);
}

Wire softmax(const Call& call) {
  const auto along = [&](Wire x) {
    return node(call.attribute(1) != 0 ? "LogSoftmax" : "Softmax", x, {{"axis", call.attribute(0)}});
  };
  return call.rank(0) == 0 ? squeeze(along(unsqueeze(call[0], 0)), 0) : along(call[0]);
}

}  // namespace

Rules reduction_rules() {
  return {
      {"sum", [](const Call& call) { return reduced(call, "ReduceSum", call[0]); }},
      {"prod", [](const Call& call) { return reduced(call, "ReduceProd", call[0]); }},
      {"root_of_squares", [](const Call& call) { return node("Sqrt", mean_square(call)); }},
      {"mean", mean},
      {"mean_square", mean_square},
      {"extreme", extreme},
      {"indexed_extreme", indexed_extreme},
      {"cumsum", cumsum},
      {"argsort", argsort},
      {"softmax", softmax},
  };
}

}  // namespace eagre::onnx
