// Python's pickle format, read as plain data. A call that a pickle asks for is noted, and never made.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// Values refer to one another, perhaps in a cycle.
struct Pickled {
  enum class Kind : uint8_t {
    None,
    Integer,     ///< Or a bool.
    Text,        ///< Or bytes.
    Name,        ///< Of a function or a class. `text` is "module.name".
    Sequence,    ///< A tuple, list or set.
    Dictionary,  ///< `items` are keys and values in turn.
    Object,      ///< An instance of a class. `items` are the names and values of its attributes in turn.
    Call,        ///< `items` are a `Name` and a `Sequence` of arguments.
    External,    ///< Something stored outside the pickle, which `items[0]` describes.
    Other,       ///< A float, or an integer beyond 64 bits.
  };

  Kind kind = Kind::None;
  int64_t integer = 0;
  std::string text;
  std::vector<const Pickled*> items;
};

/// Reads pickles of protocols 2 to 5, one after another. It owns the values that it returns.
class Unpickler {
 public:
  static constexpr uint64_t kMaxBytes = 100'000'000;
  static constexpr uint64_t kMaxValues = 4'000'000;

  /// A name for which `is_known` is false is an error.
  Unpickler(ByteStream& stream, bool (*is_known)(std::string_view name))
      : stream_(stream), is_known_(is_known) {}

  const Pickled& next();
  /// The number of bytes that the pickles so far have taken.
  uint64_t position() const { return position_; }
  /// The description of every `External` so far.
  const std::vector<const Pickled*>& externals() const { return externals_; }

 private:
  bool read_value(char code);
  void rearrange(char code);

  std::string take(uint64_t count);
  uint64_t take_number(size_t width);
  std::string take_line();

  void count_values(size_t count);
  void push(Pickled* value);
  void make(Pickled value) { push(&values_.emplace_back(std::move(value))); }
  void make_integer(const std::string& bytes);
  void make_name(const std::string& module, const std::string& name);
  void make_call();
  void make_object();
  void set_attributes(const Pickled& attributes);
  Pickled& top();
  std::vector<const Pickled*> pop(size_t count);
  std::vector<const Pickled*> pop_to_mark();
  void extend(Pickled::Kind kind, const std::vector<const Pickled*>& items);
  [[noreturn]] void fail_as_damaged() const;

  ByteStream& stream_;
  bool (*is_known_)(std::string_view);
  std::string buffer_;
  size_t used_ = 0;  // Of `buffer_`.
  uint64_t position_ = 0, value_count_ = 0;
  std::deque<Pickled> values_;
  std::vector<Pickled*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Pickled*> memo_;
  std::vector<const Pickled*> externals_;
};

}  // namespace eagre::io
#pragma GCC visibility pop
