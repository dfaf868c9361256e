#if EAGRE_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using Listener = Catch::TestEventListenerBase;
#endif

#include <cstdlib>

#include "eagre/runtime.hpp"

namespace {

// A case draws the same numbers in every run, whichever cases come before it, unless it is tagged [unseeded].
struct SeedEachCase : Listener {
  using Listener::Listener;
  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    Listener::testCaseStarting(test);
    if (test.tagsAsString().find("[unseeded]") == std::string::npos) eagre::manual_seed(0);
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(SeedEachCase)

int main(int argc, char** argv) {
  setenv("EAGRE_VERIFY_IR", "1", 1);
  return Catch::Session().run(argc, argv);
}
