#pragma once

#include <optional>

#include "eagre/tensor/device.hpp"
#include "eagre/tensor/dtype.hpp"

namespace eagre {

/// How a factory makes its tensor: pass a dtype, `requires_grad()`, or `dtype(kFloat64).requires_grad(true)`.
class TensorOptions {
 public:
  constexpr TensorOptions() = default;
  constexpr TensorOptions(Dtype dtype) : dtype_(dtype) {}
  constexpr TensorOptions(std::optional<Dtype> dtype) : dtype_(dtype) {}

  /// A copy with one setting changed.
  constexpr TensorOptions dtype(Dtype dtype) const {
    return TensorOptions(dtype).requires_grad(requires_grad_);
  }
  constexpr TensorOptions requires_grad(bool required) const {
    TensorOptions changed = *this;
    changed.requires_grad_ = required;
    return changed;
  }

  /// The dtype that was asked for, or else `fallback`.
  constexpr Dtype dtype_or(Dtype fallback) const { return dtype_.value_or(fallback); }
  constexpr Dtype dtype() const { return dtype_or(kFloat32); }
  constexpr bool requires_grad() const { return requires_grad_; }

  /// @name Settings that have one possible value
  /// A device other than the CPU, or a sparse layout, is an error.
  /// @{
  template <class Place>
  requires std::is_convertible_v<const Place&, Device> TensorOptions(const Place& place) {
    Device(place).require_cpu();
  }
  TensorOptions device(Device place) const {
    place.require_cpu();
    return *this;
  }
  TensorOptions device(DeviceType type, int index) const { return device({type, index}); }
  TensorOptions layout(TensorLayout layout) const;
  static constexpr Device device() { return kCPU; }
  static constexpr TensorLayout layout() { return TensorLayout::Strided; }
  /// @}

 private:
  std::optional<Dtype> dtype_;
  bool requires_grad_ = false;
};

/// Options with one setting given.
constexpr TensorOptions dtype(Dtype dtype) { return dtype; }
constexpr TensorOptions requires_grad(bool required = true) {
  return TensorOptions().requires_grad(required);
}

}  // namespace eagre
