#include "toolkit/nn/module/residents.hpp"

#include <mutex>

#include "toolkit/nn/module/access.hpp"

namespace eagre::nn {
namespace {

struct Directory {
  std::mutex mutex;
  std::map<const void*, Resident> by_address;
};

// Never destroyed, so that modules may live in static variables.
Directory& directory() {
  static auto* const instance = new Directory;
  return *instance;
}

void enter(const Resident& resident) {
  const std::scoped_lock lock(directory().mutex);
  directory().by_address[resident.address()] = resident;
}

void erase(const void* address) {
  const std::scoped_lock lock(directory().mutex);
  directory().by_address.erase(address);
}

}  // namespace

void move_in(ModuleBase& module) { enter({.module = &module}); }
void move_in(Parameter& parameter) { enter({.parameter = &parameter}); }
void move_out(const ModuleBase& module) { erase(&module); }
void move_out(const Parameter& parameter) { erase(&parameter); }

std::span<const std::byte> detail::bytes_at(const void* object, size_t size) {
  return {static_cast<const std::byte*>(object), object == nullptr ? 0 : size};
}

bool lies_within(const ModuleBase& owner, const void* address) {
  const std::span<const std::byte> bytes = ModuleAccess::own_bytes(owner);
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes.data()) < bytes.size();
}

std::vector<Resident> residents_of(const ModuleBase& owner) {
  const std::span<const std::byte> bytes = ModuleAccess::own_bytes(owner);
  const std::scoped_lock lock(directory().mutex);
  const auto& all = directory().by_address;
  std::vector<Resident> found;
  const auto end = all.lower_bound(bytes.data() + bytes.size());
  for (auto entry = all.lower_bound(bytes.data()); entry != end; ++entry) {
    Resident resident = entry->second;
    if (resident.module != nullptr)
      resident.is_listed = ModuleAccess::place(*resident.module).standing == Standing::Listed;
    if (resident.module != &owner) found.push_back(resident);
  }
  return found;
}

// A module keeps this fact itself, since each of its calls reads it.
void note_listed(const Resident& resident) {
  if (resident.module != nullptr) {
    ModuleAccess::place(*resident.module).standing = Standing::Listed;
  } else {
    const std::scoped_lock lock(directory().mutex);
    directory().by_address.at(resident.parameter).is_listed = true;
  }
}

bool is_unlisted_parameter(const Tensor& tensor) {
  const std::scoped_lock lock(directory().mutex);
  bool is_held = false;
  for (const auto& [address, resident] : directory().by_address) {
    if (resident.parameter == nullptr || resident.maker != std::this_thread::get_id() ||
        !resident.parameter->is_same(tensor))
      continue;
    if (resident.is_listed) return false;
    is_held = true;
  }
  return is_held;
}

}  // namespace eagre::nn
