// Checking gradients against central differences. It uses the public API alone.
#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"

namespace eagre::autograd {
namespace {

// The elements of all floating-point outputs, one after the other.
Tensor flat_outputs(const TensorFunction& function, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> parts{zeros({0}, kFloat64)};
  for (const Tensor& output : function(inputs)) {
    if (output.defined() && output.is_inexact())
      parts.push_back(flatten(to(output.is_complex() ? view_as_real(output) : output, kFloat64)));
  }
  return cat(parts);
}

// Fresh leaves, with the layouts of the originals, so that the caller's tensors are left alone.
std::vector<Tensor> leaves_like(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> leaves = inputs;
  for (Tensor& leaf : leaves) {
    if (!leaf.requires_grad()) continue;
    if (leaf.dtype() != kFloat64)
      fail("gradcheck", "finite differences need float64 inputs, got ", leaf.dtype());
    leaf = leaf.detach().requires_grad_();
  }
  return leaves;
}

// Row `i` is the gradient of output element `i`.
std::vector<std::vector<double>> jacobian_by_backward(const Tensor& outputs, const Tensor& input) {
  std::vector rows(outputs.numel(), std::vector<double>(input.numel()));
  for (int64_t row = 0; row < outputs.numel() && outputs.requires_grad(); ++row) {
    const Tensor seed = zeros_like(outputs);
    seed[row] = 1;
    const Tensor gradient = grad(outputs, input, seed, true, false, true)[0];
    if (gradient.defined()) rows[row] = gradient.to_vector<double>();
  }
  return rows;
}

std::vector<double> outputs_after_shift(const TensorFunction& function, std::vector<Tensor> inputs,
                                        size_t input, int64_t element, double shift) {
  const Tensor shifted = empty(inputs[input].sizes(), kFloat64).copy_(inputs[input].detach());
  shifted.data_ptr<double>()[element] += shift;
  inputs[input] = shifted.requires_grad_();
  return flat_outputs(function, inputs).to_vector<double>();
}

}  // namespace

bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs, GradcheckOptions options) {
  const AutoGradMode recording(true);
  const std::vector<Tensor> leaves = leaves_like(inputs);
  if (std::none_of(leaves.begin(), leaves.end(), std::mem_fn(&Tensor::requires_grad)))
    fail("gradcheck", "no input requires a gradient");
  const Tensor outputs = flat_outputs(function, leaves);
  for (size_t input = 0; input < leaves.size(); ++input) {
    if (!leaves[input].requires_grad()) continue;
    const auto jacobian = jacobian_by_backward(outputs, leaves[input]);
    for (int64_t column = 0; column < leaves[input].numel(); ++column) {
      const std::vector<double> above = outputs_after_shift(function, leaves, input, column, options.eps);
      const std::vector<double> below = outputs_after_shift(function, leaves, input, column, -options.eps);
      if (above.size() != jacobian.size() || below.size() != jacobian.size())
        fail("gradcheck", "the number of output elements changes with input ", input);
      for (size_t row = 0; row < jacobian.size(); ++row) {
        const double slope = above[row] == below[row] ? 0 : (above[row] - below[row]) / (2 * options.eps);
        if (std::abs(jacobian[row][column] - slope) <= options.atol + options.rtol * std::abs(slope))
          continue;
        fail("gradcheck", "the derivative of output element ", row, " by element ", column, " of input ",
             input, " is ", jacobian[row][column], ", but finite differences give ", slope);
      }
    }
  }
  return true;
}

bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                   GradcheckOptions options) {
  const AutoGradMode recording(true);
  // The seed is checked as one more input. It is uneven, since an even one hides faults, and not random,
  // since drawing would move the user's stream.
  const int64_t count = flat_outputs(function, leaves_like(inputs)).numel();
  std::vector<Tensor> extended = inputs;
  extended.push_back(sin(arange(count, kFloat64) * 1.7 + 0.9).requires_grad_());
  const auto gradients = [&](std::vector<Tensor> values) {
    const Tensor seed = std::move(values.back());
    values.pop_back();
    const Tensor outputs = flat_outputs(function, values);
    std::erase_if(values, [](const Tensor& value) { return !value.requires_grad(); });
    return outputs.requires_grad() ? grad(outputs, values, seed, true, true, true) : std::vector<Tensor>();
  };
  return gradcheck(gradients, extended, options);
}

}  // namespace eagre::autograd
