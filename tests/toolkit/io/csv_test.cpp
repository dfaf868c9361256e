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

io::Table read_file(const std::string& name, const io::CsvOptions& options = {}) {
  return io::read_csv(EAGRE_TEST_DATA "/io/tables/" + name, options);
}

// NaN becomes -1, so that values compare.
Numbers filled(const io::Table& table) { return numbers(table.values.masked_fill(table.values.isnan(), -1)); }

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
  for (const std::string& text : Names{
           clean,
           "\xEF\xBB\xBF" + clean,
           "mass\tkind\ta\u0308nderung\r\n1250.5\tb\t-2\r\n3\ta\t0.25\r\n",
           "mass  kind änderung\n 1250.5 b\t-2 \n      3 a 0.25\n",
           "# mass kind änderung\n1250.5 b -2\n3 a 0.25\n",
           "# A note\n# mass,kind,änderung\n1250.5,b,-2\n3,a,0.25\n",
           "#mass,kind,änderung\n1250.5,b,-2\n3,a,0.25\n",
           "Weights, by kind\n\n" + clean,
           "Weights,,\n,,\n" + clean + ",,\n,,\n",
           "# Exported: 1 May, 2024, noon\n" + clean,
           "mass,kind,änderung\r1250.5,b,-2\r\r   \r3,a,0.25",
           "MASS , Kind , ÄNDERUNG\n 1250.5 , b , -2\n3 , a\xC2\xA0, .25\n",
           "mass;kind;änderung\n1.250,5;b;-2\n3;a;0,25\n",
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
      {"a,b\n1,2\n3,about 4\n", "line 3, column 2 (\"b\"): \"about 4\" is not a number"},
      {"a,b\n1,2\n3,1e999\n", "too large for float32"},
      {"a\n16777217\n", "the integer \"16777217\" would be rounded in float32; set the dtype"},
      {"a\n-99999999.0\n", "would be rounded"},
      {"a\n1.677721700000000000e+07\n", "would be rounded"},
      {"a\n1\n\n2\n", "line 3, column 1 (\"a\"): the cell is empty"},
      {"a,b\n1,caf\xE9\n", "line 2 is not UTF-8 text; set the encoding option"},
      {as_utf16(u"a\n1\n", false), "UTF-16"},
      {"a,b|c\nd,e|f\n", "may separate its cells; set the separator option"},
      {"a\tb\n\"x\t1\ny\"\t2\n", "a quote encloses rows"},
      {"A,x\nB,x\n", "text that recurs below"},
      {"France,,\nSpain,1,2\n", "leaves columns unnamed"},
      {"Title,,\na,b,c\nx,y,z\n", "may be a title"},
      {"# one,two\na,b\nx,y\n", "may be a note or the header"},
      {",0,1\n0,7,3\n1,2,9\n", "numbers that look like a header"},
      {"1.5,2,2.5,3,3.5,4\n7,3,9,1,4,4\n", "numbers that look like a header"},
      {"400,410\n0.5,0.25\n", "numbers that look like a header"},
      {"a,b\n1,5,2\n3,5,4\n", "fills 2 of 3 columns"},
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
      {"size\n1,5\n2,5\n", "line 1 fills 1 of 2 columns, so it may be a title"},
      {"1,\n2,3\n4,5\n", "line 1, column 2: the cell is empty"},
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
  CHECK_THROWS_WITH(read("a\n9007199254740993\n", {.dtype = kFloat64}),
                    ContainsSubstring("rounded in float64"));
  CHECK(numbers(read("a\n16777218\n").values) == Numbers{16777218});
  CHECK(numbers(read("a\n6.02e23\n").values) == Numbers{6.02e23F});
  CHECK(numbers(read("a,b\n\"1,5\",2\n", {.decimal = ','}).values) == Numbers{1.5, 2});
  CHECK(read("a,b\n\"x,1\n", {.quotes = false}).labels[0] == Names{"\"x"});
  CHECK(read("a\ncaf\xE9\n", {.encoding = "CP1252"}).labels[0] == Names{"café"});
  for (const bool is_big_endian : {false, true})
    CHECK(read(as_utf16(u"ä\tb\r\n1\t2\r\n", is_big_endian), {.encoding = "UTF-16"}).names ==
          Names{"ä", "b"});
  CHECK_THROWS_WITH(read("a\n1\n", {.encoding = "Morse"}), ContainsSubstring("no encoding Morse"));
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

TEST_CASE("files as other programs write them are read whole") {
  const Numbers grid{1.5, 2, 3, 4, 5.25, 6, 7, 8, 9};
  CHECK(filled(read_file("savetxt_default.txt")) == grid);
  CHECK(filled(read_file("aligned.txt", {.dtype = kFloat64})) ==
        Numbers{0.1, 18, 2.3, 12.5, 0, 7, 3, 1, 11.5});
  CHECK(read_file("aligned.txt", {.separator = ' '}).values.sizes().vec() == Sizes{3, 3});
  for (const std::optional<bool> header : {std::optional<bool>(), std::optional(true)}) {
    const io::Table saved = read_file("savetxt_header.csv", {.header = header});
    CHECK((saved.names == Names{"a", "b", "c"} && filled(saved) == grid));
    const io::Table sparse = read_file("sparse_header_text.csv", {.header = header});
    CHECK((sparse.names == Names{"1", "2", "label"} && filled(sparse) == Numbers{0, 0, 0, 0, 1, 1, 1, 0, 0}));
  }
  CHECK(filled(read_file("pipes_headerless.csv")) == Numbers{1, 0, 3.5, 2, 2, 4, 3, 1, 2.5});
  CHECK(filled(read_file("inf.csv")) == Numbers{1, 1, INFINITY, 2, -INFINITY, 3});
  CHECK(filled(read_file("t.csv.gz")) == Numbers{1, 3, 2, 4});
  CHECK(read_file("tsv_quote.tsv").labels[0] == Names{"\"Great\" film", "plain one"});
}

TEST_CASE("files that leave something open name the option that gives their values") {
  struct Case {
    std::string name, cause;
    io::CsvOptions remedy;
    Numbers values;
  };
  const std::vector<Case> cases{
      {"all_missing_row.csv", "allow_missing", {.allow_missing = true}, {1, 4, -1, -1, 3, 6}},
      {"none.csv", "allow_missing", {.allow_missing = true}, {1.5, 1, -1, 2, 3, 3}},
      {"big_ids.csv", "kFloat64", {.columns = {"id"}, .dtype = kFloat64}, {100000001, 100000002, 100000003}},
      {"pandas_unnamed.csv", "header option", {.columns = {"0"}, .header = true}, {1.5, 4, 7}},
      {"year_header.csv", "header option", {.columns = {"2020"}, .header = true}, {2.5, 4.5, 6.5}},
      {"id_lists.csv", "text_columns", {.text_columns = {"items"}}, {1, 0, 4, 2, 1, 2, 3, 2, 1}},
      {"total.csv", "text_columns", {.text_columns = {"brand"}}, {1, 1, 0, 2, 2, 3}}};
  for (const Case& item : cases) {
    INFO(item.name);
    CHECK_THROWS_WITH(read_file(item.name), ContainsSubstring(item.cause));
    CHECK(filled(read_file(item.name, item.remedy)) == item.values);
  }
}

TEST_CASE("no row is lost") {
  CHECK(filled(read("a\n1\n\n2\n\"\"\n\n", {.allow_missing = true})) == Numbers{1, -1, 2, -1});
  CHECK(filled(read(",\na,b\n,\n1,2\n,\n", {.allow_missing = true})) == Numbers{-1, -1, 1, 2});
  CHECK(filled(read("a,,\n1,2,3\n", {.header = true})) == Numbers{1, 2, 3});
  CHECK(filled(read("1,2,3\n4,5,6\n")) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(filled(read("2019,5\n2020,6\n")) == Numbers{2019, 5, 2020, 6});
  CHECK(filled(read("\"a\nb\",c\n1,2\n")) == Numbers{1, 2});
  for (const std::string text :
       {"\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n", "x\ty\nfirst\t5\t6\nsecond\t7\t8\n"}) {
    const io::Table table = read(text, {.header = true});
    CHECK((table.names == Names{"1", "x", "y"} && numbers(table.column("y")) == Numbers{6, 8}));
    CHECK(read(text).names == table.names);
  }
}

TEST_CASE("spaces within text do not separate cells") {
  CHECK(read("city,n\nNew York,1\nLos Angeles,2\n").labels[0] == Names{"Los Angeles", "New York"});
  CHECK(read("Room 1\t5\nRoom 2\t6\n").labels[0] == Names{"Room 1", "Room 2"});
  CHECK(read("full name\nAda Ray\n").names == Names{"full name"});
  CHECK(filled(read("18.0  8\t\"ford van\"\n15.5  6\t\"fiat\"\n")) == Numbers{18, 8, 1, 15.5, 6, 0});
}

TEST_CASE("labels keep their codes from one file to the next") {
  const io::Table training = read("kind,x\nNone,1\ncaf\u00E9,2\ncafe\u0301,3\nbar,4\n");
  REQUIRE(training.labels[0] == Names{"None", "bar", "caf\u00E9"});
  const io::CsvOptions options{.labels = training.labels_by_name(), .allow_missing = true};
  const io::Table test = read("x,Kind\n5,caf\u00E9\n6,NA\n7,None\n", options);
  CHECK((filled(test) == Numbers{5, 2, 6, -1, 7, 0} && test.labels[1] == training.labels[0]));
  CHECK_THROWS_WITH(read("x,kind\n5,pub\n", options), ContainsSubstring("\"pub\" is not among the labels"));
}

TEST_CASE("a long file has the same rows wherever its blocks end") {
  constexpr int64_t kRows = 6000;
  std::string text = "name,n\r\n";
  for (int64_t i = kRows - 1; i >= 0; --i)
    text += "né€" + std::to_string(10000 + i) + "," + std::to_string(i) + "\r\n";
  const io::Table table = read(text);
  CHECK(equal(table.column("n"), arange(kRows, kFloat32).flip(0)));
  CHECK(equal(table.column("name"), table.column("n")));
}

TEST_CASE("no row or empty cell near the top of a table goes missing") {
  const io::CsvOptions gaps{.allow_missing = true};
  CHECK(filled(read("1\t100\t\n2\t\t50\n3\t70\t\n", gaps)) == Numbers{1, 100, -1, 2, -1, 50, 3, 70, -1});
  CHECK(filled(read("\"\"\n1.5\n2.5\n", gaps)) == Numbers{-1, 1.5, 2.5});
  CHECK(read(",ticket\nalice,A5\nbob,123\n", {.text_columns = {"ticket"}, .header = true}).values.size(0) ==
        2);
  CHECK(numbers(read("x,y\n3,5,6\n7,7,8\n", {.separator = ',', .header = true}).values) ==
        Numbers{3, 5, 6, 7, 7, 8});

  const std::vector<std::pair<std::string, std::string>> doubts{
      {"country,2019,2020\nA,1500,1700\nB,1900,2500\n", "look like a header"},
      {"country,2019,2020\nA,7,8.5\nB,19.5,3\n", "look like a header"},
      {"id,1,2,3\nA,7,3,9\nB,4,8,1\n", "look like a header"},
      {"a,b\n1,2\n3,4\n\nw,x,y,z\n1,2,3,4\n5,6,7,8\n9,1,2,3\n", "line 1 fills 2 of 4"},
      {"# 1 fan,5\nhello,6\nbye,7\n", "a row to quote"},
      {"# Source: WB, May, v2\ncountry,2019,2020\nA,1.5,2.5\n", "line 1 may be a note"},
      {"1,10|20|30\n2,30|40|50\n", "set the separator"},
      {"u1,10|20|30\nu2,30|40|50\n", "set the separator"},
      {"BZh91AY&SY", "unpack it"}};
  for (const auto& [text, cause] : doubts) CHECK_THROWS_WITH(read(text), ContainsSubstring(cause));
}
