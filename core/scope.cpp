#include "core/scope.hpp"

namespace eagre::core {

std::string path_of(const Scope* scope) {
  std::string path;
  for (; scope != nullptr; scope = scope->parent.get()) {
    path.insert(0, scope->parent ? "/" + scope->name : scope->name);
  }
  return path;
}

}  // namespace eagre::core
