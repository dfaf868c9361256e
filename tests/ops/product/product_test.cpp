#include "ops/product/product.hpp"

#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

namespace {

Tensor digits(IntArrayRef sizes, Dtype dtype = kFloat64) { return randint(-4, 5, sizes).to(dtype); }

Tensor product_by_broadcasting(const Tensor& a, const Tensor& b) {
  if (a.dim() == 1) return product_by_broadcasting(a.unsqueeze(0), b).squeeze(b.dim() == 1 ? -1 : -2);
  if (b.dim() == 1) return (a * b).sum(-1);
  return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2);
}

}  // namespace

TEST_CASE("matmul takes every pair of ranks, in every numeric dtype", "[product]") {
  manual_seed(1);
  for (const Dtype dtype : {kFloat32, kFloat64, kInt64, kInt32, kUInt8}) {
    for (const Sizes& left : {Sizes{9}, Sizes{8, 9}, Sizes{3, 8, 9}, Sizes{2, 1, 8, 9}}) {
      for (const Sizes& right : {Sizes{9}, Sizes{9, 2}, Sizes{3, 9, 2}, Sizes{1, 9, 7}}) {
        INFO(IntArrayRef(left) << " by " << IntArrayRef(right));
        const Tensor a = digits(left, dtype);
        const Tensor b = digits(right, dtype);
        CHECK(equal(matmul(a, b), product_by_broadcasting(a, b).to(dtype)));
        CHECK(matmul(a, b).is_contiguous());
      }
    }
  }
}

TEST_CASE("a batch that the threads cannot divide evenly is multiplied in full", "[product][long]") {
  const testing::ThreadCount threads(GENERATE(2, 3, 16));
  const Tensor a = digits({5, 90, 80}, kFloat32);
  const Tensor b = digits({5, 80, 75}, kFloat32);
  const Tensor product = bmm(a, b);
  for (int64_t i = 0; i < 5; ++i) CHECK(equal(product[i], mm(a[i].to(kInt32), b[i].to(kInt32)).to(kFloat32)));
}

TEST_CASE("linear reads rows that are evenly spaced or not, and any bias that broadcasts", "[product]") {
  const Tensor base = digits({4, 6, 10});
  const Tensor weight = digits({3, 5});
  const Tensor even = base.narrow(2, 1, 5);
  for (const Tensor& x : {even, even.transpose(0, 1), even.narrow(1, 0, 3), even[0][0].expand({2, 3, 5})}) {
    for (const Tensor& bias : {digits({6}).slice(0, 0, 6, 2), digits({1}), digits({}), digits({1, 3})})
      CHECK(equal(linear(x, weight, bias), product_by_broadcasting(x, weight.t()) + bias));
  }
  CHECK(equal(linear(even, weight[0]), product_by_broadcasting(even, weight[0])));
}

TEST_CASE("a product over nothing is zero, or the bias", "[product]") {
  CHECK(equal(matmul(ones({2, 0}), ones({0, 3})), zeros({2, 3})));
  CHECK(equal(bmm(ones({4, 2, 0}), ones({4, 0, 3})), zeros({4, 2, 3})));
  CHECK(numbers(linear(ones({2, 0}), ones({2, 0}), tensor({1.0, 2.0}))) == Numbers{1, 2, 1, 2});
}

TEST_CASE("a long dot product stays accurate", "[product]") {
  const Tensor tenths = full({1 << 22}, 0.1);
  CHECK(dot(tenths, ones_like(tenths)).item<double>() == Approx(0.1 * (1 << 22)).epsilon(5e-5));
}

TEST_CASE("a beta of zero ignores NaN and gives a gradient of zeros", "[product]") {
  const Tensor addend = full({2}, NAN).requires_grad_();
  const Tensor result = addmm(addend, eye(2), eye(2), 0, 3);
  CHECK(numbers(result) == Numbers{3, 0, 0, 3});
  result.sum().backward();
  CHECK(numbers(addend.grad()) == Numbers{0, 0});
}

TEST_CASE("contract_rows adds to a sum of either order in place", "[product]") {
  const Tensor a = digits({2, 7, 3});
  const Tensor b = digits({2, 7, 5});
  const Tensor contraction = einsum("xyi,xyj->ij", {a, b});
  CHECK(equal(ops::contract_rows(a, b), contraction));
  const std::array inputs{&a, &b};
  const ir::Call call{ops::contract_rows_primitive(), {}, {inputs.data(), inputs.size()}};
  CHECK(call.primitive.flops(call) == 2 * 14 * 3 * 5);
  for (const Tensor& sum : {digits({3, 5}), digits({5, 3}).t()}) {
    const Tensor expected = sum + contraction;
    call.primitive.accumulate(call, sum);
    CHECK(equal(sum, expected));
  }
}

TEST_CASE("points that coincide are at a distance without a gradient", "[product]") {
  const int64_t rows = GENERATE(3, 40);
  const Tensor points = ones({rows, 2}).requires_grad_();
  const Tensor distances = cdist(points, points);
  distances.sum().backward();
  CHECK(equal(distances, zeros({rows, rows})));
  CHECK(equal(points.grad(), zeros({rows, 2})));
}

TEST_CASE("distances whose differences outgrow the cache are taken in parts", "[product]") {
  const testing::ThreadCount threads(1);
  const Tensor a = digits({2, 150, 40});
  const Tensor b = digits({100, 40});
  CHECK(equal(cdist(a, b, 1), (a.unsqueeze(-2) - b).abs().sum(-1)));
}

TEST_CASE("products say which sizes or dtypes do not fit", "[product]") {
  CHECK_THROWS_WITH(matmul(ones({64, 784}), ones({128, 10})),
                    "matmul: cannot multiply [64, 784] by [128, 10]: inner sizes 784 and 128 differ");
  CHECK_THROWS_WITH(linear(ones({2, 4}), ones({4, 2})),
                    ContainsSubstring("linear: cannot multiply [2, 4] by the transpose of [4, 2]"));
  CHECK_THROWS_WITH(linear(ones({2, 4}), ones({3, 4}), ones({4})),
                    ContainsSubstring("bias of shape [3], got [4]"));
  CHECK_THROWS_WITH(linear(ones({2, 4}), ones({3, 4}), ones({5, 1, 3})),
                    ContainsSubstring("does not broadcast"));
  CHECK_THROWS_WITH(mm(ones({2, 2}), ones({2, 2}, kFloat64)), ContainsSubstring("float32 and float64"));
  CHECK_THROWS_WITH(mm(ones({2, 2}, kBool), ones({2, 2}, kBool)), ContainsSubstring("bool"));
  CHECK_THROWS_WITH(bmm(ones({2, 2, 2}), ones({1, 2, 2})), ContainsSubstring("batch sizes differ"));
  CHECK_THROWS_WITH(dot(ones({1, 1}), ones({1})), ContainsSubstring("dot: expected a 1-d and a 1-d tensor"));
  CHECK_THROWS_WITH(cdist(ones({2, 2}), ones({2, 2}), -1), ContainsSubstring("at least 0"));
}
