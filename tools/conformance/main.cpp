#include <iostream>

#include "conformance/command.hpp"

int main(int argc, char** argv) {
  return conformance::run_command({argv + 1, argv + argc}, std::cout, std::cerr);
}
