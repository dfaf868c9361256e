// scripts/check-tensorboard reads such files with TensorBoard itself.
#include <sys/resource.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"
#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/tensorboard/record_file.hpp"

using namespace eagre;
using io::from_little_endian;
using testing::Numbers;

namespace {

// The bytes of each field. A varint is widened to eight.
using Fields = std::map<uint64_t, std::string>;

std::string take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) throw std::runtime_error("the file is cut short");
  return std::string(std::exchange(bytes, bytes.substr(count)).substr(0, count));
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const uint64_t byte = from_little_endian(take(bytes, 1));
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return value;
  }
}

Fields fields_of(std::string_view bytes) {
  Fields fields;
  while (!bytes.empty()) {
    const uint64_t key = take_varint(bytes), type = key % 8;
    std::string& field = fields[key / 8];
    if (type == 0) field = io::to_little_endian(take_varint(bytes), 8);
    if (type == 1 || type == 5) field = take(bytes, type == 1 ? 8 : 4);
    if (type == 2) field = take(bytes, take_varint(bytes));
  }
  return fields;
}

std::string take_checked(std::string_view& bytes, size_t count) {
  std::string contents = take(bytes, count);
  if (from_little_endian(take(bytes, 4)) != std::rotr(io::crc32c(contents), 15) + 0xA282EAD8U)
    throw std::runtime_error("a checksum is wrong");
  return contents;
}

std::vector<Fields> events_of(const io::SummaryWriter& writer) {
  const std::string file = testing::contents_of(writer.path());
  std::vector<Fields> events;
  for (std::string_view rest = file; !rest.empty();)
    events.push_back(fields_of(take_checked(rest, from_little_endian(take_checked(rest, 8)))));
  return events;
}

Fields last_value(const io::SummaryWriter& writer) {
  return fields_of(fields_of(events_of(writer).back().at(5)).at(1));
}

Numbers doubles(const std::string& bytes) {
  Numbers values(bytes.size() / sizeof(double));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace

TEST_CASE("CRC-32C gives its check value") { CHECK(io::crc32c("123456789") == 0xE3069283); }

TEST_CASE("a scalar is in the file as soon as it is added") {
  const testing::TemporaryFolder folder;
  io::SummaryWriter writer(folder / "runs/first");
  CHECK_THAT(writer.path(), ContainsSubstring("runs/first/events.out.tfevents."));
  CHECK(events_of(writer).at(0).at(3) == "brain.Event:2");
  for (const int64_t step : {int64_t{0}, int64_t{300}, int64_t{-1}, INT64_MAX}) {
    writer.add_scalar("train/\xff", full({1, 1}, 0.25, requires_grad()), step);
    CHECK(static_cast<int64_t>(from_little_endian(events_of(writer).back().at(2))) == step);
  }
  CHECK(last_value(writer).at(1) == "train/\\xff");
  CHECK(from_little_endian(last_value(writer).at(2)) == std::bit_cast<uint32_t>(0.25F));
  CHECK(io::SummaryWriter(folder / "runs/first").path() != writer.path());
}

TEST_CASE("a histogram counts the finite values") {
  struct Case {
    Numbers values, limits, counts;
  };
  const testing::TemporaryFolder folder;
  io::SummaryWriter writer(folder / "");
  for (const auto& [values, limits, counts] :
       std::vector<Case>{{{5, 5}, {5}, {2}},
                         {{}, {0}, {0}},
                         {{-1e308, 1e308}, {0, 1e308}, {1, 1}},
                         {{4, NAN, 0, 1, -HUGE_VAL, 2}, {2, 4}, {2, 2}}}) {
    writer.add_histogram("h", tensor(values, kFloat64), 0, 2);
    const Fields histogram = fields_of(last_value(writer).at(5));
    CHECK(doubles(histogram.at(6)) == limits);
    CHECK(doubles(histogram.at(7)) == counts);
  }
  Fields last = fields_of(last_value(writer).at(5));
  CHECK(doubles(last[1] + last[2] + last[3] + last[4] + last[5]) == Numbers{0, 4, 4, 7, 21});
}

TEST_CASE("an image is a PNG with its sizes") {
  const testing::TemporaryFolder folder;
  io::SummaryWriter writer(folder / "");
  const Tensor image = arange(3 * 4 * 5).view({3, 4, 5}).to(kUInt8);
  writer.add_image("picture", image, 1);
  const Fields stored = fields_of(last_value(writer).at(4));
  CHECK(from_little_endian(stored.at(1)) == 4);
  CHECK(from_little_endian(stored.at(2)) == 5);
  CHECK(from_little_endian(stored.at(3)) == 3);
  CHECK(equal(io::read_image(folder.write("image.png", stored.at(4))), image));
}

TEST_CASE("threads share a writer") {
  const testing::TemporaryFolder folder;
  io::SummaryWriter writer(folder / "");
  const auto log = [&] {
    for (int step = 0; step < 200; ++step) writer.add_scalar("x", step, step);
  };
  std::thread other(log);
  log();
  other.join();
  CHECK(events_of(writer).size() == 401);
}

TEST_CASE("a writer refuses bad input and a full disk, and its file stays readable") {
  const testing::TemporaryFolder folder;
  CHECK_THROWS_WITH(io::SummaryWriter(folder.write("file", "")),
                    ContainsSubstring("cannot make this folder"));
  io::SummaryWriter writer(folder / "");
  CHECK_THROWS_WITH(writer.add_scalar("", 1, 0), ContainsSubstring("expected a tag"));
  CHECK_THROWS_WITH(writer.add_scalar("x", ones({2}), 0), ContainsSubstring("expected one element"));
  CHECK_THROWS_WITH(writer.add_histogram("x", ones({2}), 0, 0), ContainsSubstring("bins"));
  CHECK_THROWS_WITH(writer.add_image("x", ones({5, 2, 2}), 0), ContainsSubstring("1 to 4 channels"));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{.rlim_cur = 200, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string failure;
  setrlimit(RLIMIT_FSIZE, &small);
  try {
    writer.add_histogram("x", arange(100), 0);
  } catch (const Error& error) {
    failure = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(failure, ContainsSubstring("cannot write it"));
  writer.add_scalar("x", 1, 0);
  CHECK(events_of(writer).size() == 2);
}
