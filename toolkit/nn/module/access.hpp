// The private side of `ModuleBase`, for the files that implement it.
#pragma once

#include "eagre/nn/module_base.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::nn {

struct HookEntry {
  enum class Moment : uint8_t { BeforeForward, AfterForward, BeforeBackward, AfterBackward };

  Moment moment;
  std::shared_ptr<ModuleBase::Hook> hook;  ///< Null once it is removed.
};

struct __attribute__((visibility("hidden"))) detail::ModuleSwitches {
  std::atomic<bool> is_training = true;
  std::vector<std::shared_ptr<HookEntry>> hooks;
};

struct __attribute__((visibility("hidden"))) detail::ModuleAccess {
  static const std::shared_ptr<ModuleSwitches>& switches(const ModuleBase& module) {
    return module.switches_;
  }
  static ModulePlace& place(const ModuleBase& module) { return module.place_; }
  static std::span<const std::byte> own_bytes(const ModuleBase& module) { return module.own_bytes(); }
  static bool depends_on_mode(const ModuleBase& module) { return module.depends_on_mode(); }
  static bool is_list(const ModuleBase& module) { return module.is_list(); }
};

using detail::ModuleAccess;
using Standing = detail::ModulePlace::Standing;

inline void note_managed(const ModuleBase& module) {
  Standing unknown = Standing::Unknown;
  ModuleAccess::place(module).standing.compare_exchange_strong(unknown, Standing::Managed);
}

/// Names the cells of `module`, unless its parent has, and those of its children.
void assign_names(const ModuleBase& module);

}  // namespace eagre::nn
#pragma GCC visibility pop
