#include <cmath>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using namespace std::string_literals;

namespace {

using Names = std::vector<std::string>;

io::Table read(const std::string& text, const io::CsvOptions& options = {}) {
  const TemporaryFolder folder;
  return io::read_csv(folder.write("table.csv", text), options);
}

std::string as_utf16(const std::u16string& text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace

TEST_CASE("every spelling of a table gives the same values") {
  const std::string clean = "mass,kind,änderung\n1250.5,b,-2\n3,a,0.25\n";
  const std::u16string wide = u"mass\tkind\tänderung\r\n1250.5\tb\t-2\r\n3\ta\t0.25\r\n";
  for (const std::string& text : Names{
           clean,
           "\xEF\xBB\xBF" + clean,
           as_utf16(wide, false),
           as_utf16(wide, true),
           "Weights, by kind\n\n" + clean,
           "Weights,,\n,,\n" + clean + ",,\n,,\n",
           "# Exported: 1 May, 2024, noon\n" + clean,
           "mass,kind,änderung\r1250.5,b,-2\r\r   \r3,a,0.25",
           "MASS , Kind , ÄNDERUNG\n 1250.5 , b , -2\n3 , a\xC2\xA0, .25\n",
           "mass;kind;änderung\n1.250,5;b;-2\n3;a;0,25\n",
           "mass,kind,änderung\n\"1250,5\",b,-2\n3,a,\"0,25\"\n",
           "mass,kind,änderung,\n\"1,250.5\",b,\u22122,\n+3,a,2.5E-01,\n",
           "sep=|\n\"mass\"|\"kind\"|\"änderung\"\n\"1 250.5\"|\"b\"|\"-2\"\n\"3\"|\"a\"|\"0.25\"\n",
       }) {
    INFO(text);
    const io::Table table = read(text);
    CHECK(numbers(table.values) == Numbers{1250.5, 1, -2, 3, 0, 0.25});
    CHECK(table.labels == std::vector<Names>{{}, {"a", "b"}, {}});
    CHECK(table.find("änderung") == 2);
  }
}

TEST_CASE("a file that can be read in two ways, or not at all, is refused with the place and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,b\n1,2\n\n3,\n", "line 4, column 2 (\"b\"): the cell is empty"},
      {"a,b\n\"x\ny\",2\nz,NA\n", "line 4, column 2 (\"b\"): \"NA\" stands for a missing value"},
      {"a,b\n1,2\n3,about 4\n", "line 3, column 2 (\"b\"): \"about 4\" is not a finite number"},
      {"a,b\n1,2\n3,inf\n", "\"inf\" is not a finite number"},
      {"a,b\n1,2\n3,1e39\n", "too large for float32"},
      {"a\nx\ny\n7\n", "line 4, column 1 (\"a\"): \"7\" is a number in a column of text"},
      {"a,b\n1,$2\n3,-$4.50\n", "is a number with a unit; remove \"$\""},
      {"a,b\n1,ｍale\n2,male\n", "one label spelled in two ways"},
      {"NA,NA\n1,2\n", "line 1, column 1: \"NA\" stands for a missing value"},
      {"a,b\n1,Male\n2,male\n", "one label spelled in two ways"},
      {"a;b\n1,234;2\n",
       "line 2, column 1 (\"a\"): the mark in \"1,234\" may begin decimals or group thousands"},
      {"a;b\n1.234;2\n", "set the decimal option"},
      {"a;b\n1.5;2,5\n", "\"2,5\" has a decimal comma, but \"1.5\" in line 2"},
      {"a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells, but line 1 has 2"},
      {"a,b,c\n1,2,3\n4,5\n", "line 3 has 2 cells"},
      {"a,b\n1,2\n3,\"4\n5,6\n", "line 3, column 2: a quote is never closed"},
      {"a,b\n1,\"2\"x\n", "text follows a closing quote"},
      {"id,2019\n1,2\n", "say with the header option"},
      {"size\n1,5\n2,5\n", "line 1 fills 1 of 2 columns and no header follows"},
      {"1,\n2,3\n4,5\n", "line 1 fills 1 of 2"},
      {"a,b\nx,1\nTotal,1\n", "a row of sums"},
      {"a,b\n", "no rows"},
      {"\n \n", "no table"},
      {"a\0,\0b\0"s, "zero byte"},
      {"PK\3\4", "save the sheet as CSV"}};
  for (const auto& [text, cause] : cases) {
    INFO(text);
    CHECK_THROWS_WITH(read(text), ContainsSubstring("table.csv: ") && ContainsSubstring(cause));
  }
}

TEST_CASE("options settle what the file leaves open") {
  CHECK(numbers(read("a;b\n1,250;2\n", {.decimal = ','}).values) == Numbers{1.25, 2});
  CHECK(numbers(read("a;b\n1,250;2\n", {.decimal = '.'}).values) == Numbers{1250, 2});
  CHECK(numbers(read("size\n1,5\n2,5\n", {.separator = ';'}).values) == Numbers{1.5, 2.5});
  CHECK(numbers(read("id,2019\n1,2\n", {.header = true}).column("2019")) == Numbers{2});
  CHECK(numbers(read("Title\nx y\nz w\n", {.separator = ' ', .header = false, .skip_lines = 1}).values) ==
        Numbers{0, 1, 1, 0});
  CHECK(numbers(read("a\n16777217\n", {.dtype = kFloat64}).values) == Numbers{16777217});
  CHECK(read("a\nNA\n7\n", {.text_columns = {"A"}}).labels[0] == Names{"7", "NA"});
  CHECK(numbers(isnan(read("a,b\n1,\nNA,x\n", {.allow_missing = true}).values)) == Numbers{0, 1, 1, 0});
}

TEST_CASE("columns are chosen by name, and the others may hold anything") {
  const std::string text = "Body Mass,notes,ok\n5,,TRUE\n6,3 or 4,false\n";
  CHECK(numbers(read(text, {.columns = {"OK", "body_mass"}}).values) == Numbers{1, 5, 0, 6});
  CHECK(read(text, {.ignored_columns = {"notes"}}).names == Names{"Body Mass", "ok"});
  CHECK_THROWS_WITH(read(text, {.columns = {"size"}}),
                    ContainsSubstring(R"(no column "size"; the columns are "Body Mass")"));
  CHECK(read("x,X\n1,2\n").find("X") == 1);
  CHECK_THROWS_WITH(read("ab,AB\n1,2\n").find("Ab"), ContainsSubstring("columns 1 and 2 both go by"));
}

TEST_CASE("columns that the file does not name are numbered") {
  CHECK(read("1.234,x\n2,y\n").names == Names{"1", "2"});
  CHECK(numbers(read("1,5;2,5\n3;4\n").values) == Numbers{1.5, 2.5, 3, 4});
  CHECK(read(",value\n0,5\n1,6\n").names == Names{"1", "value"});
}

TEST_CASE("quotes protect separators, line ends and quotes") {
  CHECK(read("a,b\n1,\"x, \"\"y\"\"\r\nz\"\n").labels[1] == Names{"x, \"y\"\nz"});
}
