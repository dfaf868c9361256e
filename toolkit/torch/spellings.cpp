#include "eagre_torch/spellings.hpp"

#include <iostream>

namespace torch {

Tensor linalg_norm(const Tensor& self, optional<Scalar> ord, IntArrayRef dim, bool keepdim) {
  const int64_t count = dim.empty() ? self.dim() : std::ssize(dim);
  if (!ord || count == 1) return linalg_vector_norm(self, ord.value_or(2), dim, keepdim);
  if (count != 2) detail::fail("linalg_norm", "an ord needs one or two dims, got ", count);
  return dim.empty() ? linalg_matrix_norm(self, *ord, {0, 1}, keepdim)
                     : linalg_matrix_norm(self, *ord, dim, keepdim);
}

}  // namespace torch

namespace eagre {

void print(const Tensor& tensor) { std::cout << tensor << '\n'; }

std::ostream& operator<<(std::ostream& stream, Scalar number) {
  if (number.is_complex()) return stream << '(' << number.real() << ',' << number.imag() << ')';
  return number.is_floating_point() ? stream << number.toDouble() : stream << number.toLong();
}

std::ostream& operator<<(std::ostream& stream, TensorOptions options) {
  return stream << "TensorOptions(dtype=" << options.dtype()
                << ", device=cpu, requires_grad=" << (options.requires_grad() ? "true" : "false") << ')';
}

}  // namespace eagre
