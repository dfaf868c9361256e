// What is written for other programs to read: traces, and names of any bytes.
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "core/plain_text.hpp"
#include "core/span.hpp"
#include "inspect/support.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace eagre;
using namespace std::string_literals;
using nlohmann::json;

namespace {

struct Slice {
  std::string name, category;
  int lane;
  int64_t start, end;
};

std::vector<Slice> slices_of(const Profiler& profiler) {
  const testing::TemporaryFolder folder;
  profiler.write_trace(folder / "trace.json");
  const json trace = json::parse(testing::contents_of(folder / "trace.json"));
  std::vector<Slice> slices;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const int64_t start = std::llround(1000 * event["ts"].get<double>());
    slices.push_back({event["name"], event["cat"], event["tid"], start,
                      start + std::llround(1000 * event["dur"].get<double>())});
  }
  return slices;
}

}  // namespace

TEST_CASE("a trace has a lane for each thread, in which slices nest") {
  const Profiler profiler;
  const auto step = [](const std::string& name) {
    const CellGuard outer(name);
    const Tensor x = ones({4}, requires_grad());
    checkpoint([x] { return testing::tanh_chain("inner", x); }).sum().backward();
  };
  step("here");
  std::thread(step, "there").join();

  const std::vector<Slice> slices = slices_of(profiler);
  std::map<std::string, std::set<int>> lanes;
  int overlaps = 0;
  for (const Slice& a : slices) {
    lanes[a.name].insert(a.lane);
    for (const Slice& b : slices)
      overlaps += a.lane == b.lane && a.start < b.start && b.start < a.end && a.end < b.end;
  }
  CHECK(overlaps == 0);
  CHECK(lanes["here/checkpoint/inner"] == std::set{1});
  CHECK(lanes["Gradients/here/checkpoint/inner"] == std::set{1});
  CHECK(lanes["Gradients/there/checkpoint/inner"] == std::set{2});
  CHECK(lanes["tanh"] == std::set{1, 2});
}

TEST_CASE("a worker's share of an op is in its own lane, and counts only once") {
  const Profiler profiler;
  {
    const core::Span op([](core::Activity& activity) { activity.name = "shared"; });
    std::thread([&] { const core::Span task = core::Span::task_of(op.activity()); }).join();
  }
  const std::vector<Slice> slices = slices_of(profiler);
  REQUIRE(slices.size() == 2);
  CHECK((slices[0].name == "shared" && slices[0].category == "task" && slices[0].lane != slices[1].lane));
  CHECK(profiler.by_op().at(0).calls == 1);
}

TEST_CASE("a full trace stops growing, and the totals go on") {
  const Tensor x = ones({4});
  const Profiler profiler({.max_trace_events = 10});
  for (int i = 0; i < 50; ++i) x.exp();
  CHECK(slices_of(profiler).size() == 10);
  CHECK(profiler.by_op().at(0).calls == 50);
  CHECK_THAT(profiler.table(), ContainsSubstring("The trace holds only the first"));
}

TEST_CASE("the name of a cell stays plain text") {
  struct Spelling {
    std::string name, in_json, printed, in_dot;
  };
  const std::vector<Spelling> spellings{
      {R"(a"];b->c//)", R"(a"];b->c//)", R"(a"];b->c//)", R"(a\"];b->c//)"},
      {R"(\N\l\)", R"(\N\l\)", R"(\N\l\)", R"(\\N\\l\\)"},
      {"<b>&lt;</script>", "<b>&lt;</script>", "<b>&lt;</script>", "<b>&amp;lt;</script>"},
      {"a\n\0\x1b\x7f"s, "a\n\0\x1b\x7f"s, R"(a\x0a\x00\x1b\x7f)", R"(a\\x0a\\x00\\x1b\\x7f)"},
      {"größe 層 🌊", "größe 層 🌊", "größe 層 🌊", "größe 層 🌊"},
      {"\xff\xc0\xaf\xe2\x82", "\ufffd\ufffd\ufffd\ufffd", R"(\xff\xc0\xaf\xe2\x82)",
       R"(\\xff\\xc0\\xaf\\xe2\\x82)"},
      {"\xed\xa0\x80", "\ufffd\ufffd\ufffd", R"(\xed\xa0\x80)", R"(\\xed\\xa0\\x80)"},
      {"\uffff", "\uffff", R"(\xef\xbf\xbf)", R"(\\xef\\xbf\\xbf)"},
      {std::string(999, 'w'), std::string(999, 'w'), std::string(999, 'w'), std::string(200, 'w') + "..."}};
  for (const Spelling& spelling : spellings) {
    CAPTURE(spelling.printed);
    const Tensor x = ones({2}, requires_grad());
    const Profiler profiler;
    const Tensor y = cell(spelling.name, [&] { return x.exp(); });
    CHECK(slices_of(profiler).at(0).name == spelling.in_json);
    CHECK_THAT(graph_dot(y, GraphStage::Recorded), ContainsSubstring("label=\"" + spelling.in_dot + "\"; "));
    for (const std::string& words : {profiler.table(), explain(y), graph_text(y, GraphStage::Recorded)})
      CHECK_THAT(words, ContainsSubstring(" " + spelling.printed + "\n"));
  }
}

TEST_CASE("random bytes always make printable text") {
  manual_seed(0);
  const std::vector<uint8_t> bytes = randint(256, {4000}).to_vector<uint8_t>();
  for (size_t start = 0; start < bytes.size(); start += 8) {
    const std::string shown = core::printable(std::string(&bytes[start], &bytes[start] + 8));
    REQUIRE(core::printable(shown) == shown);
    REQUIRE(json::parse(json(shown).dump()) == shown);
  }
}
