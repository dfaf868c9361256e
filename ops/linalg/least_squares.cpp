// Pseudo-inverses, ranks, and the solutions of systems that have none or many.
#include <limits>

#include "kernels/loop/copy.hpp"
#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

// The size up to which a singular value counts as zero.
struct Cutoff {
  static Cutoff of(std::string_view op, const Tensor& a, std::optional<double> atol,
                   std::optional<double> rtol) {
    if (!(atol.value_or(0) >= 0 && rtol.value_or(0) >= 0))
      fail(op, "a tolerance cannot be negative, got ", atol.value_or(0), " and ", rtol.value_or(0));
    const double epsilon = a.dtype() == kFloat32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
    const double usual = epsilon * static_cast<double>(std::max(rows_of(a), columns_of(a)));
    return {atol.value_or(0), rtol.value_or(atol.value_or(0) > 0 ? 0 : usual)};
  }

  Tensor given(const Tensor& largest) const { return clamp_min(largest * relative, absolute); }
  Tensor keeps(const Tensor& descending) const { return descending > given(slice(descending, -1, 0, 1)); }

  double absolute, relative;
};

// The pseudo-inverses and ranks of float64 matrices that are no wider than tall, and not empty.
std::array<Tensor, 2> invert_tall(const Tensor& a, Cutoff cutoff) {
  // A QR factorisation costs a fifth of an SVD. It serves where these norms, which bound the singular values,
  // show that none is cut off.
  const auto [q, r] = linalg_qr(a);
  const Tensor inverse = linalg_solve_triangular(r, transposed(q), true);
  if (all(cutoff.given(linalg_matrix_norm(r)) * linalg_matrix_norm(inverse) < 1).item<bool>())
    return {inverse, scalar_tensor(columns_of(a), kInt64)};
  const auto [u, values, vh] = linalg_svd(a, false);
  const Tensor is_kept = cutoff.keeps(values);
  return {matmul(transposed(vh) * unsqueeze(where(is_kept, 1 / values, 0), -2), transposed(u)),
          sum(is_kept, -1)};
}

// Inputs: the matrices, and the two numbers of a `Cutoff`. Results: the pseudo-inverses and the ranks.
struct PseudoInverse final : Primitive {
  constexpr PseudoInverse()
      : Primitive("pinv", {.rule = Rule::Late,
                           .reads_inputs = 1,
                           .reads_outputs = 1,
                           .outputs = 2,
                           .auxiliary_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    outputs[0] = one_for_each(a, {columns_of(a), rows_of(a)});
    outputs[1] = core::placeholder(batch_of(a), kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    for (const Tensor& output : outputs) core::allocate(output);
    const Tensor a = to(call.inputs[0], kFloat64);
    if (a.numel() == 0) return kernels::clear(outputs[1]);
    const bool is_wide = rows_of(a) < columns_of(a);
    const auto [inverse, rank] =
        invert_tall(is_wide ? transposed(a) : a,
                    {*core::data<double>(call.inputs[1]), *core::data<double>(call.inputs[2])});
    kernels::copy(outputs[0], to(is_wide ? transposed(inverse) : inverse, outputs[0].dtype()));
    kernels::copy(outputs[1], rank);
  }

  void gradient(const Backward& backward) const override {
    const Tensor &a = backward.inputs[0], &y = backward.y(), &dy = backward.dy();
    backward.set(0, rows_of(a) >= columns_of(a)
                        ? of_tall(a, y, dy)
                        : transposed(of_tall(transposed(a), transposed(y), transposed(dy))));
  }
  bool batch(Batching& batching) const override {
    return batching.repeat({batching.input(0), batching.call.inputs[1], batching.call.inputs[2]});
  }

 private:
  // Golub and Pereyra's derivative, which holds while the rank stays the same. No product is a square of the
  // longer side.
  static Tensor of_tall(const Tensor& a, const Tensor& y, const Tensor& dy) {
    const Tensor within = matmul(y, transposed(dy));
    const Tensor outside_range = transposed(dy) - matmul(a, within);
    const Tensor in_null_space = within - matmul(within, matmul(y, a));
    return matmul(transposed(y), in_null_space - transposed(within)) +
           matmul(outside_range, matmul(y, transposed(y)));
  }
};

std::array<Tensor, 2> pseudo_inverse(const Tensor& a, Cutoff cutoff) {
  return apply<PseudoInverse>({}, a, core::constant(cutoff.absolute, kFloat64),
                              core::constant(cutoff.relative, kFloat64));
}

// As in PyTorch, the triangle that is not read has a gradient too.
Tensor checked_input(std::string_view op, const Tensor& a, bool hermitian) {
  hermitian ? require_square(op, a) : require_matrices(op, a);
  return hermitian ? mirrored_lower(a.detach()) + (a - a.detach()) : a;
}

}  // namespace
}  // namespace ops

Tensor linalg_pinv(const Tensor& a, std::optional<double> atol, std::optional<double> rtol, bool hermitian) {
  const auto of = [&](const Tensor& wide) { return linalg_pinv(wide, atol, rtol, hermitian); };
  if (auto wide = ops::in_float32(of, a)) return *wide;
  const Tensor input = ops::checked_input("linalg_pinv", a, hermitian);
  return ops::pseudo_inverse(input, ops::Cutoff::of("linalg_pinv", a, atol, rtol))[0];
}

Tensor linalg_matrix_rank(const Tensor& a, std::optional<double> atol, std::optional<double> rtol,
                          bool hermitian) {
  const auto of = [&](const Tensor& wide) { return linalg_matrix_rank(wide, atol, rtol, hermitian); };
  if (auto wide = ops::in_float32(of, a)) return *wide;
  const Tensor input = ops::checked_input("linalg_matrix_rank", a.detach(), hermitian);
  return sum(ops::Cutoff::of("linalg_matrix_rank", a, atol, rtol).keeps(linalg_svdvals(input)), -1);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> linalg_lstsq(const Tensor& a, const Tensor& b,
                                                        std::optional<double> rcond,
                                                        std::optional<std::string_view> driver) {
  if (auto wide = ops::in_float32(linalg_lstsq, a, b, rcond, driver)) return *wide;
  constexpr std::string_view kOp = "linalg_lstsq";
  ops::require_matrices(kOp, a);
  const std::string_view name = driver.value_or("gelsy");
  const bool has_values = name == "gelsd" || name == "gelss";
  if (!has_values && name != "gelsy" && name != "gels")
    fail(kOp, R"(driver must be "gels", "gelsy", "gelsd" or "gelss", got ")", name, "\"");
  const bool is_vector = ops::holds_vectors(b, a);
  const Tensor sides = is_vector ? unsqueeze(b, -1) : b;
  if (sides.dim() < 2 || ops::rows_of(sides) != ops::rows_of(a) || b.dtype() != a.dtype())
    fail(kOp, "cannot solve a @ x = b for a of ", a.dtype(), a.sizes(), " and b of ", b.dtype(), b.sizes());
  const core::Shape batch = core::broadcast_shapes(kOp, ops::batch_of(a), ops::batch_of(sides));

  // The product with an inverse loses more digits than a solve would, so it is taken in float64 too.
  const auto [inverse, rank] = ops::pseudo_inverse(to(a, kFloat64), ops::Cutoff::of(kOp, a, {}, rcond));
  const Tensor x = to(matmul(inverse, to(sides, kFloat64)), a.dtype());
  const bool has_residuals = name != "gelsy" && ops::rows_of(a) > ops::columns_of(a) &&
                             (name == "gels" || all(rank == ops::columns_of(a)).item<bool>());
  const Tensor none = empty(0, a.dtype());
  return {is_vector ? squeeze(x, -1) : x, has_residuals ? sum(square(matmul(a, x) - sides), -2) : none,
          name == "gels" ? empty(0, kInt64) : expand(rank, batch),
          has_values ? expand(linalg_svdvals(a.detach()), ops::batched(batch, ops::smaller_side(a))) : none};
}

Tensor Tensor::pinverse(double rcond) const { return eagre::pinverse(*this, rcond); }

}  // namespace eagre
