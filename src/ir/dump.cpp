#include "ir/dump.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/failure.hpp"
#include "ir/text.hpp"

namespace eagre::ir {

PassDump::PassDump() {
  static std::atomic<int64_t> programs = 0;
  const char* setting = std::getenv("EAGRE_DUMP_IR");
  if (setting != nullptr && std::string_view(setting) == "1") program_ = ++programs;
}

void PassDump::write(std::string_view stage, const FuncGraph& root) {
  if (program_ == 0) return;
  std::fputs(core::text("# ", program_, ".", stages_++, " ", stage, "\n", print(root)).c_str(), stderr);
}

}  // namespace eagre::ir
