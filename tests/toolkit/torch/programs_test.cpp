#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "toolkit/torch/program.hpp"

namespace {

constexpr double kTolerance = 1e-4;

int64_t live_bytes() {
  eagre::empty_cache();
  return eagre::stats().live_bytes;
}

bool is_same_word(const std::string& ours, const std::string& theirs) {
  double a = 0, b = 0;
  const auto is_number = [](const std::string& word, double& value) {
    std::istringstream stream(word);
    return stream >> value && stream.eof();
  };
  return ours == theirs || (is_number(ours, a) && is_number(theirs, b) &&
                            std::abs(a - b) <= kTolerance * std::max(1.0, std::abs(b)));
}

bool is_same_line(const std::string& ours, const std::string& theirs) {
  using Words = std::istream_iterator<std::string>;
  std::istringstream a(ours), b(theirs);
  return std::equal(Words(a), Words(), Words(b), Words(), is_same_word);
}

std::string differences(std::istream& ours, std::istream& theirs) {
  std::string report;
  for (int line = 1; ours.peek() != EOF || theirs.peek() != EOF; ++line) {
    std::string a, b;
    std::getline(ours, a);
    std::getline(theirs, b);
    if (!is_same_line(a, b))
      report += torch::str("line ", line, "\n  Eagre:    ", a, "\n  libtorch: ", b, "\n");
  }
  return report;
}

}  // namespace

TEST_CASE("each program prints what it does with libtorch", "[libtorch]") {
  const char* const given = std::getenv("EAGRE_LIBTORCH_OUTPUT");
  const std::filesystem::path recorded = given != nullptr ? given : EAGRE_TEST_DATA "/torch";
  REQUIRE(programs::all().size() >= 12);
  for (const auto& [name, program] : programs::all()) {
    INFO(name);
    const testing::TemporaryFolder scratch;
    std::stringstream ours;
    programs::Run run(ours, scratch / "", recorded, /*is_recording=*/false);
    const int64_t held = live_bytes();
    CHECK_NOTHROW(program(run));
    CHECK(live_bytes() == held);
    std::ifstream theirs(recorded / (name + ".txt"));
    CHECK(theirs.is_open());
    const std::string report = differences(ours, theirs);
    INFO(report);
    CHECK(report.empty());
  }
}
