// A traced function as plain data, for the components that translate it. They see no graph of Eagre's own.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::detail {

/// The primitives that a function applies to inputs of one set of shapes. Nothing is changed in place, and
/// there is no op whose results are unused, or that only copies, steers gradients or checks values.
struct Listing {
  /// Stands for an optional input that was left out.
  static constexpr size_t kAbsent = SIZE_MAX;

  struct Value {
    enum class Kind : uint8_t {
      Computed,  ///< A parameter of a block, or the result of an op.
      Integers,  ///< A list of sizes or bounds, which `sizes` holds.
      Constant,  ///< A tensor that the function made without an op, such as a number or a range.
      Captured,  ///< A tensor that outlives the call, such as a weight.
    };

    Kind kind = Kind::Computed;
    Dtype dtype = kFloat32;
    std::vector<int64_t> sizes;
    Tensor contents;
    bool is_used = false;
  };

  struct Op;

  /// Values are named by their places in `values`. A block may use those of the blocks around it.
  struct Block {
    std::vector<size_t> parameters;
    std::vector<Op> ops;
    std::vector<size_t> results;
  };

  /// A primitive, with the attributes and inputs that its definition describes, or one of these:
  ///
  /// - "switch" gives the results of the block whose number is its input.
  /// - "loop" takes a selector and a state, and runs its block while the selector equals its attribute. The
  ///   block takes the number of the step and the state, and gives the next selector, the next state and
  ///   further values. The op gives the last state, and each further value stacked over the steps.
  /// - "row" takes an array and the number of a step.
  struct Op {
    std::string name;
    std::string cell;
    std::vector<int64_t> attributes;
    std::vector<size_t> inputs, outputs;
    std::vector<Block> blocks;
    bool broadcasts = false, is_random = false, runs_user_code = false;
  };

  std::vector<Value> values;
  Block main;
  /// The captured tensors that the function would change in place.
  std::vector<Tensor> written;
  /// Whether it has left a result in a variable outside itself, which now holds what a call would give it.
  bool keeps_result = false;
};

using ListFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// Traces `function`, with recording off, on row-major inputs with the shapes and dtypes of `examples`.
/// Errors name `op`.
Listing list_ops(std::string_view op, const ListFunction& function, TensorList examples);

}  // namespace eagre::detail
