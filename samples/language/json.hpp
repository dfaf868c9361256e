// Reading JSON that others have written, so that every fault names its file and its key.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace samples {

/// A value within a document, or the place of one that is absent or null.
class Json {
 public:
  /// Messages call the text `source`.
  static Json parse(const std::string& text, std::string source);
  static Json read(const std::string& path);
  static Json read_if_present(const std::string& path);

  bool exists() const;
  bool is_text() const;
  bool is_list() const;

  Json operator[](const std::string& key) const;
  Json at(size_t index) const;
  /// That of a list, or zero if there is none.
  size_t size() const;
  /// Calls `visit` on each item of a list, or with the key too on each member of an object.
  void for_each(const std::function<void(const Json&)>& visit) const;
  void for_each_member(const std::function<void(const std::string&, const Json&)>& visit) const;

  /// The value as `bool`, `int64_t`, `double` or `std::string`.
  template <class T>
  T as() const;
  template <class T>
  T as(const T& fallback) const {
    return exists() ? as<T>() : fallback;
  }
  std::string text(const std::string& fallback) const { return as(fallback); }
  /// The value as compact JSON with sorted keys.
  std::string dump() const;
  /// `text` as a JSON string.
  static std::string quote(const std::string& text);

  [[noreturn]] void fail(const std::string& cause) const;
  /// Fails because the value asks for something that is not implemented.
  [[noreturn]] void refuse(const std::string& advice = {}) const;
  /// Refuses any value but the one that is implemented.
  template <class T>
  void allow_only(const T& value) const {
    if (as(value) != value) refuse();
  }
  /// Whether `[]` has found this value.
  bool was_read() const;

 private:
  struct Document;

  Json(std::shared_ptr<Document> document, const nlohmann::json* value, std::string path)
      : document_(std::move(document)), value_(value), path_(std::move(path)) {}

  void expect(bool holds, const std::string& kind) const;
  Json member(const std::string& key, const nlohmann::json* value) const;

  std::shared_ptr<Document> document_;
  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace samples
