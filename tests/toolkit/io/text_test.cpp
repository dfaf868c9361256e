#include "eagre/io/text.hpp"

#include "support/catch.hpp"
#include "support/files.hpp"

using eagre::io::read_text;

TEST_CASE("text reads the same whatever its line ends, mark and encoding") {
  const testing::TemporaryFolder folder;
  for (const char* bytes : {"é\n\nb\n", "é\n\nb", "é\r\n\r\nb\r\n", "é\r\rb", "\uFEFFé\n\nb\n"})
    CHECK(read_text(folder.write("text", bytes)) == "é\n\nb\n");

  const std::string wide = folder.write("wide", {"\xFF\xFE\xE9\0\r\0\n\0", 8});
  CHECK(read_text(wide, {.encoding = "UTF-16"}) == "é\n");
  CHECK_THROWS_WITH(read_text(wide), ContainsSubstring("set the encoding option"));
  CHECK_THROWS_WITH(read_text(folder.write("latin", "a\n\xE9t\n")), ContainsSubstring("line 2 is not UTF-8"));
}
