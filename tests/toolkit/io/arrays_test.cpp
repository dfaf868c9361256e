// safetensors, .npy, .npz and IDX.
#include <zlib.h>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using namespace std::string_literals;

namespace {

using Tensors = std::map<std::string, Tensor>;

const std::string kData = EAGRE_TEST_DATA "/io/";

void check_same(const Tensors& actual, const Tensors& expected) {
  CHECK(actual.size() == expected.size());
  for (const auto& [name, tensor] : expected) {
    INFO(name);
    CHECK(actual.at(name).dtype() == tensor.dtype());
    CHECK(actual.at(name).sizes() == tensor.sizes());
    CHECK(numbers(actual.at(name)) == numbers(tensor));
  }
}

Tensors awkward_tensors() {
  const Tensor counts = arange(15).reshape({3, 5});
  Tensors tensors{{"scalar", tensor(2.5)},
                  {"empty", zeros({0, 4})},
                  {"layer.0/wé\"ight\n😀", counts.t()},
                  {"expanded", tensor({1.0, 2.0}).expand({3, 2})},
                  {"trainable", ones(3).requires_grad_()}};
  for (const Dtype dtype : {kBool, kUInt8, kInt32, kFloat16, kFloat64})
    tensors[std::string(name_of(dtype))] = counts.to(dtype);
  return tensors;
}

std::string safetensors_file(const std::string& header, size_t data_bytes) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header + std::string(data_bytes, '\0');
}

std::string npy_file(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

}  // namespace

TEST_CASE("tensors of every dtype and layout come back as they were written") {
  const TemporaryFolder folder;
  Tensors tensors = awkward_tensors();
  io::write_npz(folder / "all.npz", tensors);
  check_same(io::read_npz(folder / "all.npz"), tensors);
  for (const auto& [name, tensor] : tensors) {
    io::write_npy(folder / "one.npy", tensor);
    check_same({{name, io::read_npy(folder / "one.npy")}}, {{name, tensor}});
    CHECK((contents_of(folder / "one.npy").size() - tensor.nbytes()) % 64 == 0);
  }

  tensors["bfloat16"] = tensor({1.5, -2.0}).to(kBFloat16);
  io::write_safetensors(folder / "all.safetensors", {tensors, {{"format", "pt"}}});
  const io::TensorFile file = io::read_safetensors(folder / "all.safetensors");
  check_same(file.tensors, tensors);
  CHECK(file.metadata == std::map<std::string, std::string>{{"format", "pt"}});
  CHECK_THROWS_WITH(io::write_npz(folder / "all.npz", tensors),
                    ContainsSubstring("bfloat16, which NumPy lacks"));
}

TEST_CASE("a file may hold no tensors") {
  const TemporaryFolder folder;
  io::write_safetensors(folder / "none.safetensors", {});
  io::write_npz(folder / "none.npz", {});
  CHECK(io::read_safetensors(folder / "none.safetensors").tensors.empty());
  CHECK(io::read_npz(folder / "none.npz").empty());
}

TEST_CASE("files that Python wrote are read, with narrow integers widened") {
  const Tensor counts = arange(6).reshape({2, 3});
  const Tensors expected{{"f4", counts / 2},
                         {"f2", (counts / 2).to(kFloat16)},
                         {"i1", -counts.to(kInt32)},
                         {"u2", counts.to(kInt32) * 10000},
                         {"flags", counts % 2 == 1},
                         {"scalar", tensor(7)},
                         {"empty", zeros({0, 3}, kFloat64)}};
  check_same(io::read_safetensors(kData + "arrays.safetensors").tensors, expected);
  check_same(io::read_npz(kData + "stored.npz"), expected);
  check_same(io::read_npz(kData + "deflated.npz"), expected);
  check_same({{"", io::read_npy(kData + "big_endian_column_major.npy")}}, {{"", counts.to(kFloat64)}});
}

TEST_CASE("a safetensors header that breaks the format is refused with the cause") {
  const TemporaryFolder folder;
  const auto entry = [](const std::string& dtype, const std::string& shape, const std::string& range) {
    return R"({"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + range + "}";
  };
  const std::string pair = entry("F32", "[2]", "[0,8]");
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"a":)" + pair + R"(,"a":)" + pair + "}", "names \"a\" twice"},
      {R"({"a":)" + pair + R"(,"b":)" + pair + "}", "begins at 0, but the data before it ends at 8"},
      {R"({"a":)" + entry("F32", "[1]", "[4,8]") + "}", "begins at 4"},
      {R"({"a":)" + entry("F32", "[1]", "[0,4]") + "}", "more data than its header describes"},
      {R"({"a":)" + entry("F32", "[1]", "[0,8]") + "}", "tensor \"a\": it holds more data"},
      {R"({"a":)" + entry("F32", "[4]", "[0,16]") + "}", "cut short"},
      {R"({"a":)" + entry("F32", "[1000000000000]", "[0,8]") + "}", "at most 8 follow"},
      {R"({"a":)" + entry("F32", "[4611686018427387904,4]", "[0,8]") + "}", "is impossible"},
      {R"({"a":)" + entry("F32", "[-2]", "[0,8]") + "}", "list of whole numbers"},
      {R"({"a":)" + entry("F8_E5M2", "[8]", "[0,8]") + "}", "dtype \"F8_E5M2\""},
      {R"({"a":3})", "has no dtype"},
      {R"({"__metadata__":{"step":3}})", "must map text to text"},
      {R"({"a":)" + std::string(100000, '['), "nested too deeply"},
      {R"({"a")", "not valid JSON"}};
  for (const auto& [header, cause] : cases) {
    CHECK_THROWS_WITH(io::read_safetensors(folder.write("bad", safetensors_file(header, 8))),
                      ContainsSubstring("read_safetensors: " + folder / "bad") && ContainsSubstring(cause));
  }
  CHECK_THROWS_WITH(io::read_safetensors(kData + "stored.npz"), ContainsSubstring("torch.save"));
}

TEST_CASE("tensors in a safetensors file need not be aligned or in the order of their names") {
  const TemporaryFolder folder;
  const std::string header = R"({"a":{"dtype":"F32","shape":[],"data_offsets":[1,5]},)"
                             R"("b":{"dtype":"BOOL","shape":[1],"data_offsets":[0,1]}})";
  const auto file =
      io::read_safetensors(folder.write("odd", safetensors_file(header, 0) + "\7\0\0\x80\x3F"s));
  check_same(file.tensors, {{"a", tensor(1.0)}, {"b", tensor({true})}});
}

TEST_CASE("what safetensors cannot store is refused") {
  const TemporaryFolder folder;
  CHECK_THROWS_WITH(io::write_safetensors(folder / "x", {{{"a", Tensor()}}}), ContainsSubstring("undefined"));
  CHECK_THROWS_WITH(io::write_safetensors(folder / "x", {{{"\xFF", ones(1)}}}), ContainsSubstring("UTF-8"));
  CHECK_THROWS_WITH(io::write_safetensors(folder / "x", {{{"__metadata__", ones(1)}}}),
                    ContainsSubstring("named"));
}

TEST_CASE("an .npy header may be any Python literal for the same dictionary") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& header, const std::string& data) {
    return io::read_npy(folder.write("x.npy", npy_file(header, data)));
  };
  const auto typed = [](const std::string& type) {
    return "{'descr': " + type + ", 'fortran_order': False, 'shape': (1,)}";
  };
  CHECK(numbers(read(R"({"shape": (2L, ), "fortran_order": False, "descr": ">i2"})", "\xFF\xFE\1\0"s)) ==
        Numbers{-2, 256});
  CHECK(numbers(read(typed("'<u4'"), "\xFF\xFF\xFF\xFF")) == Numbers{4294967295});
  CHECK_THROWS_WITH(read(typed("'<u8'"), std::string(8, '\xFF')), ContainsSubstring("too large for int64"));
  CHECK_THROWS_WITH(read(typed("'|O'"), "x"), ContainsSubstring("pickled"));
  CHECK_THROWS_WITH(read(typed("[('a', '<f4')]"), "xxxx"), ContainsSubstring("structured"));
  CHECK_THROWS_WITH(read(typed("'<M8'"), "xxxxxxxx"), ContainsSubstring("dtype \"<M8\""));
  CHECK_THROWS_WITH(io::read_npy(kData + "stored.npz"), ContainsSubstring("use read_npz"));
}

TEST_CASE("a changed byte in an .npz member is noticed") {
  const TemporaryFolder folder;
  io::write_npz(folder / "x.npz", {{"x", full(8, uint8_t{'x'}, kUInt8)}});
  std::string bytes = contents_of(folder / "x.npz");
  bytes[bytes.find("xxxxxxxx")] = 'y';
  CHECK_THROWS_WITH(io::read_npz(folder.write("x.npz", bytes)), ContainsSubstring("checksum"));
}

TEST_CASE("IDX files are big-endian, and plain or gzipped") {
  const TemporaryFolder folder;
  const std::string images = "\0\0\x08\2\0\0\0\2\0\0\0\2\1\2\3\xFF"s;
  const Tensors expected{{"", tensor({{1, 2}, {3, 255}}, kUInt8)}};
  check_same({{"", io::read_idx(folder.write("plain", images))}}, expected);
  for (const std::string& part : {images.substr(0, 7), images.substr(7)}) {
    gzFile zipped = gzopen((folder / "zipped").c_str(), "ab");
    gzwrite(zipped, part.data(), static_cast<unsigned>(part.size()));
    gzclose(zipped);
  }
  check_same({{"", io::read_idx(folder / "zipped")}}, expected);
  CHECK(numbers(io::read_idx(folder.write("floats", "\0\0\x0D\1\0\0\0\1\xBF\x80\0\0"s))) == Numbers{-1});

  const std::string zipped = contents_of(folder / "zipped");
  CHECK_THROWS_WITH(io::read_idx(folder.write("short", zipped.substr(0, zipped.size() - 3))),
                    ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(io::read_idx(folder.write("huge", "\0\0\x08\1\xFF\xFF\xFF\xFF"s)),
                    ContainsSubstring("at most 0 follow"));
  CHECK_THROWS_WITH(io::read_idx(folder.write("page", "<html>")), ContainsSubstring("not an IDX file"));
  CHECK_THROWS_WITH(io::read_idx(folder / "absent"), ContainsSubstring("absent: cannot open it"));
  CHECK_THROWS_WITH(io::read_idx(folder / "."), ContainsSubstring("a folder"));
}

TEST_CASE("what NumPy and safetensors tolerate is read") {
  CHECK(numbers(io::read_npy(kData + "two_arrays.npy")) == Numbers{1, 2});
  CHECK(numbers(io::read_safetensors(kData + "leading_space.safetensors").tensors.at("a")) == Numbers{1});
  const TemporaryFolder folder;
  io::write_npy(folder / "x.npy", ones(2));
  CHECK_THROWS_WITH(io::read_npy(folder.write("x.npy", contents_of(folder / "x.npy") + "more")),
                    ContainsSubstring("more data"));
}

TEST_CASE("a member that no tensor can hold does not bar the others") {
  const io::TensorMap arrays = io::read_npz(kData + "class_names.npz");
  CHECK((arrays.at("x").sizes().vec() == Sizes{3, 4} && arrays.at("y").sizes().vec() == Sizes{3}));
  CHECK_THROWS_WITH(arrays.at("classes"),
                    ContainsSubstring("class_names.npz") && ContainsSubstring("dtype \"<U"));
  CHECK_THROWS_WITH(arrays.at("z"), ContainsSubstring("no tensor \"z\""));

  const TemporaryFolder folder;
  const std::string header = R"({"bias":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                             R"("weight":{"dtype":"F8_E4M3","shape":[1,1],"data_offsets":[4,5]}})";
  const std::string path = folder.write("x", safetensors_file(header, 5));
  const io::TensorFile file = io::read_safetensors(path);
  CHECK((file.tensors.size() == 1 && file.tensors.unreadable.contains("weight")));
  CHECK_THROWS_WITH(io::write_safetensors(path, file), ContainsSubstring("would be lost"));
  CHECK_THROWS_WITH(io::write_weights(path, io::read_weights(path)), ContainsSubstring("would be lost"));
  CHECK_THROWS_WITH(io::write_npz(folder / "x.npz", arrays), ContainsSubstring("would be lost"));
  nn::Linear layer(1, 1);
  CHECK_THROWS_WITH(io::load_weights(path, layer, {.strict = false}),
                    ContainsSubstring(path) && ContainsSubstring("F8_E4M3"));
}
