// What a batching rule is given, and the few shapes that most rules take.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ir {

/// One call for each of `size` samples, which a rule makes as ops on the whole batch. A *batch* holds the
/// samples along a new first dimension. It is never empty, and the call has passed its shape rule.
///
/// The functions that return `bool` give the results and return true, so a rule ends with one of them.
struct Batching {
  /// As one sample sees it. A rule may use the inputs that are not mapped as they are.
  const Call& call;
  int64_t size;
  /// The batch of each array that differs between samples. Undefined for the other inputs.
  TensorList batches;
  /// A placeholder for each result of one sample.
  TensorList samples;
  /// The batch of each result. It may have any shape that keeps its elements in row-major order.
  Outputs results;
  /// Whether a random op is to give every sample the same numbers.
  bool shares_draws = false;

  bool is_mapped(size_t input) const { return batches[input].defined(); }

  /// A view of `shared` as a batch of equal samples.
  Tensor repeated(const Tensor& shared) const;
  /// An array as a batch, whether it is mapped or not. Any other input as it is.
  Tensor input(size_t index) const;
  core::SmallVector<Tensor, 8> inputs() const;
  /// As `input`, with the samples laid end to end along their own first dimension.
  Tensor merged(size_t index) const;
  /// An array in a form that broadcasts against a batch of samples of this rank: by default, the first
  /// result's.
  Tensor aligned(size_t index, int64_t rank) const;
  Tensor aligned(size_t index) const { return aligned(index, samples[0].dim()); }
  /// As `input`, with each sample broadcast to `sizes`.
  Tensor expanded(size_t index, IntArrayRef sizes) const;
  /// The sizes of the first result's batch, as an `ints` value.
  Tensor result_shape() const;

  /// The attributes, with the first `count` moved on by one: as dimensions, or as sets of them.
  Attributes shifted_dims(size_t count) const;
  Attributes shifted_sets(size_t count) const;

  bool finish(TensorList values);
  /// Applies the same primitive to other inputs.
  bool repeat(IntArrayRef attributes, TensorList arguments);
  bool repeat(TensorList arguments) { return repeat(call.attributes, arguments); }
  /// For an op that treats a further leading dimension of its arrays as a batch.
  bool over_leading_dim(IntArrayRef attributes) { return repeat(attributes, inputs()); }
  bool over_leading_dim() { return over_leading_dim(call.attributes); }
  /// For an op whose arrays already have a batch as their first dimension.
  bool over_merged_dim();
  /// For an op that broadcasts its inputs: the rule of every elementwise primitive.
  bool by_broadcasting();
};

}  // namespace eagre::ir

namespace eagre::ops {
using ir::Batching;
}  // namespace eagre::ops
