// Tuples and closures as values of a running plan. The backpropagator of a loop is a chain of closures as
// long as the loop, and its gradient a chain of tuples, so nothing here recurses.
#pragma once

#include "core/tensor_impl.hpp"
#include "engine/plan/plan.hpp"

namespace eagre::engine {

struct Tuple {
  using Items = core::SmallVector<Tensor, 6>;

  Tuple(const Plan* function, Items values) : code(function), items(std::move(values)) {}
  Tuple(const Tuple&) = delete;
  Tuple& operator=(const Tuple&) = delete;
  ~Tuple();

  const Plan* code;  ///< Makes it a closure, whose items are what it captures.
  Items items;
};

/// A box that holds a tuple or, with `code`, a closure.
Tensor pack(Tuple::Items items, const Plan* code = nullptr);

/// Absent if `tuple` is, or if it has no such item.
Tensor item_of(const Tensor& tuple, size_t index);

/// `add_gradients` for arrays, and for tuples of them at any depth.
Tensor add_tuples(Tensor a, Tensor b);

Tensor unstack_list(const Tensor& array, ir::ListLayout layout);
/// Absent if every row is.
Tensor stack_list(const Tensor& list, ir::ListLayout layout, const Tensor& example);

}  // namespace eagre::engine
