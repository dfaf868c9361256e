#pragma once

#include <optional>

#include "ir/graph.hpp"
#include "kernels/fused/strip_program.hpp"
#include "kernels/fused/tile_program.hpp"

namespace eagre::engine {

/// A fused graph as a program over tiles. It gives the same bits, in the same layout, as its nodes would one
/// by one.
class FusedLoop {
 public:
  struct ColumnSum {
    ir::Attributes attributes;
    int64_t leading_dims;
    size_t result;
  };

  /// A value that is returned, summed, or both.
  struct Export {
    Dtype dtype;
    std::optional<size_t> result;
    std::vector<ColumnSum> sums;
    size_t donors = 0;  ///< How many of `donors_` have been read for the last time when it is written.
  };

  /// A result may take the memory of an input that `is_spare`.
  FusedLoop(const ir::FuncGraph& graph, ArrayRef<uint8_t> is_spare);

  /// Returns false, having done nothing, unless the inputs that should have one shape and layout do.
  bool try_run(ir::Inputs inputs, uint32_t spare, ir::Outputs results) const;

  /// An input with the shape of the results, if the loop can run and makes them row-major. Otherwise null.
  const Tensor* row_major_shape(ir::Inputs inputs) const;
  ArrayRef<Export> exports() const { return exports_; }
  /// The loop for operands like these, with one output for each export, and without the sums.
  kernels::BoundKernel bind(ir::Inputs inputs, TensorList outputs) const;

  size_t bytes() const;

 private:
  class Compiler;

  kernels::TileRun program_on(ir::Inputs inputs, ArrayRef<kernels::TileOutput> outputs) const;
  bool try_run_as_given(ir::Inputs inputs, ir::Outputs results) const;
  std::optional<const Tensor*> common_layout(ir::Inputs inputs) const;
  int64_t dims_summed_in_loop(const Tensor& shape, const Tensor* layout) const;

  std::vector<kernels::Instruction> instructions_;
  std::optional<kernels::StripProgram> strips_;
  size_t temporaries_ = 0, widest_temporary_ = 1;
  std::vector<uint16_t> full_inputs_, broadcast_inputs_, donors_;
  std::vector<std::vector<uint16_t>> first_reads_;  // The full inputs of each node that reads no other node.
  std::vector<Export> exports_;
};

}  // namespace eagre::engine
