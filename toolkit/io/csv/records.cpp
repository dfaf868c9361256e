#include "toolkit/io/csv/records.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "toolkit/io/csv/cell.hpp"

namespace eagre::io {

constexpr size_t kBlock = 1U << 14U, kNowhere = std::string::npos;
constexpr std::string_view kByteOrderMark = "\uFEFF";

RecordReader::RecordReader(const InputFile& file, CsvOptions options)
    : options_(std::move(options)), stream_(open_stream(file)) {
  iconv_t converter = iconv_open("UTF-8", options_.encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) file.fail("there is no encoding ", options_.encoding);
  converter_.reset(converter, iconv_close);
  while (line_ < options_.skip_lines && next_line()) continue;
}

bool RecordReader::decode_block() {
  const size_t held = undecoded_.size(), kept = text_.erase(0, std::exchange(next_line_, 0)).size();
  undecoded_.resize(held + kBlock);
  const size_t count = stream_->read_up_to(&undecoded_[held], kBlock);
  size_t left = held + count, room = 4 * left;  // No character takes more in UTF-8.
  text_.resize(kept + room);
  char *from = undecoded_.data(), *to = &text_[kept];
  const bool fails = iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX;
  const bool is_invalid = fails && (errno == EILSEQ || count == 0);  // A block may end within a character.
  text_.resize(text_.size() - room);
  undecoded_ = std::string(from, left);
  const size_t zero = text_.find('\0', kept);
  if (!is_invalid && zero == kNowhere) return count > 0;
  stream_->fail("line ", line_ + 1 + std::ranges::count(text_.substr(0, zero), '\n'),
                zero != kNowhere ? " holds a zero byte, so it" : "", " is not ", options_.encoding,
                R"( text; set the encoding option, such as "CP1252", or "UTF-16" for Excel's Unicode text)");
}

bool RecordReader::next_line() {
  size_t length = 0;
  do {  // What follows a CR must be seen too.
    rest_ = std::string_view(text_).substr(next_line_);
    while (length < rest_.size() && rest_[length] != '\n' && rest_[length] != '\r') ++length;
  } while (length + 1 >= rest_.size() && decode_block());
  rest_ = std::string_view(text_).substr(next_line_);
  if (rest_.empty()) return false;
  next_line_ += std::min(rest_.size(), length + (rest_.substr(length).starts_with("\r\n") ? 2 : 1));
  rest_ = rest_.substr(0, length);
  if (++line_ == 1 && rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  return true;
}

// The strings of the previous record are reused, so that a row costs no allocation.
bool RecordReader::next(Record& record) {
  if (!next_line()) return false;
  record = {line_, 0, std::move(record.cells), 0, {}, rest_.starts_with('"'), rest_.starts_with("# ")};
  for (size_t count = 1;; ++count, rest_.remove_prefix(1)) {
    if (count > record.cells.size()) record.cells.emplace_back();
    if (const auto fault = read_cell(record.cells[count - 1]); !fault.empty() && record.fault.empty())
      record.fault =
          core::text("line ", record.line, ", column ", count, ": ", fault, "; see the quotes option");
    if (!record.cells[count - 1].empty()) record.width = count;
    if (!rest_.empty()) continue;
    record.cells.resize(count);
    record.last_line = line_;
    return true;
  }
}

// Returns what is wrong with the cell, if anything. Many programs that write tabs never quote, so between
// tabs a quote may be part of the text.
std::string_view RecordReader::read_cell(std::string& cell) {
  if (options_.separator == ' ') rest_ = trimmed(rest_);
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  const std::string_view start = rest_;
  const int64_t first_line = line_;
  const bool may_be_text = options_.separator == '\t' && !options_.quotes;
  if (rest_.starts_with('"') && options_.quotes != false) {
    cell.clear();
    do {  // Two quotes stand for one.
      rest_.remove_prefix(1);
      for (; rest_.find('"') == kNowhere; cell += '\n') {
        cell += std::exchange(rest_, {});
        if (!next_line()) return "a quote is never closed";
      }
      cell += rest_.substr(0, rest_.find('"') + 1);
      rest_.remove_prefix(rest_.find('"') + 1);
    } while (rest_.starts_with('"'));
    cell = trimmed(cell.substr(0, cell.size() - 1));
    if (may_be_text && line_ > first_line && cell.find('\t') != kNowhere) return "a quote encloses rows";
    if (trimmed(take_up_to_cell_end()).empty()) return {};
    if (!may_be_text || line_ > first_line) return "text follows a closing quote";
    rest_ = start;
  }
  cell = trimmed(take_up_to_cell_end());
  return {};
}

std::string_view RecordReader::take_up_to_cell_end() {
  const char separator = options_.separator.value_or(kNoSeparator);
  const size_t end = separator == ' ' ? rest_.find_first_of(" \t") : rest_.find(separator);
  return std::exchange(rest_, rest_.substr(std::min(end, rest_.size()))).substr(0, end);
}

}  // namespace eagre::io
