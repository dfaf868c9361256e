#include "language/dialect.hpp"

#include <filesystem>

#include "eagre/io/text.hpp"

namespace samples {
namespace {

// Older files describe a special token by an object.
std::string special_token(const Json& settings, const std::string& key) {
  const Json token = settings[key];
  return token.is_text() ? token.as<std::string>() : token["content"].text("");
}

}  // namespace

Dialect::Dialect(std::string folder) : tokenizer(folder + "/tokenizer.json"), folder_(std::move(folder)) {
  const Json settings = Json::read_if_present(folder_ + "/tokenizer_config.json");
  stops = tokenizer.encode(special_token(settings, "eos_token"));
  if (stops.size() > 1) settings["eos_token"].fail("is not one token of tokenizer.json");
  const auto add = [&](const Json& id) { stops.push_back(BytePairs::id_in(id)); };
  for (const char* file : {"/config.json", "/generation_config.json"}) {
    const Json ids = Json::read_if_present(folder_ + file)["eos_token_id"];
    if (ids.exists()) ids.is_list() ? ids.for_each(add) : add(ids);
  }
}

ChatTemplate Dialect::read_template() const {
  const std::string file = folder_ + "/chat_template.jinja",
                    settings_file = folder_ + "/tokenizer_config.json";
  const Json settings = Json::read_if_present(settings_file);
  std::map<std::string, std::string> tokens;
  for (const char* key : {"bos_token", "eos_token", "pad_token", "unk_token"}) {
    if (settings[key].exists()) tokens[key] = special_token(settings, key);
  }
  if (std::filesystem::exists(file)) return {eagre::io::read_text(file), file, tokens};
  const Json source = settings["chat_template"];
  if (!source.exists()) source.fail("is missing, so the model takes no messages; use text or prompt rows");
  return {source.as<std::string>(), settings_file + ": chat_template", tokens};
}

Ids Dialect::converse(const std::vector<Message>& messages, bool asks) const {
  if (!template_) template_ = read_template();
  return tokenizer.encode(template_->render(messages, asks));
}

Ids Dialect::finish(Ids ids) const {
  ids = tokenizer.closed(std::move(ids));
  if (!stops.empty() && (ids.empty() || ids.back() != stops[0])) ids.push_back(stops[0]);
  return ids;
}

}  // namespace samples
