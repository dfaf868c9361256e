// The visitors of complex dtypes. They are apart from the others because `<complex>` is slow to compile.
#pragma once

#include <complex>

#include "core/dispatch.hpp"

namespace eagre::core {

/// For a dtype that is known to be complex.
template <class Body>
decltype(auto) visit_complex(Dtype dtype, const Body& body) {
  if (dtype == kComplex64) return body.template operator()<std::complex<float>>();
  return body.template operator()<std::complex<double>>();
}

/// float32, float64 and the complex dtypes.
template <class Body>
decltype(auto) visit_inexact(std::string_view op, Dtype dtype, const Body& body) {
  return is_complex(dtype) ? visit_complex(dtype, body) : visit_float(op, dtype, body);
}

/// Stores `value` at `address`, converted to `dtype`.
inline void write_element(std::byte* address, Dtype dtype, Scalar value) {
  if (is_complex(dtype))
    return visit_complex(dtype, [&]<class T>() { *reinterpret_cast<T*>(address) = value.to<T>(); });
  visit_any(dtype, [&]<class T>() {
    *reinterpret_cast<T*>(address) =
        value.is_floating_point() ? convert<T>(value.to<double>()) : convert<T>(value.to<int64_t>());
  });
}

}  // namespace eagre::core
