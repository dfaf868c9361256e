// What reductions over a set of dimensions share: their shape, and the way from any layout to a simple
// kernel.
#pragma once

#include "core/function_ref.hpp"
#include "core/shape.hpp"
#include "ir/primitive.hpp"
#include "kernels/reduce/fold.hpp"

namespace eagre::ops {

/// `sizes` with the `reduced` dimensions set to 1, and the `dropped` ones among them removed.
core::Shape reduced_sizes(IntArrayRef sizes, core::DimSet reduced, core::DimSet dropped);

/// How many elements each result of a reduction over `dims` is made of.
int64_t reduced_count(IntArrayRef sizes, core::DimSet dims);

/// The dtype in which sums and products of `dtype` are taken.
inline Dtype accumulator_for(Dtype dtype) {
  return is_floating_point(dtype) ? promote_types(dtype, kFloat32) : kInt64;
}

/// The dtype in which a sum reads terms of `dtype`.
inline Dtype term_dtype(Dtype dtype) { return dtype == kBFloat16 ? dtype : accumulator_for(dtype); }

/// `input` if it is dense in some order, or else an unrecorded row-major copy.
Tensor dense(const Tensor& input);

/// Reduces the dense `input`, taken as [outer, length, inner] in memory, over its middle into the dense
/// `output`.
using MiddleKernel = core::FunctionRef<void(const Tensor& output, const Tensor& input, int64_t outer,
                                            int64_t length, int64_t inner)>;

/// Gives the placeholder `result` row-major memory and reduces `input`, which is not empty, into it. The
/// reduction must be associative, since dimensions that are apart in memory are reduced in turn.
void reduce(const Tensor& result, const Tensor& input, core::DimSet dims, MiddleKernel kernel);

/// The shape rule of a reduction of one input. Attributes: the set of dimensions that are reduced, and the
/// set of those that are removed from the shape. The sums of bfloat16 are float32.
class Reducer : public ir::Primitive {
 public:
  void infer(const ir::Call& call, ir::Outputs outputs) const override;
  bool batch(ir::Batching& batching) const override;

 protected:
  constexpr explicit Reducer(std::string_view name, ir::Traits traits = {})
      : Primitive(name, with_row_major_results(traits)) {}
  ~Reducer() = default;

  /// The kernel of a plain fold, which gives `neutral` for no elements.
  static void compute_fold(const ir::Call& call, const Tensor& result, kernels::Fold fold, Scalar neutral);
  /// A result or its gradient in a shape that broadcasts against the input.
  static Tensor kept(const Tensor& reduced, const ir::Backward& backward);

 private:
  static constexpr ir::Traits with_row_major_results(ir::Traits traits) {
    traits.layout = ir::Layout::RowMajor;
    return traits;
  }
};

}  // namespace eagre::ops
