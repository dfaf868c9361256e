#include "grad/passes/optimise.hpp"

#include "grad/passes/fusion.hpp"
#include "grad/passes/inliner.hpp"
#include "grad/passes/simplify.hpp"

namespace eagre::autodiff {

void optimise(ir::FuncGraph& root, Execution execution) {
  if (execution == Execution::Recorded)
    return ir::run_passes(root, {{"inline", &inline_calls},
                                 {"accumulate_in_place", &accumulate_in_place},
                                 {"resolve_sums", &resolve_sums}});
  ir::run_passes(root, {{"inline", &inline_calls},
                        {"accumulate_in_place", &accumulate_in_place},
                        {"resolve_sums", &resolve_sums},
                        {"simplify", &simplify},
                        {"merge_common_subexpressions", &merge_common_subexpressions},
                        {"fuse_loops", &fuse_loops}});
}

}  // namespace eagre::autodiff
