// Which of a module's entries the `SaveOptions` leave out.
#pragma once

#include <set>

#include "eagre/io/weights.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// The metadata entry that makes a safetensors file a checkpoint.
inline constexpr const char* kVersionKey = "eagre_checkpoint_version";

/// The keys of `module.state_view()` that are not written.
std::set<std::string> omitted_keys(const nn::ModuleBase& module, const SaveOptions& options);

}  // namespace eagre::io
#pragma GCC visibility pop
