#pragma once

#include <string>
#include <string_view>

#include "core/ref.hpp"

namespace eagre::core {

/// One call of a cell. Records point at it, so it identifies the call as well as naming it.
struct Scope : RefCounted {
  Scope(Scope* outer, std::string_view cell_name, const char* source_file, int source_line)
      : parent(Ref<Scope>::share(outer)), name(cell_name), file(source_file), line(source_line) {}
  void destroy() const { delete this; }

  Ref<Scope> parent;
  std::string name;
  const char* file;
  int line;
};

/// The names from the outermost cell inwards, such as "Net/encoder/linear". Empty outside any cell.
std::string path_of(const Scope* scope);

}  // namespace eagre::core
