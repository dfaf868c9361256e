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

  void read(int64_t index, const Block& to) const {
    for_each_element(index, to, [](const auto& element, double& place) { place = element; });
  }

  /// `normalise` for a copy of one matrix, which `op` needs to be finite.
  double normalise_finite(std::string_view op, int64_t index, const Block& copy) const {
    const std::optional<double> unit = normalise(copy);
    if (!unit) fail(op, name(index), " holds NaN or an infinity");
    return *unit;
  }

  /// Writes the top left corner of `from`.
  void write(int64_t index, const Block& from) const {
    for_each_element(index, from, []<class T>(T& element, double place) { element = static_cast<T>(place); });
  }
  void write(int64_t index, double number) const { write(index, {&number, 1, 1, 1, 1}); }

  /// Shares the matrices among threads, as `body(begin, end)`.
  void split(core::FunctionRef<void(int64_t, int64_t)> body) const {
    // What even the smallest matrix costs, in elements of a simple pass.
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
  void for_each_element(int64_t index, Block block, const Visit& visit) const {
    // Where the two run in different directions, a band of this many rows uses whole cache lines of both.
    constexpr int64_t kBand = 16;
    int64_t outer = stride(0), inner = stride(1);
    block = block.part(0, 0, rows(), columns());
    // The inner loop follows the tensor, whose lines may be a power of two apart and so evict each other.
    if (block.columns == 1 || (block.rows > 1 && outer < inner)) {
      block = block.transposed();
      std::swap(outer, inner);
    }
    const int64_t width = inner == 1 && block.column_stride == 1 ? block.columns : kBand;
    core::visit_float("linalg", header_.dtype, [&]<class T>() {
      T* const first = header_.data_as<T>() + offset(index);
      core::parallel_for(block.rows, std::max(kBand, core::grain_for(block.columns)),
                         [&](int64_t begin, int64_t end) {
                           for (int64_t band = begin; band < end; band += kBand) {
                             for (int64_t column = 0; column < block.columns; column += width) {
                               const int64_t count = std::min(width, block.columns - column);
                               for (int64_t row = band; row < std::min(band + kBand, end); ++row) {
                                 T* const elements = first + row * outer + column * inner;
                                 double* const places = &block(row, column);
                                 for (int64_t i = 0; i < count; ++i)
                                   visit(elements[i * inner], places[i * block.column_stride]);
                               }
                             }
                           }
                         });
    });
  }

  const core::TensorImpl& header_;
  int64_t batch_rank_;
};

}  // namespace eagre::kernels
