// Complex tensors in each format that has them.
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("complex tensors come back from files unchanged") {
  const TemporaryFolder folder;
  for (const Dtype dtype : {kComplex64, kComplex128}) {
    const Tensor z = randn({2, 3}, dtype).t();
    const auto is_same = [&](const Tensor& read) { return read.dtype() == dtype && equal(read, z); };
    io::write_npy(folder / "z.npy", z);
    CHECK(is_same(io::read_npy(folder / "z.npy")));
    io::write_weights(folder / "z.pt", {{"z", z}});
    CHECK(is_same(io::read_weights(folder / "z.pt").at("z")));
    const auto write = [&] { io::write_weights(folder / "z.safetensors", {{"z", z}}); };
    if (dtype == kComplex128) {
      CHECK_THROWS_WITH(write(), ContainsSubstring("complex128, which the format lacks"));
    } else {
      write();
      CHECK(is_same(io::read_weights(folder / "z.safetensors").at("z")));
    }
  }
}
