#pragma once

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

  /// A tensor that the function returns or keeps: an input or an output of the program, or a view of one.
  struct Result {
    struct View {
      core::Shape sizes;
      core::Shape geometry;  ///< Its strides, and then its offset.
      bool is_untracked;
      Dtype dtype;  ///< One of the view and its base may be complex, and the other its pairs.
    };

    bool is_input;
    size_t index;
    core::Shape strides;  ///< Those that eager code gives that input or output.
    std::optional<View> view;
  };

  /// Runs the program, makes the writes, gives the `escaped` placeholders their values, and returns the
  /// results.
  std::vector<Tensor> operator()(std::vector<Tensor> inputs, TensorList escaped) const;

  std::shared_ptr<const Program> program;
  /// The last ones are for the placeholders that have escaped.
  std::vector<Result> results;
  std::vector<Write> writes;
};

}  // namespace eagre::engine
