#include "toolkit/io/input_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/plain_text.hpp"

namespace eagre::io {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

InputFile::InputFile(std::string_view op, std::string path)
    : op_(op), path_(std::move(path)), stream_(std::fopen(path_.c_str(), "rbe"), &std::fclose) {
  struct stat status {};
  if (!stream_ || fstat(fileno(stream_.get()), &status) != 0) fail("cannot open it: ", last_error());
  size_ = static_cast<uint64_t>(status.st_size);
  if (S_ISFIFO(status.st_mode)) {
    drain_pipe();
  } else if (!S_ISREG(status.st_mode)) {
    fail("it is ", S_ISDIR(status.st_mode) ? "a folder" : "a device", ", not a file");
  }
  if (size_ == 0) fail("the file is empty");
}

void InputFile::drain_pipe() {
  std::string& text = piped_.emplace();
  std::array<char, BUFSIZ> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), stream_.get()))
    text.append(block.data(), count);
  if (std::ferror(stream_.get()) != 0) fail("cannot read it: ", last_error());
  size_ = text.size();
}

void InputFile::require_range(uint64_t offset, uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    fail("the file is cut short or damaged: it has ", size_, " bytes, but ", std::to_string(count),
         " are expected from byte ", std::to_string(offset), " on");
  }
}

void InputFile::read(uint64_t offset, void* destination, uint64_t count) const {
  require_range(offset, count);
  auto* bytes = static_cast<char*>(destination);
  if (piped_) {
    piped_->copy(bytes, count, offset);
    return;
  }
  for (uint64_t done = 0; done < count;) {
    const ssize_t got =
        pread(fileno(stream_.get()), bytes + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) fail("the file shrank while it was read");
    if (got < 0 && errno != EINTR) fail("cannot read it: ", last_error());
    if (got > 0) done += static_cast<uint64_t>(got);
  }
}

std::string InputFile::read(uint64_t offset, uint64_t count) const {
  require_range(offset, count);
  std::string bytes(count, '\0');
  read(offset, bytes.data(), count);
  return bytes;
}

bool InputFile::starts_with(std::string_view signature) const {
  return size_ >= signature.size() && read(0, signature.size()) == signature;
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 120;
  return core::text("\"", core::printable(text.substr(0, kLongest)), text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace eagre::io
