#include <array>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a buffer may be reused before backward, however its address is known") {
  WITH_AND_WITHOUT_PLANS();
  std::array<double, 4> buffer{};
  const Tensor state = zeros(2, kFloat64), grid = zeros({2, 2}, kFloat64);
  const std::vector<std::function<Tensor(double)>> sources = {
      [&](double x) { return buffer.fill(x), from_blob(buffer.data(), {2}, kFloat64); },
      [&](double x) { return buffer.fill(x), from_blob(buffer.data(), {2}, {2}, kFloat64); },
      [&](double x) { return buffer.fill(x), from_blob(buffer.data(), {1}, kFloat64).expand({2}); },
      [&](double x) { return buffer.fill(x), from_blob(buffer.data(), {2}, kFloat64).requires_grad_(); },
      [&](double x) { return std::fill_n(state.data_ptr<double>(), 2, x), state; },
      [&](double x) { return std::fill_n(grid.accessor<double, 2>().data(), 4, x), grid[1]; }};
  for (const auto& source : sources) {
    CAPTURE(&source - sources.data());
    const Tensor w = leaf({1, 1});
    Tensor loss = zeros({}, kFloat64);
    for (const double x : {1, 2, 2, 3}) loss = loss + (w * w * source(x)).sum();
    source(100);
    loss.backward({}, true);
    CHECK(take_grad(w) == Numbers{16, 16});
    autograd::grad(loss, w, {}, false, true)[0].sum().backward({}, {}, false, w);
    CHECK(take_grad(w) == Numbers{16, 16});
  }
}

TEST_CASE("an address that is first taken after an op has saved the tensor spoils nothing") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = leaf({0, 0}), table = tensor({{1, 2}, {3, 4}}, kFloat64);
  const Tensor y = exp(w), z = (w * 1).exp_();
  const Tensor loss = (y * table[1] + z).sum();
  for (const Tensor& changed : {table, y, z}) std::fill_n(changed.data_ptr<double>(), changed.numel(), 9);
  loss.backward();
  CHECK(numbers(w.grad()) == Numbers{4, 5});
}

TEST_CASE("exposed memory is copied once while it stays the same, and counted writes are still reported") {
  std::vector<float> values(10000, 0.01F);
  const Tensor matrix = from_blob(values.data(), {100, 100});
  Tensor h = ones(100, requires_grad());
  const int64_t before = stats().live_bytes;
  for (int step = 0; step < 20; ++step) h = matmul(matrix, h);
  CHECK(stats().live_bytes - before < 2 * static_cast<int64_t>(matrix.nbytes()));
  matrix.add_(1);
  CHECK_THROWS_WITH(h.sum().backward(), ContainsSubstring("changed in place"));
}

TEST_CASE("memory that only the library has reached by its address is not copied") {
  const Tensor constant = tensor(std::vector<float>(1000, 2)), w = ones(1000, requires_grad());
  const auto kernel = [](TensorList inputs) {
    const Tensor result = empty_like(inputs[0]);
    std::copy_n(inputs[0].data_ptr<float>(), result.numel(), result.data_ptr<float>());
    return std::vector{result};
  };
  const auto rule = [](TensorList, TensorList, TensorList dy) { return dy.vec(); };
  const int64_t before = stats().live_bytes;
  const Tensor product = w * constant, copied = autograd::custom_op("copy", w, kernel, rule)[0];
  CHECK(stats().live_bytes - before == 2 * static_cast<int64_t>(w.nbytes()));
}
