// Textbook linear algebra on batches of matrices, `[batch, rows, columns]`.
#pragma once

#include "support/op_table/plain/array.hpp"

namespace op_table::plain {

/// These two also take single matrices, which `multiply` pairs with every matrix of a batch.
Array multiply(const Array& a, const Array& b);
Array transposed(const Array& a);

/// By elimination without pivoting, which suits dominant diagonals.
Array solve(Array a, Array b);
Array determinant(Array a);

Array identities_like(const Array& a);
Array lower_triangle(const Array& a);
Array symmetric_part(const Array& a);
Array cholesky_factor(const Array& a);
/// Of symmetric matrices, ascending.
Array eigenvalues(Array a);
/// Of matrices that are no wider than tall, descending.
Array singular_values(const Array& a);

}  // namespace op_table::plain
