// The libFuzzer target of each parser, which scripts/fuzz builds and names in EAGRE_FUZZ_PARSER. A parser
// must read its input or raise an `Error` that names the file.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>

#include "eagre/io.hpp"

namespace {

using namespace eagre;

using Parser = std::function<void(const std::string& path, std::string_view bytes)>;

// The options follow from the length, so that every byte belongs to the file.
void read_table(const std::string& path, std::string_view bytes) {
  const size_t choice = bytes.size();
  io::read_csv(path, {.encoding = bytes.starts_with("\xFF\xFE") ? "UTF-16" : "UTF-8",
                      .header = choice % 5 < 2 ? std::optional(choice % 5 == 0) : std::nullopt,
                      .allow_missing = choice % 2 == 0,
                      .dtype = choice % 3 == 0 ? kFloat64 : kFloat32});
}

void read_numpy(const std::string& path, std::string_view bytes) {
  if (bytes.starts_with("PK")) {
    io::read_npz(path);
  } else {
    io::read_npy(path);
  }
}

const Parser& chosen_parser() {
  static const std::map<std::string, Parser> kParsers{
      {"table", read_table},
      {"numpy", read_numpy},
      {"idx", [](const std::string& path, std::string_view /*bytes*/) { io::read_idx(path); }},
      {"safetensors",
       [](const std::string& path, std::string_view /*bytes*/) { io::read_safetensors(path); }},
      {"pytorch", [](const std::string& path, std::string_view /*bytes*/) { io::read_weights(path); }}};
  const char* name = std::getenv("EAGRE_FUZZ_PARSER");
  return kParsers.at(name != nullptr ? name : "");
}

}  // namespace

// At the limit on CPU time, libFuzzer is asked to print its totals and end.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::signal(SIGXCPU, [](int /*signal*/) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Parser& parser = chosen_parser();
  static const int file = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  try {
    parser(path, {reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(path) != std::string_view::npos) return 0;
    std::fprintf(stderr, "This does not name the file: %s\n", error.what());
    std::abort();
  }
  return 0;
}
