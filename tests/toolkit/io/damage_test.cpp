// Each reader meets damaged copies of sound files. It must read one, or raise an `Error` that names the file.
#include <zlib.h>

#include <random>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using namespace std::string_literals;

namespace {

const std::string kData = EAGRE_TEST_DATA "/io/";
constexpr int kTrials = 1000;

std::string damaged(std::string bytes, std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    const size_t length = 1 + random() % 8;
    switch (random() % 7) {
      case 0: bytes.resize(at); break;
      case 1: bytes.erase(at, length); break;
      case 2: bytes.insert(at, bytes.substr(random() % bytes.size(), length)); break;
      case 3: bytes.replace(at, length, length, random() % 2 == 0 ? '\xFF' : '\0'); break;
      case 4: bytes[at] = static_cast<char>('0' + random() % 10); break;
      default: bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

void feed_damaged(const std::string& sound, const std::function<void(const std::string&)>& read) {
  const TemporaryFolder folder;
  REQUIRE_NOTHROW(read(folder.write("file", sound)));
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  int refused = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string path = folder.write("file", damaged(sound, random));
    try {
      read(path);
    } catch (const Error& error) {
      ++refused;
      if (std::string(error.what()).find(path) == std::string::npos)
        FAIL("trial " << trial << ": " << error.what());
    }
  }
  CHECK(refused > kTrials / 3);
}

}  // namespace

TEST_CASE("damaged safetensors files") {
  feed_damaged(contents_of(kData + "arrays.safetensors"), io::read_safetensors);
}

TEST_CASE("damaged NumPy files") {
  const TemporaryFolder folder;
  io::write_npz(folder / "zip64.npz", {{"a", ones(3)}, {"b", arange(2)}});
  feed_damaged(contents_of(kData + "big_endian_column_major.npy"), io::read_npy);
  for (const std::string& path : {kData + "stored.npz", kData + "deflated.npz", folder / "zip64.npz"})
    feed_damaged(contents_of(path), io::read_npz);
}

TEST_CASE("damaged IDX files") {
  const TemporaryFolder folder;
  const std::string plain = "\0\0\x0B\2\0\0\0\2\0\0\0\3abcdefghijkl"s;
  gzFile zipped = gzopen((folder / "zipped").c_str(), "wb");
  gzwrite(zipped, plain.data(), static_cast<unsigned>(plain.size()));
  gzclose(zipped);
  feed_damaged(plain, io::read_idx);
  feed_damaged(contents_of(folder / "zipped"), io::read_idx);
}

TEST_CASE("damaged images") {
  for (const char* name :
       {"palette.png", "gray16.png", "baseline.jpg", "progressive.jpg", "cmyk.jpg", "portrait_exif6.jpg"}) {
    INFO(name);
    feed_damaged(contents_of(kData + name), [](const std::string& path) {
      io::read_image(path, io::ImageMode::Rgb, {.apply_exif_orientation = true});
    });
  }
}

TEST_CASE("damaged CSV files") {
  const std::string text =
      "sep=;\r\nTitle\r\n\r\nsize;\"a \"\"name\"\"\";flag\r\n1.234,5;\"x;\ny\";true\r\n-2e3;z;false\r\n";
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  feed_damaged(text, [](const std::string& path) { io::read_csv(path); });
  feed_damaged(wide, [](const std::string& path) { io::read_csv(path, {.encoding = "UTF-16"}); });
  feed_damaged(contents_of(kData + "tables/t.csv.gz"), [](const std::string& path) { io::read_csv(path); });
}

TEST_CASE("damaged PyTorch files") {
  for (const char* name : {"run.pt", "run_before_zip.pt"})
    feed_damaged(contents_of(kData + name), io::read_weights);
}
