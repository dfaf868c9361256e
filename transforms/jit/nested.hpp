// Nested graphs within a trace. Branches and recursive functions are all there is: loops are made of them.
#pragma once

#include "transforms/jit/trace.hpp"

namespace eagre::engine {

using detail::Packed;
using TracedBranches = core::FunctionRef<Packed(int64_t)>;
using TracedBody = core::FunctionRef<Packed(const Packed&)>;

/// Traces `count` branches, of which the one numbered `selector` will run. With one there is no selector.
Packed trace_branches(Trace& trace, std::string_view op, const Tensor& selector, int64_t count,
                      TracedBranches branches);

/// What is known of a function's result before it has been traced.
enum class Returns : uint8_t { Unknown, LikeArguments };

/// Traces a call of a function. If the one with this `identity` is being traced for such arguments and in
/// this gradient mode, that is the one that is called.
Packed trace_call(Trace& trace, std::string_view op, const void* identity, TracedBody body,
                  const Packed& arguments, Returns returns = Returns::Unknown);

/// Fails unless `a` and `b` have one structure, with the same shapes and dtypes. `what` names the two.
void require_alike(std::string_view op, std::string_view what, const Packed& a, const Packed& b);

}  // namespace eagre::engine
