// Compares a jitted function with the same function run eagerly.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "eagre/autograd.hpp"
#include "eagre/control_flow.hpp"
#include "eagre/jit.hpp"
#include "eagre/ops.hpp"
#include "eagre/runtime.hpp"

namespace testing {

using Tensors = std::vector<eagre::Tensor>;
using Program = std::function<eagre::Tensor(const Tensors&)>;

inline eagre::Tensor variable(eagre::IntArrayRef sizes) {
  return eagre::randn(sizes, eagre::kFloat64).requires_grad_();
}

inline bool are_close(const eagre::Tensor& a, const eagre::Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  return a.sizes() == b.sizes() && eagre::allclose(a, b, 1e-8, 1e-10);
}

/// The value, the gradients of an ordinary backward pass, and then those of each order up to `orders`. An
/// absent gradient above the first order is given as zeros.
inline Tensors derivatives(const Program& program, const Tensors& inputs, const Tensors& variables,
                           int orders) {
  using namespace eagre;
  manual_seed(5);
  Tensors all{program(inputs)};
  Tensor loss = sum(sin(all[0]));
  if (!loss.requires_grad()) loss = loss + 0 * sum(variables[0].detach().requires_grad_());
  for (const Tensor& gradient : autograd::grad(loss, variables, {}, true, false, true))
    all.push_back(gradient);
  for (int order = 1; order <= orders; ++order) {
    Tensor next = 0 * sum(variables[0]);
    const Tensors gradients = autograd::grad(loss, variables, {}, true, true, true);
    for (size_t i = 0; i < gradients.size(); ++i) {
      all.push_back(gradients[i].defined() ? gradients[i] : zeros_like(variables[i]));
      next = next + sum(sin(all.back()));
    }
    loss = next;
  }
  all.push_back(rand(1, kFloat64));
  return all;
}

/// Where `jit(program)` first differs from `program`, or nothing. `captured` is differentiated too.
inline std::string disagreement(const Program& program, const Tensors& inputs, const Tensors& captured = {},
                                int orders = 2) {
  Tensors variables = captured;
  for (const eagre::Tensor& input : inputs) {
    if (input.requires_grad()) variables.push_back(input);
  }
  const Tensors expected = derivatives(program, inputs, variables, orders);
  const Program compiled = eagre::jit(program);
  for (const char* call : {"first", "second"}) {
    const Tensors found = derivatives(compiled, inputs, variables, orders);
    for (size_t i = 0; i < expected.size(); ++i) {
      if (!are_close(found[i], expected[i]))
        return "value " + std::to_string(i) + " of the " + call + " call";
    }
  }
  const eagre::NoGradGuard no_grad;
  eagre::manual_seed(5);
  return are_close(compiled(inputs), expected[0]) ? "" : "the value with recording off";
}

}  // namespace testing
