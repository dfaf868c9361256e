// scripts/check-pytorch compares the same code with Hugging Face's, on published files.
#include "language/corpus.hpp"
#include "samples/edited.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace samples;

namespace {

// "Ġ" spells a space, "Ċ" a line end, and "Ã©" the two bytes of "é".
constexpr const char* kTokenizer = R"({"normalizer": null, "post_processor": null,
  "added_tokens": [{"id": 20, "content": "<s>", "special": true}, {"id": 21, "content": "</s>", "special": true},
                   {"id": 22, "content": "<s>>", "lstrip": false}],
  "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
  "model": {"type": "BPE", "merges": ["b c", "a b", ["Ġ", "a"], "a a", "Ġ Ġ", "Ã ©", "1 1"],
            "vocab": {"a": 0, "b": 1, "c": 2, "Ġ": 3, "bc": 4, "ab": 5, "Ġa": 6, "aa": 7, "ĠĠ": 8, "Ã": 9, "©": 10,
                      "Ã©": 11, "1": 12, "11": 13, "Ċ": 14, "abc": 15}}})";

Tokenizer tokenizer_with(const std::string& before = "", const std::string& now = "") {
  return Tokenizer(Json::parse(edited(kTokenizer, before, now), "tokenizer.json"));
}

Tokenizer cutting_by(const std::string& stage) {
  const std::string bytes = R"({"type": "ByteLevel", "add_prefix_space": false)";
  return tokenizer_with(bytes + "}", R"({"type": "Sequence", "pretokenizers": [)" + stage + ", " + bytes +
                                         R"(, "use_regex": false}]})");
}

std::string rendered(const std::string& source) {
  return ChatTemplate(source, "template", {{"eos_token", "$"}})
      .render({{"system", "s"}, {"user", " u\n"}, {"assistant", "a"}}, /*asks=*/true);
}

struct Folder : testing::TemporaryFolder {
  Folder() {
    write("tokenizer.json", kTokenizer);
    write("tokenizer_config.json", R"({"eos_token": {"content": "</s>"}})");
    write("chat_template.jinja",
          "{% for m in messages %}<s>{{ m.content + eos_token }}{% endfor %}{{ '<s>' if "
          "add_generation_prompt }}");
  }

  Corpus read(const std::string& name, const std::string& bytes, int64_t context = 8) const {
    return {write(name, bytes), "UTF-8", Dialect(*this / "."), context};
  }
};

}  // namespace

TEST_CASE("the tokeniser merges by rank, within words, around added tokens") {
  const Tokenizer tokenizer = tokenizer_with();
  const std::vector<std::pair<std::string, Ids>> cases{{"", {}},
                                                       {"abc", {0, 4}},
                                                       {"aaaaa", {7, 7, 0}},
                                                       {"a   a", {0, 8, 6}},
                                                       {"é111\n", {11, 13, 12, 14}},
                                                       {"a<s>b</s>", {0, 20, 1, 21}}};
  for (const auto& [text, ids] : cases) {
    CHECK(tokenizer.encode(text) == ids);
    CHECK(tokenizer.decode(ids) == text);
  }
  CHECK(tokenizer.decode({9, 0, 99}) == "\uFFFDa");
  CHECK_THROWS_WITH(tokenizer.encode("a\xFF"), ContainsSubstring("UTF-8"));
}

TEST_CASE("the tokeniser follows each setting that it takes, and names any other") {
  CHECK(tokenizer_with(R"("lstrip")", R"("normalized")").encode("<s>><s>") == Ids{22, 20});
  CHECK(tokenizer_with("null", R"({"type": "NFKC"})").encode("e\u0301\uFF41") == Ids{11, 0});
  CHECK(tokenizer_with(R"("BPE")", R"("BPE", "ignore_merges": true)").encode("abc") == Ids{15});
  CHECK(tokenizer_with(R"("BPE")", R"("BPE", "unk_token": "c", "fuse_unk": true)").encode("axx") ==
        Ids{0, 2});
  CHECK(tokenizer_with(R"(space": false)", R"(space": true)").encode("a<s>a") == Ids{6, 20, 6});
  CHECK(cutting_by(R"({"type": "Digits", "individual_digits": true})").encode("11") == Ids{12, 12});
  CHECK(
      cutting_by(R"({"type": "Split", "pattern": {"Regex": "c+"}, "behavior": "Isolated"})").encode("abc") ==
      Ids{5, 2});
  CHECK(tokenizer_with(R"("post_processor": null)", R"("post_processor": {"type": "TemplateProcessing",
      "single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {}}], "special_tokens": {"<s>": {"ids": [20]}}})")
            .opened({0}) == Ids{20, 0});

  const std::vector<std::array<std::string, 3>> refusals{
      {"BPE", "Unigram", R"(model.type is "Unigram", which is not implemented)"},
      {R"("BPE")", R"("BPE", "byte_fallback": true)", "model.byte_fallback is true"},
      {"ByteLevel", "Metaspace", "Metaspace"},
      {"null", R"({"type": "Lowercase"})", "Lowercase"},
      {R"(lstrip": false)", R"(lstrip": true)", "added_tokens[2].lstrip"},
      {"b c", "c c", R"(model.merges[0] needs "cc")"}};
  for (const auto& [before, now, message] : refusals)
    CHECK_THROWS_WITH(tokenizer_with(before, now), ContainsSubstring(message));
}

TEST_CASE("a chat template gives Jinja's text, or names what it lacks") {
  const std::vector<std::array<std::string, 2>> cases{
      {"{% for m in messages[1:] %}{{ m['role'] ~ loop.index0 + ':' + m.content | trim }}{% endfor %}\n",
       "user0:uassistant1:a"},
      {"a\n  {% if tools is not none %}\n{{ tools | tojson }}{% elif not x is defined %}\nb{% else %}c{% "
       "endif %}",
       "a\nb"},
      {R"(a {#- note #} {{- "}}\n" -}} b)", "a}}\nb"},
      {"{% set x = 1 %}{% for m in messages %}{{ x }}{% set x = 2 %}{% endfor %}{{ x }}", "1111"},
      {"{{ eos_token if messages[-1].role in ['assistant'] and 5 % 2 != 0 or x else '' }}", "$"}};
  for (const auto& [source, text] : cases) CHECK(rendered(source) == text);

  const std::vector<std::array<std::string, 2>> refusals{
      {"{{ messages | tojson }}", "the filter tojson"},
      {"{% set n = namespace(a=1) %}", "the function namespace"},
      {"{% macro f() %}{% endmacro %}", "uses macro"},
      {"{{ raise_exception('no system') }}", "no system"},
      {"{% if x %}", "lacks an endif"},
      {"{{ 'a", "never closed"}};
  for (const auto& [source, message] : refusals)
    CHECK_THROWS_WITH(rendered(source), ContainsSubstring(message));
}

TEST_CASE("only answers are learnt, with the token that ends them") {
  const Folder folder;
  const int64_t no = kNoLabel;
  const std::vector<std::pair<std::string, Passage>> cases{
      {R"({"text": "ab c", "id": 1})", {{5, 3, 2}, {3, 2, 21}}},
      {R"({"prompt": "c1 ", "completion": "a"})", {{2, 12, 6}, {no, 6, 21}}},
      {R"({"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"},)"
       R"( {"role": "user", "content": "c"}]})",
       {{20, 0, 21, 20, 1}, {no, no, no, 1, 21}}}};
  for (const auto& [row, passage] : cases) {
    const Corpus corpus = folder.read("rows", std::string(row).append("\n").append(row));
    REQUIRE(corpus.training.size() == 1);
    CHECK(corpus.held_out.size() == 1);
    CHECK(corpus.training[0].ids == passage.ids);
    CHECK(corpus.training[0].labels == passage.labels);
  }
  const auto [ids, labels] = batch_of({{{1}, {2}}, {{3, 4}, {4, 5}}});
  CHECK(labels.to_vector<int64_t>() == Ids{2, no, 4, 5});

  const Corpus text = folder.read("book.txt", "\n a b c 1\n\n", /*context=*/3);
  CHECK(text.training[0].labels == Ids{3, 1, 3});
  CHECK(text.held_out[0].ids == Ids{3, 2, 3});
  CHECK(text.training[1].labels == Ids{21});
}

TEST_CASE("rows give the same tokens however they are saved, or an error with their line") {
  const Folder folder;
  const std::string clean = "{\"text\": \"a\"}\n{\"text\": \"b\"}\n";
  const uint32_t checksum = folder.read("rows.jsonl", clean).checksum;
  for (const std::string& bytes :
       {"\uFEFF" + clean, edited(clean, "\n", "\r\n \r\n"), edited(clean, "b\"}\n", "b\"}"),
        "[" + edited(clean, "\n", ",") + "]", clean + R"({"text": ""})"})
    CHECK(folder.read("rows.txt", bytes).checksum == checksum);
  CHECK(folder.read("rows.jsonl", edited(clean, "b", "c")).checksum != checksum);

  const std::vector<std::array<std::string, 2>> refusals{
      {R"({"text": "a")", "line 4: it is not valid JSON"},
      {R"({"text": 5})", "line 4: text must be a string, but is 5"},
      {R"({"Text": "a"})", R"(but has "Text")"},
      {R"({"prompt": "a"})", "line 4: completion is missing"},
      {R"({"messages": [{"role": "tool", "content": "a"}]})", "line 4: messages[0].role"},
      {R"({"messages": [{"role": "user", "content": "a"}]})", "line 4: it has no answer"}};
  for (const auto& [row, message] : refusals)
    CHECK_THROWS_WITH(folder.read("rows.jsonl", std::string(clean).append("\n").append(row)),
                      ContainsSubstring(message));
  CHECK_THROWS_WITH(folder.read("short.txt", "abc"), ContainsSubstring("too short"));
}
