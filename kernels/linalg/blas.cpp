#include "kernels/linalg/blas.hpp"

#include <utility>

#include "kernels/linalg/block.hpp"

namespace eagre::kernels::blas {
namespace {

Block columns_at(Numbers data, int rows, int columns, int step) {
  return {const_cast<double*>(data), rows, columns, 1, step};
}
Block vector_at(Numbers data, int64_t size, int step) {
  return {const_cast<double*>(data), size, 1, step, 1};
}
Block turned(const Block& block, Flag turn) { return *turn == 'N' ? block : block.transposed(); }

// A factor that has these sizes once it is turned.
Block operand(Numbers data, int rows, int columns, int step, Flag turn) {
  return turned(*turn == 'N' ? columns_at(data, rows, columns, step) : columns_at(data, columns, rows, step),
                turn);
}

void multiply(const Block& result, double beta, double alpha, const Block& a, const Block& b) {
  for (int64_t column = 0; beta != 1 && column < result.columns; ++column) {
    for (int64_t row = 0; row < result.rows; ++row)
      result(row, column) = beta == 0 ? 0 : beta * result(row, column);
  }
  add_product(result, alpha, a, b);
}

// `target = alpha * factor @ target`.
void multiply_in_place(const Block& target, double alpha, const Block& factor) {
  const bool is_turned = target.row_stride == 1;
  const Block lines = is_turned ? target.transposed() : target;
  const Workspace old(lines.rows, lines.columns);
  for (int64_t row = 0; row < lines.rows; ++row) {
    for (int64_t column = 0; column < lines.columns; ++column)
      old(row, column) = std::exchange(lines(row, column), 0);
  }
  add_product(target, alpha, factor, is_turned ? old.transposed() : Block(old));
}

// Eigen's triangles are as small as its blocks of reflections, so their zeros cost little.
template <class Use>
void with_dense(const Block& a, Flag triangle, Flag diagonal, const Use& use) {
  const Workspace dense(a.rows, a.rows);
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column < a.rows; ++column)
      dense(row, column) = (*triangle == 'U') == (column > row) ? a(row, column) : 0;
    dense(row, row) = *diagonal == 'U' ? 1 : a(row, row);
  }
  use(dense);
}

}  // namespace

void dgemm_(Flag turn_a, Flag turn_b, Count rows, Count columns, Count depth, Numbers alpha, Numbers a,
            Count a_step, Numbers b, Count b_step, Numbers beta, double* c, Count c_step) {
  multiply(columns_at(c, *rows, *columns, *c_step), *beta, *alpha, operand(a, *rows, *depth, *a_step, turn_a),
           operand(b, *depth, *columns, *b_step, turn_b));
}

void dgemv_(Flag turn, Count rows, Count columns, Numbers alpha, Numbers a, Count a_step, Numbers x,
            Count x_step, Numbers beta, double* y, Count y_step) {
  const Block matrix = turned(columns_at(a, *rows, *columns, *a_step), turn);
  multiply(vector_at(y, matrix.rows, *y_step), *beta, *alpha, matrix, vector_at(x, matrix.columns, *x_step));
}

void dtrmm_(Flag side, Flag triangle, Flag turn, Flag diagonal, Count rows, Count columns, Numbers alpha,
            Numbers a, Count a_step, double* b, Count b_step) {
  const int size = *side == 'L' ? *rows : *columns;
  const Block target = columns_at(b, *rows, *columns, *b_step);
  with_dense(columns_at(a, size, size, *a_step), triangle, diagonal, [&](const Block& dense) {
    const Block factor = turned(dense, turn);
    *side == 'L' ? multiply_in_place(target, *alpha, factor)
                 : multiply_in_place(target.transposed(), *alpha, factor.transposed());
  });
}

void dtrmv_(Flag triangle, Flag turn, Flag diagonal, Count size, Numbers a, Count a_step, double* x,
            Count x_step) {
  with_dense(columns_at(a, *size, *size, *a_step), triangle, diagonal, [&](const Block& dense) {
    multiply_in_place(vector_at(x, *size, *x_step), 1, turned(dense, turn));
  });
}

void daxpy_(Count size, Numbers alpha, Numbers x, Count x_step, double* y, Count y_step) {
  for (int64_t i = 0; i < *size; ++i) y[i * *y_step] += *alpha * x[i * *x_step];
}

}  // namespace eagre::kernels::blas
