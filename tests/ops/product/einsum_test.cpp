#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

Tensor counting(IntArrayRef sizes) { return arange(empty(sizes).numel()).to(kFloat64).view(sizes) - 5; }

}  // namespace

TEST_CASE("einsum contracts, permutes and sums as its equation says", "[einsum]") {
  const Tensor a = counting({2, 3});
  const Tensor b = counting({3, 4});
  const Tensor c = counting({2, 3, 4});
  CHECK(equal(einsum("ij, jk, lk -> li", {a, b, b}), a.matmul(b).matmul(b.t()).t()));
  CHECK(equal(einsum("ijk,jk->i", {c, b}), (c * b).sum({1, 2})));
  CHECK(equal(einsum("ijk,ij->kji", {c, a}), (c * a.unsqueeze(2)).permute({2, 1, 0})));
  CHECK(equal(einsum("ij,kl->", {a, b}), a.sum() * b.sum()));
  CHECK(equal(einsum("i,j->ij", {a[0], b[0]}), outer(a[0], b[0])));
  CHECK(equal(einsum(",ij->ij", {a.sum(), b}), a.sum() * b));
  CHECK(equal(einsum("iji->ij", {counting({2, 3, 2})}), counting({2, 3, 2}).diagonal(0, 0, 2).t()));
}

TEST_CASE("without an arrow the output is the ellipsis, then the single letters in order", "[einsum]") {
  const Tensor c = counting({2, 3, 4});
  CHECK(equal(einsum("ba...", {c}), c.permute({2, 1, 0})));
  CHECK(equal(einsum("abZ", {c}), c.permute({2, 0, 1})));
}

TEST_CASE("einsum broadcasts ellipses and sizes of one", "[einsum]") {
  const Tensor a = counting({5, 1, 2, 3});
  const Tensor b = counting({4, 3, 2});
  CHECK(equal(einsum("...ij,...jk->...ik", {a, b}), matmul(a, b)));
  CHECK(equal(einsum("ij,jk->ik", {counting({2, 1}), b[0]}), matmul(counting({2, 1}).expand({2, 3}), b[0])));
  CHECK(equal(einsum("ij,jk->ik", {counting({2, 1}), counting({0, 3})}), zeros({2, 3}, kFloat64)));
  CHECK(equal(tensordot(b, a, {1, -1}, {3, 2}), einsum("xji,abij->xab", {b, a})));
}

TEST_CASE("einsum says what is wrong with an equation", "[einsum]") {
  const Tensor a = counting({2, 3});
  const auto message = [&](std::string_view equation, size_t operands) -> std::string {
    try {
      einsum(equation, std::vector<Tensor>(operands, a));
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  CHECK_THAT(message("ij,jk", 1), ContainsSubstring("names 2 operands, got 1"));
  CHECK_THAT(message("", 0), ContainsSubstring("got 0"));
  CHECK_THAT(message("ijk...", 1), ContainsSubstring("do not fit operand 0 of shape [2, 3]"));
  CHECK_THAT(message("i1", 1), ContainsSubstring("subscripts are letters"));
  CHECK_THAT(message("...i...", 1), ContainsSubstring("at most one"));
  CHECK_THAT(message("ij->k", 1), ContainsSubstring("k is in no operand"));
  CHECK_THAT(message("ij->ii", 1), ContainsSubstring("i is repeated"));
  CHECK_THAT(message("ii", 1), ContainsSubstring("different sizes"));
  CHECK_THAT(message("ij,jk", 2), ContainsSubstring("j has size 2"));
}
