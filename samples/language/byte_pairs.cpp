#include "language/byte_pairs.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <queue>
#include <tuple>

namespace samples {
namespace {

constexpr int64_t kIdLimit = int64_t{1} << 24U;

// The files spell a visible byte of Latin-1 as itself, and number the others from U+0100 on.
std::optional<std::string> bytes_of(const std::string& spelling) {
  const auto is_visible = [](int byte) {
    return (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
  };
  static const std::string hidden = [&] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte) {
      if (!is_visible(byte)) bytes += static_cast<char>(byte);
    }
    return bytes;
  }();
  std::string bytes;
  utf8proc_int32_t letter = 0;
  for (size_t i = 0; i < spelling.size();) {
    i += utf8proc_iterate(reinterpret_cast<const uint8_t*>(&spelling[i]), -1, &letter);
    if (letter < 256 ? !is_visible(letter) : letter - 256 >= std::ssize(hidden)) return {};
    bytes += letter < 256 ? static_cast<char>(letter) : hidden[letter - 256];
  }
  return bytes;
}

// A merge is a list of two tokens or, in older files, a string with a space between them.
std::array<std::string, 2> halves_of(const Json& merge) {
  if (merge.is_list() && merge.size() == 2)
    return {merge.at(0).as<std::string>(), merge.at(1).as<std::string>()};
  const auto text = merge.as<std::string>();
  const size_t space = text.find(' ');
  if (space == std::string::npos) merge.fail("must be two tokens");
  return {text.substr(0, space), text.substr(space + 1)};
}

}  // namespace

int64_t BytePairs::id_in(const Json& value) {
  const auto id = value.as<int64_t>();
  if (id < 0 || id >= kIdLimit) value.refuse();
  return id;
}

BytePairs::BytePairs(const Json& model)
    : fuses_unknown_(model["fuse_unk"].as(false)), takes_whole_words_(model["ignore_merges"].as(false)) {
  model["type"].allow_only<std::string>("BPE");
  model["byte_fallback"].allow_only(false);
  model["dropout"].allow_only(0.0);
  model["continuing_subword_prefix"].allow_only<std::string>("");
  model["end_of_word_suffix"].allow_only<std::string>("");
  for (const char* key : {"vocab", "merges"}) {
    if (!model[key].exists()) model[key].fail("is missing");
  }
  // No bytes lead to a token of another spelling, which only an added token can be.
  model["vocab"].for_each_member([&](const std::string& spelling, const Json& id) {
    if (const auto bytes = bytes_of(spelling)) ids_[*bytes] = id_in(id);
  });
  size_t rank = 0;
  model["merges"].for_each([&](const Json& merge) {
    const auto id_of = [&](const std::string& spelling) {
      const int64_t id = find(bytes_of(spelling).value_or(""));
      if (id == kNone) merge.fail("needs " + Json::quote(spelling) + ", which is no token of bytes");
      return id;
    };
    const auto [left, right] = halves_of(merge);
    merges_[id_of(left) * kIdLimit + id_of(right)] = {rank++, id_of(left + right)};
  });
  for (size_t byte = 0; byte < byte_ids_.size(); ++byte) byte_ids_[byte] = find({static_cast<char>(byte)});
  if (model["unk_token"].exists() && std::ranges::count(byte_ids_, kNone) > 0)
    unknown_ = id_in(model["vocab"][model["unk_token"].as<std::string>()]);
}

int64_t BytePairs::find(const std::string& bytes) const {
  const auto found = ids_.find(bytes);
  return found == ids_.end() ? kNone : found->second;
}

const BytePairs::Merge* BytePairs::merge_of(int64_t left, int64_t right) const {
  const auto found = left == kNone ? merges_.end() : merges_.find(left * kIdLimit + right);
  return found == merges_.end() ? nullptr : &found->second;
}

// Makes the merge of the lowest rank, leftmost first, until there is none. A symbol that is used up becomes
// `kNone`. The queue keeps a word of any length from taking quadratic time.
void BytePairs::merge_all(Ids& symbols) const {
  const auto count = std::ssize(symbols);
  Ids previous(count), next(count);
  std::iota(previous.begin(), previous.end(), -1);
  std::iota(next.begin(), next.end(), 1);
  const auto merge_at = [&](int64_t i) {
    return i >= 0 && next[i] < count ? merge_of(symbols[i], symbols[next[i]]) : nullptr;
  };
  using Offer = std::pair<size_t, int64_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](int64_t i) {
    if (const Merge* merge = merge_at(i)) offers.emplace(merge->rank, i);
  };
  for (int64_t i = 0; i < count; ++i) offer(i);
  while (!offers.empty()) {
    const auto [rank, i] = offers.top();
    offers.pop();
    const Merge* merge = merge_at(i);
    if (merge == nullptr || merge->rank != rank) continue;
    symbols[i] = merge->id;
    symbols[next[i]] = kNone;
    next[i] = next[next[i]];
    if (next[i] < count) previous[next[i]] = i;
    offer(previous[i]);
    offer(i);
  }
}

void BytePairs::encode(std::string_view word, Ids& ids) const {
  if (const int64_t whole = takes_whole_words_ ? find(std::string(word)) : kNone; whole != kNone)
    return ids.push_back(whole);
  Ids symbols;
  for (const char byte : word) {
    const int64_t id = byte_ids_[static_cast<uint8_t>(byte)];
    const bool is_fused = fuses_unknown_ && !symbols.empty() && symbols.back() == unknown_;
    if (id != kNone || (unknown_ != kNone && !is_fused)) symbols.push_back(id != kNone ? id : unknown_);
  }
  merge_all(symbols);
  std::ranges::remove_copy(symbols, std::back_inserter(ids), kNone);
}

}  // namespace samples
