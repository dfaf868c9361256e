// Runs a list of vector loops over one index space, a cache-sized tile at a time.
// An eager elementwise op is a program of one instruction; a fused chain is a longer one.
#pragma once

#include "kernels/fused/instruction.hpp"
#include "kernels/loop/bound_kernel.hpp"

namespace eagre::kernels {

class StripProgram;

struct TileOutput {
  /// With the shape and the order of the index space. It is dense, or else a window of a row-major array,
  /// whose rows are then written one at a time. Null if the value is only summed.
  const Tensor* tensor = nullptr;
  /// If not null, a row-major tensor that receives the sum of the value over the leading dimensions.
  const Tensor* column_sums = nullptr;
};

struct TileRun {
  ArrayRef<Instruction> instructions;
  /// If not null, the same instructions in a form that runs each tile a strip at a time.
  const StripProgram* strips = nullptr;
  size_t temporaries = 0;
  size_t widest_temporary = 0;  ///< In bytes for each element.
  IntArrayRef sizes;
  /// The strides of the outputs, or none for row-major.
  IntArrayRef strides;
  /// Each broadcasts to `sizes`, and has any strides.
  ir::Inputs inputs;
  ArrayRef<TileOutput> outputs;
};

void run_tiles(const TileRun& run);
/// For a run without sums, on one thread. The kernel refers to the instructions and the strips.
BoundKernel bind_tiles(const TileRun& run);

/// Whether `run_tiles` can take column sums over this space at no loss of parallelism.
bool sums_columns_well(int64_t rows, int64_t columns);

/// Runs one loop over broadcast `inputs` into the dense `output`.
void run_element_kernel(ir::ElementKernel kernel, ir::Inputs inputs, const Tensor& output);
BoundKernel bind_element_kernel(ir::ElementKernel kernel, ir::Inputs inputs, const Tensor& output);

}  // namespace eagre::kernels
