// Linear systems, inverses and determinants.
#include <cmath>

#include "kernels/linalg/linalg.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

// Inputs: the matrices and the right-hand sides, with the same batch dimensions.
class System : public Primitive {
 public:
  void infer(const Call& call, Outputs outputs) const final {
    outputs[0] = core::placeholder_like(call.inputs[1]);
  }
  void compute(const Call& call, Outputs outputs) const final {
    core::allocate(outputs[0]);
    if (outputs[0].numel() > 0) solve(outputs[0], call.inputs[0], call.inputs[1], call.attributes);
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }

 protected:
  constexpr explicit System(std::string_view name)
      : Primitive(name, {.rule = Rule::Late, .reads_inputs = 1, .reads_outputs = 1}) {}
  ~System() = default;

  virtual void solve(const Tensor& x, const Tensor& a, const Tensor& b, IntArrayRef attributes) const = 0;
};

// Whom a singular matrix is reported to. A gradient rule lets it give infinities.
enum class Caller : uint8_t { Rule, Solve, Inverse };

// Attributes: the `Caller`.
struct Solve final : System {
  constexpr Solve() : System("solve") {}

  void solve(const Tensor& x, const Tensor& a, const Tensor& b, IntArrayRef attributes) const override {
    kernels::solve(x, a, b, std::array{"", "linalg_solve", "linalg_inv"}[attributes[0]]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor db =
        apply<Solve>(static_cast<int64_t>(Caller::Rule), transposed(backward.inputs[0]), backward.dy());
    if (backward.wants(0)) backward.set(0, -matmul(db, transposed(backward.y())));
    if (backward.wants(1)) backward.set(1, db);
  }
};

// Attributes: whether the triangle is the upper one, and whether its diagonal is taken as ones.
struct SolveTriangular final : System {
  constexpr SolveTriangular() : System("solve_triangular") {}

  void solve(const Tensor& x, const Tensor& a, const Tensor& b, IntArrayRef attributes) const override {
    kernels::solve_triangular(x, a, b, attributes[0] != 0, attributes[1] != 0);
  }
  void gradient(const Backward& backward) const override {
    const int64_t upper = backward.attributes[0];
    const int64_t unit = backward.attributes[1];
    const Tensor db =
        apply<SolveTriangular>({1 - upper, unit}, transposed(backward.inputs[0]), backward.dy());
    if (backward.wants(1)) backward.set(1, db);
    if (!backward.wants(0)) return;
    const Tensor da = -matmul(db, transposed(backward.y()));
    backward.set(0, upper != 0 ? triu(da, unit) : tril(da, -unit));
  }
};

// From the lower factor. Two triangular solves would do, but PyTorch's gradient fills the other triangle too.
struct CholeskySolve final : System {
  constexpr CholeskySolve() : System("cholesky_solve") {}

  void solve(const Tensor& x, const Tensor& lower, const Tensor& b,
             IntArrayRef /*attributes*/) const override {
    kernels::solve_triangular(x, lower, b, false, false);
    kernels::solve_triangular(x, transposed(lower), x, true, false);
  }
  void gradient(const Backward& backward) const override {
    const Tensor db = apply<CholeskySolve>({}, backward.inputs[0], backward.dy());
    if (backward.wants(1)) backward.set(1, db);
    if (!backward.wants(0)) return;
    const Tensor half = matmul(db, transposed(backward.y()));
    backward.set(0, -matmul(half + transposed(half), backward.inputs[0]));
  }
};

// A complex system is a real one of twice the size.
Tensor solve_for(Caller caller, const Tensor& a, const Tensor& b) {
  if (!a.is_complex()) return apply<Solve>(static_cast<int64_t>(caller), a, b);
  const auto stacked = [](const Tensor& z) { return cat({real(z), imag(z)}, -2); };
  const Tensor x = solve_for(caller, cat({stacked(a), cat({-imag(a), real(a)}, -2)}, -1), stacked(b));
  return complex(narrow(x, -2, 0, rows_of(a)), narrow(x, -2, rows_of(a), rows_of(a)));
}

Tensor inverse_for(Caller caller, const Tensor& a) { return solve_for(caller, a, identities_like(a)); }

// The derivative of the determinant, also where there is no inverse.
Tensor cofactors(const Tensor& a, const Tensor& determinant) {
  if (all(determinant).item<bool>() || !all(isfinite(a)).item<bool>())
    return as_matrices(determinant) * inverse_for(Caller::Rule, transposed(a));
  const auto [u, values, vh] = linalg_svd(a);
  const Tensor others = prod(where(eye(rows_of(a), kBool), 1, unsqueeze(values, -2)), -1);
  return as_matrices(linalg_det(u) * linalg_det(vh)) * matmul(u * unsqueeze(others, -2), vh);
}

// `cofactors` for a tracer, which cannot look for singular matrices. Its own gradient needs the inverse.
struct Cofactors final : Primitive {
  constexpr Cofactors()
      : Primitive("cofactors", {.rule = Rule::Late, .reads_inputs = 1, .reads_outputs = 1}) {}

  void compute(const Call& call, Outputs outputs) const override {
    core::adopt_memory(outputs[0], cofactors(call.inputs[0], call.inputs[1]));
  }
  void gradient(const Backward& backward) const override {
    const Tensor inverse = inverse_for(Caller::Rule, transposed(backward.inputs[0]));
    if (backward.wants(0)) backward.set(0, -matmul(matmul(backward.y(), transposed(backward.dy())), inverse));
    if (backward.wants(1)) backward.set(1, sum(backward.dy() * inverse, {-2, -1}));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

void fill(const Tensor& result, double value) {
  kernels::copy(result, core::constant(value, result.dtype()));
}

struct Determinant final : Primitive {
  constexpr Determinant() : Primitive("det", {.rule = Rule::Late, .reads_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = one_for_each(call.inputs[0], {});
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    if (call.inputs[0].numel() == 0) return fill(outputs[0], 1);
    kernels::determinant(outputs[0], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& a = backward.inputs[0];
    const Tensor slope = is_traced(a) ? apply<Cofactors>({}, a, backward.y()) : cofactors(a, backward.y());
    backward.set(0, as_matrices(backward.dy()) * slope);
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// Results: the logarithm of the magnitude, and the sign.
struct LogDeterminant final : Primitive {
  constexpr LogDeterminant()
      : Primitive("slogdet", {.rule = Rule::Late, .outputs = 2, .auxiliary_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    for (Tensor& output : outputs) output = one_for_each(call.inputs[0], {});
  }
  void compute(const Call& call, Outputs outputs) const override {
    for (const Tensor& output : outputs) core::allocate(output);
    if (call.inputs[0].numel() > 0) return kernels::log_determinant(outputs[0], outputs[1], call.inputs[0]);
    fill(outputs[0], 0);
    fill(outputs[1], 1);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, as_matrices(backward.dy()) * inverse_for(Caller::Rule, transposed(backward.inputs[0])));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

// Solves `a @ x = b`, or `x @ a = b` as the transposed system.
Tensor solve_system(std::string_view op, const Primitive& system, IntArrayRef attributes, const Tensor& a,
                    const Tensor& b, bool left) {
  const Field field = &system == &kPrimitive<Solve> ? Field::Complex : Field::Real;
  require_square(op, a, field);
  require_matrices(op, b, field);
  if (a.dtype() != b.dtype()) fail(op, "expected one dtype, got ", a.dtype(), " and ", b.dtype());
  if (rows_of(a) != (left ? rows_of(b) : columns_of(b))) {
    fail(op, "cannot solve ", left ? "a @ x = b" : "x @ a = b", " for a of shape ", a.sizes(),
         " and b of shape ", b.sizes());
  }
  const core::Shape batch = core::broadcast_shapes(op, batch_of(a), batch_of(b));
  const auto prepared = [&](const Tensor& operand) {
    const Tensor full = expand(operand, batched(batch, {rows_of(operand), columns_of(operand)}));
    return left ? full : transposed(full);
  };
  const Tensor x = a.is_complex() ? solve_for(Caller::Solve, prepared(a), prepared(b))
                                  : apply(system, attributes, prepared(a), prepared(b));
  return left ? x : transposed(x);
}

}  // namespace
}  // namespace ops

Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left) {
  if (auto wide = ops::in_float32(linalg_solve, a, b, left)) return *wide;
  constexpr std::string_view kOp = "linalg_solve";
  ops::require_square(kOp, a, ops::Field::Complex);
  const bool is_vector = ops::holds_vectors(b, a);
  const int64_t added = left ? -1 : -2;
  const Tensor x =
      ops::solve_system(kOp, ops::kPrimitive<ops::Solve>, static_cast<int64_t>(ops::Caller::Solve), a,
                        is_vector ? unsqueeze(b, added) : b, left);
  return is_vector ? squeeze(x, added) : x;
}

Tensor linalg_solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left, bool unitriangular) {
  if (auto wide = ops::in_float32(linalg_solve_triangular, a, b, upper, left, unitriangular)) return *wide;
  return ops::solve_system("linalg_solve_triangular", ops::kPrimitive<ops::SolveTriangular>,
                           {upper == left ? 1 : 0, unitriangular ? 1 : 0}, a, b, left);
}

Tensor cholesky_solve(const Tensor& self, const Tensor& factor, bool upper) {
  if (auto wide = ops::in_float32(cholesky_solve, self, factor, upper)) return *wide;
  ops::require_square("cholesky_solve", factor);
  return ops::solve_system("cholesky_solve", ops::kPrimitive<ops::CholeskySolve>, {},
                           upper ? ops::transposed(factor) : factor, self, true);
}

Tensor linalg_inv(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_inv, a)) return *wide;
  ops::require_square("linalg_inv", a, ops::Field::Complex);
  return ops::inverse_for(ops::Caller::Inverse, a);
}

Tensor linalg_det(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_det, a)) return *wide;
  ops::require_square("linalg_det", a);
  return ops::apply<ops::Determinant>({}, a);
}

std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_slogdet, a)) return *wide;
  ops::require_square("linalg_slogdet", a);
  const auto [log_magnitude, sign] = ops::apply<ops::LogDeterminant>({}, a);
  return {sign, log_magnitude};
}

Tensor logdet(const Tensor& self) {
  if (auto wide = ops::in_float32(logdet, self)) return *wide;
  ops::require_square("logdet", self);
  const auto [sign, log_magnitude] = linalg_slogdet(self);
  return log_magnitude + where(sign < 0, NAN, zeros_like(sign));
}

Tensor Tensor::logdet() const { return eagre::logdet(*this); }
Tensor Tensor::inverse() const { return eagre::inverse(*this); }
Tensor Tensor::det() const { return eagre::det(*this); }
Tensor Tensor::cholesky_solve(const Tensor& factor, bool upper) const {
  return eagre::cholesky_solve(*this, factor, upper);
}

}  // namespace eagre
