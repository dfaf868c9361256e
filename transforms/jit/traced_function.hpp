#pragma once

#include "transforms/jit/assumptions.hpp"
#include "transforms/jit/program.hpp"

namespace eagre::engine {

/// A finished trace. Its program takes the arguments and then the captured tensors.
struct TracedFunction {
  /// An input that the function changes in place.
  struct Write {
    size_t input;
    size_t output;
    bool is_recorded;
  };

  /// Runs the program, makes the writes, and returns the results.
  std::vector<Tensor> operator()(std::vector<Tensor> inputs) const;

  std::shared_ptr<const Program> program;
  /// For each result, the output of the program that it is.
  std::vector<size_t> results;
  std::vector<Write> writes;
  /// What the gradients that it takes need of the inputs.
  std::vector<Independence> assumed;
};

}  // namespace eagre::engine
