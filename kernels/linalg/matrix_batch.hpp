// Between batches of matrices in tensors, and blocks. Those are float64 whatever the dtype.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

/// What a copy takes from a matrix. A triangle is that of a square, and the rest is copied as zeros.
enum class Elements : uint8_t { All, LowerTriangle };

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

  /// What an error calls a matrix.
  std::string name(int64_t index) const {
    return batch_rank_ == 0 ? "the matrix" : core::text("matrix ", index, " of the batch");
  }

  void read(int64_t index, const Block& to, Elements which = Elements::All) const;

  /// `normalise` for a copy of one matrix, which `op` needs to be finite.
  double normalise_finite(std::string_view op, int64_t index, const Block& copy) const {
    const std::optional<double> unit = normalise(copy);
    if (!unit) fail(op, name(index), " holds NaN or an infinity");
    return *unit;
  }

  /// Writes the top left corner of `from`.
  void write(int64_t index, const Block& from, Elements which = Elements::All) const;
  void write(int64_t index, double number) const { write(index, {&number, 1, 1, 1, 1}); }

  /// Shares the matrices among threads, as `body(begin, end)`.
  void split(core::FunctionRef<void(int64_t, int64_t)> body) const {
    // What even the smallest matrix costs, in elements of a simple pass.
    constexpr int64_t kOverhead = 1024;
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

  const core::TensorImpl& header_;
  int64_t batch_rank_;
};

}  // namespace eagre::kernels
