// Function transforms. They compose with each other, with `jit` and with `backward`: see docs/transforms.md.
//
// Arguments and results are structures, as `eagre/structure.hpp` describes. A transform acts on their
// tensors, and passes the rest on. None touches a `grad()`.
#pragma once

#include <tuple>
#include <utility>

#include "eagre/structure.hpp"
#include "eagre/transforms/untyped.hpp"

namespace eagre {
namespace detail {

/// A copy of an argument whose tensors a transform can replace.
template <class T>
auto held(const T& argument) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    return Tensor(argument);
  } else if constexpr (std::is_same_v<T, TensorList>) {
    return argument.vec();
  } else {
    return argument;
  }
}

template <class... Values>
Slots slots_of(Values&... values) {
  Slots slots;
  (walk(
       values, [&](Tensor& tensor) { slots.push_back(&tensor); }, [](uint64_t /*word*/) {}),
   ...);
  return slots;
}

template <class T>
std::vector<Tensor> tensors_of(const T& value) {
  auto copy = held(value);
  std::vector<Tensor> tensors;
  for (const Tensor* slot : slots_of(copy)) tensors.push_back(*slot);
  return tensors;
}

/// `values` with `tensors` in the place of their own: the one value, or a tuple of several.
template <class... Values>
auto refilled(std::vector<Tensor> tensors, Values... values) {
  size_t next = 0;
  for (Tensor* slot : slots_of(values...)) *slot = std::move(tensors[next++]);
  if constexpr (sizeof...(Values) == 1) {
    return std::get<0>(std::tuple<Values...>(std::move(values)...));
  } else {
    return std::tuple<Values...>(std::move(values)...);
  }
}

/// One call of a user's function.
template <class Function, class... Arguments>
struct Invocation {
  using Result = std::decay_t<std::invoke_result_t<Function&, const Arguments&...>>;

  explicit Invocation(Function& callee, Arguments... given)
      : function(callee), arguments(std::move(given)...) {}

  SlotFunction body() {
    return [this] { return slots_of(result.emplace(std::apply(function, std::as_const(arguments)))); };
  }
  template <size_t... Index>
  Linearization linearize(std::string_view op) {
    return {op, slots_of(std::get<Index>(arguments)...), body()};
  }
  template <size_t... Index>
  auto like_arguments(std::vector<Tensor> tensors) const {
    return refilled(std::move(tensors), std::get<Index>(arguments)...);
  }

  Function& function;
  std::tuple<Arguments...> arguments;
  std::optional<Result> result;
};

/// A callable that hands `transform` an `Invocation` of `function`. Its copies share `function`.
template <class Function, class Transform>
auto transformed(Function function, const Transform& transform) {
  return [callee = std::make_shared<Function>(std::move(function)), transform](const auto&... arguments) {
    Invocation call(*callee, held(arguments)...);
    return transform(call);
  };
}

}  // namespace detail

/// Makes a function that returns a pair: the result of `function`, and the gradient of the first tensor in
/// that result, which has one element. The gradient is with respect to argument `First`, and has its type.
/// With further indices, as in `value_and_grad<0, 2>(function)`, it is a tuple.
template <size_t First = 0, size_t... Rest, class Function>
auto value_and_grad(Function function) {
  return detail::transformed(std::move(function), [](auto& call) {
    std::vector<Tensor> gradients = call.template linearize<First, Rest...>("grad").gradient();
    return std::pair(std::move(*call.result),
                     call.template like_arguments<First, Rest...>(std::move(gradients)));
  });
}

/// As above, with respect to `parameters` that `function` reads by itself, such as `model.parameters()`. The
/// gradient is a vector in their order, in which that of a frozen parameter is undefined.
template <class Function>
auto value_and_grad(Function function, std::vector<Tensor> parameters) {
  return detail::transformed(std::move(function), [parameters = std::move(parameters)](auto& call) {
    std::vector<Tensor> gradients =
        detail::Linearization("grad", TensorList(parameters), call.body()).gradient();
    return std::pair(std::move(*call.result), std::move(gradients));
  });
}

/// As `value_and_grad`, for the gradient alone.
template <size_t First = 0, size_t... Rest, class Function>
auto grad(Function function) {
  return [both = value_and_grad<First, Rest...>(std::move(function))](const auto&... arguments) {
    return both(arguments...).second;
  };
}

/// As `value_and_grad`, for the gradient alone.
template <class Function>
auto grad(Function function, std::vector<Tensor> parameters) {
  return [both = value_and_grad(std::move(function), std::move(parameters))](const auto&... arguments) {
    return both(arguments...).second;
  };
}

/// Returns a pair: `function(primals...)`, and a function from a gradient of that result to the gradient of
/// the argument, or a tuple of those of several. It can be called any number of times.
template <class Function, class... Primals>
auto vjp(Function&& function, const Primals&... primals) {
  detail::Invocation call(function, detail::held(primals)...);
  const auto slots = [](auto&... arguments) { return detail::slots_of(arguments...); };
  const detail::Linearization run("vjp", std::apply(slots, call.arguments), call.body());
  const auto pull_back = [run, models = call.arguments](const typename decltype(call)::Result& cotangent) {
    const auto refill = [&](const auto&... arguments) {
      return detail::refilled(run.pull_back(detail::tensors_of(cotangent)), arguments...);
    };
    return std::apply(refill, models);
  };
  return std::pair(std::move(*call.result), pull_back);
}

/// Returns a pair: `function(primal)`, and its derivative in the direction of `tangent`. To vary several
/// tensors, make them one argument, such as a vector.
template <class Function, class Primal, class Tangent = Primal>
auto jvp(Function&& function, const Primal& primal, const Tangent& tangent) {
  detail::Invocation call(function, detail::held(primal));
  std::vector<Tensor> derivatives =
      call.template linearize<0>("jvp").push_forward(detail::tensors_of(tangent));
  return std::pair(*call.result, detail::refilled(std::move(derivatives), *call.result));
}

/// Makes a function that gives the Jacobian of the one tensor that `function` returns. Arguments are chosen
/// as for `value_and_grad`, and each of their tensors gives one with the result's sizes followed by its own.
template <size_t First = 0, size_t... Rest, class Function>
auto jacobian(Function function) {
  return detail::transformed(std::move(function), [](auto& call) {
    return call.template like_arguments<First, Rest...>(
        call.template linearize<First, Rest...>("jacobian").jacobian());
  });
}

/// Makes a function that gives the second derivatives with respect to argument `Index`, which is one tensor.
template <size_t Index = 0, class Function>
auto hessian(Function function) {
  return jacobian<Index>(grad<Index>(std::move(function)));
}

/// The product of the Hessian of `function` at `primal` with `vector`, without making the Hessian.
template <class Function, class Primal, class Vector = Primal>
auto hvp(Function&& function, const Primal& primal, const Vector& vector) {
  return vjp(grad(std::ref(function)), primal).second(detail::held(vector));
}

/// Makes a function that gives what a loop of `function` over the samples in its arguments would, with the
/// results stacked. `function` runs once, and each of its ops once, on all samples.
template <class Function>
auto vmap(Function function, VmapOptions options = {}) {
  return detail::transformed(std::move(function), [options = std::move(options)](auto& call) {
    const auto slots = [](auto&... arguments) {
      return std::vector<detail::Slots>{detail::slots_of(arguments)...};
    };
    detail::run_mapped(std::apply(slots, call.arguments), call.body(), options);
    return std::move(*call.result);
  });
}

}  // namespace eagre
