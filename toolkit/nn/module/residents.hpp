// Where every module and parameter lives. C++ cannot list the fields of a class, but those that a module
// holds by value are the ones that live within its bytes.
#pragma once

#include <thread>

#include "eagre/nn/module_base.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::nn {

/// A module or a parameter.
struct Resident {
  ModuleBase* module = nullptr;
  Parameter* parameter = nullptr;
  bool is_listed = false;  ///< Some `members()` is known to reach it, or a copy of it.
  std::thread::id maker = std::this_thread::get_id();

  const void* address() const { return module != nullptr ? static_cast<const void*>(module) : parameter; }
};

/// For constructors and destructors.
void move_in(ModuleBase& module);
void move_in(Parameter& parameter);
void move_out(const ModuleBase& module);
void move_out(const Parameter& parameter);

bool lies_within(const ModuleBase& owner, const void* address);

/// What `owner` holds by value, at any depth, in the order of declaration.
std::vector<Resident> residents_of(const ModuleBase& owner);

void note_listed(const Resident& resident);

/// Whether `tensor` is held by parameters, none of which is known to be listed. It looks only at those that
/// this thread made, since another may be assigning to its own.
bool is_unlisted_parameter(const Tensor& tensor);

}  // namespace eagre::nn
#pragma GCC visibility pop
