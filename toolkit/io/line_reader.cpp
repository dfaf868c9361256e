#include "toolkit/io/line_reader.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "eagre/io/text.hpp"

namespace eagre::io {

constexpr size_t kBlock = 1U << 14U, kNowhere = std::string::npos;
constexpr std::string_view kByteOrderMark = "\uFEFF";

LineReader::LineReader(const InputFile& file, std::string encoding)
    : encoding_(std::move(encoding)), stream_(open_stream(file)) {
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) file.fail("there is no encoding ", encoding_);
  converter_.reset(converter, iconv_close);
}

bool LineReader::decode_block() {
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
  stream_->fail("line ", number_ + 1 + std::ranges::count(text_.substr(0, zero), '\n'),
                zero != kNowhere ? " holds a zero byte, so it" : "", " is not ", encoding_,
                R"( text; set the encoding option, such as "CP1252", or "UTF-16" for Excel's Unicode text)");
}

bool LineReader::next(std::string_view& line) {
  size_t length = 0;
  do {  // What follows a CR must be seen too.
    line = std::string_view(text_).substr(next_line_);
    while (length < line.size() && line[length] != '\n' && line[length] != '\r') ++length;
  } while (length + 1 >= line.size() && decode_block());
  line = std::string_view(text_).substr(next_line_);
  if (line.empty()) return false;
  next_line_ += std::min(line.size(), length + (line.substr(length).starts_with("\r\n") ? 2 : 1));
  line = line.substr(0, length);
  if (++number_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return true;
}

std::string read_text(const std::string& path, const TextOptions& options) {
  constexpr std::string_view kOp = "read_text";
  return naming_the_file(kOp, path, [&] {
    const InputFile file(kOp, path);
    LineReader lines(file, options.encoding);
    std::string text;
    for (std::string_view line; lines.next(line);) text.append(line).push_back('\n');
    return text;
  });
}

}  // namespace eagre::io
