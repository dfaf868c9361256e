#include "conformance/value.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

namespace conformance {

struct ValueBuilder {
  static Value build(const nlohmann::json& json) {
    Value value;
    if (json.is_boolean()) {
      value.kind_ = Value::Kind::Bool;
      value.integer_ = json.get<bool>() ? 1 : 0;
    } else if (json.is_number_integer()) {
      value.kind_ = Value::Kind::Integer;
      value.integer_ = json.get<int64_t>();
    } else if (json.is_number_float()) {
      value.kind_ = Value::Kind::Real;
      value.real_ = json.get<double>();
    } else if (json.is_string()) {
      value.kind_ = Value::Kind::Text;
      value.text_ = json.get<std::string>();
    } else if (json.is_structured()) {
      value.kind_ = json.is_object() ? Value::Kind::Object : Value::Kind::List;
      value.items_.reserve(json.size());
      for (auto item = json.begin(); item != json.end(); ++item) {
        if (json.is_object()) value.keys_.push_back(item.key());
        value.items_.push_back(build(*item));
      }
    }
    return value;
  }
};

Value Value::parse(std::string_view json) {
  try {
    return ValueBuilder::build(nlohmann::json::parse(json));
  } catch (const nlohmann::json::exception& error) {
    throw BadCase(error.what());
  }
}

void Value::require(Kind kind) const {
  constexpr std::array kNames = {"null",     "a bool", "an integer", "a float",
                                 "a string", "a list", "an object"};
  if (is(kind)) return;
  throw BadCase(std::string("expected ") + kNames.at(static_cast<size_t>(kind)) + ", got " +
                kNames.at(static_cast<size_t>(kind_)));
}

bool Value::flag() const {
  require(Kind::Bool);
  return integer_ != 0;
}

int64_t Value::integer() const {
  require(Kind::Integer);
  return integer_;
}

double Value::real() const {
  if (is(Kind::Integer)) return static_cast<double>(integer_);
  if (text_ == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text_ == "inf") return std::numeric_limits<double>::infinity();
  if (text_ == "-inf") return -std::numeric_limits<double>::infinity();
  require(Kind::Real);
  return real_;
}

const std::string& Value::text() const {
  require(Kind::Text);
  return text_;
}

const std::vector<Value>& Value::items() const {
  require(Kind::List);
  return items_;
}

std::vector<int64_t> Value::integers() const {
  std::vector<int64_t> numbers;
  for (const Value& item : items()) numbers.push_back(item.integer());
  return numbers;
}

const std::vector<std::string>& Value::keys() const {
  require(Kind::Object);
  return keys_;
}

bool Value::has(std::string_view key) const { return std::ranges::count(keys(), key) != 0; }

const Value& Value::operator[](std::string_view key) const {
  const auto found = std::ranges::find(keys(), key);
  if (found == keys_.end()) throw BadCase("no field \"" + std::string(key) + "\"");
  return items_[found - keys_.begin()];
}

}  // namespace conformance
