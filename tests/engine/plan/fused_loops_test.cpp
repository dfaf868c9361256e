// Fused loops against the same ops one by one, at sizes on both sides of a strip, a tile and the cache.
#include <random>

#include "core/threads/machine.hpp"
#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

// Mostly arithmetic, with values that are used again, and now and then a mask or another dtype.
std::vector<Tensor> random_chain(unsigned seed, std::vector<Tensor> values) {
  std::mt19937 random(seed);
  const auto recent = [&] { return values[values.size() - 1 - random() % 2]; };
  const auto any = [&] { return values[random() % values.size()]; };
  const Dtype dtype = values[0].dtype();
  for (int step = 0; step < 24; ++step) {
    Tensor a = recent(), b = any();
    if (random() % 2 == 0) std::swap(a, b);
    switch (random() % 10) {
      case 0: values.push_back(a + b); break;
      case 1: values.push_back(a - b); break;
      case 2: values.push_back(a * b * 0.5); break;
      case 3: values.push_back(a / (b * b + 1)); break;
      case 4: values.push_back(-a); break;
      case 5: values.push_back(1 - a); break;
      case 6: values.push_back(a.tanh()); break;
      case 7: values.push_back(where(a > b, a, b - a)); break;
      case 8: values.push_back((a.to(dtype == kFloat32 ? kFloat64 : kFloat32) * 0.3 + 1).to(dtype)); break;
      default: values.push_back(a + a);
    }
  }
  const Tensor full = values.back() + values[0];
  return {full, any() * 2, (full * recent()).sum(0)};
}

// A count of floats: four times what the cache holds, or under sanitizers just over.
int64_t beyond_the_cache() { return core::level2_cache_bytes() / (kIsSanitized ? 3 : 1); }

void check_chains(IntArrayRef sizes, unsigned seeds) {
  manual_seed(0);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(sizes[0], sizes[1], seed);
    const Dtype dtype = seed % 2 == 0 ? kFloat32 : kFloat64;
    const std::vector<Tensor> inputs{randn(sizes, dtype), randn({sizes[1]}, dtype),
                                     randn({sizes[0], 1}, dtype), randn(sizes, dtype), randn(sizes, dtype)};
    const auto chain = [seed](const std::vector<Tensor>& values) { return random_chain(seed, values); };
    const std::vector<Tensor> fused = jit(chain)(inputs), plain = chain(inputs);
    for (size_t i = 0; i < plain.size(); ++i) CHECK(equal(fused[i], plain[i]));
  }
}

}  // namespace

TEST_CASE("a fused loop gives the bits of its ops, with or without whole strips") {
  for (const auto& [rows, columns] : {std::pair(3, 5), {2, 64}, {7, 37}, {3, 1100}})
    check_chains({rows, columns}, 6);
}

TEST_CASE("so does one that sums columns and reads from beyond the cache", "[long]") {
  check_chains({600, 24}, kIsSanitized ? 2 : 8);
  check_chains({beyond_the_cache() / 1500, 1500}, kIsSanitized ? 1 : 6);
}

TEST_CASE("an op beyond the cache repeats a row, a column or a number in the right places", "[long]") {
  const int64_t columns = GENERATE(7, 1000, 70'001);
  const Tensor x = randn({beyond_the_cache() / columns + 1, columns});
  for (const Tensor& repeated :
       {randn({columns}), randn({2 * columns}).slice(0, 0, 2 * columns, 2), randn({x.size(0), 1}), randn({})})
    CHECK(equal(x - repeated, x - repeated.expand_as(x).contiguous()));
}
