// Branches, loops and recursion on the values of tensors. Called eagerly they run at once. Under `jit` their
// bodies become nested graphs, which may use any tensor that is in scope.
//
// Bodies take and return structures, as `eagre/structure.hpp` describes. In a graph, all branches return the
// same structure with the same shapes and dtypes, and a loop's state keeps them.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "eagre/structure.hpp"

namespace eagre {
namespace detail {

using Branches = std::function<Packed(int64_t)>;
using Body = std::function<Packed(const Packed&)>;
using Condition = std::function<Tensor(const Packed&)>;
using ScanBody = std::function<std::pair<Packed, Packed>(const Packed&, const Packed&)>;

/// Branch 1 is the one for true.
Packed run_cond(const Tensor& predicate, const Branches& branches);
Packed run_switch(const Tensor& index, int64_t count, const Branches& branches);
Packed run_while(const Condition& condition, const Body& body, Packed state);
std::pair<Packed, Packed> run_scan(const ScanBody& body, Packed carry, const Packed& sequence);
/// Calls with the same `identity` are calls of one function.
Packed run_function(const void* identity, const Body& body, const Packed& arguments);

template <class Callable, class... Arguments>
using ResultOf = std::decay_t<std::invoke_result_t<Callable, const Arguments&...>>;

}  // namespace detail

/// Returns `on_true(arguments...)` if the one element of `predicate` is not zero, and otherwise
/// `on_false(arguments...)`. Only that branch runs, and what only the other uses gets no gradient.
template <class OnTrue, class OnFalse, class... Arguments>
auto cond(const Tensor& predicate, OnTrue&& on_true, OnFalse&& on_false, const Arguments&... arguments) {
  using Result = detail::ResultOf<OnTrue, Arguments...>;
  return detail::unpack<Result>(detail::run_cond(predicate, [&](int64_t is_true) {
    return detail::pack_result<Result>(
        [&]() -> Result { return is_true != 0 ? on_true(arguments...) : on_false(arguments...); });
  }));
}

/// Returns `layers[index](arguments...)`, where `index` holds one integer and `layers` is a `ModuleList`, or
/// a vector or an array of modules or functions. Only that layer runs, and the others get no gradient.
template <class Layers, class... Arguments>
auto switch_layer(const Tensor& index, Layers&& layers, const Arguments&... arguments) {
  using Result = detail::ResultOf<decltype(layers[0]), Arguments...>;
  return detail::unpack<Result>(detail::run_switch(index, std::ssize(layers), [&](int64_t chosen) {
    return detail::pack_result<Result>([&] { return layers[chosen](arguments...); });
  }));
}

/// Replaces `state` by `body(state)` while the one element of `condition(state)` is not zero, and returns it.
template <class Condition, class Body, class State>
State while_loop(Condition&& condition, Body&& body, State state) {
  using detail::Packed;
  return detail::unpack<State>(detail::run_while(
      [&](const Packed& now) -> Tensor { return condition(detail::unpack<State>(now)); },
      [&](const Packed& now) { return detail::pack<State>(body(detail::unpack<State>(now))); },
      detail::pack(std::move(state))));
}

/// Goes along the first dimension of the tensors in `sequence`. At each position `body(carry, item)` returns
/// a pair of the next carry and an output. Returns the last carry, and the outputs stacked along a new first
/// dimension.
template <class Body, class Carry, class Sequence>
auto scan(Body&& body, Carry carry, const Sequence& sequence) {
  using detail::Packed;
  using Output = std::decay_t<std::tuple_element_t<1, detail::ResultOf<Body, Carry, Sequence>>>;
  const auto step = [&](const Packed& now, const Packed& item) {
    auto [next, output] = body(detail::unpack<Carry>(now), detail::unpack<Sequence>(item));
    return std::pair(detail::pack<Carry>(std::move(next)), detail::pack<Output>(std::move(output)));
  };
  const auto [last, outputs] = detail::run_scan(step, detail::pack(std::move(carry)), detail::pack(sequence));
  return std::pair(detail::unpack<Carry>(last), detail::unpack<Output>(outputs));
}

template <class Signature>
class GraphFunction;

/// A function that may call itself, directly or through others, to a depth that depends on tensors:
///
///     GraphFunction<Tensor(Tensor, Tensor)> power;
///     power = [&](const Tensor& x, const Tensor& n) {
///       return cond(n > 0, [&] { return x * power(x, n - 1); }, [&] { return ones_like(x); });
///     };
///
/// The depth is bounded by memory, not by the C++ stack: called eagerly, it traces the calls below the first
/// hundred.
template <class Result, class... Parameters>
class GraphFunction<Result(Parameters...)> {
 public:
  GraphFunction() = default;
  template <class Body>
  requires(!std::is_same_v<Body, GraphFunction>) GraphFunction(Body body) : body_(std::move(body)) {}

  Result operator()(const std::decay_t<Parameters>&... arguments) const {
    using Arguments = std::tuple<std::decay_t<Parameters>...>;
    const auto call = [this](const detail::Packed& given) {
      return detail::pack_result<Result>([&] { return std::apply(body_, detail::unpack<Arguments>(given)); });
    };
    return detail::unpack<Result>(detail::run_function(this, body_ ? detail::Body(call) : nullptr,
                                                       detail::pack(Arguments(arguments...))));
  }

 private:
  std::function<Result(Parameters...)> body_;
};

}  // namespace eagre
