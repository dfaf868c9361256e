#include "eagre/data/progress_bar.hpp"

#include <memory>

#include "support/catch.hpp"

TEST_CASE("in a log file a progress bar writes one plain line, with weighted means") {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::tmpfile(), std::fclose);
  {
    eagre::data::ProgressBar bar("epoch 1", 4, {.unit = "images", .stream = log.get()});
    bar.advance(3, {{"loss", 1}});
    bar.advance(1, {{"loss", 5}});
    CHECK(std::ftell(log.get()) == 0);
    bar.finish();
  }
  std::string text(1000, '\0');
  REQUIRE(std::fseek(log.get(), 0, SEEK_SET) == 0);
  text.resize(std::fread(text.data(), 1, text.size(), log.get()));
  CHECK_THAT(text, ContainsSubstring("epoch 1  4/4  loss 2  ") && ContainsSubstring("images/s"));
  CHECK(text.find_first_of("\r\n\033") == text.size() - 1);
}
