#if EAGRE_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

int main(int argc, char** argv) {
  setenv("EAGRE_VERIFY_IR", "1", 1);
  return Catch::Session().run(argc, argv);
}
