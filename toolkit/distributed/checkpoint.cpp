#include <fstream>

#include "eagre/distributed.hpp"
#include "toolkit/distributed/agreement.hpp"
#include "toolkit/distributed/failure.hpp"
#include "toolkit/distributed/random_streams.hpp"

namespace eagre::distributed {
namespace {

// Hosts that share no file system may hold different files under one name.
std::string describe_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return "no readable file at that path";
  std::string block(size_t{1} << 20U, '\0');
  size_t checksum = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    checksum =
        31 * checksum + std::hash<std::string_view>()({block.data(), static_cast<size_t>(file.gcount())});
  return text("a file with checksum ", checksum);
}

}  // namespace

void save_checkpoint(const std::string& path, const io::Checkpoint& checkpoint) {
  constexpr std::string_view kOp = "save_checkpoint";
  agree(kOp);
  align_random_streams(kOp);
  succeed_together(kOp, [&] {
    if (rank() == 0) checkpoint.save(path);
  });
}

void load_checkpoint(const std::string& path, const io::Checkpoint& checkpoint) {
  constexpr std::string_view kOp = "load_checkpoint";
  agree(kOp, describe_file(path));
  succeed_together(kOp, [&] { checkpoint.load(path); });
  separate_random_streams(kOp);
}

}  // namespace eagre::distributed
