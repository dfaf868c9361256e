// Text is split at added tokens, normalised, cut into words, and then merged word by word.
#include "language/tokenizer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "eagre/error.hpp"

namespace samples {
namespace {

// GPT-2's words, which a ByteLevel stage implies.
constexpr std::string_view kWords =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

const uint8_t* bytes_in(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }

Pattern pattern_of(const Json& pattern) {
  if (pattern["String"].exists()) {
    std::string literal;
    for (const char letter : pattern["String"].as<std::string>())
      literal += std::ispunct(static_cast<uint8_t>(letter)) ? std::string{'\\', letter} : std::string{letter};
    return Pattern(literal);
  }
  // The files are written for Oniguruma, to which these few forms mean something else.
  const auto expression = pattern["Regex"].as<std::string>();
  if (Pattern(R"(&&|\\[hH]|\d\}\+|\{,\d)").occurs_in(expression)) pattern["Regex"].refuse();
  return Pattern(expression);
}

}  // namespace

Tokenizer::Tokenizer(const Json& file) : pairs_(file["model"]) {
  read_normalizer(file["normalizer"]);
  bool reaches_bytes = false;
  read_cuts(file["pre_tokenizer"], reaches_bytes);
  if (!reaches_bytes) file["pre_tokenizer"].refuse("expected one that ends with ByteLevel");
  read_frame(file["post_processor"]);
  file["decoder"]["type"].allow_only<std::string>("ByteLevel");
  for (const auto& [bytes, id] : pairs_.vocabulary()) {
    if (id >= std::ssize(texts_)) texts_.resize(id + 1);
    texts_[id] = bytes;
  }
  file["added_tokens"].for_each([&](const Json& token) { read_added(token); });
}

void Tokenizer::read_normalizer(const Json& normalizer) {
  static const std::map<std::string, int> forms{{"NFC", UTF8PROC_COMPOSE},
                                                {"NFD", UTF8PROC_DECOMPOSE},
                                                {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                                                {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}};
  if (!normalizer.exists()) return;
  const auto type = normalizer["type"].as<std::string>();
  if (type == "Sequence")
    return normalizer["normalizers"].for_each([&](const Json& one) { read_normalizer(one); });
  if (!forms.contains(type)) normalizer["type"].refuse();
  normal_forms_.push_back(forms.at(type) | UTF8PROC_STABLE);
}

void Tokenizer::read_cuts(const Json& cutter, bool& reaches_bytes) {
  if (!cutter.exists()) return;
  const auto type = cutter["type"].as<std::string>();
  if (reaches_bytes) cutter["type"].refuse("expected nothing after ByteLevel");
  if (type == "Sequence") {
    cutter["pretokenizers"].for_each([&](const Json& one) { read_cuts(one, reaches_bytes); });
  } else if (type == "ByteLevel") {
    cuts_.push_back({.adds_space = cutter["add_prefix_space"].as<bool>()});
    if (cutter["use_regex"].as(true)) cuts_.back().pattern.emplace(kWords);
    reaches_bytes = true;
  } else if (type == "Digits") {
    cuts_.push_back({Pattern(cutter["individual_digits"].as(false) ? R"(\p{N})" : R"(\p{N}+)")});
  } else if (type == "Split") {
    const bool removes = cutter["behavior"].as<std::string>() == "Removed",
               inverts = cutter["invert"].as(false);
    if (!removes) cutter["behavior"].allow_only<std::string>("Isolated");
    cuts_.push_back({pattern_of(cutter["pattern"]), removes && inverts, removes && !inverts});
  } else {
    cutter["type"].refuse();
  }
}

void Tokenizer::read_frame(const Json& processor) {
  if (!processor.exists()) return;
  const auto type = processor["type"].as<std::string>();
  if (type == "ByteLevel") return;  // It only adjusts offsets.
  if (type == "Sequence") return processor["processors"].for_each([&](const Json& one) { read_frame(one); });
  if (type != "TemplateProcessing") processor["type"].refuse();
  Ids before, after;
  int texts = 0;
  processor["single"].for_each([&](const Json& part) {
    if (part["Sequence"].exists()) return void(++texts);
    const Json ids = processor["special_tokens"][part["SpecialToken"]["id"].as<std::string>()]["ids"];
    if (!ids.exists()) ids.fail("is missing");
    ids.for_each([&](const Json& id) { (texts == 0 ? before : after).push_back(BytePairs::id_in(id)); });
  });
  if (texts != 1) processor["single"].refuse();
  opening_.insert(opening_.begin(), before.begin(), before.end());
  closing_.insert(closing_.end(), after.begin(), after.end());
}

void Tokenizer::read_added(const Json& token) {
  for (const char* key : {"single_word", "lstrip", "rstrip"}) token[key].allow_only(false);
  const auto content = token["content"].as<std::string>();
  const int64_t id = BytePairs::id_in(token["id"]);
  if (content.empty()) return;
  const bool is_normalized = token["normalized"].as(!token["special"].as(false));
  const std::string text = is_normalized ? normalized(content) : content;
  std::vector<Added>& rivals = (is_normalized ? added_normalized_ : added_raw_)[bytes_in(text)[0]];
  const auto is_shorter = [&](const Added& rival) { return rival.text.size() < text.size(); };
  rivals.insert(std::ranges::find_if(rivals, is_shorter), {text, id});
  if (id >= std::ssize(texts_)) texts_.resize(id + 1);
  texts_[id] = content;
}

void Tokenizer::split_at(const AddedTokens& tokens, std::string_view text, Ids& ids, const Visit& visit_gap) {
  for (size_t gap = 0; gap < text.size();) {
    const std::vector<Added>& rivals = tokens[bytes_in(text)[gap]];
    const auto found = std::ranges::find_if(
        rivals, [&](const Added& token) { return text.substr(gap).starts_with(token.text); });
    if (found == rivals.end()) {
      ++gap;
      continue;
    }
    if (gap > 0) visit_gap(text.substr(0, gap));
    ids.push_back(found->id);
    text.remove_prefix(gap + found->text.size());
    gap = 0;
  }
  if (!text.empty()) visit_gap(text);
}

std::string Tokenizer::normalized(std::string_view text) const {
  std::string result(text);
  for (const int form : normal_forms_) {
    uint8_t* mapped = nullptr;
    const auto size = utf8proc_map(bytes_in(result), std::ssize(result), &mapped, utf8proc_option_t(form));
    const std::unique_ptr<uint8_t, void (*)(void*)> owner(mapped, std::free);
    if (size < 0) throw eagre::Error(std::string("cannot normalise the text: ") + utf8proc_errmsg(size));
    result.assign(mapped, mapped + size);
  }
  return result;
}

void Tokenizer::encode_words(std::string_view text, size_t stage, Ids& ids) const {
  if (stage == cuts_.size()) return pairs_.encode(text, ids);
  const Cut& cut = cuts_[stage];
  if (cut.adds_space && !text.starts_with(' ')) return encode_words(" " + std::string(text), stage, ids);
  if (!cut.pattern) return encode_words(text, stage + 1, ids);
  cut.pattern->split(text, [&](std::string_view piece, bool is_match) {
    if (!(is_match ? cut.drops_matches : cut.drops_gaps)) encode_words(piece, stage + 1, ids);
  });
}

Ids Tokenizer::encode(std::string_view text) const {
  Ids ids;
  split_at(added_raw_, text, ids, [&](std::string_view raw) {
    split_at(added_normalized_, normalized(raw), ids,
             [&](std::string_view rest) { encode_words(rest, 0, ids); });
  });
  return ids;
}

Ids Tokenizer::opened(const Ids& ids) const {
  Ids result = opening_;
  result.insert(result.end(), ids.begin(), ids.end());
  return result;
}

Ids Tokenizer::closed(Ids ids) const {
  ids.insert(ids.end(), closing_.begin(), closing_.end());
  return ids;
}

std::string Tokenizer::decode(const Ids& ids) const {
  std::string bytes, text;
  for (const int64_t id : ids) {
    if (id >= 0 && id < std::ssize(texts_)) bytes += texts_[id];
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    utf8proc_int32_t letter = 0;
    const auto size = utf8proc_iterate(bytes_in(rest), std::ssize(rest), &letter);
    text += size > 0 ? rest.substr(0, size) : "\uFFFD";
    rest.remove_prefix(size > 0 ? size : 1);
  }
  return text;
}

}  // namespace samples
