#include "language/corpus.hpp"

#include <zlib.h>

#include <algorithm>
#include <sstream>

#include "eagre/io/text.hpp"
#include "eagre/ops/creation.hpp"

namespace samples {
namespace {

using eagre::Error;

// A tenth is held out, but no more than this, which says enough about the loss and is quick to measure.
constexpr size_t kMostHeldOut = 32;
constexpr std::string_view kSpaces = " \t\n";

bool is_blank(const std::string& text) { return text.find_first_not_of(kSpaces) == std::string::npos; }

/// The tokens of one text, in which those that are not to be learnt are `kNoLabel` in `learnt`.
struct Document {
  explicit Document(Ids all, bool learns_all = false)
      : ids(std::move(all)), learnt(learns_all ? ids : Ids(ids.size(), kNoLabel)) {}

  // A token may span the border between a prompt and its answer, and then belongs to the answer.
  size_t shared_with(const Ids& beginning) const {
    return std::ranges::mismatch(ids, beginning).in1 - ids.begin();
  }
  void learn(size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) learnt[i] = ids[i];
  }

  std::vector<Passage> cut(int64_t context) const {
    std::vector<Passage> passages;
    for (int64_t start = 0, last = std::ssize(ids) - 1; start < last; start += context) {
      int64_t end = std::min(start + context, last);
      while (end > start && learnt[end] == kNoLabel) --end;
      if (end == start) continue;
      passages.push_back(
          {{ids.begin() + start, ids.begin() + end}, {learnt.begin() + start + 1, learnt.begin() + end + 1}});
    }
    return passages;
  }

  Ids ids, learnt;
};

void append_messages(const Json& list, std::vector<Message>& messages) {
  if (list.size() == 0) list.fail("holds no message");
  list.for_each([&](const Json& message) {
    const auto role = message["role"].as<std::string>();
    if (role != "system" && role != "user" && role != "assistant")
      message["role"].refuse("expected system, user or assistant");
    if (message["tool_calls"].size() > 0) message["tool_calls"].refuse();
    messages.push_back({role, message["content"].as<std::string>()});
  });
}

// The assistant's messages are learnt, from the one at `first` on.
Document conversation(const Json& row, const std::vector<Message>& messages, size_t first,
                      const Dialect& dialect) {
  const auto tokens_of = [&](size_t count, bool asks) {
    try {
      return dialect.converse({messages.begin(), messages.begin() + static_cast<ptrdiff_t>(count)}, asks);
    } catch (const Error& error) {
      row.fail(std::string("cannot be written as a conversation: ") + error.what());
    }
  };
  Document document(tokens_of(messages.size(), /*asks=*/false));
  for (size_t i = std::max<size_t>(first, 1); i < messages.size(); ++i) {
    if (messages[i].role != "assistant") continue;
    const Ids question = tokens_of(i, /*asks=*/true);
    const size_t from = document.shared_with(question);
    if (from + 1 < question.size())
      row.fail("has an answer that the chat template does not put after its question");
    document.learn(from, document.shared_with(tokens_of(i + 1, /*asks=*/false)));
  }
  if (std::ranges::count(document.learnt, kNoLabel) == std::ssize(document.ids))
    row.fail("has no answer from the assistant to learn");
  return document;
}

Document document_of(const Json& row, const Dialect& dialect, bool& has_conversations) {
  const Json text = row["text"], prompt = row["prompt"], completion = row["completion"],
             chat = row["messages"];
  // Data sets of conversations often repeat the first message as a prompt.
  const bool has_prompt = completion.exists() || (prompt.exists() && !chat.exists());
  if (int{text.exists()} + int{has_prompt} + int{chat.exists()} != 1) {
    std::string keys;
    row.for_each_member(
        [&](const std::string& key, const Json& /*value*/) { keys += " " + Json::quote(key); });
    row.fail(R"(must have one of "text", "prompt" with "completion", or "messages", but has)" +
             (keys.empty() ? " no key" : keys));
  }
  if (row["system"].exists()) row["system"].refuse("make it part of the text, or the first message");
  if (row["tools"].exists() && row["tools"].dump() != "[]") row["tools"].refuse();

  if (text.exists()) {
    const auto content = text.as<std::string>();
    return Document(is_blank(content) ? Ids() : dialect.finish(dialect.begin(content)), /*learns_all=*/true);
  }
  if (has_prompt && !prompt.is_list()) {
    const auto question = prompt.as<std::string>();
    Document document(dialect.finish(dialect.begin(question + completion.as<std::string>())));
    document.learn(document.shared_with(dialect.begin(question)), document.ids.size());
    return document;
  }
  has_conversations = true;
  std::vector<Message> messages;
  if (has_prompt) append_messages(prompt, messages);
  const size_t first = messages.size();
  append_messages(has_prompt ? completion : chat, messages);
  return conversation(row, messages, first, dialect);
}

// Rows of JSON are known by their first characters too, so that they are never learnt as text.
bool holds_rows(const std::string& path, std::string_view text) {
  if (Pattern(R"((?i)\.(csv|tsv)(\.gz)?\z)").occurs_in(path))
    throw Error(path + ": tables are not implemented; give plain text, or JSON Lines");
  return Pattern(R"((?i)\.(jsonl?|ndjson)(\.gz)?\z)").occurs_in(path) ||
         Pattern(R"(\A\s*(\[\s*)?\{\s*"[^"]*"\s*:)").occurs_in(text);
}

void for_each_row(const std::string& path, const std::string& text,
                  const std::function<void(const Json&)>& visit) {
  if (text[text.find_first_not_of(kSpaces)] == '[') return Json::parse(text, path).for_each(visit);
  std::istringstream lines(text);
  std::string line;
  for (int64_t number = 1; std::getline(lines, line); ++number) {
    if (!is_blank(line)) visit(Json::parse(line, path + ", line " + std::to_string(number)));
  }
}

// Without the empty lines above and below it.
std::string_view body_of(std::string_view text) {
  text = text.substr(0, text.find('\n', text.find_last_not_of(kSpaces)));
  return text.substr(text.rfind('\n', text.find_first_not_of(kSpaces)) + 1);
}

}  // namespace

Corpus::Corpus(const std::string& path, const std::string& encoding, const Dialect& dialect,
               int64_t context) {
  const std::string text = eagre::io::read_text(path, {.encoding = encoding});
  if (is_blank(text)) throw Error(path + ": it holds no text");

  // A row is held out whole, or not at all.
  std::vector<std::vector<Passage>> units;
  const auto note = [&](const Document& document) {
    for (const Ids* ids : {&document.ids, &document.learnt}) {
      if (!ids->empty())
        checksum =
            crc32_z(checksum, reinterpret_cast<const Bytef*>(ids->data()), ids->size() * sizeof(int64_t));
    }
    for (const int64_t id : document.ids) largest_id = std::max(largest_id, id);
    return document.cut(context);
  };
  const bool has_rows = holds_rows(path, text);
  if (has_rows) {
    for_each_row(path, text, [&](const Json& row) {
      const Document document = document_of(row, dialect, has_conversations);
      if (std::ssize(document.ids) > context + 1) ++long_rows;
      if (std::vector<Passage> passages = note(document); !passages.empty())
        units.push_back(std::move(passages));
    });
  } else {
    for (Passage& passage : note(Document(dialect.finish(dialect.begin(body_of(text))), /*learns_all=*/true)))
      units.push_back({std::move(passage)});
  }
  if (units.size() < 2) {
    throw Error(
        path + ": it is too short to hold a part out: expected " +
        (has_rows ? "at least two rows" : "more tokens than the context of " + std::to_string(context)));
  }

  const size_t spacing = units.size() / std::clamp<size_t>(units.size() / 10, 1, kMostHeldOut);
  for (size_t i = 0, held = 0; i < units.size(); ++i) {
    const bool is_held = i % spacing == spacing / 2 && held++ < kMostHeldOut;
    std::ranges::move(units[i], std::back_inserter(is_held ? held_out : training));
  }
}

std::pair<eagre::Tensor, eagre::Tensor> batch_of(const std::vector<Passage>& passages) {
  size_t longest = 0;
  for (const Passage& passage : passages) longest = std::max(longest, passage.ids.size());
  Ids ids, labels;
  for (const Passage& passage : passages) {
    const size_t end = ids.size() + longest;
    ids.insert(ids.end(), passage.ids.begin(), passage.ids.end());
    labels.insert(labels.end(), passage.labels.begin(), passage.labels.end());
    ids.resize(end, 0);
    labels.resize(end, kNoLabel);
  }
  return {eagre::tensor(ids).view({std::ssize(passages), -1}),
          eagre::tensor(labels).view({std::ssize(passages), -1})};
}

}  // namespace samples
