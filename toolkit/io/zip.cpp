#include "toolkit/io/zip.hpp"

#include <algorithm>
#include <utility>

#include "toolkit/io/byte_order.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kMemberHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr uint64_t kMemberHeaderBytes = 30;
constexpr uint64_t kEndBytes = 22;
constexpr uint64_t kEnd64Bytes = 56;
constexpr uint64_t kEnd64LocatorBytes = 20;
constexpr uint64_t kMaxCommentBytes = 0xFFFF;

// In a 32-bit field, it says that the value is in the ZIP64 extra field.
constexpr uint64_t kSeeExtra = 0xFFFFFFFF;
constexpr uint64_t kZip64Extra = 1;
constexpr uint64_t kZip64Version = 45;
constexpr uint64_t kEncryptedFlag = 1;
constexpr uint64_t kUtf8Flag = 0x800;
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;
// 1 January 1980, the earliest that ZIP has. A fixed date makes equal tensors give equal files.
constexpr uint64_t kDate = 0x21;

// Takes little-endian fields from the front of a record.
class FieldReader {
 public:
  FieldReader(const InputFile& file, std::string_view bytes) : file_(file), bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }
  std::string_view take(uint64_t count) {
    if (count > bytes_.size()) fail();
    return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
  }
  uint64_t number(size_t width) { return from_little_endian(take(width)); }
  void expect(std::string_view signature) {
    if (take(signature.size()) != signature) fail();
  }

 private:
  [[noreturn]] void fail() const { file_.fail("its ZIP directory is damaged"); }

  const InputFile& file_;
  std::string_view bytes_;
};

struct Field {
  uint64_t value;
  size_t width;
};

std::string encode(std::initializer_list<Field> fields) {
  std::string bytes;
  for (const Field& field : fields) bytes += to_little_endian(field.value, field.width);
  return bytes;
}

struct Directory {
  uint64_t count, size, offset;
};

Directory find_directory(const InputFile& file) {
  const uint64_t tail_size = std::min(file.size(), kEnd64LocatorBytes + kEndBytes + kMaxCommentBytes);
  const std::string tail = file.read(file.size() - tail_size, tail_size);
  const size_t end = tail_size < kEndBytes ? std::string::npos : tail.rfind(kEnd, tail_size - kEndBytes);
  if (end == std::string::npos)
    file.fail(file.starts_with("PK") ? "the file is cut short: its ZIP directory is missing"
                                     : "it is not a ZIP archive, as an .npz file is");
  const std::string_view view = tail;
  if (end < kEnd64LocatorBytes || !view.substr(end - kEnd64LocatorBytes).starts_with(kEnd64Locator)) {
    FieldReader fields(file, view.substr(end));
    fields.take(10);  // The signature, and fields for archives on several disks.
    return {fields.number(2), fields.number(4), fields.number(4)};
  }
  const std::string record = file.read(from_little_endian(view.substr(end - 12, 8)), kEnd64Bytes);
  FieldReader fields(file, record);
  fields.expect(kEnd64);
  fields.take(28);  // The record's size, versions, and fields for archives on several disks.
  return {fields.number(8), fields.number(8), fields.number(8)};
}

// Replaces each of `values` that did not fit its field.
void read_extras(FieldReader extras, const InputFile& file, std::initializer_list<uint64_t*> values) {
  while (!extras.empty()) {
    const uint64_t kind = extras.number(2);
    FieldReader fields(file, extras.take(extras.number(2)));
    for (uint64_t* value : values) {
      if (kind == kZip64Extra && *value == kSeeExtra) *value = fields.number(8);
    }
  }
}

// A member's own header may have other extra fields than its directory entry, so only it says where data
// begins.
uint64_t data_offset(const InputFile& file, uint64_t header_offset, std::string_view name) {
  const std::string header = file.read(header_offset, kMemberHeaderBytes + name.size());
  FieldReader fields(file, header);
  fields.expect(kMemberHeader);
  fields.take(22);  // What the directory says too.
  const uint64_t name_size = fields.number(2);
  const uint64_t extra_size = fields.number(2);
  fields.expect(name);
  return header_offset + kMemberHeaderBytes + name_size + extra_size;
}

ZipMember read_entry(const InputFile& file, FieldReader& fields) {
  fields.expect(kDirectoryEntry);
  fields.take(4);  // Versions.
  const uint64_t flags = fields.number(2);
  const uint64_t method = fields.number(2);
  fields.take(4);  // Time and date.
  const auto checksum = static_cast<uint32_t>(fields.number(4));
  uint64_t stored_size = fields.number(4);
  uint64_t size = fields.number(4);
  const uint64_t name_size = fields.number(2);
  const uint64_t extra_size = fields.number(2);
  const uint64_t comment_size = fields.number(2);
  fields.take(8);  // The disk, and the file's attributes.
  uint64_t header_offset = fields.number(4);
  const std::string name(fields.take(name_size));
  read_extras({file, fields.take(extra_size)}, file, {&size, &stored_size, &header_offset});
  fields.take(comment_size);
  if ((flags & kEncryptedFlag) != 0) file.fail("member ", quote(name), " is encrypted");
  if (method != kStored && method != kDeflated)
    file.fail("member ", quote(name), " uses compression method ", method,
              "; only stored and deflated are read");
  return {name, data_offset(file, header_offset, name), stored_size,
          method == kStored ? Compression::None : Compression::Deflate, checksum};
}

}  // namespace

std::vector<ZipMember> list_zip(const InputFile& file) {
  const Directory directory = find_directory(file);
  const std::string entries = file.read(directory.offset, directory.size);
  std::vector<ZipMember> members;
  uint64_t unclaimed = file.size();
  for (FieldReader fields(file, entries); !fields.empty();) {
    members.push_back(read_entry(file, fields));
    if (__builtin_sub_overflow(unclaimed, members.back().stored_size, &unclaimed))
      file.fail("its members are larger than the file, so it is damaged");
  }
  if (members.size() != directory.count)
    file.fail("its ZIP directory lists ", members.size(), " members instead of ", directory.count);
  return members;
}

void ZipWriter::add(std::string_view name, std::initializer_list<std::string_view> parts) {
  uLong checksum = 0;
  uint64_t size = 0;
  for (const std::string_view part : parts) {
    if (!part.empty()) checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(part.data()), part.size());
    size += part.size();
  }
  const std::string description = encode({{kZip64Version, 2},
                                          {kUtf8Flag, 2},
                                          {kStored, 2},
                                          {0, 2},
                                          {kDate, 2},
                                          {checksum, 4},
                                          {kSeeExtra, 4},
                                          {kSeeExtra, 4},
                                          {name.size(), 2}});
  const std::string extra = encode({{kZip64Extra, 2}, {16, 2}, {size, 8}, {size, 8}});
  const std::string listed_extra =
      encode({{kZip64Extra, 2}, {24, 2}, {size, 8}, {size, 8}, {output_.size(), 8}});
  // The zeros stand for the length of a comment, the disk, and the file's attributes.
  directory_ +=
      core::text(kDirectoryEntry, encode({{kZip64Version, 2}}), description,
                 encode({{listed_extra.size(), 2}, {0, 2}, {0, 8}, {kSeeExtra, 4}}), name, listed_extra);
  ++count_;
  output_.write(core::text(kMemberHeader, description, encode({{extra.size(), 2}}), name, extra));
  for (const std::string_view part : parts) output_.write(part);
}

// The zeros stand for disk numbers and the length of a comment.
void ZipWriter::finish() {
  const uint64_t offset = output_.size();
  const uint64_t size = directory_.size();
  const uint64_t short_count = std::min<uint64_t>(count_, UINT16_MAX);
  output_.write(core::text(directory_, kEnd64,
                           encode({{kEnd64Bytes - 12, 8},
                                   {kZip64Version, 2},
                                   {kZip64Version, 2},
                                   {0, 8},
                                   {count_, 8},
                                   {count_, 8},
                                   {size, 8},
                                   {offset, 8}}),
                           kEnd64Locator, encode({{0, 4}, {offset + size, 8}, {1, 4}}), kEnd,
                           encode({{0, 4},
                                   {short_count, 2},
                                   {short_count, 2},
                                   {std::min(size, kSeeExtra), 4},
                                   {std::min(offset, kSeeExtra), 4},
                                   {0, 2}})));
}

}  // namespace eagre::io
