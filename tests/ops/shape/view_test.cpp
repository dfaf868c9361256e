#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("views share the memory of their input") {
  const Tensor x = arange(24).view({2, 3, 4});
  for (const Tensor& view : {x.view(-1),
                             x.reshape({6, 4}),
                             x.flatten(1),
                             x.unflatten(2, {2, -1}),
                             x.unsqueeze(1).squeeze(),
                             x.permute({2, 0, 1}),
                             x.mT(),
                             x.movedim(0, 2),
                             x.expand({5, 2, 3, 4}),
                             x.slice(2, 1, {}, 2),
                             x.narrow(1, -2, 2),
                             x[1],
                             x.diagonal(),
                             x.unfold(2, 2, 1),
                             x.split(2, 1)[1],
                             x.chunk(2)[1],
                             x.unbind(2)[3],
                             x.as_strided(3, 5, 1),
                             x.detach(),
                             x.contiguous()}) {
    CHECK(view.is_alias_of(x));
  }
  CHECK_FALSE(x.clone().is_alias_of(x));
  CHECK_FALSE(x.mT().contiguous().is_alias_of(x));
}

TEST_CASE("view works on evenly strided runs, and reshape copies where it does not") {
  const Tensor gapped = arange(24).view({2, 3, 4}).slice(2, 0, 2);
  CHECK(gapped.view({6, 2}).strides().vec() == Sizes{4, 1});
  CHECK(gapped.view({3, 2, 2}).strides().vec() == Sizes{8, 4, 1});
  CHECK_THROWS_WITH(gapped.view(12), ContainsSubstring("use reshape"));
  CHECK(numbers(gapped.reshape(12)) == Numbers{0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21});
}

TEST_CASE("slice clips its bounds, however far out they are") {
  const Tensor x = arange(5);
  CHECK(numbers(x.slice(0, INT64_MIN, INT64_MAX, 2)) == Numbers{0, 2, 4});
  CHECK(numbers(x.slice(0, 1, {}, INT64_MAX)) == Numbers{1});
  CHECK(x.slice(0, 4, 2).numel() == 0);
  CHECK(eye(3).diagonal(INT64_MIN).numel() == 0);
  CHECK(x.split(INT64_MAX).size() == 1);
  CHECK(x.chunk(INT64_MAX).size() == 5);
}

TEST_CASE("a view that does not exist is an error that names the op and the values") {
  const Tensor x = zeros({2, 3});
  CHECK_THROWS_WITH(x.view({4, -1}), "view: cannot arrange the 6 elements of [2, 3] as [4, -1]");
  CHECK_THROWS_WITH(x.reshape({-1, -1}), ContainsSubstring("reshape: only one size may be -1"));
  CHECK_THROWS_WITH(x[2], "select: index 2 is out of range for dimension 0 of [2, 3]");
  CHECK_THROWS_WITH(x.narrow(1, 2, 2), ContainsSubstring("narrow: cannot take 2 elements from position 2"));
  CHECK_THROWS_WITH(x.slice(0, 0, 2, 0), ContainsSubstring("slice: the step must be positive"));
  CHECK_THROWS_WITH(x.permute({0, 0}), ContainsSubstring("permute"));
  CHECK_THROWS_WITH(x.transpose(0, 2), ContainsSubstring("transpose: dimension 2 is out of range"));
  CHECK_THROWS_WITH(x.expand({4, 3}), "expand: cannot expand [2, 3] to [4, 3]");
  CHECK_THROWS_WITH(x.split_with_sizes({1, 1}, 1), ContainsSubstring("split: cannot cut"));
  CHECK_THROWS_WITH(x.split_with_sizes({INT64_MAX, INT64_MAX, 5}, 1), ContainsSubstring("split: cannot cut"));
  CHECK_THROWS_WITH(x.as_strided(3, 3), ContainsSubstring("does not fit in 6 elements"));
}
