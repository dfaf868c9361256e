#include "toolkit/io/npy_header.hpp"

#include <algorithm>
#include <charconv>

#include "toolkit/io/byte_order.hpp"

namespace eagre::io {
namespace {

using Kind = ElementType::Kind;

// NumPy's letter for each `Kind`, in order.
constexpr std::string_view kKindLetters = "buifc";
// NumPy's own limit.
constexpr uint64_t kMaxHeaderBytes = 10'000;
constexpr size_t kAlignment = 64;

// Parses text such as `{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }`.
class DictionaryParser {
 public:
  DictionaryParser(const ByteStream& stream, std::string_view text)
      : stream_(stream), text_(text), rest_(text) {}

  NpyHeader parse() {
    std::optional<ElementType> type;
    std::optional<bool> is_column_major;
    std::optional<std::vector<int64_t>> sizes;
    parse_list("{", "}", [&] {
      const std::string_view key = parse_string();
      expect(":");
      if (key == "descr") {
        type = parse_type();
      } else if (key == "fortran_order") {
        is_column_major = parse_bool();
      } else if (key == "shape") {
        parse_list("(", ")", [&, &list = sizes.emplace()] { list.push_back(parse_size()); });
      } else {
        fail();
      }
    });
    skip_spaces();
    if (!type || !is_column_major || !sizes || !rest_.empty()) fail();
    return {*type, *is_column_major, *sizes};
  }

 private:
  [[noreturn]] void fail() const { stream_.fail("its header is damaged: ", quote(text_)); }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  template <class ParseItem>
  void parse_list(std::string_view open, std::string_view close, const ParseItem& parse_item) {
    expect(open);
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view parse_string() {
    const std::string_view mark = accept("'") ? "'" : "\"";
    if (mark != "'") expect(mark);
    const size_t length = rest_.find(mark);
    if (length == std::string_view::npos) fail();
    return std::exchange(rest_, rest_.substr(length + 1)).substr(0, length);
  }

  bool parse_bool() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  int64_t parse_size() {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc()) fail();
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");  // Python 2 marks long integers so.
    return size;
  }

  ElementType parse_type() {
    if (accept("["))
      stream_.unsupported("it holds a structured array; save each field as an array of its own");
    const std::string_view name = parse_string();
    const std::string_view code = name.substr(std::min(name.find_first_not_of("<>|="), name.size()));
    if (code.starts_with('O'))
      stream_.unsupported("it holds pickled Python objects; save an array of numbers instead");
    for (const std::string_view known :
         {"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"}) {
      if (code == known)
        return {static_cast<Kind>(kKindLetters.find(code[0])),
                static_cast<uint8_t>(std::stoi(std::string(code.substr(1)))), name[0] == '>'};
    }
    stream_.unsupported("it has the dtype ", quote(name),
                        "; only bools, integers, floats of up to 64 bits and pairs of those are read");
  }

  const ByteStream& stream_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(ByteStream& stream) {
  const std::string signature = stream.read(kNpySignature.size());
  if (signature.starts_with("PK")) stream.fail("it is a ZIP archive; use read_npz for an .npz file");
  if (signature != kNpySignature) stream.fail("it is not an .npy file, which begins with \\x93NUMPY");
  const auto version = static_cast<uint8_t>(stream.read(2)[0]);
  if (version < 1 || version > 3)
    stream.fail("it has format version ", version, "; versions 1 to 3 are read");
  const uint64_t length = from_little_endian(stream.read(version == 1 ? 2 : 4));
  if (length > kMaxHeaderBytes)
    stream.unsupported("its header has ", length, " bytes; the limit is ", kMaxHeaderBytes);
  const std::string text = stream.read(length);
  return DictionaryParser(stream, text).parse();
}

std::string encode_npy_header(const Tensor& tensor) {
  const ElementType type = ElementType::of(tensor.dtype());
  std::string text = core::text("{'descr': '", type.size == 1 ? "|" : "<",
                                kKindLetters.substr(static_cast<size_t>(type.kind), 1), type.size,
                                "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : tensor.sizes()) text += core::text(size, ",");
  text += ")}";
  const std::string start = core::text(kNpySignature, to_little_endian(1, 2));
  text.append(-(start.size() + 2 + text.size() + 1) % kAlignment, ' ');
  return core::text(start, to_little_endian(text.size() + 1, 2), text, "\n");
}

}  // namespace eagre::io
