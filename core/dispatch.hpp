// From a run-time dtype to a template argument: `visit_float("softmax", dtype, [&]<class T>() { ... })`.
// Each visitor instantiates its body once per type, so use the narrowest that serves.
#pragma once

#include <string_view>

#include "core/failure.hpp"
#include "core/half.hpp"
#include "eagre/tensor/dtype.hpp"

namespace eagre::core {

[[noreturn]] inline void fail_dtype(std::string_view op, Dtype dtype) {
  if (is_complex(dtype)) fail(op, "not defined for ", dtype, " tensors; take real(), imag() or abs()");
  fail(op, "not defined for ", dtype, " tensors; convert with to(kFloat32) or another dtype that it accepts");
}

/// float32 and float64.
template <class Body>
decltype(auto) visit_float(std::string_view op, Dtype dtype, const Body& body) {
  if (dtype == kFloat32) return body.template operator()<float>();
  if (dtype != kFloat64) fail_dtype(op, dtype);
  return body.template operator()<double>();
}

/// The same and bfloat16, for kernels that widen it in registers.
template <class Body>
decltype(auto) visit_float_or_bfloat16(std::string_view op, Dtype dtype, const Body& body) {
  return dtype == kBFloat16 ? body.template operator()<BFloat16>() : visit_float(op, dtype, body);
}

/// bfloat16 and float16, one of which `dtype` is.
template <class Body>
decltype(auto) visit_half(Dtype dtype, const Body& body) {
  return dtype == kBFloat16 ? body.template operator()<BFloat16>() : body.template operator()<Float16>();
}

/// The types that can be computed with. bool is visited as uint8.
template <class Body>
decltype(auto) visit_number(std::string_view op, Dtype dtype, const Body& body) {
  switch (dtype) {
    case kBool:
    case kUInt8: return body.template operator()<uint8_t>();
    case kInt32: return body.template operator()<int32_t>();
    case kInt64: return body.template operator()<int64_t>();
    default: return visit_float(op, dtype, body);
  }
}

/// Every real dtype as its own type.
template <class Body>
decltype(auto) visit_any(Dtype dtype, const Body& body) {
  switch (dtype) {
    case kBool: return body.template operator()<bool>();
    case kFloat16: return body.template operator()<Float16>();
    case kBFloat16: return body.template operator()<BFloat16>();
    default: return visit_number("", dtype, body);
  }
}

/// The bits of a complex128.
struct WideBits {
  uint64_t low, high;
};

/// A plain type of the element's size, for kernels that only move data.
template <class Body>
decltype(auto) visit_bits(Dtype dtype, const Body& body) {
  switch (element_size(dtype)) {
    case 1: return body.template operator()<uint8_t>();
    case 2: return body.template operator()<uint16_t>();
    case 4: return body.template operator()<uint32_t>();
    case 8: return body.template operator()<uint64_t>();
    default: return body.template operator()<WideBits>();
  }
}

}  // namespace eagre::core
