#include "kernels/product/gemm_onednn.hpp"

#include <algorithm>
#include <optional>

#include "kernels/onednn/kernel.hpp"

namespace eagre::kernels {
namespace {

// Its generated code holds offsets within a block of rows in 32 bits.
constexpr int64_t kLargestStride = int64_t{1} << 20U;

// The resident memory that one kernel takes, rounded up.
constexpr int64_t kKernelBytes = int64_t{1} << 20U;

template <class T>
constexpr Dtype kDtype = core::Half<std::remove_const_t<T>> ? kBFloat16 : kFloat32;

template <class T>
bool is_plain(const Matrix<T>& matrix, int64_t rows, int64_t columns) {
  if (std::max(matrix.row_stride, matrix.column_stride) > kLargestStride) return false;
  return (matrix.column_stride == 1 && matrix.row_stride >= columns) ||
         (matrix.row_stride == 1 && matrix.column_stride >= rows);
}

bool has_bias(const auto& product) {
  return product.addend.data != nullptr && product.addend.row_stride == 0;
}
bool accumulates(const auto& product) { return product.addend.data == product.result.data; }

template <class T>
dnnl::memory::desc layout_of(const Matrix<T>& matrix, int64_t rows, int64_t columns) {
  return onednn::strided({rows, columns}, {matrix.row_stride, matrix.column_stride}, kDtype<T>);
}

template <class T, class R>
std::optional<onednn::Kernel> make_kernel(const Gemm<T, R>& product) try {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  dnnl::primitive_attr options = onednn::attributes();
  if (accumulates(product)) {
    dnnl::post_ops steps;
    steps.append_sum(1.0F);
    options.set_post_ops(steps);
  }
  const auto bias =
      has_bias(product) ? onednn::strided({1, columns}, {columns, 1}, kDtype<R>) : dnnl::memory::desc();
  onednn::Kernel kernel(onednn::describe<dnnl::matmul>(options, layout_of(left, rows, depth),
                                                       layout_of(right, depth, columns), bias,
                                                       layout_of(result, rows, columns)));
  return kernel.is_reference() ? std::nullopt : std::optional(std::move(kernel));
} catch (const dnnl::error& error) {
  if (error.status != dnnl_unimplemented) throw;
  return std::nullopt;
}

// Each pair of types is a call site of its own.
template <class T, class R>
auto kernel_for(const Gemm<T, R>& product) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  return onednn::cached(
      {rows, columns, depth, left.row_stride, left.column_stride, right.row_stride, right.column_stride,
       result.row_stride, int64_t{has_bias(product)}, int64_t{accumulates(product)}},
      kKernelBytes, [&] { return make_kernel(product); });
}

}  // namespace

template <class T, class R>
bool suits_onednn(const Gemm<T, R>& product) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  return (!core::Half<T> || onednn::has_bfloat16_arithmetic()) && is_plain(left, rows, depth) &&
         is_plain(right, depth, columns) && is_plain(result, rows, columns) &&
         (addend.data == nullptr || has_bias(product) || accumulates(product));
}

template <class T, class R>
bool onednn_gemm(const Gemm<T, R>& product) {
  const auto found = kernel_for(product);
  if (!found->has_value()) return false;
  const onednn::Kernel& kernel = **found;
  kernel.tell_profiler();
  kernel.run({{DNNL_ARG_SRC, product.left.data},
              {DNNL_ARG_WEIGHTS, product.right.data},
              {DNNL_ARG_BIAS, has_bias(product) ? product.addend.data : nullptr},
              {DNNL_ARG_DST, product.result.data}});
  return true;
}

template bool suits_onednn(const Gemm<float>&);
template bool suits_onednn(const Gemm<core::BFloat16>&);
template bool suits_onednn(const Gemm<core::BFloat16, float>&);
template bool onednn_gemm(const Gemm<float>&);
template bool onednn_gemm(const Gemm<core::BFloat16>&);
template bool onednn_gemm(const Gemm<core::BFloat16, float>&);

}  // namespace eagre::kernels
