// A call of a program as one op.
#pragma once

#include "transforms/jit/program.hpp"

namespace eagre::engine {

/// Runs `program`, and leaves one record if a gradient may be wanted. Each result has memory of its own, or
/// is absent. An interpreter is handed one call of a primitive.
std::vector<Tensor> invoke(const std::shared_ptr<const Program>& program, TensorList inputs);

/// Records that `outputs`, the first of the program's, have come from `inputs`.
void record_invocation(const std::shared_ptr<const Program>& program, TensorList inputs, ir::Outputs outputs);

/// If `call` is such a call, its program. The program's inputs follow the first.
const Program* program_of(const ir::Call& call);

}  // namespace eagre::engine
