// Products and convolutions of 16-bit floats, on small whole numbers, whose sums are exact until they are
// rounded.
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

using Tensors = std::vector<Tensor>;
using Op = std::function<Tensor(const Tensors&)>;

Tensor whole(IntArrayRef sizes) { return randint(-4, 5, sizes, kFloat32); }

Tensors outcome_of(const Op& op, const Tensors& values, Dtype stored, Dtype autocast) {
  Tensors inputs;
  for (const Tensor& value : values) inputs.push_back(value.to(stored).detach().requires_grad_());
  const AutocastGuard guard(autocast);
  const Tensor result = op(inputs);
  const Tensor seed = (arange(result.numel()) % 5 - 2).to(result.dtype()).view(result.sizes());
  Tensors outcome = autograd::grad(result, inputs, seed);
  outcome.insert(outcome.begin(), result);
  return outcome;
}

// The inputs are x, a weight and perhaps a bias. Autocast rounds the result and the gradient of x alone.
void check_rounded_once(const Op& op, const Tensors& values, Dtype half) {
  const Tensors exact = outcome_of(op, values, kFloat32, kFloat32);
  const Tensors stored = outcome_of(op, values, half, kFloat32);
  const Tensors mixed = outcome_of(op, values, kFloat32, half);
  CHECK(mixed[0].dtype() == half);
  for (size_t i = 0; i < exact.size(); ++i) {
    INFO(half << ", outcome " << i << " of " << values[0].sizes() << " and " << values[1].sizes());
    CHECK(equal(stored[i], exact[i].to(half)));
    CHECK(equal(mixed[i], i < 2 ? exact[i].to(half) : exact[i]));
  }
}

}  // namespace

TEST_CASE("a 16-bit product is added up in float32 and rounded once", "[product][long]") {
  const testing::ThreadCount threads(3);
  const std::vector<std::array<int64_t, 3>> shapes{
      {1, 1, 1},     {0, 5, 3},   {3, 0, 4},       {1, 576, 1100}, {3, 37, 21},
      {16, 300, 70}, {41, 19, 7}, {700, 530, 150}, {80, 64, 2200}, {1280, 64, 96}};
  for (const auto& [rows, depth, columns] : shapes) {
    if (testing::kIsSanitized && rows * depth * columns > 1'000'000) continue;
    const Dtype half = rows % 3 == 0 ? kFloat16 : kBFloat16;
    const Tensor x = whole({rows, depth}), weight = whole({columns, depth});
    check_rounded_once([](const Tensors& in) { return linear(in[0], in[1], in[2]); },
                       {x, weight, whole(columns)}, half);
    check_rounded_once([](const Tensors& in) { return matmul(in[0], in[1]); },
                       {x.t().contiguous().t(), weight.t().contiguous()}, half);
  }
}

TEST_CASE("a 16-bit convolution is added up in float32 and rounded once", "[convolution][long]") {
  struct Layer {
    int64_t batch, in, out, side, kernel, stride, groups;
  };
  for (const Layer& layer :
       {Layer{3, 1, 32, 12, 3, 1, 1}, Layer{2, 19, 37, 9, 3, 2, 1}, Layer{2, 32, 3, 8, 3, 1, 1},
        Layer{2, 12, 10, 7, 1, 2, 2}, Layer{2, 20, 20, 8, 3, 1, 20}, Layer{16, 32, 32, 16, 3, 1, 1}}) {
    if (testing::kIsSanitized && layer.batch > 3) continue;
    const auto op = [&](const Tensors& in) {
      return conv2d(in[0], in[1], in[2], layer.stride, layer.kernel / 2, 1, layer.groups);
    };
    check_rounded_once(
        op,
        {whole({layer.batch, layer.in, layer.side, layer.side}),
         whole({layer.out, layer.in / layer.groups, layer.kernel, layer.kernel}), whole(layer.out)},
        layer.groups == 2 ? kFloat16 : kBFloat16);
  }
}

TEST_CASE("a 16-bit weight is read in place, forward and for the gradient of the input", "[product]") {
  const Tensor weight = randn({1024, 1024}, kBFloat16);
  empty_cache();
  const AutocastGuard guard(kBFloat16);
  const auto held = [] { return stats().live_bytes + stats().cached_bytes; };
  const int64_t before = held();
  for (const int64_t rows : {1, 3, 8, 8, 8})
    linear(randn({rows, 1024}, requires_grad()), weight).sum().backward();
  CHECK(held() - before < static_cast<int64_t>(weight.nbytes()));
}

TEST_CASE("without autocast, a product wants one dtype", "[product]") {
  const Tensor half = ones({2, 2}, kBFloat16), single = ones({2, 2});
  CHECK_THROWS_WITH(linear(half, single), ContainsSubstring("one dtype"));
  CHECK_THROWS_WITH(linear(half, half, ones(2)), ContainsSubstring("one dtype"));
  CHECK_THROWS_WITH(matmul(single, half), ContainsSubstring("one dtype"));
  CHECK_THROWS_AS(conv1d(half, single.unsqueeze(2)), Error);
}
