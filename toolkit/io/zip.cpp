#include "toolkit/io/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <exception>
#include <set>
#include <utility>

namespace eagre::io {
namespace {

// 1 January 1980, the earliest that ZIP has. A fixed date makes equal tensors give equal files.
constexpr uint16_t kDate = 0x21;
constexpr size_t kMaxNameBytes = 0xFFFF;
// libzip writes 8 KiB at a time, which are gathered to spare system calls.
constexpr size_t kWriteBlock = 1U << 20U;
// PyTorch and NumPy can map a member in place of reading it, and then compute on it where it lies.
constexpr uint64_t kAlignment = 64;
constexpr uint16_t kPaddingField = 0x4246;  // The extra field that PyTorch pads with.

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

// Shows libzip one of Eagre's files, which may be a pipe, and keeps exceptions from passing through it.
class Source {
 public:
  explicit Source(const InputFile& input) : input_(&input) { zip_error_init(&error_); }
  explicit Source(AtomicFile& output) : output_(&output) { zip_error_init(&error_); }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { zip_error_fini(&error_); }

  /// Null if it fails, with the cause in `error()`.
  Archive open() {
    zip_source_t* source = zip_source_function_create(serve_safely, this, &error_);
    if (source == nullptr) throw std::bad_alloc();
    Archive archive(zip_open_from_source(source, input_ != nullptr ? ZIP_RDONLY : ZIP_TRUNCATE, &error_),
                    zip_discard);
    if (!archive) zip_source_free(source);
    return archive;
  }

  zip_error_t* error() { return &error_; }

  /// The cause of a failure that libzip has reported.
  std::string explain(zip_error_t* error) {
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
    return zip_error_strerror(error);
  }

 private:
  static zip_int64_t serve_safely(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& source = *static_cast<Source*>(self);
    try {
      return source.serve(data, size, command);
    } catch (...) {
      source.thrown_ = std::current_exception();
      zip_error_set(&source.error_, ZIP_ER_INTERNAL, 0);
      return -1;
    }
  }

  zip_int64_t serve(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return input_ != nullptr ? ZIP_SOURCE_SUPPORTS_SEEKABLE : ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, size);
      case ZIP_SOURCE_STAT: return describe(*static_cast<zip_stat_t*>(data));
      case ZIP_SOURCE_READ: return read(data, size);
      case ZIP_SOURCE_WRITE: return write({static_cast<const char*>(data), size});
      case ZIP_SOURCE_TELL:
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(position_ + unwritten_.size());
      case ZIP_SOURCE_SEEK:
      case ZIP_SOURCE_SEEK_WRITE: return seek(data, size);
      case ZIP_SOURCE_COMMIT_WRITE: flush(); return 0;
      default: return 0;
    }
  }

  uint64_t length() const { return input_ != nullptr ? input_->size() : output_->size(); }

  zip_int64_t describe(zip_stat_t& status) const {
    zip_stat_init(&status);
    status.size = length();
    status.valid = ZIP_STAT_SIZE;
    return sizeof(status);
  }

  zip_int64_t read(void* destination, uint64_t count) {
    if (input_ == nullptr) return 0;
    count = std::min(count, length() - position_);
    input_->read(position_, destination, count);
    position_ += count;
    return static_cast<zip_int64_t>(count);
  }

  zip_int64_t write(std::string_view bytes) {
    if (unwritten_.append(bytes).size() >= kWriteBlock) flush();
    return std::ssize(bytes);
  }

  void flush() {
    if (unwritten_.empty()) return;
    output_->write_at(position_, unwritten_);
    position_ += unwritten_.size();
    unwritten_.clear();
  }

  zip_int64_t seek(void* arguments, uint64_t size) {
    flush();
    const zip_int64_t position =
        zip_source_seek_compute_offset(position_, length(), arguments, size, &error_);
    if (position < 0) return -1;
    position_ = static_cast<uint64_t>(position);
    return 0;
  }

  const InputFile* input_ = nullptr;
  AtomicFile* output_ = nullptr;
  uint64_t position_ = 0;
  std::string unwritten_;
  zip_error_t error_{};
  std::exception_ptr thrown_;
};

// Moves `position` past the member, and returns the padding in its header that aligns its contents.
uint16_t place(const ZipContents& member, uint64_t& position) {
  constexpr uint64_t kHeader = 30, kFieldHeader = 4, kZip64Field = 20;
  uint64_t size = 0;
  for (const std::string_view part : member.parts) size += part.size();
  position += kHeader + member.name.size() + kFieldHeader + (size > UINT32_MAX ? kZip64Field : 0);
  const auto padding = static_cast<uint16_t>(-position % kAlignment);
  position += padding + size;
  return padding;
}

bool add_member(zip_t* archive, const ZipContents& member, uint16_t padding) {
  static constexpr uint8_t kZeros[kAlignment]{};
  std::vector<zip_buffer_fragment_t> fragments;
  for (const std::string_view part : member.parts) {
    // libzip only reads them.
    if (!part.empty())
      fragments.push_back({reinterpret_cast<uint8_t*>(const_cast<char*>(part.data())), part.size()});
  }
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  if (source == nullptr) return false;
  const zip_int64_t index = zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kDate, 0) == 0 &&
         zip_file_extra_field_set(archive, index, kPaddingField, ZIP_EXTRA_FIELD_NEW, kZeros, padding,
                                  ZIP_FL_LOCAL) == 0;
}

}  // namespace

class ZipArchive::Handle {
 public:
  explicit Handle(const InputFile& file) : source(file), archive(source.open()) {}

  Source source;
  Archive archive;
};

class ZipArchive::Member final : public ByteStream {
 public:
  Member(const InputFile& file, Handle& handle, const zip_stat_t& status)
      : ByteStream(file, std::min(status.size, status.comp_size * kMaxDeflateRatio),
                   "member " + quote(status.name)),
        source_(handle.source),
        is_stored_(status.comp_method == ZIP_CM_STORE),
        has_checksum_(status.crc != 0) {
    if (status.encryption_method != ZIP_EM_NONE) unsupported("it is encrypted");
    if (!is_stored_ && status.comp_method != ZIP_CM_DEFLATE)
      unsupported("it uses compression method ", status.comp_method, "; only stored and deflated are read");
    if (is_stored_ && status.size != status.comp_size) fail("its sizes differ, so the file is damaged");
    member_.reset(zip_fopen_index(handle.archive.get(), status.index, 0));
    if (!member_) fail_with(zip_get_error(handle.archive.get()));
  }

 private:
  uint64_t produce(char* destination, uint64_t count) override {
    uint64_t done = 0;
    while (done < count) {
      const zip_int64_t got = zip_fread(member_.get(), destination + done, count - done);
      if (got == 0) break;
      if (got > 0) {
        done += static_cast<uint64_t>(got);
        continue;
      }
      zip_error_t* error = zip_file_get_error(member_.get());
      if (zip_error_code_zip(error) != ZIP_ER_CRC) fail_with(error);
      if (has_checksum_) fail("its checksum is wrong, so the file is damaged");
      break;  // PyTorch can be told to write zeros for checksums.
    }
    return done;
  }

  void skip(uint64_t count) override {
    if (!is_stored_) return ByteStream::skip(count);
    if (zip_fseek(member_.get(), static_cast<zip_int64_t>(count), SEEK_CUR) != 0)
      fail_with(zip_file_get_error(member_.get()));
  }

  [[noreturn]] void fail_with(zip_error_t* error) const {
    fail("the file is cut short or damaged: ", source_.explain(error));
  }

  Source& source_;
  bool is_stored_, has_checksum_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member_{nullptr, zip_fclose};
};

ZipArchive::ZipArchive(const InputFile& file) : file_(file), handle_(std::make_unique<Handle>(file)) {
  zip_t* archive = handle_->archive.get();
  if (archive == nullptr) {
    const std::string cause = handle_->source.explain(handle_->source.error());
    if (!file.starts_with("PK")) file.fail("it is not a ZIP archive, as an .npz file is");
    file.fail("the file is cut short or damaged: its ZIP directory cannot be read (", cause, ")");
  }
  std::set<std::string_view> seen;
  uint64_t unclaimed = file.size();
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive, index, 0, &status) != 0)
      file.fail("its ZIP directory is damaged: ", handle_->source.explain(zip_get_error(archive)));
    if (__builtin_sub_overflow(unclaimed, status.comp_size, &unclaimed))
      file.fail("its members are larger than the file, so it is damaged");
    if (!seen.insert(status.name).second) file.fail("member ", quote(status.name), " occurs twice");
    names_.emplace_back(status.name);
  }
}

ZipArchive::~ZipArchive() = default;

bool ZipArchive::has(const std::string& name) const {
  return zip_name_locate(handle_->archive.get(), name.c_str(), 0) >= 0;
}

std::unique_ptr<ByteStream> ZipArchive::open(const std::string& name) const {
  zip_stat_t status;
  if (zip_stat(handle_->archive.get(), name.c_str(), 0, &status) != 0)
    file_.fail("it lacks the member ", quote(name), ", so it is damaged");
  return std::make_unique<Member>(file_, *handle_, status);
}

void write_zip(AtomicFile& output, const std::vector<ZipContents>& members) {
  // For no members libzip writes nothing, where readers expect the record that ends an archive.
  if (members.empty()) return output.write("PK\5\6" + std::string(18, '\0'));
  Source source(output);
  Archive archive = source.open();
  if (!archive) output.fail(source.explain(source.error()));
  uint64_t position = 0;
  for (const ZipContents& member : members) {
    if (member.name.size() > kMaxNameBytes || member.name.find('\0') != std::string::npos)
      output.fail("the name " + quote(member.name) + " is too long for a ZIP archive, or holds a zero byte");
    if (!add_member(archive.get(), member, place(member, position)))
      output.fail("member " + quote(member.name) + ": " + source.explain(zip_get_error(archive.get())));
  }
  zip_t* const closing = archive.release();
  if (zip_close(closing) == 0) return;
  archive.reset(closing);
  output.fail(source.explain(zip_get_error(closing)));
}

}  // namespace eagre::io
