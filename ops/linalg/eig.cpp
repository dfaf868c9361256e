// Eigenvalues and eigenvectors of real matrices that need not be symmetric.
#include "kernels/linalg/linalg.hpp"
#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

Tensor complex_for_each(const Tensor& a, IntArrayRef item) {
  return core::placeholder(batched(batch_of(a), item), complex_type_of(a.dtype()));
}

std::array<Tensor, 2> allocated_parts(const Tensor& result) {
  core::allocate(result);
  return {real(result), imag(result)};
}

// The gradient of a matrix, from that of its form in the basis of its eigenvectors.
Tensor from_eigenbasis(const Tensor& gradient, const Tensor& vectors) {
  const Tensor turned = adjoint(vectors);
  return contiguous(real(linalg_solve(turned, matmul(gradient, turned))));
}

struct Eig final : Primitive {
  constexpr Eig()
      : Primitive("eig", {.rule = Rule::Late, .reads_inputs = 0, .reads_outputs = 3, .outputs = 2}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const int64_t size = rows_of(call.inputs[0]);
    outputs[0] = complex_for_each(call.inputs[0], size);
    outputs[1] = complex_for_each(call.inputs[0], {size, size});
  }
  void compute(const Call& call, Outputs outputs) const override {
    const auto values = allocated_parts(outputs[0]), vectors = allocated_parts(outputs[1]);
    if (outputs[0].numel() > 0) kernels::general_eigen(values, vectors, call.inputs[0]);
  }
  // The phase of a vector is arbitrary, so this holds for a loss that does not depend on it.
  void gradient(const Backward& backward) const override {
    const Tensor& vectors = backward.outputs[1];
    Tensor middle = diag_embed(backward.dy().defined() ? backward.dy() : zeros_like(backward.y()));
    if (const Tensor& turn = backward.output_gradients[1]; turn.defined()) {
      // No part of the gradient can change the length of a vector.
      const Tensor across = turn - vectors * sum(conj(vectors) * turn, -2, true);
      middle = middle + matmul(adjoint(vectors), across) / conj(gaps(backward.y()));
    }
    backward.set(0, from_eigenbasis(middle, vectors));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// The values, without the cost of their vectors unless a gradient is taken.
struct Eigenvalues final : Primitive {
  constexpr Eigenvalues() : Primitive("eigvals", {.rule = Rule::Late}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = complex_for_each(call.inputs[0], rows_of(call.inputs[0]));
  }
  void compute(const Call& call, Outputs outputs) const override {
    const auto values = allocated_parts(outputs[0]);
    if (outputs[0].numel() > 0) kernels::general_eigen(values, {}, call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, from_eigenbasis(diag_embed(backward.dy()), apply<Eig>({}, backward.inputs[0])[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

}  // namespace
}  // namespace ops

std::tuple<Tensor, Tensor> linalg_eig(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_eig, a)) return *wide;
  ops::require_square("linalg_eig", a);
  return std::tuple_cat(ops::apply<ops::Eig>({}, a));
}

Tensor linalg_eigvals(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_eigvals, a)) return *wide;
  ops::require_square("linalg_eigvals", a);
  return ops::apply<ops::Eigenvalues>({}, a);
}

}  // namespace eagre
