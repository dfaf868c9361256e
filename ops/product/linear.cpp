// Products of rows with one matrix, and the contraction of rows that is that matrix's gradient.
#include "eagre/ops.hpp"
#include "kernels/product/conversion.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

int64_t row_length(const Tensor& x) { return impl(x).sizes.back(); }

void check_weight_dtype(std::string_view op, Dtype rows, Dtype weight) {
  check_factor_dtypes(op, rows, weight == core::wide_dtype(rows) ? rows : weight);
}

// The rows of each sample, as a batch of matrices.
Tensor rows_by_sample(const Batching& batching, size_t input) {
  const Tensor& sample = batching.call.inputs[input];
  return reshape(batching.input(input), {batching.size, row_count(sample), row_length(sample)});
}

// A tensor read as a matrix with its last dimension for columns. It is copied if its rows are unevenly
// spaced.
class Rows {
 public:
  explicit Rows(const Tensor& x) : header_(&impl(x)), stride_(row_length(x)) {
    if (header_->contiguous || find_stride()) return;
    copy_ = row_major(x);
    header_ = &impl(copy_);
    stride_ = row_length(x);
  }

  bool is_copy() const { return copy_.defined(); }

  template <class T>
  kernels::Matrix<const T> matrix() const {
    return {header_->data_as<T>(), stride_, header_->contiguous ? 1 : header_->strides.back()};
  }

 private:
  bool find_stride() {
    int64_t rows = 1;
    for (size_t dim = header_->sizes.size() - 1; dim-- > 0; rows *= header_->sizes[dim]) {
      if (header_->sizes[dim] == 1) continue;
      if (rows == 1) stride_ = header_->strides[dim];
      if (header_->strides[dim] != stride_ * rows) return false;
    }
    return true;
  }

  const core::TensorImpl* header_;
  int64_t stride_;
  Tensor copy_;
};

struct Linear final : Primitive {
  constexpr Linear() : Primitive("linear", {.layout = Layout::RowMajor}) {}

  static bool is_transposed(const Call& call) { return call.attributes[0] != 0; }
  static int64_t output_size(const Call& call) {
    return impl(call.inputs[1]).sizes[is_transposed(call) ? 0 : 1];
  }

  void infer(const Call& call, Outputs outputs) const override {
    const std::string_view op = is_transposed(call) ? "linear" : "matmul";
    const core::TensorImpl& x = impl(call.inputs[0]);
    const core::TensorImpl& matrix = impl(call.inputs[1]);
    const int64_t inner = matrix.sizes[is_transposed(call) ? 1 : 0];
    if (x.sizes.back() != inner) {
      fail(op, "cannot multiply ", x.sizes, is_transposed(call) ? " by the transpose of " : " by ",
           matrix.sizes, ": inner sizes ", x.sizes.back(), " and ", inner, " differ");
    }
    check_weight_dtype(op, x.dtype, matrix.dtype);
    if (const Tensor& bias = call.inputs[2]; bias.defined()) {
      check_weight_dtype(op, x.dtype, impl(bias).dtype);
      if (impl(bias).numel != output_size(call))
        fail(op, "expected a bias of shape [", output_size(call), "], got ", impl(bias).sizes);
    }
    core::Shape sizes(x.sizes);
    sizes.back() = output_size(call);
    outputs[0] = core::placeholder(sizes, x.dtype, op);
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Dtype dtype = impl(call.inputs[0]).dtype;
    if (!is_half(dtype)) return multiply(call, call.inputs[1], call.inputs[2], outputs[0]);
    multiply(call, kernels::rounded_weight(call.inputs[1], dtype),
             kernels::rounded_weight(call.inputs[2], dtype), outputs[0]);
  }

  static void multiply(const Call& call, const Tensor& weight, const Tensor& given, const Tensor& result) {
    const Tensor& x = call.inputs[0];
    const Rows rows(x);
    const Tensor copy = given.defined() && !impl(given).contiguous ? row_major(given) : Tensor();
    const Tensor& bias = copy.defined() ? copy : given;
    // Panels are float32, which a weight that is stored in 16 bits was chosen to avoid.
    core::Storage* const packable =
        is_half(impl(call.inputs[1]).dtype) ? nullptr : impl(weight).storage.get();
    core::allocate(result);
    visit_factor(impl(x).dtype,
                 [&]<class T>() { kernels::gemm(product<T>(call, rows, weight, bias, result), packable); });
  }

  template <class T>
  static kernels::Gemm<T> product(const Call& call, const Rows& rows, const Tensor& weight,
                                  const Tensor& bias, const Tensor& result) {
    const auto matrix = matrix_at<const T>(weight, 0);
    return {.rows = row_count(call.inputs[0]),
            .columns = output_size(call),
            .depth = row_length(call.inputs[0]),
            .left = rows.matrix<T>(),
            .right = is_transposed(call) ? matrix.transposed() : matrix,
            .result = {core::data<T>(result), output_size(call)},
            .addend = {bias.defined() ? core::data<T>(bias) : nullptr}};
  }

  void gradient(const Backward& backward) const override {
    const bool transposed = backward.attributes[0] != 0;
    const Tensor& x = backward.inputs[0];
    const Tensor& dy = backward.dy();
    if (backward.wants(0)) backward.set(0, multiply_rows(dy, backward.inputs[1], !transposed));
    if (backward.wants(1))
      backward.set(1,
                   to(transposed ? contract_rows(dy, x) : contract_rows(x, dy), backward.inputs[1].dtype()));
    const core::DimSet rows = core::first_dims(dy.dim() - 1);
    if (backward.wants(2)) backward.set(2, to(wide_sums(dy, rows, rows), backward.inputs[2].dtype()));
  }

  int64_t flops(const Call& call) const override {
    return 2 * impl(call.inputs[0]).numel * output_size(call);
  }

  bool batch(Batching& batching) const override {
    const Call& call = batching.call;
    const bool shares_matrix = !batching.is_mapped(1);
    if (shares_matrix && !batching.is_mapped(2))
      return batching.repeat({batching.input(0), call.inputs[1], call.inputs[2]});
    const Tensor rows = rows_by_sample(batching, 0);
    Tensor product = shares_matrix ? multiply_rows(rows, call.inputs[1], is_transposed(call))
                                   : batched_product(rows, false, to(batching.input(1), rows.dtype()),
                                                     is_transposed(call));
    if (!call.inputs[2].defined()) return batching.finish(product);
    return batching.finish(std::move(product) + unsqueeze(to(batching.input(2), rows.dtype()), 1));
  }
};

struct ContractRows final : Primitive {
  constexpr ContractRows() : Primitive("contract_rows", {.layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& a = call.inputs[0];
    const Tensor& b = call.inputs[1];
    if (leading_sizes(a, 1) != leading_sizes(b, 1))
      fail(name(), "the leading sizes of ", impl(a).sizes, " and ", impl(b).sizes, " differ");
    check_factor_dtypes(name(), impl(a).dtype, impl(b).dtype);
    outputs[0] = core::placeholder({row_length(a), row_length(b)}, core::wide_dtype(impl(a).dtype), name());
  }

  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    contract(call.inputs[0], call.inputs[1], outputs[0], false);
  }

  void accumulate(const Call& call, const Tensor& sum) const override {
    // A dense matrix that is not row-major is the transpose of one.
    const size_t first = impl(sum).contiguous ? 0 : 1;
    contract(call.inputs[first], call.inputs[1 - first], sum, true);
  }

  void gradient(const Backward& backward) const override {
    if (backward.wants(0)) backward.set(0, multiply_rows(backward.inputs[1], backward.dy(), true));
    if (backward.wants(1)) backward.set(1, multiply_rows(backward.inputs[0], backward.dy(), false));
  }

  int64_t flops(const Call& call) const override {
    return 2 * impl(call.inputs[0]).numel * row_length(call.inputs[1]);
  }

  static void contract(const Tensor& a, const Tensor& b, const Tensor& memory, bool accumulates) {
    const Rows left(a);
    const Rows right(b);
    visit_factor(impl(a).dtype, [&]<class T>() {
      auto terms = product<T>(a, left, b, right, memory);
      if (accumulates) terms.addend = terms.result;
      kernels::gemm(terms);
    });
  }

  template <class T>
  static kernels::Gemm<T, core::Wide<T>> product(const Tensor& a, const Rows& left, const Tensor& b,
                                                 const Rows& right, const Tensor& memory) {
    return {.rows = row_length(a),
            .columns = row_length(b),
            .depth = row_count(a),
            .left = left.matrix<T>().transposed(),
            .right = right.matrix<T>(),
            .result = {core::data<core::Wide<T>>(memory), row_length(b)}};
  }

  bool batch(Batching& batching) const override {
    const Tensor a = rows_by_sample(batching, 0);
    const Tensor b = rows_by_sample(batching, 1);
    return batching.finish(batched_product(widened(a), true, widened(b), false));
  }
};

template <class T>
kernels::BoundKernel bound(const kernels::Gemm<T>& model, bool is_linear) {
  return [model, is_linear](std::byte* const* addresses, core::Storage* weight) {
    kernels::Gemm<T> product = model;
    product.left.data = reinterpret_cast<const T*>(addresses[0]);
    product.right.data = reinterpret_cast<const T*>(addresses[1]);
    if (model.addend.data != nullptr) product.addend.data = reinterpret_cast<const T*>(addresses[2]);
    product.result.data = reinterpret_cast<T*>(addresses[is_linear ? 3 : 2]);
    kernels::gemm(product, is_linear ? weight : nullptr);
  };
}

}  // namespace

const Primitive& contract_rows_primitive() { return kPrimitive<ContractRows>; }

bool is_row_product(const Primitive& primitive) {
  return &primitive == &kPrimitive<Linear> || &primitive == &kPrimitive<ContractRows>;
}

kernels::BoundKernel bind_row_product(const Call& call, const Tensor& result) {
  const Tensor& a = call.inputs[0];
  const Tensor& b = call.inputs[1];
  const Rows left(a);
  if (left.is_copy() || a.dtype() < kFloat32 || a.dtype() != b.dtype()) return {};
  return core::visit_float("matmul", a.dtype(), [&]<class T>() -> kernels::BoundKernel {
    if (&call.primitive == &kPrimitive<Linear>) {
      const Tensor& bias = call.inputs[2];
      return bias.defined() && !impl(bias).contiguous
                 ? nullptr
                 : bound(Linear::product<T>(call, left, b, bias, result), true);
    }
    const Rows right(b);
    return right.is_copy() ? nullptr : bound(ContractRows::product<T>(a, left, b, right, result), false);
  });
}

Tensor multiply_rows(const Tensor& x, const Tensor& matrix, bool transposed, const Tensor& bias) {
  if (is_complex(impl(x).dtype)) [[unlikely]] {
    Tensor product = complex_product(x, transposed ? t(matrix) : matrix);
    if (!bias.defined()) return product;
    check_factor_dtypes("linear", x.dtype(), bias.dtype());
    const Tensor row = expand(bias, product.size(-1));
    return std::move(product) + row;
  }
  return apply<Linear>(int64_t{transposed}, x, matrix, bias);
}

Tensor apply_matrix(std::string_view op, const Tensor& x, const Tensor& matrix, bool transposed,
                    const Tensor& bias) {
  if (is_autocasting()) [[unlikely]] {
    // The right operand of `matmul` may be an activation, which is to be saved in 16 bits.
    return multiply_rows(lowered(x),
                         transposed || is_weight(matrix) ? lowered_weight(matrix) : lowered(matrix),
                         transposed, lowered_weight(bias));
  }
  if (is_half(impl(x).dtype)) [[unlikely]] {
    check_factor_dtypes(op, x.dtype(), matrix.dtype());
    if (bias.defined()) check_factor_dtypes(op, x.dtype(), bias.dtype());
  }
  return multiply_rows(x, matrix, transposed, bias);
}

Tensor contract_rows(const Tensor& a, const Tensor& b) { return apply<ContractRows>({}, a, b); }

}  // namespace ops

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const int64_t weight_rank = core::impl(weight).rank();
  if (core::impl(input).rank() == 0 || weight_rank == 0 || weight_rank > 2) {
    fail("linear", "expected an input of shape [..., in] and a weight of shape [out, in], got ",
         input.sizes(), " and ", weight.sizes());
  }
  const bool is_row = !bias.defined() || (core::impl(bias).rank() == 1 &&
                                          (core::impl(bias).numel != 1 || core::impl(weight).sizes[0] == 1));
  if (weight_rank == 2 && is_row) return ops::apply_matrix("linear", input, weight, true, bias);

  Tensor product =
      weight_rank == 2 ? ops::apply_matrix("linear", input, weight, true) : matmul(input, weight);
  if (!bias.defined()) return product;
  ops::check_factor_dtypes("linear", product.dtype(), ops::lowered_dtype(bias.dtype()));
  if (!core::broadcasts_to(bias.sizes(), product.sizes()))
    fail("linear", "a bias of shape ", bias.sizes(), " does not broadcast to the result's ", product.sizes());
  return std::move(product) + ops::lowered(bias);
}

}  // namespace eagre
