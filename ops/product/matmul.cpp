// Products of batches of matrices, and the public products of every rank.
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/in_place.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

// Attributes: for each factor, whether it is read transposed.
struct BatchedProduct final : Primitive {
  constexpr BatchedProduct() : Primitive("batched_product", {.layout = Layout::RowMajor}) {}

  // The number of rows (axis 0) or columns (axis 1) of a factor as it is read.
  static int64_t size_of(const Call& call, size_t factor, int64_t axis) {
    const core::TensorImpl& header = impl(call.inputs[factor]);
    return header.sizes[header.rank() - 2 + (axis ^ call.attributes[factor])];
  }

  template <class T>
  static kernels::Matrix<const T> factor_at(const Call& call, size_t factor, int64_t position) {
    const auto matrix = matrix_at<const T>(call.inputs[factor], position);
    return call.attributes[factor] != 0 ? matrix.transposed() : matrix;
  }

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    const Tensor& b = call.inputs[1];
    if (size_of(call, 0, 1) != size_of(call, 1, 0) || leading_sizes(a, 2) != leading_sizes(b, 2))
      fail(name(), "cannot multiply ", impl(a).sizes, " by ", impl(b).sizes);
    check_factor_dtypes("matmul", impl(a).dtype, impl(b).dtype);
    core::Shape sizes(leading_sizes(a, 2));
    sizes.append({size_of(call, 0, 0), size_of(call, 1, 1)});
    outputs[0] = core::placeholder(sizes, impl(a).dtype, "matmul");
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& result = outputs[0];
    core::allocate(result);
    if (impl(result).numel == 0) return;
    const int64_t rows = size_of(call, 0, 0);
    const int64_t columns = size_of(call, 1, 1);
    const int64_t depth = size_of(call, 0, 1);
    visit_factor(impl(result).dtype, [&]<class T>() {
      kernels::batched_gemm<T>(core::product(leading_sizes(result, 2)), [&](int64_t i) {
        return kernels::Gemm<T>{rows,
                                columns,
                                depth,
                                factor_at<T>(call, 0, i),
                                factor_at<T>(call, 1, i),
                                {core::data<T>(result) + i * rows * columns, columns}};
      });
    });
  }

  void gradient(const Backward& backward) const override {
    const Tensor& a = backward.inputs[0];
    const Tensor& b = backward.inputs[1];
    const Tensor& dy = backward.dy();
    const bool turn_a = backward.attributes[0] != 0;
    const bool turn_b = backward.attributes[1] != 0;
    if (backward.wants(0))
      backward.set(0, turn_a ? batched_product(b, turn_b, dy, true) : batched_product(dy, false, b, !turn_b));
    if (backward.wants(1))
      backward.set(1, turn_b ? batched_product(dy, true, a, turn_a) : batched_product(a, !turn_a, dy, false));
  }

  int64_t flops(const Call& call) const override {
    return 2 * impl(call.inputs[0]).numel * size_of(call, 1, 1);
  }

  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

void check_inner_sizes(std::string_view op, const Tensor& a, const Tensor& b) {
  const int64_t inner = b.size(b.dim() == 1 ? 0 : -2);
  if (a.size(-1) != inner)
    fail(op, "cannot multiply ", a.sizes(), " by ", b.sizes(), ": inner sizes ", a.size(-1), " and ", inner,
         " differ");
  check_factor_dtypes(op, lowered_dtype(a.dtype()), lowered_dtype(b.dtype()));
}

void check_factors(std::string_view op, const Tensor& a, int64_t rank_a, const Tensor& b, int64_t rank_b) {
  if (a.dim() != rank_a || b.dim() != rank_b)
    fail(op, "expected a ", rank_a, "-d and a ", rank_b, "-d tensor, got shapes ", a.sizes(), " and ",
         b.sizes());
  check_inner_sizes(op, a, b);
  if (rank_b == 3 && a.size(0) != b.size(0))
    fail(op, "cannot multiply ", a.sizes(), " by ", b.sizes(), ": their batch sizes differ");
}

Tensor multiply_batches(const Tensor& a, const Tensor& b) {
  const core::Shape batch = core::broadcast_shapes("matmul", leading_sizes(a, 2), leading_sizes(b, 2));
  return batched_product(expand_batch(lowered(a), batch), false, expand_batch(lowered(b), batch), false);
}

// Repeating the matrix over the batch makes its gradient once for each item. Where that is more than the item
// and its result hold, those are transposed instead.
Tensor multiply_matrix_by_batch(const Tensor& matrix, const Tensor& batch) {
  if (matrix.numel() <= (matrix.size(0) + matrix.size(1)) * batch.size(-1))
    return multiply_batches(matrix, batch);
  return contiguous(transpose(apply_matrix("matmul", transpose(batch, -1, -2), matrix, true), -1, -2));
}

bool is_one(Scalar number) { return number.real() == 1 && number.imag() == 0; }

Tensor add_scaled(std::string_view op, const Tensor& given, Scalar beta, Tensor product, Scalar alpha) {
  const Tensor addend = lowered(given);
  check_factor_dtypes(op, addend.dtype(), product.dtype());
  if (!core::broadcasts_to(addend.sizes(), product.sizes()))
    fail(op, "cannot add ", addend.sizes(), " to a product of shape ", product.sizes());
  if ((alpha.is_complex() || beta.is_complex()) && !product.is_complex())
    fail(op, "expected real factors for ", product.dtype(), " tensors, got ", beta, " and ", alpha);
  if (!product.is_inexact()) {
    alpha = alpha.to<int64_t>();
    beta = beta.to<int64_t>();
  }
  if (!is_one(alpha)) product = std::move(product) * alpha;
  if (is_one(beta)) return std::move(product) + addend;
  // Masking drops NaN, where a factor of zero would not, and still gives the addend a gradient.
  if (beta.real() == 0 && beta.imag() == 0)
    return std::move(product) + masked_fill(addend, core::constant(true, kBool), 0);
  return std::move(product) + addend * beta;
}

}  // namespace

Tensor batched_product(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b) {
  if (a.is_complex()) return complex_product(transpose_a ? a.mT() : a, transpose_b ? b.mT() : b);
  return apply<BatchedProduct>({int64_t{transpose_a}, int64_t{transpose_b}}, a, b);
}

Tensor expand_batch(const Tensor& matrices, IntArrayRef batch) {
  if (leading_sizes(matrices, 2) == batch) return matrices;
  core::Shape sizes(batch);
  sizes.append({matrices.size(-2), matrices.size(-1)});
  return expand(matrices, sizes);
}

}  // namespace ops

Tensor matmul(const Tensor& self, const Tensor& other) {
  const int64_t left = core::impl(self).rank();
  const int64_t right = core::impl(other).rank();
  if (left == 0 || right == 0)
    fail("matmul", "expected at least one dimension in each tensor, got shapes ", self.sizes(), " and ",
         other.sizes());
  if (right == 2) return ops::apply_matrix("matmul", self, other, false);
  ops::check_inner_sizes("matmul", self, other);
  if (right == 1 && left == 2) return ops::apply_matrix("matmul", other, self, true);
  if (right == 1) return squeeze(ops::apply_matrix("matmul", self, unsqueeze(other, 0), true), -1);
  if (left == 1) return squeeze(ops::multiply_batches(unsqueeze(self, 0), other), -2);
  return left == 2 ? ops::multiply_matrix_by_batch(self, other) : ops::multiply_batches(self, other);
}

Tensor mm(const Tensor& self, const Tensor& mat2) {
  ops::check_factors("mm", self, 2, mat2, 2);
  return matmul(self, mat2);
}

Tensor bmm(const Tensor& self, const Tensor& mat2) {
  ops::check_factors("bmm", self, 3, mat2, 3);
  return ops::batched_product(ops::lowered(self), false, ops::lowered(mat2), false);
}

// As in PyTorch, autocast leaves these two and the in-place forms alone.
Tensor mv(const Tensor& self, const Tensor& vec) {
  const ops::NoAutocast as_given;
  ops::check_factors("mv", self, 2, vec, 1);
  return matmul(self, vec);
}

Tensor dot(const Tensor& self, const Tensor& tensor) {
  const ops::NoAutocast as_given;
  ops::check_factors("dot", self, 1, tensor, 1);
  return matmul(self, tensor);
}

Tensor outer(const Tensor& self, const Tensor& vec2) {
  if (self.dim() != 1 || vec2.dim() != 1)
    fail("outer", "expected two 1-d tensors, got shapes ", self.sizes(), " and ", vec2.sizes());
  const bool are_like_floats =
      self.dtype() == vec2.dtype() && (self.dtype() == kFloat32 || self.dtype() == kFloat64);
  return are_like_floats ? ops::contract_rows(self, vec2) : unsqueeze(self, 1) * vec2;
}

Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  ops::check_factors("addmm", mat1, 2, mat2, 2);
  const bool is_bias = self.dim() == 1 && self.size(0) == mat2.size(1) && self.dtype() == mat2.dtype();
  if (is_bias && ops::is_one(beta) && ops::is_one(alpha))
    return ops::apply_matrix("addmm", mat1, mat2, false, self);
  return ops::add_scaled("addmm", self, beta, matmul(mat1, mat2), alpha);
}

Tensor baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) {
  ops::check_factors("baddbmm", batch1, 3, batch2, 3);
  return ops::add_scaled("baddbmm", self, beta, bmm(batch1, batch2), alpha);
}

Tensor Tensor::matmul(const Tensor& other) const { return eagre::matmul(*this, other); }
Tensor Tensor::mm(const Tensor& mat2) const { return eagre::mm(*this, mat2); }
Tensor Tensor::bmm(const Tensor& mat2) const { return eagre::bmm(*this, mat2); }
Tensor Tensor::mv(const Tensor& vec) const { return eagre::mv(*this, vec); }
Tensor Tensor::dot(const Tensor& tensor) const { return eagre::dot(*this, tensor); }
Tensor Tensor::outer(const Tensor& vec2) const { return eagre::outer(*this, vec2); }
Tensor Tensor::addmm(const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) const {
  return eagre::addmm(*this, mat1, mat2, beta, alpha);
}
Tensor Tensor::baddbmm(const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) const {
  return eagre::baddbmm(*this, batch1, batch2, beta, alpha);
}

const Tensor& Tensor::addmm_(const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) const {
  const ops::NoAutocast as_given;
  return ops::overwrite("addmm_", *this, [&] { return eagre::addmm(*this, mat1, mat2, beta, alpha); });
}

const Tensor& Tensor::baddbmm_(const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) const {
  const ops::NoAutocast as_given;
  return ops::overwrite("baddbmm_", *this, [&] { return baddbmm(batch1, batch2, beta, alpha); });
}

}  // namespace eagre
