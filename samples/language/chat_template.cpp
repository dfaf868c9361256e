#include "language/chat_template.hpp"

#include <algorithm>

#include "eagre/error.hpp"
#include "language/chat_expression.hpp"

namespace samples {
namespace {

using Part = ChatTemplate::Part;
using Value = nlohmann::json;

constexpr std::string_view kSpaces = " \t\r\n";
constexpr size_t kNowhere = std::string::npos;

std::string_view take(std::string_view& rest, size_t count) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

bool skips(std::string_view& rest, std::string_view mark) {
  return rest.starts_with(mark) && !take(rest, mark.size()).empty();
}

void skip_spaces(std::string_view& rest) { take(rest, rest.find_first_not_of(kSpaces)); }

std::string take_string(std::string_view& rest) {
  constexpr std::string_view kEscapes = R"(nrt\'")", kMeanings = "\n\r\t\\'\"";
  std::string word = "'";
  for (const std::string_view quote = take(rest, 1); !skips(rest, quote);) {
    if (rest.size() < 2) throw eagre::Error("a string is never closed");
    if (rest[0] != '\\') {
      word += take(rest, 1);
    } else if (const std::string_view escape = take(rest, 2); kEscapes.find(escape[1]) != kNowhere) {
      word += kMeanings[kEscapes.find(escape[1])];
    } else {
      refuse_in_template(std::string(escape));
    }
  }
  return word;
}

std::string take_word(std::string_view& rest) {
  if (rest.empty()) throw eagre::Error("a tag is never closed");
  if (rest[0] == '\'' || rest[0] == '"') return take_string(rest);
  const auto is_in_name = [](char letter) {
    return std::isalnum(static_cast<uint8_t>(letter)) || letter == '_';
  };
  const size_t name = std::ranges::find_if_not(rest, is_in_name) - rest.begin();
  const bool is_pair = rest.substr(1).starts_with('=') && std::string_view("=!<>").find(rest[0]) != kNowhere;
  return std::string(take(rest, name > 0 ? name : is_pair ? 2 : 1));
}

// Takes the rest of a tag that "{" and `kind` have opened, and the spaces that belong to its end.
std::vector<std::string> take_tag(std::string_view& rest, char kind) {
  const std::string end{kind == '{' ? '}' : kind, '}'};
  std::vector<std::string> words;
  if (kind != '%') words.push_back({'{', kind});
  for (skip_spaces(rest); !rest.starts_with(end) && !rest.starts_with("-" + end); skip_spaces(rest))
    kind == '#' && !rest.empty() ? rest.remove_prefix(1) : words.push_back(take_word(rest));
  if (words.empty()) throw eagre::Error("a tag is empty");
  if (take(rest, rest.find(end) + end.size()).starts_with('-')) {
    skip_spaces(rest);
  } else if (kind != '{') {
    skips(rest, "\n");
  }
  return words;
}

// As transformers sets Jinja up, a statement or a comment takes its indentation and its line end with it.
std::vector<Part> parts_of(const std::string& source) {
  std::vector<Part> parts;
  for (std::string_view rest = source;;) {
    const size_t length = std::min({rest.find("{{"), rest.find("{%"), rest.find("{#")});
    const bool begins_line = rest.size() == source.size() || source[source.size() - rest.size() - 1] == '\n';
    Part& part = parts.emplace_back(Part{std::string(take(rest, length))});
    if (rest.empty()) return parts;
    const char kind = take(rest, 2)[1];
    const size_t indent = part.text.find_last_not_of(" \t") + 1;
    if (skips(rest, "-")) {
      part.text.erase(part.text.find_last_not_of(kSpaces) + 1);
    } else if (kind != '{' && (indent > 0 ? part.text[indent - 1] == '\n' : begins_line)) {
      part.text.erase(indent);
    }
    part.words = take_tag(rest, kind);
  }
}

// Each method starts at a part and returns the one whose tag it stopped at. Unless `is_live`, it only looks
// for that.
struct Renderer {
  const std::vector<Part>& parts;
  Value variables;
  std::string output;

  std::string_view tag(size_t at) const {
    return parts[at].words.empty() ? std::string_view() : parts[at].words[0];
  }
  Value value_from(size_t at, size_t word) const {
    return evaluate(std::span(parts[at].words).subspan(word), variables);
  }
  // The name in `for NAME in ...` or `set NAME = ...`.
  const std::string& name_before(size_t at, std::string_view mark) const {
    const std::vector<std::string>& words = parts[at].words;
    if (words.size() < 4 || words[2] != mark) refuse_in_template("another form of " + words[0]);
    return words[1];
  }
  size_t expect(size_t at, std::string_view closer) const {
    if (tag(at) == closer) return at;
    if (tag(at).empty()) throw eagre::Error("it lacks an " + std::string(closer));
    refuse_in_template(std::string(tag(at)));
  }

  size_t block(size_t at, bool is_live) {
    for (;; ++at) {
      if (is_live) output += parts[at].text;
      if (tag(at) == "if") {
        at = condition(at, is_live);
      } else if (tag(at) == "for") {
        at = loop(at, is_live);
      } else if (tag(at) == "{{") {
        if (is_live) output += text_of(value_from(at, 1));
      } else if (tag(at) == "set") {
        if (is_live) assign(at);
      } else if (tag(at) != "{#" && tag(at) != "generation" && tag(at) != "endgeneration") {
        return at;
      }
    }
  }

  void assign(size_t at) {
    const std::string& name = name_before(at, "=");
    variables[name] = value_from(at, 3);
  }

  size_t condition(size_t at, bool is_live) {
    do {
      const bool is_chosen = is_live && (tag(at) == "else" || is_true(value_from(at, 1)));
      is_live = is_live && !is_chosen;
      at = block(at + 1, is_chosen);
    } while (tag(at) == "elif" || tag(at) == "else");
    return expect(at, "endif");
  }

  // What a round sets lasts only for that round.
  size_t loop(size_t at, bool is_live) {
    const size_t end = expect(block(at + 1, false), "endfor");
    if (!is_live) return end;
    const std::string& name = name_before(at, "in");
    const Value items = value_from(at, 3), outer = variables;
    if (!items.is_array()) refuse_in_template("a loop over something other than a list");
    for (int64_t i = 0, count = std::ssize(items); i < count; ++i, variables = outer) {
      variables[name] = items[i];
      Value& place =
          variables["loop"] = {{"index0", i},           {"index", i + 1},  {"revindex0", count - i - 1},
                               {"revindex", count - i}, {"first", i == 0}, {"last", i == count - 1},
                               {"length", count}};
      if (i > 0) place["previtem"] = items[i - 1];
      if (i + 1 < count) place["nextitem"] = items[i + 1];
      block(at + 1, true);
    }
    return end;
  }
};

template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    throw eagre::Error(name + ": " + error.what());
  }
}

}  // namespace

ChatTemplate::ChatTemplate(std::string source, std::string name, std::map<std::string, std::string> variables)
    : name_(std::move(name)), variables_(std::move(variables)) {
  if (source.ends_with('\n')) source.pop_back();
  parts_ = naming(name_, [&] { return parts_of(source); });
}

std::string ChatTemplate::render(const std::vector<Message>& messages, bool asks) const {
  Renderer renderer{parts_,
                    {{"messages", Value::array()}, {"add_generation_prompt", asks}, {"tools", nullptr}}};
  for (const auto& [name, text] : variables_) renderer.variables[name] = text;
  for (const auto& [role, content] : messages)
    renderer.variables["messages"].push_back({{"role", role}, {"content", content}});
  naming(name_, [&] { renderer.expect(renderer.block(0, true), ""); });
  return renderer.output;
}

}  // namespace samples
