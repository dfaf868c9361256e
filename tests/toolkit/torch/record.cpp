// Runs every program against real libtorch, and keeps what it prints in the given folder.
#include <fstream>

#include "toolkit/torch/program.hpp"

int main(int /*count*/, char** arguments) {
  const std::filesystem::path folder = arguments[1], scratch = folder / "scratch";
  std::filesystem::create_directory(scratch);
  int status = 0;
  for (const auto& [name, program] : programs::all()) {
    std::ofstream out(folder / (name + ".txt"));
    programs::Run run(out, scratch, folder, /*is_recording=*/true);
    try {
      program(run);
    } catch (const std::exception& error) {
      std::cerr << name << " failed: " << error.what() << '\n';
      status = 1;
    }
  }
  std::filesystem::remove_all(scratch);
  return status;
}
