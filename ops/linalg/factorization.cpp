// The Cholesky, QR, symmetric eigenvalue and singular value decompositions.
#include <algorithm>

#include "kernels/linalg/linalg.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

// The rule of a factorisation reads its factors and not its input.
constexpr ir::Traits factors(uint8_t count) {
  return {.rule = Rule::Late, .reads_inputs = 0, .reads_outputs = UINT32_MAX, .outputs = count};
}

// Gives the results memory, and says whether there is anything to compute. If not, a square factor is the
// identity.
bool prepare(const Call& call, Outputs outputs) {
  const bool is_empty = call.inputs[0].numel() == 0;
  for (const Tensor& output : outputs) {
    core::allocate(output);
    if (is_empty && output.numel() > 0) kernels::copy(output, eye(rows_of(output), output.dtype()));
  }
  return !is_empty;
}

Tensor gradient_or_zeros(const Backward& backward, size_t output) {
  const Tensor& gradient = backward.output_gradients[output];
  return gradient.defined() ? gradient : zeros_like(backward.outputs[output]);
}

Tensor antisymmetric(const Tensor& a) { return a - transposed(a); }

struct Cholesky final : Primitive {
  constexpr Cholesky() : Primitive("cholesky", factors(1)) {}

  void compute(const Call& call, Outputs outputs) const override {
    if (prepare(call, outputs)) kernels::cholesky(outputs[0], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor upper = transposed(backward.y());
    const Tensor middle = 0.5 * mirrored_lower(matmul(upper, backward.dy()));
    backward.set(
        0, linalg_solve_triangular(backward.y(), linalg_solve_triangular(upper, middle, true), false, false));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// Attributes: whether it is complete.
struct Qr final : Primitive {
  constexpr Qr() : Primitive("qr", factors(2)) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    const int64_t inner = call.attributes[0] != 0 ? rows_of(a) : smaller_side(a);
    outputs[0] = one_for_each(a, {rows_of(a), inner});
    outputs[1] = one_for_each(a, {inner, columns_of(a)});
  }
  void compute(const Call& call, Outputs outputs) const override {
    if (prepare(call, outputs)) kernels::qr(outputs[0], outputs[1], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& q = backward.outputs[0];
    const Tensor& r = backward.outputs[1];
    const int64_t inner = rows_of(r);
    if (inner > columns_of(r))
      fail("linalg_qr", "the complete factors of a tall matrix have no gradient; use mode \"reduced\"");
    const Tensor dq = gradient_or_zeros(backward, 0);
    const Tensor dr = gradient_or_zeros(backward, 1);
    const Tensor imbalance = matmul(transposed(q), dq) - matmul(dr, transposed(r));
    const auto over_triangle = [&](const Tensor& b) {
      return linalg_solve_triangular(transposed(narrow(r, -1, 0, inner)), b, false, false);
    };
    if (inner == columns_of(r))
      return backward.set(0, over_triangle(dq - matmul(q, mirrored_lower(transposed(imbalance)))));
    // The leading square of a wide matrix decides Q.
    const Tensor leading = over_triangle(matmul(q, tril(antisymmetric(imbalance))));
    backward.set(0, matmul(q, dr) + cat({leading, zeros_like(slice(r, -1, inner))}, -1));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

struct Eigh final : Primitive {
  constexpr Eigh() : Primitive("eigh", factors(2)) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = one_for_each(call.inputs[0], rows_of(call.inputs[0]));
    outputs[1] = core::placeholder_like(call.inputs[0]);
  }
  void compute(const Call& call, Outputs outputs) const override {
    if (prepare(call, outputs)) kernels::symmetric_eigen(outputs[0], outputs[1], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& vectors = backward.outputs[1];
    Tensor middle = diag_embed(gradient_or_zeros(backward, 0));
    // Equal eigenvalues make this term infinite, so it is left out unless it is needed.
    if (const Tensor& turn = backward.output_gradients[1]; turn.defined()) {
      middle = middle + 0.5 * antisymmetric(matmul(transposed(vectors), turn)) / gaps(backward.outputs[0]);
    }
    backward.set(0, matmul(vectors, matmul(middle, transposed(vectors))));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// Attributes: whether it is complete.
struct Svd final : Primitive {
  constexpr Svd() : Primitive("svd", factors(3)) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    const bool is_complete = call.attributes[0] != 0;
    outputs[0] = one_for_each(a, {rows_of(a), is_complete ? rows_of(a) : smaller_side(a)});
    outputs[1] = one_for_each(a, smaller_side(a));
    outputs[2] = one_for_each(a, {is_complete ? columns_of(a) : smaller_side(a), columns_of(a)});
  }
  void compute(const Call& call, Outputs outputs) const override {
    if (prepare(call, outputs)) kernels::svd(outputs[0], outputs[1], outputs[2], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& values = backward.outputs[1];
    // The further vectors of complete factors are arbitrary, and pass no gradient.
    const auto thin = [&](const Tensor& vectors) { return narrow(vectors, -1, 0, columns_of(values)); };
    const Tensor u = thin(backward.outputs[0]);
    const Tensor v = thin(transposed(backward.outputs[2]));
    Tensor da = matmul(u * unsqueeze(gradient_or_zeros(backward, 1), -2), transposed(v));
    if (const Tensor& du = backward.output_gradients[0]; du.defined())
      da = da + through_vectors(u, thin(du), values, v);
    if (const Tensor& dvh = backward.output_gradients[2]; dvh.defined())
      da = da + transposed(through_vectors(v, thin(transposed(dvh)), values, u));
    backward.set(0, da);
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }

 private:
  // The gradient of `u @ diag(values) @ v.T` that comes from that of `u`.
  static Tensor through_vectors(const Tensor& u, const Tensor& du, const Tensor& values, const Tensor& v) {
    const Tensor scales = unsqueeze(values, -2);
    const Tensor within = matmul(transposed(u), du);
    Tensor turned = matmul(u, antisymmetric(within) * scales / gaps(values * values));
    if (rows_of(u) > columns_of(u)) turned = turned + (du - matmul(u, within)) / scales;
    return matmul(turned, transposed(v));
  }
};

// Eigenvalues or singular values, without the cost of their vectors unless a gradient is taken.
// Attributes: whether they are eigenvalues.
struct Spectrum final : Primitive {
  constexpr Spectrum() : Primitive("spectrum", {.rule = Rule::Late}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = one_for_each(call.inputs[0], smaller_side(call.inputs[0]));
  }
  void compute(const Call& call, Outputs outputs) const override {
    if (!prepare(call, outputs)) return;
    if (call.attributes[0] != 0) return kernels::symmetric_eigen(outputs[0], {}, call.inputs[0]);
    kernels::svd({}, outputs[0], {}, call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor scales = unsqueeze(backward.dy(), -2);
    if (backward.attributes[0] != 0) {
      const Tensor vectors = apply<Eigh>({}, backward.inputs[0])[1];
      return backward.set(0, matmul(vectors * scales, transposed(vectors)));
    }
    const auto [u, values, vh] = linalg_svd(backward.inputs[0], false);
    backward.set(0, matmul(u * scales, vh));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// The kernels read the lower triangle.
Tensor symmetric_input(std::string_view op, const Tensor& a, std::string_view uplo) {
  require_square(op, a);
  if (uplo == "L" || uplo == "l") return a;
  if (uplo != "U" && uplo != "u") fail(op, R"(uplo must be "L" or "U", got ")", uplo, "\"");
  return transposed(a);
}

}  // namespace
}  // namespace ops

Tensor linalg_cholesky(const Tensor& a, bool upper) {
  if (auto wide = ops::in_float32(linalg_cholesky, a, upper)) return *wide;
  const Tensor lower =
      ops::apply<ops::Cholesky>({}, ops::symmetric_input("linalg_cholesky", a, upper ? "U" : "L"));
  return upper ? ops::transposed(lower) : lower;
}

std::tuple<Tensor, Tensor> linalg_qr(const Tensor& a, std::string_view mode) {
  if (auto wide = ops::in_float32(linalg_qr, a, mode)) return *wide;
  ops::require_matrices("linalg_qr", a);
  if (mode != "reduced" && mode != "complete")
    fail("linalg_qr", R"(mode must be "reduced" or "complete", got ")", mode, "\"");
  return std::tuple_cat(ops::apply<ops::Qr>(mode == "complete" ? 1 : 0, a));
}

std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& a, std::string_view uplo) {
  if (auto wide = ops::in_float32(linalg_eigh, a, uplo)) return *wide;
  return std::tuple_cat(ops::apply<ops::Eigh>({}, ops::symmetric_input("linalg_eigh", a, uplo)));
}

Tensor linalg_eigvalsh(const Tensor& a, std::string_view uplo) {
  if (auto wide = ops::in_float32(linalg_eigvalsh, a, uplo)) return *wide;
  return ops::apply<ops::Spectrum>(1, ops::symmetric_input("linalg_eigvalsh", a, uplo));
}

std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& a, bool full_matrices) {
  if (auto wide = ops::in_float32(linalg_svd, a, full_matrices)) return *wide;
  ops::require_matrices("linalg_svd", a);
  return std::tuple_cat(ops::apply<ops::Svd>(full_matrices ? 1 : 0, a));
}

Tensor linalg_svdvals(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_svdvals, a)) return *wide;
  ops::require_matrices("linalg_svdvals", a);
  return ops::apply<ops::Spectrum>(int64_t{0}, a);
}

}  // namespace eagre
