#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using io::ImageMode;

namespace {

const std::string kData = EAGRE_TEST_DATA "/io/";

// What the files in `kData` show.
Tensor ramp() {
  const std::vector<Tensor> grid = meshgrid({arange(12), arange(16)});
  return stack({grid[1] * 8, grid[0] * 8, full_like(grid[0], 200)}).to(kUInt8);
}

}  // namespace

TEST_CASE("a PNG of 1 to 4 channels comes back exactly") {
  const TemporaryFolder folder;
  manual_seed(1);
  for (int64_t channels = 1; channels <= 4; ++channels) {
    const Tensor image = randint(256, {channels, 5, 7}).to(kUInt8);
    io::write_png(folder / "x.png", image);
    CHECK(equal(io::read_image(folder / "x.png"), image));
    const std::vector<uint8_t> bytes = io::encode_png(image);
    CHECK(contents_of(folder / "x.png") == std::string(bytes.begin(), bytes.end()));
  }
}

TEST_CASE("floats are written on a scale from 0 to 1, and other images are refused") {
  const TemporaryFolder folder;
  io::write_png(folder / "x.png", tensor({{-1.0, 0.0, 0.5, 1.0, 9.0}}));
  CHECK(numbers(io::read_image(folder / "x.png")) == Numbers{0, 0, 128, 255, 255});
  CHECK_THROWS_WITH(io::encode_png(zeros({8, 8, 3})), ContainsSubstring("1 to 4 channels, got [8, 8, 3]"));
  CHECK_THROWS_WITH(io::encode_png(zeros({2, 2}, kInt64)), ContainsSubstring("got int64; to(kUInt8)"));
  CHECK_THROWS_WITH(io::encode_png(zeros({2, 2}, kBool)), ContainsSubstring("got bool; to(kFloat32)"));
}

TEST_CASE("a mode sets the channels") {
  const TemporaryFolder folder;
  const auto pixel = [&](const Tensor& channels, ImageMode mode) {
    io::write_png(folder / "x.png", channels.to(kUInt8).reshape({-1, 1, 1}));
    return numbers(io::read_image(folder / "x.png", mode));
  };
  CHECK(pixel(tensor({255, 0, 0, 9}), ImageMode::Gray) == Numbers{76});
  CHECK(pixel(tensor({0, 255, 0, 9}), ImageMode::GrayAlpha) == Numbers{150, 9});
  CHECK(pixel(tensor({1, 2, 3, 9}), ImageMode::Rgb) == Numbers{1, 2, 3});
  CHECK(pixel(tensor({5}), ImageMode::RgbAlpha) == Numbers{5, 5, 5, 255});
}

TEST_CASE("palettes, 16-bit samples and each kind of JPEG are decoded") {
  CHECK(equal(io::read_image(kData + "palette.png"), ramp()));
  CHECK(equal(io::read_image(kData + "gray16.png", ImageMode::Gray), ramp().slice(0, 0, 1)));
  for (const char* name : {"baseline.jpg", "progressive.jpg", "cmyk.jpg"}) {
    INFO(name);
    CHECK(allclose(io::read_image(kData + name).to(kFloat32), ramp().to(kFloat32), 0, 4));
  }
}

TEST_CASE("an image that is cut short, or claims more pixels than it can hold, is refused") {
  const TemporaryFolder folder;
  for (const char* name : {"palette.png", "baseline.jpg"}) {
    const std::string bytes = contents_of(kData + name);
    CHECK_THROWS_WITH(io::read_image(folder.write(name, bytes.substr(0, bytes.size() - 20))),
                      ContainsSubstring("cannot decode"));
  }
  std::string jpeg = contents_of(kData + "baseline.jpg");
  const size_t height = jpeg.find("\xFF\xC0") + 5;
  CHECK_THROWS_WITH(io::read_image(folder.write("x", jpeg.replace(height, 4, 4, '\x20'))),
                    ContainsSubstring("cannot hold 8224 by 8224"));
  CHECK_THROWS_WITH(io::read_image(folder.write("x", jpeg.replace(height, 4, 4, '\x7F'))),
                    ContainsSubstring("exceeds the limit"));
  CHECK_THROWS_WITH(io::read_image(folder.write("x", "GIF89a")),
                    ContainsSubstring("neither a PNG nor a JPEG"));
}

TEST_CASE("masks keep their values") {
  for (const ImageMode mode : {ImageMode::Unchanged, ImageMode::Indices})
    CHECK(equal(io::read_image(kData + "mask16.png", mode), tensor({{{0, 1, 2}, {3, 20, 100}}}, kInt32)));
  CHECK(equal(io::read_image(kData + "gray16.png"), ramp().slice(0, 0, 1).to(kInt32) * 257));
  CHECK(equal(io::read_image(kData + "mask_palette.png", ImageMode::Indices),
              tensor({{{0, 1, 2}, {2, 1, 255}}}, kUInt8)));
  CHECK_THROWS_WITH(io::read_image(kData + "baseline.jpg", ImageMode::Indices),
                    ContainsSubstring("no indices"));
  const TemporaryFolder folder;
  io::write_png(folder / "x.png", ramp());
  CHECK_THROWS_WITH(io::read_image(folder / "x.png", ImageMode::Indices), ContainsSubstring("no palette"));
}

TEST_CASE("a photo is turned upright on request") {
  const Tensor stored = io::read_image(kData + "portrait_exif6.jpg");
  const Tensor upright =
      io::read_image(kData + "portrait_exif6.jpg", ImageMode::Rgb, {.apply_exif_orientation = true});
  CHECK(upright.sizes().vec() == Sizes{3, 53, 37});
  CHECK(equal(upright.select(1, 0), stored.select(2, 0).flip(1)));
  CHECK(
      equal(io::read_image(kData + "palette.png", ImageMode::Rgb, {.apply_exif_orientation = true}), ramp()));
}
