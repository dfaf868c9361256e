// The short forms in which cases are written, and the families that have files of their own.
#pragma once

#include <eagre/eagre.hpp>

#include "pytorch_check/cases.hpp"

namespace pytorch_check {

using namespace eagre;
using namespace eagre::nn;

template <class Held, class Call>
Case called(std::string twin, Held held, std::string inputs, std::string python_call, Call call) {
  const auto module = std::make_shared<Held>(std::move(held));
  const auto forward = [module, call](TensorList x) {
    auto result = call(*module, x);
    std::vector<Tensor*> slots;
    nn::detail::find_tensors(result, slots);
    std::vector<Tensor> outputs;
    for (const Tensor* slot : slots)
      if (slot->defined()) outputs.push_back(*slot);
    return outputs;
  };
  return {std::move(twin), std::move(inputs), std::move(python_call), module, forward};
}

inline Case layer(std::string twin, AnyModule held, std::string input = "4 * randn(3, 4, 6)") {
  const auto any = std::make_shared<AnyModule>(std::move(held));
  const auto forward = [any](TensorList x) { return std::vector{(*any)(x[0])}; };
  return {std::move(twin), std::move(input), "module(*x)", {any, &static_cast<ModuleBase&>(*any)}, forward};
}

template <class Held>
Case binary(std::string twin, Held held, std::string inputs = "randn(5, 4), randn(5, 4)") {
  return called(std::move(twin), std::move(held), std::move(inputs), "module(*x)",
                [](const Held& module, TensorList x) { return module(x[0], x[1]); });
}

inline constexpr auto kLine = "randn(2, 4, 9)", kImage = "randn(2, 4, 9, 8)",
                      kVolume = "randn(2, 4, 5, 6, 7)";

template <class Held>
Case ternary(std::string twin, Held held, std::string inputs) {
  return called(std::move(twin), std::move(held), std::move(inputs), "module(*x)",
                [](const Held& module, TensorList x) { return module(x[0], x[1], x[2]); });
}

/// A case without a module.
inline Case function(std::string inputs, std::string call,
                     std::function<std::vector<Tensor>(TensorList)> forward) {
  return {"Identity()", std::move(inputs), std::move(call), std::make_shared<Identity>(), std::move(forward)};
}

std::vector<Case> objectives();
std::vector<Case> tables();
std::vector<Case> warps();
std::vector<Case> densities();
std::vector<Case> descents();
std::vector<Case> schedules();
std::vector<Case> image_transforms();

}  // namespace pytorch_check
