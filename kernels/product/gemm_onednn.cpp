#include "kernels/product/gemm_onednn.hpp"

#include <algorithm>

#include "kernels/onednn/kernel.hpp"

namespace eagre::kernels {
namespace {

// Its generated code holds offsets within a block of rows in 32 bits.
constexpr int64_t kLargestStride = int64_t{1} << 20U;

// The resident memory that one kernel takes, rounded up.
constexpr int64_t kKernelBytes = int64_t{1} << 20U;

bool is_plain(const Matrix<const float>& matrix, int64_t rows, int64_t columns) {
  if (std::max(matrix.row_stride, matrix.column_stride) > kLargestStride) return false;
  return (matrix.column_stride == 1 && matrix.row_stride >= columns) ||
         (matrix.row_stride == 1 && matrix.column_stride >= rows);
}

bool has_bias(const Gemm<float>& product) {
  return product.addend.data != nullptr && product.addend.row_stride == 0;
}
bool accumulates(const Gemm<float>& product) { return product.addend.data == product.result.data; }

dnnl::memory::desc layout_of(const Matrix<const float>& matrix, int64_t rows, int64_t columns) {
  return onednn::strided({rows, columns}, {matrix.row_stride, matrix.column_stride});
}

onednn::Kernel make_kernel(const Gemm<float>& product) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  dnnl::primitive_attr options = onednn::attributes();
  if (accumulates(product)) {
    dnnl::post_ops steps;
    steps.append_sum(1.0F);
    options.set_post_ops(steps);
  }
  const auto bias = has_bias(product) ? onednn::strided({1, columns}, {columns, 1}) : dnnl::memory::desc();
  return onednn::Kernel(onednn::describe<dnnl::matmul>(options, layout_of(left, rows, depth),
                                                       layout_of(right, depth, columns), bias,
                                                       layout_of(result, rows, columns)));
}

std::shared_ptr<const onednn::Kernel> kernel_for(const Gemm<float>& product) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  return onednn::cached(
      {rows, columns, depth, left.row_stride, left.column_stride, right.row_stride, right.column_stride,
       result.row_stride, int64_t{has_bias(product)}, int64_t{accumulates(product)}},
      kKernelBytes, [&] { return make_kernel(product); });
}

}  // namespace

bool suits_onednn(const Gemm<float>& product) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  return is_plain(left, rows, depth) && is_plain(right, depth, columns) && is_plain(result, rows, columns) &&
         (addend.data == nullptr || has_bias(product) || accumulates(product));
}

bool onednn_gemm(const Gemm<float>& product) {
  const auto kernel = kernel_for(product);
  if (kernel->is_reference()) return false;
  kernel->tell_profiler();
  kernel->run({{DNNL_ARG_SRC, product.left.data},
               {DNNL_ARG_WEIGHTS, product.right.data},
               {DNNL_ARG_BIAS, has_bias(product) ? product.addend.data : nullptr},
               {DNNL_ARG_DST, product.result.data}});
  return true;
}

}  // namespace eagre::kernels
