// How the product primitives check their tensors and read them as matrices.
#pragma once

#include <type_traits>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/product/gemm.hpp"

namespace eagre::ops {

inline void check_factor_dtypes(std::string_view op, Dtype first, Dtype second) {
  if (first != second)
    fail(op, "expected tensors of one dtype, got ", first, " and ", second, "; convert with to()");
  if (first == kBool) core::fail_dtype(op, first);
}

/// Visits the type that `kernels::gemm` takes for `dtype`.
template <class Body>
void visit_factor(Dtype dtype, const Body& body) {
  if (core::is_half(dtype)) return core::visit_half(dtype, body);
  core::visit_number("matmul", dtype, [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      body.template operator()<std::make_unsigned_t<T>>();
    } else {
      body.template operator()<T>();
    }
  });
}

/// The last two dimensions of a tensor, at a position in the others that is counted in row-major order.
template <class T>
kernels::Matrix<T> matrix_at(const Tensor& tensor, int64_t position) {
  const core::TensorImpl& header = core::impl(tensor);
  const size_t rank = header.sizes.size();
  T* first = header.data_as<T>();
  for (size_t dim = rank - 2; dim > 1 && position > 0; position /= header.sizes[dim]) {
    --dim;
    first += position % header.sizes[dim] * header.strides[dim];
  }
  first += position * header.strides[0];
  return {first, header.strides[rank - 2], header.strides[rank - 1]};
}

/// All sizes but the last `count`.
inline IntArrayRef leading_sizes(const Tensor& tensor, size_t count) {
  const IntArrayRef sizes = core::impl(tensor).sizes;
  return sizes.slice(0, sizes.size() - count);
}

}  // namespace eagre::ops
