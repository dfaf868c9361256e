// Between batches of matrices in tensors, and Eigen. Eigen works in float64 whatever the dtype, because each
// of its factorisations is slow to compile.
#pragma once

// Threads come from the arena alone.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

namespace eagre::kernels {

using DoubleMatrix = Eigen::MatrixXd;

/// The matrices in the last two dimensions of a tensor, or the vectors in its last one as single columns.
class MatrixBatch {
 public:
  MatrixBatch(const Tensor& tensor, int64_t batch_rank)
      : header_(core::impl(tensor)), batch_rank_(batch_rank) {}
  explicit MatrixBatch(const Tensor& tensor) : MatrixBatch(tensor, tensor.dim() - 2) {}

  int64_t batch_rank() const { return batch_rank_; }
  int64_t rows() const { return size(0); }
  int64_t columns() const { return size(1); }

  /// Where a matrix starts. Those that were broadcast from one start at the same place.
  int64_t offset(int64_t index) const {
    int64_t start = 0;
    for (int64_t dim = batch_rank_ - 1; dim >= 0; --dim) {
      start += index % header_.sizes[dim] * header_.strides[dim];
      index /= header_.sizes[dim];
    }
    return start;
  }

  DoubleMatrix read(int64_t index) const {
    DoubleMatrix matrix(rows(), columns());
    for_each_element(
        index, [&](const auto& element, int64_t row, int64_t column) { matrix(row, column) = element; });
    return matrix;
  }

  /// Writes the top left corner of `matrix`.
  void write(int64_t index, const Eigen::Ref<const DoubleMatrix>& matrix) const {
    for_each_element(index, [&]<class T>(T& element, int64_t row, int64_t column) {
      element = static_cast<T>(matrix(row, column));
    });
  }

  /// Shares the matrices among threads, as `body(begin, end)`.
  void split(core::FunctionRef<void(int64_t, int64_t)> body) const {
    // What Eigen spends on allocations for even the smallest matrix, in elements of a simple pass.
    constexpr int64_t kOverhead = 512;
    const int64_t count = core::product(IntArrayRef(header_.sizes.data(), batch_rank_));
    core::parallel_for(count, core::grain_for(kOverhead + rows() * columns() * std::min(rows(), columns())),
                       body);
  }
  /// Calls `body(index)` for each matrix, in parallel.
  void for_each(core::FunctionRef<void(int64_t)> body) const {
    split([&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) body(index);
    });
  }

 private:
  int64_t size(int64_t axis) const {
    return batch_rank_ + axis < header_.rank() ? header_.sizes[batch_rank_ + axis] : 1;
  }
  int64_t stride(int64_t axis) const {
    return batch_rank_ + axis < header_.rank() ? header_.strides[batch_rank_ + axis] : 0;
  }

  template <class Visit>
  void for_each_element(int64_t index, const Visit& visit) const {
    core::visit_float("linalg", header_.dtype, [&]<class T>() {
      T* first = header_.data_as<T>() + offset(index);
      for (int64_t row = 0; row < rows(); ++row) {
        for (int64_t column = 0; column < columns(); ++column)
          visit(first[row * stride(0) + column * stride(1)], row, column);
      }
    });
  }

  const core::TensorImpl& header_;
  int64_t batch_rank_;
};

}  // namespace eagre::kernels
