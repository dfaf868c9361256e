#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Sizes;
using Tensors = std::vector<Tensor>;

namespace {

Tensor leaf(IntArrayRef sizes) { return randn(sizes, kFloat64).requires_grad_(); }

Tensor attention_by_definition(const Tensor& query, const Tensor& key, const Tensor& value,
                               const Tensor& keep) {
  const Tensor powers = (matmul(query, key.transpose(-1, -2)) / std::sqrt(query.size(-1))).exp() * keep;
  return matmul(powers / powers.sum(-1, true).clamp_min(1e-100), value);
}

void check_same_with_gradients(const Tensor& actual, const Tensor& expected, const Tensors& inputs) {
  CHECK(allclose(actual, expected, 1e-9, 1e-11));
  const Tensor dy = randn_like(expected);
  const Tensors gradients = autograd::grad(actual, inputs, dy, true);
  const Tensors expected_gradients = autograd::grad(expected, inputs, dy, true);
  for (size_t i = 0; i < inputs.size(); ++i)
    CHECK(allclose(gradients[i], expected_gradients[i], 1e-9, 1e-11));
}

}  // namespace

TEST_CASE("attention in blocks is attention, with any mask and on any number of threads",
          "[attention][long]") {
  const testing::ThreadCount threads(GENERATE(1, 2, 5));
  const bool is_causal = GENERATE(false, true);
  manual_seed(5);
  for (const Sizes& lengths : {Sizes{1, 200}, Sizes{70, 205}, Sizes{230, 101}}) {
    if (testing::kIsSanitized && (get_num_threads() != 2 || lengths[0] > 100)) continue;
    INFO(IntArrayRef(lengths) << ", causal " << is_causal);
    const Tensors x{leaf({3, lengths[0], 20}), leaf({3, lengths[1], 20}), leaf({1, lengths[1], 37})};
    // Each query keeps the keys from some point on: none, or perhaps only those of a later block.
    const Tensor mask = arange(lengths[1]) >= randint(lengths[1] + 20, {3, lengths[0], 1});
    const Tensor visible = is_causal ? ones(lengths, kBool).tril() : ones(lengths, kBool);
    check_same_with_gradients(scaled_dot_product_attention(x[0], x[1], x[2], {}, 0, is_causal),
                              attention_by_definition(x[0], x[1], x[2], visible), x);
    check_same_with_gradients(scaled_dot_product_attention(x[0], x[1], x[2], mask, 0, is_causal),
                              attention_by_definition(x[0], x[1], x[2], logical_and(mask, visible)), x);
  }
}

TEST_CASE("heads that are views of one projection merge again without a copy", "[attention]") {
  const Tensor projection = leaf({2, 40, 3 * 24});
  Tensors heads = projection.chunk(3, 2);
  for (Tensor& part : heads) part = part.view({2, 40, 4, 6}).transpose(1, 2);
  const Tensor mixed = scaled_dot_product_attention(heads[0], heads[1], heads[2]);
  CHECK(mixed.transpose(1, 2).is_contiguous());
  check_same_with_gradients(mixed, attention_by_definition(heads[0], heads[1], heads[2], ones({1})),
                            {projection});
}

TEST_CASE("groups of query heads share a key and a value", "[attention]") {
  const Tensors x{leaf({6, 4, 3}), leaf({2, 5, 3}), leaf({2, 5, 2})};
  const Tensor grouped =
      attention_by_definition(x[0].view({2, 3, 4, 3}), x[1].unsqueeze(1), x[2].unsqueeze(1), ones({1}));
  check_same_with_gradients(scaled_dot_product_attention(x[0], x[1], x[2], {}, 0, false, {}, true),
                            grouped.flatten(0, 1), x);
  CHECK_THROWS_WITH(
      scaled_dot_product_attention(x[0], leaf({4, 5, 3}), leaf({4, 5, 2}), {}, 0, false, {}, true),
      ContainsSubstring("must divide"));
}

TEST_CASE("a fully masked query gets zeros, and spoils no gradient of any order", "[attention]") {
  const Tensors x{tensor({{1.0}, {2.0}}, kFloat64).requires_grad_(),
                  tensor({{1.0}, {0.0}}, kFloat64).requires_grad_(),
                  tensor({{3.0}, {5.0}}, kFloat64).requires_grad_()};
  const auto attend = [](const Tensors& y) {
    return Tensors{scaled_dot_product_attention(y[0], y[1], y[2], tensor({{true, true}, {false, false}}))};
  };
  CHECK(allclose(attend(x)[0], tensor({{3.537883}, {0.0}}, kFloat64)));
  CHECK(autograd::gradcheck(attend, x));
  CHECK(autograd::gradgradcheck(attend, x));
}

TEST_CASE("attention saves memory that is linear in the length", "[attention]") {
  constexpr int64_t kLength = 1024;
  const Tensor x = randn({kLength, 4}).requires_grad_();
  const auto before = stats().live_bytes;
  const Tensor y = scaled_dot_product_attention(x, x, x, {}, 0, true);
  CHECK(stats().live_bytes - before < 8 * kLength * 4);
}

TEST_CASE("dropout zeroes some of the weights and scales up the others", "[attention]") {
  manual_seed(2);
  const Tensor weights = scaled_dot_product_attention(zeros({64, 2}), zeros({64, 2}), eye(64), {}, 0.5);
  CHECK(logical_or(weights == 0, weights == 2.0 / 64).all().item<bool>());
  CHECK(weights.sum().item<double>() == Approx(64).epsilon(0.1));
}
