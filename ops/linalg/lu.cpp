// The LU factorisation with partial pivoting.
#include <numeric>

#include "kernels/linalg/linalg.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

// Which row of a matrix each row of its factors comes from. Inputs: the pivots, and the number of rows.
struct RowOrder final : Primitive {
  constexpr RowOrder() : Primitive("pivots_to_order", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    core::Shape sizes = call.inputs[0].sizes();
    sizes.back() = core::ints_of(call.inputs[1])[0];
    outputs[0] = core::placeholder(sizes, kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    const Tensor pivots = row_major(call.inputs[0]);
    const int64_t rows = columns_of(outputs[0]);
    const auto* pivot = core::data<int32_t>(pivots);
    for (int64_t start = 0; start < outputs[0].numel(); start += rows) {
      int64_t* const order = core::data<int64_t>(outputs[0]) + start;
      std::iota(order, order + rows, 0);
      for (int64_t row = 0; row < columns_of(pivots); ++row, ++pivot) {
        if (*pivot < 1 || *pivot > rows)
          fail("linalg_lu_solve", "expected pivots from 1 to ", rows, ", got ", *pivot);
        std::swap(order[row], order[*pivot - 1]);
      }
    }
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

Tensor row_order(const Tensor& pivots, int64_t rows) { return apply<RowOrder>({}, pivots, core::ints(rows)); }

// The rows of `a` in `order`, whose batch dimensions broadcast.
Tensor reordered(const Tensor& a, const Tensor& order) {
  const core::Shape sizes =
      batched(core::broadcast_shapes("linalg_lu_solve", batch_of(a), order.sizes().slice(0, order.dim() - 1)),
              {rows_of(a), columns_of(a)});
  return gather(expand(a, sizes), -2, expand(unsqueeze(order, -1), sizes));
}

// Results: the two triangles in one matrix, and the pivots.
struct Lu final : Primitive {
  constexpr Lu()
      : Primitive("lu", {.rule = Rule::Late,
                         .reads_inputs = 0,
                         .reads_outputs = 3,
                         .outputs = 2,
                         .auxiliary_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    outputs[0] = core::placeholder_like(a);
    outputs[1] = core::placeholder(batched(batch_of(a), smaller_side(a)), kInt32);
  }
  void compute(const Call& call, Outputs outputs) const override {
    for (const Tensor& output : outputs) core::allocate(output);
    if (outputs[0].numel() > 0) kernels::lu(outputs[0], outputs[1], call.inputs[0]);
  }

  void gradient(const Backward& backward) const override {
    const Tensor& factors = backward.y();
    const int64_t size = smaller_side(factors);
    const auto leading = [&](const Tensor& a) { return narrow(narrow(a, -2, 0, size), -1, 0, size); };
    const Tensor turned = transposed(leading(factors));
    const auto over_lower = [&](const Tensor& b) {
      return linalg_solve_triangular(turned, b, true, true, true);
    };
    const auto over_upper = [&](const Tensor& b) { return linalg_solve_triangular(turned, b, false, false); };

    // What lies outside the leading square was divided by one of its triangles.
    const bool is_tall = rows_of(factors) > size;
    const int64_t dim = is_tall ? -2 : -1;
    Tensor inner = leading(backward.dy()), outer;
    if (factors.size(dim) > size) {
      const Tensor rest = transposed(slice(factors, dim, size)), own = slice(backward.dy(), dim, size);
      outer = is_tall ? over_upper(own) : over_lower(own);
      inner = inner - (is_tall ? triu(matmul(rest, outer)) : tril(matmul(outer, rest), -1));
    }
    const Tensor lower_part = tril(inner, -1);
    const Tensor middle =
        tril(lower_part + matmul(triu(turned, 1), lower_part), -1) + triu(matmul(triu(inner), tril(turned)));
    const Tensor square = over_upper(over_lower(middle));
    backward.set(0, reordered(outer.defined() ? cat({square, outer}, dim) : square,
                              argsort(row_order(backward.outputs[1], rows_of(factors)))));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

std::array<Tensor, 2> factorise(std::string_view op, const Tensor& a, bool pivot) {
  require_matrices(op, a);
  if (!pivot) fail(op, "the factorisation without pivoting is not available");
  return apply<Lu>({}, a);
}

}  // namespace
}  // namespace ops

std::tuple<Tensor, Tensor> linalg_lu_factor(const Tensor& a, bool pivot) {
  if (auto wide = ops::in_float32(linalg_lu_factor, a, pivot)) return *wide;
  return std::tuple_cat(ops::factorise("linalg_lu_factor", a, pivot));
}

std::tuple<Tensor, Tensor, Tensor> linalg_lu(const Tensor& a, bool pivot) {
  if (auto wide = ops::in_float32(linalg_lu, a, pivot)) return *wide;
  const auto [factors, pivots] = ops::factorise("linalg_lu", a, pivot);
  const int64_t rows = ops::rows_of(a), size = ops::smaller_side(a);
  const Tensor permutation = unsqueeze(arange(rows), -1) == unsqueeze(ops::row_order(pivots, rows), -2);
  return {to(permutation, a.dtype()), tril(narrow(factors, -1, 0, size), -1) + eye(rows, size, a.dtype()),
          triu(narrow(factors, -2, 0, size))};
}

Tensor linalg_lu_solve(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left, bool adjoint) {
  if (auto wide = ops::in_float32(linalg_lu_solve, lu, pivots, b, left, adjoint)) return *wide;
  constexpr std::string_view kOp = "linalg_lu_solve";
  ops::require_square(kOp, lu);
  ops::require_matrices(kOp, b);
  if (pivots.dtype() != kInt32 || pivots.sizes() != lu.sizes().slice(0, lu.dim() - 1))
    fail(kOp, "expected an int32 pivot for each row of ", lu.sizes(), ", got ", pivots.dtype(), " of shape ",
         pivots.sizes());
  if (!left) return linalg_lu_solve(lu, pivots, b.mT(), true, !adjoint).mT();
  if (b.dtype() != lu.dtype() || ops::rows_of(b) != ops::rows_of(lu))
    fail(kOp, "cannot solve for ", b.dtype(), b.sizes(), " with factors of ", lu.dtype(), lu.sizes());
  const Tensor order = ops::row_order(pivots, ops::rows_of(lu));
  if (!adjoint)
    return linalg_solve_triangular(
        lu, linalg_solve_triangular(lu, ops::reordered(b, order), false, true, true), true);
  return ops::reordered(
      linalg_solve_triangular(lu.mT(), linalg_solve_triangular(lu.mT(), b, false), true, true, true),
      argsort(order));
}

}  // namespace eagre
