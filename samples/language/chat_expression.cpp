#include "language/chat_expression.hpp"

#include <algorithm>

#include "eagre/error.hpp"
#include "language/pattern.hpp"

namespace samples {
namespace {

using Value = nlohmann::json;

Value undefined() { return Value::value_t::discarded; }

std::string trimmed(const std::string& text) {
  static const Pattern margins(R"(\A[\s\x1C-\x1F]+|(?<![\s\x1C-\x1F])[\s\x1C-\x1F]+\z)");
  std::string rest;
  margins.split(text, [&](std::string_view piece, bool is_margin) { rest += is_margin ? "" : piece; });
  return rest;
}

Value item_of(const Value& whole, const Value& key) {
  if (whole.is_string() && key.is_number()) refuse_in_template("an index into a string");
  if (whole.is_object() && key.is_string()) return whole.value(key.get<std::string>(), undefined());
  if (!whole.is_array() || !key.is_number()) return undefined();
  const int64_t size = std::ssize(whole), index = key.get<int64_t>() + (key < 0 ? size : 0);
  return index >= 0 && index < size ? whole[index] : undefined();
}

Value slice_of(const Value& list, int64_t start, int64_t end) {
  if (!list.is_array()) refuse_in_template("a slice of something other than a list");
  const int64_t size = std::ssize(list);
  const auto place = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  return Value::array_t(list.begin() + place(start), list.begin() + std::max(place(start), place(end)));
}

bool holds(const Value& whole, const Value& part) {
  if (whole.is_string()) return text_of(whole).find(part.get<std::string>()) != std::string::npos;
  if (whole.is_object()) return whole.contains(part.get<std::string>());
  return whole.is_array() && std::find(whole.begin(), whole.end(), part) != whole.end();
}

Value filtered(const Value& value, const std::string& filter) {
  if (filter == "trim") return trimmed(text_of(value));
  if (filter == "string") return text_of(value);
  if (filter == "length" && value.is_structured()) return std::ssize(value);
  refuse_in_template("the filter " + filter);
}

bool passes(const Value& value, const std::string& test) {
  if (test == "defined" || test == "undefined") return value.is_discarded() == (test == "undefined");
  if (test == "true" || test == "false") return value == (test == "true");
  if (test == "none") return value.is_null();
  if (test == "string") return value.is_string();
  refuse_in_template("the test " + test);
}

// Each method reads what binds more tightly than the one before it. Nothing has an effect, so both sides of
// a condition can be evaluated.
class Parser {
 public:
  Parser(std::span<const std::string> words, const Value& variables) : words_(words), variables_(variables) {}

  Value whole() {
    Value value = choice();
    if (!words_.empty()) refuse_in_template(words_[0]);
    return value;
  }

 private:
  bool sees(std::string_view word) const { return !words_.empty() && words_[0] == word; }
  bool takes(std::string_view word) { return sees(word) && !next().empty(); }
  void expect(std::string_view word) {
    if (!takes(word)) refuse_in_template(next());
  }
  const std::string& next() {
    if (words_.empty()) throw eagre::Error("an expression is cut short");
    return std::exchange(words_, words_.subspan(1))[0];
  }

  Value choice() {
    Value first = either();
    if (!takes("if")) return first;
    const bool is_first = is_true(either());
    Value second = takes("else") ? choice() : undefined();
    return is_first ? first : second;
  }

  Value either() {
    Value left = both();
    if (!takes("or")) return left;
    Value right = either();
    return is_true(left) ? left : right;
  }

  Value both() {
    Value left = negation();
    if (!takes("and")) return left;
    Value right = both();
    return is_true(left) ? right : left;
  }

  Value negation() { return takes("not") ? Value(!is_true(negation())) : comparison(); }

  Value comparison() {
    Value left = sum();
    if (takes("==")) return left == sum();
    if (takes("!=")) return !(left == sum());  // An undefined value is neither equal nor unequal to JSON.
    if (takes("<")) return left < sum();
    if (takes(">")) return left > sum();
    if (takes("<=")) return left <= sum();
    if (takes(">=")) return left >= sum();
    if (takes("in")) return holds(sum(), left);
    if (!takes("not")) return left;
    expect("in");
    return !holds(sum(), left);
  }

  Value sum() {
    for (Value total = remainder();;) {
      if (takes("~")) {
        total = text_of(total) + text_of(remainder());
      } else if (takes("-")) {
        total = total.get<int64_t>() - remainder().get<int64_t>();
      } else if (!takes("+")) {
        return total;
      } else if (total.is_number()) {
        total = total.get<int64_t>() + remainder().get<int64_t>();
      } else {
        total = total.get<std::string>() + remainder().get<std::string>();
      }
    }
  }

  Value remainder() {
    Value left = tested();
    if (!takes("%")) return left;
    const auto divisor = tested().get<int64_t>();
    if (divisor <= 0) refuse_in_template("a divisor that is not positive");
    return (left.get<int64_t>() % divisor + divisor) % divisor;
  }

  Value tested() {
    Value value = takes("-") ? Value(-selection().get<int64_t>()) : selection();
    while (takes("|")) value = filtered(value, next());
    if (!takes("is")) return value;
    const bool is_negated = takes("not");
    return passes(value, next()) != is_negated;
  }

  Value selection() {
    for (Value value = atom();;) {
      if (takes(".")) {
        const std::string& name = next();
        if (!takes("(")) {
          value = item_of(value, name);
        } else if (name == "strip" && takes(")")) {
          value = trimmed(value.get<std::string>());
        } else {
          refuse_in_template("the method " + name);
        }
      } else if (takes("[")) {
        const Value first = sees(":") ? Value(0) : choice();
        value = takes(":") ? slice_of(value, first, sees("]") ? INT64_MAX : choice().get<int64_t>())
                           : item_of(value, first);
        expect("]");
      } else {
        return value;
      }
    }
  }

  Value atom() {
    const std::string& word = next();
    if (word[0] == '\'') return word.substr(1);
    if (word[0] >= '0' && word[0] <= '9') return Value::parse(word);
    if (word == "true" || word == "True") return true;
    if (word == "false" || word == "False") return false;
    if (word == "none" || word == "None") return nullptr;
    if (word == "raise_exception") throw eagre::Error("it rejects the conversation: " + text_of(atom()));
    if (word == "(") {
      Value inner = choice();
      expect(")");
      return inner;
    }
    if (word == "[") {
      Value list = Value::array();
      for (; !takes("]"); takes(",")) list.push_back(choice());
      return list;
    }
    if (sees("(")) refuse_in_template("the function " + word);
    if (!std::isalpha(static_cast<uint8_t>(word[0])) && word[0] != '_') refuse_in_template(word);
    return variables_.value(word, undefined());
  }

  std::span<const std::string> words_;
  const Value& variables_;
};

}  // namespace

Value evaluate(std::span<const std::string> words, const Value& variables) {
  return Parser(words, variables).whole();
}

bool is_true(const Value& value) {
  if (value.is_boolean()) return value;
  if (value.is_number()) return value != 0;
  return value.is_string() ? !text_of(value).empty() : value.is_structured() && !value.empty();
}

std::string text_of(const Value& value) {
  if (value.is_string()) return value;
  if (value.is_number()) return value.dump();
  if (value.is_discarded()) return {};
  refuse_in_template(value.dump() + " as text");
}

void refuse_in_template(const std::string& what) {
  throw eagre::Error("it uses " + what + ", which is not implemented; write the conversations as text rows");
}

}  // namespace samples
