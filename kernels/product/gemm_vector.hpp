// Floating-point products in vector loops that are compiled ahead, so that a new shape costs nothing.
#pragma once

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// Two vectors of this CPU. Here and below, `T` is float or double.
template <class T>
int64_t panel_width();

/// A right factor as [panels, depth, panel width], with zeros beyond its last column.
template <class T>
struct Panels {
  /// The part from a term, and from the first column of a panel, on.
  Panels from(int64_t term, int64_t column) const {
    return data == nullptr ? *this : Panels{data + column * depth + term * width, depth, width};
  }

  const T* data = nullptr;
  int64_t depth = 0;
  int64_t width = 0;
};

template <class T>
void pack_panels(T* panels, Matrix<const T> right, int64_t depth, int64_t columns);

/// Runs on the calling thread. No size is zero. The optional `panels` hold `product.right`, and change no bit
/// of the result unless `product.left` is column-major.
template <class T>
void vector_gemm(const Gemm<T>& product, Panels<T> panels = {});

}  // namespace eagre::kernels
