// Complex numbers. The gradient of a complex tensor holds those of its two parts as its own, as in PyTorch.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Complex numbers from their parts, or from their magnitudes and angles, which are float32 or float64.
Tensor complex(const Tensor& real, const Tensor& imag);
Tensor polar(const Tensor& abs, const Tensor& angle);

/// Views of the parts. The real part of a real tensor is the tensor itself.
Tensor real(const Tensor& self);
Tensor imag(const Tensor& self);
/// A view with the two parts in a new last dim, and the reverse, for which they must be adjacent in memory.
Tensor view_as_real(const Tensor& self);
Tensor view_as_complex(const Tensor& self);

/// The conjugate, in new memory. A real tensor is returned as it is.
Tensor conj(const Tensor& self);
inline Tensor conj_physical(const Tensor& self) { return conj(self); }
/// The conjugate, with the last two dims transposed.
Tensor adjoint(const Tensor& self);

/// The angle in radians, from minus pi to pi.
Tensor angle(const Tensor& self);
/// `self / abs(self)`, and zero where that is.
Tensor sgn(const Tensor& self);

}  // namespace eagre
