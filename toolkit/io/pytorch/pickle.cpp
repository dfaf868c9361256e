// A pickle is a program for a stack machine. The comments give the names that Python's pickletools has for
// its codes.
#include "toolkit/io/pytorch/pickle.hpp"

#include "toolkit/io/byte_order.hpp"

namespace eagre::io {
namespace {

using Kind = Pickled::Kind;

constexpr uint64_t kReadBlock = 1U << 16U;
constexpr size_t kLongestName = 1000;

}  // namespace

const Pickled& Unpickler::next() {
  memo_.clear();
  for (char code = take(1)[0]; code != '.'; code = take(1)[0]) {  // STOP
    if (!read_value(code)) rearrange(code);
  }
  if (stack_.size() != 1 || !marks_.empty()) fail_as_damaged();
  return *pop(1)[0];
}

// The codes that push a value of their own. Returns false for the others.
bool Unpickler::read_value(char code) {
  const auto make_text = [&](size_t width) { make({.kind = Kind::Text, .text = take(take_number(width))}); };
  const auto make_number = [&](uint64_t number) {
    make({.kind = Kind::Integer, .integer = static_cast<int64_t>(number)});
  };
  switch (code) {
    case 'N': make({}); break;                               // NONE
    case '\x88': make_number(1); break;                      // NEWTRUE
    case '\x89': make_number(0); break;                      // NEWFALSE
    case 'K': make_number(take_number(1)); break;            // BININT1
    case 'M': make_number(take_number(2)); break;            // BININT2
    case 'J': make_integer(take(4)); break;                  // BININT
    case '\x8A': make_integer(take(take_number(1))); break;  // LONG1
    case '\x8B': make_integer(take(take_number(4))); break;  // LONG4
    case 'G':                                                // BINFLOAT
      take(8);
      make({.kind = Kind::Other});
      break;
    case 'U':                          // SHORT_BINSTRING
    case 'C':                          // SHORT_BINBYTES
    case '\x8C': make_text(1); break;  // SHORT_BINUNICODE
    case 'T':                          // BINSTRING
    case 'B':                          // BINBYTES
    case 'X': make_text(4); break;     // BINUNICODE
    case 'c': {                        // GLOBAL
      const std::string module = take_line();
      make_name(module, take_line());
      break;
    }
    case ')':                                            // EMPTY_TUPLE
    case ']':                                            // EMPTY_LIST
    case '\x8F': make({.kind = Kind::Sequence}); break;  // EMPTY_SET
    case '}': make({.kind = Kind::Dictionary}); break;   // EMPTY_DICT
    default: return false;
  }
  return true;
}

// The codes that work on the stack and the memo.
void Unpickler::rearrange(char code) {
  const auto remember = [&](uint64_t key) {
    count_values(1);
    memo_[key] = &top();
  };
  const auto recall = [&](uint64_t key) {
    if (!memo_.contains(key)) fail_as_damaged();
    push(memo_[key]);
  };
  switch (code) {
    case '\x80': take(1); break;  // PROTO
    case '\x95': take(8); break;  // FRAME
    case '(':                     // MARK
      count_values(1);
      return marks_.push_back(stack_.size());
    case 'q': return remember(take_number(1));                                // BINPUT
    case 'r': return remember(take_number(4));                                // LONG_BINPUT
    case '\x94': return remember(memo_.size());                               // MEMOIZE
    case 'h': return recall(take_number(1));                                  // BINGET
    case 'j': return recall(take_number(4));                                  // LONG_BINGET
    case '\x91':                                                              // FROZENSET
    case 't': return make({.kind = Kind::Sequence, .items = pop_to_mark()});  // TUPLE
    case '\x85': return make({.kind = Kind::Sequence, .items = pop(1)});      // TUPLE1
    case '\x86': return make({.kind = Kind::Sequence, .items = pop(2)});      // TUPLE2
    case '\x87': return make({.kind = Kind::Sequence, .items = pop(3)});      // TUPLE3
    case 'a': return extend(Kind::Sequence, pop(1));                          // APPEND
    case '\x90':                                                              // ADDITEMS
    case 'e': return extend(Kind::Sequence, pop_to_mark());                   // APPENDS
    case 's': return extend(Kind::Dictionary, pop(2));                        // SETITEM
    case 'u': return extend(Kind::Dictionary, pop_to_mark());                 // SETITEMS
    case 'R': return make_call();                                             // REDUCE
    case '\x81': return make_object();                                        // NEWOBJ
    case 'b': return set_attributes(*pop(1)[0]);                              // BUILD
    case 'Q':                                                                 // BINPERSID
      externals_.push_back(&top());
      return make({.kind = Kind::External, .items = pop(1)});
    case '\x93': {  // STACK_GLOBAL
      const std::vector<const Pickled*> parts = pop(2);
      return make_name(parts[0]->text, parts[1]->text);
    }
    default: fail_as_damaged();
  }
}

std::string Unpickler::take(uint64_t count) {
  if (count > kMaxBytes - position_) stream_.fail("its pickle exceeds the limit of 100 MB");
  if (const size_t held = buffer_.size() - used_; count > held) {
    stream_.require(count - held);
    buffer_.erase(0, used_);
    used_ = 0;
    buffer_.resize(count + kReadBlock);
    buffer_.resize(held + stream_.read_up_to(&buffer_[held], buffer_.size() - held));
    if (count > buffer_.size()) stream_.fail("its pickle is cut short");
  }
  position_ += count;
  used_ += count;
  return buffer_.substr(used_ - count, count);
}

uint64_t Unpickler::take_number(size_t width) { return from_little_endian(take(width)); }

std::string Unpickler::take_line() {
  std::string line;
  for (char letter = take(1)[0]; letter != '\n'; letter = take(1)[0]) {
    if (line.size() == kLongestName) fail_as_damaged();
    line += letter;
  }
  return line;
}

void Unpickler::count_values(size_t count) {
  value_count_ += count;
  if (value_count_ > kMaxValues) stream_.fail("its pickle exceeds the limit of ", kMaxValues, " values");
}

void Unpickler::push(Pickled* value) {
  count_values(1);
  stack_.push_back(value);
}

// The bytes are in two's complement, with the lowest first.
void Unpickler::make_integer(const std::string& bytes) {
  if (bytes.size() > sizeof(int64_t)) return make({.kind = Kind::Other});
  const bool is_negative = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0;
  const std::string padding(sizeof(int64_t) - bytes.size(), is_negative ? '\xFF' : '\0');
  make({.kind = Kind::Integer, .integer = static_cast<int64_t>(from_little_endian(bytes + padding))});
}

void Unpickler::make_name(const std::string& module, const std::string& name) {
  std::string whole = core::text(module, ".", name);
  if (!is_known_(whole)) {
    stream_.fail("it needs the Python name ", quote(whole),
                 ", and only tensors, numbers, text, lists and dictionaries are read; save just those, as in "
                 "torch.save(model.state_dict(), path)");
  }
  make({.kind = Kind::Name, .text = std::move(whole)});
}

void Unpickler::make_call() {
  std::vector<const Pickled*> parts = pop(2);
  if (parts[0]->kind != Kind::Name || parts[1]->kind != Kind::Sequence) fail_as_damaged();
  if (parts[0]->text != "collections.OrderedDict")
    return make({.kind = Kind::Call, .items = std::move(parts)});
  make({.kind = Kind::Dictionary});
  if (parts[1]->items.empty()) return;
  // Python 2 passes a list of pairs, where Python 3 sets the items afterwards.
  for (const Pickled* pair : parts[1]->items[0]->items) {
    if (pair->items.size() != 2) fail_as_damaged();
    count_values(2);
    extend(Kind::Dictionary, pair->items);
  }
}

void Unpickler::make_object() {
  const std::vector<const Pickled*> parts = pop(2);
  if (parts[0]->kind != Kind::Name || parts[1]->kind != Kind::Sequence) fail_as_damaged();
  make({.kind = Kind::Object});
}

// Those of a dictionary are only the notes of a state dict.
void Unpickler::set_attributes(const Pickled& attributes) {
  if (top().kind != Kind::Object) return extend(Kind::Dictionary, {});
  if (attributes.kind != Kind::Dictionary) return;
  count_values(attributes.items.size());
  top().items = attributes.items;
}

Pickled& Unpickler::top() {
  if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) fail_as_damaged();
  return *stack_.back();
}

std::vector<const Pickled*> Unpickler::pop(size_t count) {
  if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back())) fail_as_damaged();
  std::vector<const Pickled*> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return popped;
}

std::vector<const Pickled*> Unpickler::pop_to_mark() {
  if (marks_.empty()) fail_as_damaged();
  const size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return pop(count);
}

void Unpickler::extend(Kind kind, const std::vector<const Pickled*>& items) {
  Pickled& container = top();
  if (container.kind != kind || (kind == Kind::Dictionary && items.size() % 2 != 0)) fail_as_damaged();
  container.items.insert(container.items.end(), items.begin(), items.end());
}

void Unpickler::fail_as_damaged() const {
  stream_.fail("its pickle is damaged, or holds more than plain data, at byte ", position_);
}

}  // namespace eagre::io
