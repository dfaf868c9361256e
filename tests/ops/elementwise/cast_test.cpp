#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("every dtype casts to every other, in any layout") {
  constexpr std::array kDtypes = {kBool, kUInt8, kInt32, kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};
  const Tensor source = arange(111).view({3, 37}).t();
  const Numbers whole = numbers(source);
  Numbers truth(whole.size(), 1);
  truth[0] = 0;
  for (const Dtype from : kDtypes) {
    for (const Dtype to : kDtypes) {
      INFO(name_of(from) << " to " << name_of(to));
      const Tensor result = source.to(from).to(to);
      CHECK(result.dtype() == to);
      CHECK(numbers(result) == (from == kBool || to == kBool ? truth : whole));
    }
  }
}

TEST_CASE("casts truncate, wrap and round as in PyTorch") {
  CHECK(numbers(tensor({2.9, -2.9}).to(kInt64)) == Numbers{2, -2});
  CHECK(numbers(tensor({-1, 256, 257}).to(kUInt8)) == Numbers{255, 0, 1});
  CHECK(numbers(tensor({0.1, -0.0, NAN}).to(kBool)) == Numbers{1, 0, 1});
  CHECK(numbers(tensor({257, 259}).to(kBFloat16)) == Numbers{256, 260});
}

TEST_CASE("a cast to the same dtype copies only if asked to") {
  const Tensor x = ones(2);
  CHECK(x.to(kFloat32).is_same(x));
  CHECK_FALSE(x.to(kFloat32, false, true).is_alias_of(x));
}

TEST_CASE("a number or a 0-d tensor changes the result's dtype only if it is of a higher kind") {
  const Tensor bytes = ones(2, kUInt8);
  CHECK((bytes + 1).dtype() == kUInt8);
  CHECK((bytes + tensor(1)).dtype() == kUInt8);
  CHECK((bytes + tensor({1})).dtype() == kInt64);
  CHECK((bytes + 0.5).dtype() == kFloat32);
  CHECK((bytes / bytes).dtype() == kFloat32);
  CHECK((bytes + tensor(1, kFloat64)).dtype() == kFloat64);
  CHECK((ones(2) + tensor(1, kFloat64)).dtype() == kFloat32);
  CHECK((ones(2, kBool) + 1).dtype() == kInt64);
}

TEST_CASE("vectors of floats round to 16 bits as single ones do") {
  const Tensor edges = tensor(
      {0.0, -0.0, 257.0, 259.0, 2049.0, 65519.0, 65520.0, 3.4e38, 3e-8, 1e-40, -HUGE_VAL, std::nan("")},
      kFloat32);
  const Tensor x = cat({edges, randn(1000) * exp(8 * randn(1000)), edges});
  for (const Dtype dtype : {kBFloat16, kFloat16}) {
    const Tensor expected = x.to(kFloat64).to(dtype).to(kFloat64);
    CHECK(allclose(x.to(dtype).to(kFloat32).to(kFloat64), expected, 0, 0, true));
    CHECK(allclose((x.to(dtype) * x.to(dtype)).to(kFloat64), (expected * expected).to(dtype).to(kFloat64), 0,
                   0, true));
  }
}

TEST_CASE("a number is not rounded to 16 bits before it is used, but for a comparison") {
  CHECK(numbers(full(1, 1e4, kFloat16) / 1e6) == numbers(full(1, 1e-2, kFloat16)));
  CHECK(numbers(full(1, 1e4, kFloat16).mul_(tensor(1e-8))) == numbers(full(1, 1e-4, kFloat16)));
  CHECK((ones(2, kBFloat16) * 0.1).dtype() == kBFloat16);
  CHECK((full(1, 0.1, kBFloat16) == 0.1).item<bool>());
}
