// Where a tensor lives and how its memory is arranged, as libtorch's programs spell it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

namespace eagre {

/// A program may name any of these, as it does before choosing one. Tensors live only on the CPU.
enum class DeviceType : uint8_t { CPU, CUDA, MPS, XPU };

inline constexpr DeviceType kCPU = DeviceType::CPU;
inline constexpr DeviceType kCUDA = DeviceType::CUDA;
inline constexpr DeviceType kMPS = DeviceType::MPS;
inline constexpr DeviceType kXPU = DeviceType::XPU;

/// A kind of device, and perhaps which one of that kind.
class Device {
 public:
  constexpr Device(DeviceType type, int index = -1) : type_(type), index_(index) {}
  /// From a name such as "cpu" or "cuda:1".
  Device(const std::string& name);
  Device(const char* name) : Device(std::string(name)) {}

  constexpr DeviceType type() const { return type_; }
  constexpr int index() const { return index_; }
  constexpr bool has_index() const { return index_ >= 0; }
  constexpr bool is_cpu() const { return type_ == kCPU; }
  constexpr bool is_cuda() const { return type_ == kCUDA; }
  constexpr bool is_mps() const { return type_ == kMPS; }
  std::string str() const;

  /// Throws unless tensors can live here.
  void require_cpu() const;

  friend constexpr bool operator==(Device, Device) = default;

 private:
  DeviceType type_;
  int index_;
};

std::ostream& operator<<(std::ostream& stream, Device device);

/// Every tensor is strided. Asking for a sparse one is an error.
enum class TensorLayout : uint8_t { Strided, Sparse };

/// An order of the dims in memory. It decides the strides that a program sees; kernels choose their own.
enum class MemoryFormat : uint8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

}  // namespace eagre
