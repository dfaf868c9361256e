#include "ir/dump.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "core/environment.hpp"
#include "core/failure.hpp"
#include "ir/drawing.hpp"

namespace eagre::ir {
namespace {

void write_file(const std::string& path, const std::string& contents) {
  std::ofstream file(path);
  file << contents;
  file.close();
  if (!file) fail("EAGRE_DUMP_IR", path, ": cannot write it: ", std::generic_category().message(errno));
}

}  // namespace

PassDump::PassDump() : destination_(core::switch_setting("EAGRE_DUMP_IR")) {
  static std::atomic<int> programs = 0;
  if (destination_.empty()) return;
  program_ = ++programs;
}

void PassDump::write(std::string_view stage, const FuncGraph& root) {
  if (destination_.empty()) return;
  std::array<char, 32> numbers{};
  std::snprintf(numbers.data(), numbers.size(), "%04d-%02d-", program_, stages_++);
  const std::string name = numbers.data() + std::string(stage);
  if (destination_ == "1") {
    std::fputs(core::text("# ", name, "\n", print(root), "\n").c_str(), stderr);
    return;
  }
  std::error_code error;
  std::filesystem::create_directories(destination_, error);
  if (error) fail("EAGRE_DUMP_IR", destination_, ": cannot make this folder: ", error.message());
  write_file(core::text(destination_, "/", name, ".txt"), print(root));
  write_file(core::text(destination_, "/", name, ".dot"), draw(root));
}

}  // namespace eagre::ir
