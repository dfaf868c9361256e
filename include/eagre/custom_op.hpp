// Ops with gradients of the user's own, and recomputation in backward.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "eagre/cell.hpp"
#include "eagre/tensor.hpp"

namespace eagre {
namespace autograd {

/// Computes an op's outputs from its inputs. Recording is off, and reading another tensor that requires a
/// gradient is an error.
using ForwardFunction = std::function<std::vector<Tensor>(TensorList inputs)>;

/// Returns one gradient for each input, with that input's shape and dtype; an undefined one is absent. It is
/// written in ordinary ops, which `create_graph` records, so the op has gradients of every order.
using BackwardFunction =
    std::function<std::vector<Tensor>(TensorList inputs, TensorList outputs, TensorList output_gradients)>;

/// What a custom op keeps for its rule. What it does not keep arrives with a shape and a dtype but no values,
/// and may be changed in place meanwhile.
struct CustomOpOptions {
  bool saves_inputs = true;
  bool saves_outputs = true;
};

/// Runs `forward` on `inputs` at once, as one op whose gradient rule is `backward`. The rule runs on the
/// thread that called backward, may do anything, and is given zeros for an output that has no gradient.
std::vector<Tensor> custom_op(std::string_view name, TensorList inputs, const ForwardFunction& forward,
                              BackwardFunction backward, CustomOpOptions options = {},
                              SourceLine place = SourceLine::here());

/// An op of one result whose rule is traced, and so is compiled and fused like a built-in one. The rule may
/// use ops on its arguments and constants, but cannot read values or sizes. It is traced at each call, so it
/// sees a C++ variable as it is then.
struct PrimitiveDefinition {
  std::string name;
  /// The kernel, which is watched as a `ForwardFunction` is. Its result must follow from its inputs and the
  /// random stream: under `jit` it runs after the function's C++ code, and may run again in backward. Pass
  /// whatever changes as an input.
  std::function<Tensor(TensorList inputs)> forward;
  std::function<std::vector<Tensor>(TensorList inputs, const Tensor& output, const Tensor& gradient)>
      backward;
  /// The sizes of the result, which has the dtype of the first input. By default they are that input's too.
  std::function<std::vector<int64_t>(TensorList inputs)> sizes;
};

/// Returns the function that applies the op. A registration lasts as long as the process, so make it once.
std::function<Tensor(TensorList inputs)> register_primitive(PrimitiveDefinition definition);

/// `checkpoint` for a body that returns nothing: `first` runs now, and `again` in backward.
void run_checkpointed(const std::function<void()>& first, std::function<void()> again, SourceLine place);

}  // namespace autograd

/// Runs `body` at once, as a cell that keeps none of its intermediate values: backward runs it again, with
/// the same random numbers, undoes what that run writes in place, and raises if it computes something else.
/// A copy of `body` lives until then, so capture tensors by value.
template <class Body>
std::invoke_result_t<const Body&> checkpoint(const Body& body, SourceLine place = SourceLine::here()) {
  std::optional<std::invoke_result_t<const Body&>> result;
  autograd::run_checkpointed([&] { result.emplace(body()); }, [body] { body(); }, place);
  return std::move(*result);
}

}  // namespace eagre
