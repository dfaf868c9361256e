// The JSON values that cases are written in.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace conformance {

/// A case that the runner cannot read or has no binding for. It never counts as an expected error.
class BadCase : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A JSON value. Asking for the contents of another kind throws `BadCase`.
class Value {
 public:
  enum class Kind : uint8_t { Null, Bool, Integer, Real, Text, List, Object };

  static Value parse(std::string_view json);

  bool is(Kind kind) const { return kind_ == kind; }

  bool flag() const;
  int64_t integer() const;
  /// Any number, or one of the texts "nan", "inf" and "-inf".
  double real() const;
  const std::string& text() const;
  const std::vector<Value>& items() const;
  std::vector<int64_t> integers() const;

  /// An object's member names.
  const std::vector<std::string>& keys() const;
  bool has(std::string_view key) const;
  const Value& operator[](std::string_view key) const;

 private:
  friend struct ValueBuilder;

  void require(Kind kind) const;

  Kind kind_ = Kind::Null;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Value> items_;
};

}  // namespace conformance
