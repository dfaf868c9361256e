#include "language/json.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "eagre/error.hpp"
#include "eagre/io/text.hpp"

namespace samples {

struct Json::Document {
  std::string source;
  nlohmann::json root;
  std::unordered_set<const nlohmann::json*> read;
};

namespace {

std::string written(const nlohmann::json& value, bool as_ascii) {
  return value.dump(-1, ' ', as_ascii, nlohmann::json::error_handler_t::replace);
}

std::string shortened(const nlohmann::json& value) {
  constexpr size_t kLongest = 80;
  const std::string text = written(value, /*as_ascii=*/true);
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

}  // namespace

Json Json::parse(const std::string& text, std::string source) {
  const auto document = std::make_shared<Document>();
  document->source = std::move(source);
  try {
    document->root = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    // The parser's message begins with its own code and a position, and may quote any amount of the text.
    const std::string message = error.what();
    size_t start = message.find(text.find('\n') == std::string::npos ? "column " : "line ");
    if (start == std::string::npos) start = message.find(' ') + 1;
    throw eagre::Error(document->source + ": it is not valid JSON: " +
                       message.substr(start, message.find("; last read") - start));
  }
  return {document, &document->root, ""};
}

Json Json::read(const std::string& path) { return parse(eagre::io::read_text(path), path); }

Json Json::read_if_present(const std::string& path) {
  return std::filesystem::exists(std::filesystem::symlink_status(path)) ? read(path) : parse("null", path);
}

bool Json::exists() const { return value_ != nullptr && !value_->is_null(); }
bool Json::is_text() const { return exists() && value_->is_string(); }
bool Json::is_list() const { return exists() && value_->is_array(); }
bool Json::was_read() const { return document_->read.contains(value_); }

Json Json::member(const std::string& key, const nlohmann::json* value) const {
  return {document_, value, path_.empty() ? key : path_ + "." + key};
}

Json Json::operator[](const std::string& key) const {
  if (!exists()) return member(key, nullptr);
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  return member(key, found == value_->end() ? nullptr : *document_->read.insert(&*found).first);
}

size_t Json::size() const {
  if (!exists()) return 0;
  expect(value_->is_array(), "a list");
  return value_->size();
}

Json Json::at(size_t index) const {
  return {document_, index < size() ? &(*value_)[index] : nullptr, path_ + "[" + std::to_string(index) + "]"};
}

void Json::for_each(const std::function<void(const Json&)>& visit) const {
  for (size_t index = 0; index < size(); ++index) visit(at(index));
}

void Json::for_each_member(const std::function<void(const std::string&, const Json&)>& visit) const {
  if (!exists()) return;
  expect(value_->is_object(), "an object");
  for (auto item = value_->begin(); item != value_->end(); ++item)
    visit(item.key(), member(item.key(), &*item));
}

template <class T>
T Json::as() const {
  if (!exists()) fail("is missing");
  if constexpr (std::is_same_v<T, bool>) expect(value_->is_boolean(), "true or false");
  if constexpr (std::is_same_v<T, int64_t>) expect(value_->is_number_integer(), "a whole number");
  if constexpr (std::is_same_v<T, double>) expect(value_->is_number(), "a number");
  if constexpr (std::is_same_v<T, std::string>) expect(value_->is_string(), "a string");
  return value_->get<T>();
}
template bool Json::as<bool>() const;
template int64_t Json::as<int64_t>() const;
template double Json::as<double>() const;
template std::string Json::as<std::string>() const;

std::string Json::dump() const { return exists() ? written(*value_, /*as_ascii=*/false) : "null"; }
std::string Json::quote(const std::string& text) { return written(text, /*as_ascii=*/false); }

void Json::expect(bool holds, const std::string& kind) const {
  if (!holds) fail("must be " + kind + ", but is " + shortened(*value_));
}

void Json::fail(const std::string& cause) const {
  throw eagre::Error(document_->source + ": " + (path_.empty() ? "it" : path_) + " " + cause);
}

void Json::refuse(const std::string& advice) const {
  fail("is " + (exists() ? shortened(*value_) : "absent") + ", which is not implemented" +
       (advice.empty() ? "" : "; " + advice));
}

}  // namespace samples
