#include "eagre/io/write_file.hpp"

#include "toolkit/io/atomic_file.hpp"

namespace eagre::detail {

void write_file(std::string_view op, const std::string& path, ArrayRef<std::string_view> pieces) {
  io::AtomicFile file(op, path);
  for (const std::string_view piece : pieces) file.write(piece);
  file.commit();
}

}  // namespace eagre::detail
