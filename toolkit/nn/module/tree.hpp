// Walks over a module's members.
#pragma once

#include "eagre/nn/module_base.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::nn {

inline const void* address_of(const Member& member) {
  return member.module != nullptr ? static_cast<const void*>(member.module) : member.tensor;
}

/// What `members()` returns.
Members declared_members(const ModuleBase& module);

/// The members of `module` itself that are present and not left out. Refuses names that would make keys
/// ambiguous.
Members own_members(const ModuleBase& module);

/// Every member at any depth, named by its dotted path. A module's own tensors come before its children.
Members all_members(const ModuleBase& module);

}  // namespace eagre::nn
#pragma GCC visibility pop
