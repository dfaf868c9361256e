// Tensors as Eigen matrices and back, without a copy. `eagre.hpp` leaves this header out: a program that
// includes it supplies Eigen 3.4 or later itself.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "eagre/ops/creation.hpp"
#include "eagre/tensor.hpp"

namespace eagre {

/// An Eigen matrix over memory with any strides.
template <class T>
using EigenMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                            Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// The memory of a 2-d tensor as a matrix, or of a 1-d tensor as a column. The tensor must outlive the
/// result, which takes its address as `data_ptr` does.
template <Element T>
EigenMap<T> to_eigen(const Tensor& tensor) {
  if (tensor.dim() != 1 && tensor.dim() != 2) {
    throw Error("to_eigen: expected 1 or 2 dimensions, got " + std::to_string(tensor.dim()));
  }
  T* const first = tensor.data_ptr<T>();
  const bool is_matrix = tensor.dim() == 2;
  return {first,
          tensor.size(0),
          is_matrix ? tensor.size(1) : 1,
          {tensor.stride(0), is_matrix ? tensor.stride(1) : 1}};
}

namespace detail {

template <class Matrix>
Tensor tensor_over(Matrix& matrix, Deleter deleter) {
  constexpr Dtype kDtype = dtype_of<typename Matrix::Scalar>();
  if constexpr (Matrix::IsVectorAtCompileTime) {
    return from_blob(matrix.data(), matrix.size(), matrix.innerStride(), std::move(deleter), kDtype);
  } else {
    return from_blob(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()},
                     std::move(deleter), kDtype);
  }
}

}  // namespace detail

/// A 2-d tensor of an Eigen matrix or array, or a 1-d tensor of a vector type.
///
/// It shares the memory of a writable variable, block or map, which must outlive it. It takes over the memory
/// of a temporary matrix, and holds its own copy of a constant or of an expression.
template <class Source, class Matrix = std::remove_cvref_t<Source>>
Tensor from_eigen(Source&& source) {
  using Owner = typename Matrix::PlainObject;
  constexpr bool kIsWritable = requires { *source.data() = typename Matrix::Scalar(); };
  if constexpr (kIsWritable && !std::is_same_v<Source, Owner>) {
    return detail::tensor_over(source, [](void* /*borrowed*/) {});
  } else {
    const auto owner = std::make_shared<Owner>(std::forward<Source>(source));
    return detail::tensor_over(*owner, [owner](void* /*freed_with_owner*/) {});
  }
}

}  // namespace eagre
