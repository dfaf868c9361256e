// PyTorch's files, folders and shards, and loading into modules.
#include <sys/resource.h>
#include <unistd.h>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using namespace std::string_literals;

namespace {

const std::string kData = EAGRE_TEST_DATA "/io/";

bool is_same_state(const StateDict& a, const StateDict& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.dtype() == y.second.dtype() && x.second.equal(y.second);
  });
}

// A file of the kind before ZIP, with no storages.
std::string older_file(const std::string& pickle) {
  return "\x80\2\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19.N.N." + pickle + ".].";
}

// With 2,100 rows it is loaded in pieces.
struct Tied : nn::Module<Tied> {
  explicit Tied(int64_t rows) : table(rows, 1024), head(1024, rows) { head.weight = table.weight; }
  nn::Members members() override { return {{"table", table}, {"head", head}}; }

  nn::Embedding table;
  nn::Linear head;
};

}  // namespace

TEST_CASE("what torch.save wrote is read, with its nesting and its views") {
  const Tensor grid = arange(24.0).view({4, 6});
  const StateDict expected{{"model.whole", grid},
                           {"model.transposed", grid.t()},
                           {"model.window", tensor({{8.0, 10.0}, {14.0, 16.0}})},
                           {"model.repeated", tensor({{18.0, 19.0}, {18.0, 19.0}})},
                           {"model.parameter", tensor({1.5, -2.0}).to(kBFloat16)},
                           {"state.0.0.scalar", tensor(7)},
                           {"state.0.0.empty", zeros({0, 3})},
                           {"state.0.0.i1", -arange(3, kInt32)},
                           {"tied", grid}};
  const TemporaryFolder folder;
  io::write_weights(folder / "own.pth", expected);
  CHECK(contents_of(folder / "own.pth").starts_with("PK"));
  for (const std::string& path :
       {kData + "run.pt", kData + "run_protocol4.pt", kData + "run_before_zip.pt", folder / "own.pth"}) {
    INFO(path);
    CHECK(is_same_state(io::read_weights(path), expected));
  }
  const io::TensorMap odd = io::read_weights(kData + "odd_types.pt");
  CHECK(numbers(odd.at("u2")) == Numbers{60000});
  CHECK(numbers(view_as_real(odd.at("complex"))) == Numbers{1, 0});
  CHECK_THROWS_WITH(odd.at("negated"), ContainsSubstring("resolve_neg"));
}

TEST_CASE("a pickle that asks for code, or exceeds a limit, is refused") {
  CHECK_THROWS_WITH(io::read_weights(kData + "with_object.pt"), ContainsSubstring("argparse.Namespace"));
  CHECK_THROWS_WITH(io::read_weights(kData + "stored.npz"), ContainsSubstring("use read_npz"));
  std::string doubling = "]q\1";
  for (int level = 0; level < 30; ++level) doubling += "h\1\x86q\1";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cbuiltins\nprint\n)R", "the Python name \"builtins.print\""},
      {"\x8C\4math\x8C\4sqrt\x93", "the Python name \"math.sqrt\""},
      {"]" + std::string(33, '\x85'), "nested more than 32 deep"},
      {"]q\1h\1a", "nested more than 32 deep"},
      {doubling, "limit of 4000000 values"},
      {"X\xFF\xFF\xFF\x7F", "limit of 100 MB"},
      {"ctorch._utils\n_rebuild_tensor_v2\n)R", "describes a tensor or a storage wrongly"}};
  const TemporaryFolder folder;
  for (const auto& [pickle, cause] : cases)
    CHECK_THROWS_WITH(io::read_weights(folder.write("x.pt", older_file(pickle))), ContainsSubstring(cause));
}

TEST_CASE("weights load from a folder, and from shards of either format") {
  const TemporaryFolder folder;
  const nn::Linear source(3, 2);
  nn::Linear target(3, 2);
  CHECK_THROWS_WITH(io::load_weights(folder / "", target), ContainsSubstring("has no model.safetensors"));
  io::write_weights(folder / "1.safetensors", {{"weight", source.weight}});
  io::write_weights(folder / "2.bin", {{"bias", source.bias}});
  const auto write_index = [&](const std::string& shard) {
    return folder.write("model.safetensors.index.json",
                        R"({"weight_map": {"weight": "1.safetensors", "bias": ")" + shard + "\"}}");
  };
  CHECK_THROWS_WITH(io::load_weights(write_index("1.safetensors"), target),
                    ContainsSubstring("which lacks it"));
  CHECK_THROWS_WITH(io::load_weights(write_index("3.bin"), target), ContainsSubstring("3.bin: cannot open"));
  CHECK_THROWS_WITH(io::load_weights(write_index("../2.bin"), target), ContainsSubstring("the same folder"));
  CHECK(is_same_state(io::read_weights(write_index("2.bin")), source.state_view()));
  io::load_weights(folder / "", target);
  CHECK(is_same_state(target.state_view(), source.state_view()));
}

TEST_CASE("a load that matches no key is an error, and a long list of faults is cut short") {
  const TemporaryFolder folder;
  nn::Linear layer(2, 2);
  StateDict state{{"module.weight", ones({2, 2})}};
  for (int i = 0; i < 500; ++i) state["other" + std::to_string(i)] = ones(1);
  io::write_weights(folder / "x.pt", state);
  CHECK_THROWS_WITH(io::load_weights(folder / "x.pt", layer, {.strict = false}),
                    ContainsSubstring("no key that matches") &&
                        ContainsSubstring(R"({.prefix = "module."})") &&
                        ContainsSubstring("and 491 more unexpected"));
  CHECK_THROWS_AS(io::load_weights(folder / "x.pt", layer, {.strict = false, .prefix = "model."}), Error);
  CHECK_THROWS_WITH(layer.load_state_dict(state, false), ContainsSubstring("no key"));
  CHECK_THROWS_WITH(layer.load_state_dict({}, false), ContainsSubstring("no key"));
  CHECK(nn::ReLU().load_state_dict({}, false).empty());
}

TEST_CASE("a buffer that cannot be written stops a load before it begins") {
  struct Net : nn::Module<Net> {
    nn::Members members() override { return {{"first", first}, {"ids", ids}}; }
    nn::Linear first{2, 2};
    Tensor ids = arange(4).expand({3, 4});
  } source, target;
  const StateDict before = target.state_dict();
  CHECK_THROWS_WITH(target.load_state_dict(source.state_dict()),
                    ContainsSubstring("ids: its elements share"));
  CHECK(is_same_state(target.state_view(), before));
}

TEST_CASE("the storages of a PyTorch file are aligned, so that it can be mapped") {
  const TemporaryFolder folder;
  StateDict tensors{{"empty", zeros(0)}};
  for (int count = 4; count < 68; ++count) tensors[std::to_string(count)] = full(count, 128 + count, kUInt8);
  io::write_weights(folder / "x.pt", tensors);
  const std::string bytes = contents_of(folder / "x.pt");
  for (int count = 4; count < 68; ++count)
    CHECK(bytes.find(std::string(count, static_cast<char>(128 + count))) % 64 == 0);
}

TEST_CASE("a tied tensor can be written once") {
  const TemporaryFolder folder;
  Tied source(3), target(3);
  io::save_weights(folder / "x", source, {.tied_once = true});
  CHECK(is_same_state(io::read_weights(folder / "x"),
                      {{"table.weight", source.table.weight}, {"head.bias", source.head.bias}}));
  io::load_weights(folder / "x", target);
  CHECK(is_same_state(target.state_view(), source.state_view()));
}

TEST_CASE("a model that skips its initialisation draws nothing, and holds NaN until it is loaded") {
  const RandomState before = get_rng_state();
  {
    const nn::SkipInitGuard skip_init;
    const nn::Sequential model(nn::Embedding(2, 2), nn::Linear(2, 2), nn::Conv2d(1, 1, 1));
    for (const Tensor& parameter : model.parameters()) CHECK(parameter.isnan().all().item<bool>());
    const nn::TransformerEncoderLayer layer(4, 2);
    const nn::LSTM recurrent(2, 2);
  }
  CHECK(get_rng_state() == before);
  CHECK(!nn::Linear(2, 2).weight.isnan().any().item<bool>());
}

TEST_CASE("a large model is loaded in little memory, and wholly or not at all", "[long]") {
  const TemporaryFolder folder;
  constexpr int64_t kRows = kIsSanitized ? 300 : 2100;
  const Tied source(kRows);
  Tied target(kRows);
  const StateDict before = target.state_dict();

  StateDict untied = source.state_dict();
  untied["head.weight"][-1][-1] += 1;
  io::write_weights(folder / "untied.pt", untied);
  CHECK_THROWS_WITH(io::load_weights(folder / "untied.pt", target), ContainsSubstring("whose values differ"));
  io::save_weights(folder / "x.pt", source);
  std::string bytes = contents_of(folder / "x.pt");
  bytes[bytes.size() - 5000] ^= 1;
  CHECK_THROWS_WITH(io::load_weights(folder.write("damaged.pt", bytes), target),
                    ContainsSubstring("checksum"));
  CHECK(is_same_state(target.state_view(), before));

  io::save_weights(folder / "x.safetensors", source);
  for (const char* name : {"x.pt", "x.safetensors"}) {
    target.load_state_dict(before);
    empty_cache();
    io::load_weights(folder / name, target);
    CHECK(stats().cached_bytes < 2'000'000);  // All that it has used is cached now.
    CHECK(is_same_state(target.state_view(), source.state_view()));
  }
  target.load_state_dict(before);
  target.to(kFloat64);
  io::load_weights(folder / "x.pt", target);
  CHECK(target.head.weight.equal(source.table.weight.to(kFloat64)));
}

// Sanitizers cannot run with a limit on the address space.
TEST_CASE("a reader that runs out of memory names the file", "[long]") {
  const TemporaryFolder folder;
  const std::string path = folder.write("huge", "\0\0\x08\1\x7F\0\0\0"s);
  std::filesystem::resize_file(path, 0x7F000008);
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit previous{};
  getrlimit(RLIMIT_AS, &previous);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (size_t{1} << 28U), previous.rlim_max};
  empty_cache();
  setrlimit(RLIMIT_AS, &tight);
  CHECK_THROWS_WITH(io::read_idx(path), ContainsSubstring(path) && ContainsSubstring("out of memory"));
  setrlimit(RLIMIT_AS, &previous);
}
