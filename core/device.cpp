#include "eagre/tensor/device.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>

#include "core/failure.hpp"
#include "eagre/tensor/options.hpp"

namespace eagre {
namespace {

constexpr std::array<std::string_view, 4> kDeviceNames = {"cpu", "cuda", "mps", "xpu"};

}  // namespace

Device::Device(const std::string& name) : Device(kCPU) {
  const size_t colon = name.find(':');
  const auto* const kind = std::ranges::find(kDeviceNames, name.substr(0, colon));
  const char* const end = name.data() + name.size();
  const bool has_valid_index = colon == std::string::npos ||
                               (std::from_chars(&name[colon + 1], end, index_).ptr == end && has_index());
  if (kind == kDeviceNames.end() || !has_valid_index)
    fail("Device", R"(expected a name such as "cpu" or "cuda:0", got ")", name, "\"");
  type_ = static_cast<DeviceType>(kind - kDeviceNames.begin());
}

std::string Device::str() const {
  return core::text(kDeviceNames[static_cast<size_t>(type_)], has_index() ? core::text(":", index_) : "");
}

void Device::require_cpu() const {
  if (!is_cpu()) fail("Device", "Eagre runs only on the CPU, and has no device ", str(), "; use kCPU");
}

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << device.str(); }

TensorOptions TensorOptions::layout(TensorLayout layout) const {
  if (layout != TensorLayout::Strided) fail("TensorOptions", "Eagre has no sparse tensors; use kStrided");
  return *this;
}

}  // namespace eagre
