// Sorts and order statistics. Primitives find positions, and `gather` gives the values and their
// gradients.
#include "kernels/reduce/sort.hpp"

#include <cmath>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/shape/zero_dim.hpp"

namespace eagre {
namespace ops {
namespace {

// Attributes: the dimension, and whether the order is descending. Inputs: x, and the first rank and the
// number of ranks that are wanted.
struct Argsort final : Primitive {
  constexpr Argsort() : Primitive("argsort", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    core::Shape sizes = core::impl(call.inputs[0]).sizes;
    sizes[call.attributes[0]] = core::ints_of(call.inputs[1])[1];
    outputs[0] = core::placeholder(sizes, kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    const IntArrayRef ranks = core::ints_of(call.inputs[1]);
    core::allocate(outputs[0]);
    kernels::sort_positions(outputs[0], row_major(x), kernels::Lanes::along(x.sizes(), call.attributes[0]),
                            {ranks[0], ranks[1], call.attributes[1] != 0});
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

// Attributes: the dimension.
struct Argmode final : Primitive {
  constexpr Argmode() : Primitive("mode", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    core::Shape sizes = core::impl(call.inputs[0]).sizes;
    if (sizes[call.attributes[0]] == 0)
      fail(name(), "dimension ", call.attributes[0], " of ", call.inputs[0].sizes(), " is empty");
    sizes[call.attributes[0]] = 1;
    outputs[0] = core::placeholder(sizes, kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    core::allocate(outputs[0]);
    kernels::mode_positions(outputs[0], row_major(x), kernels::Lanes::along(x.sizes(), call.attributes[0]));
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

// One dimension of a tensor, along which it is ordered.
class Axis {
 public:
  Axis(std::string_view op, const Tensor& self, int64_t dim)
      : self_(self), dim_(core::wrap_dim(op, dim, self.dim())) {}

  int64_t length() const { return self_.dim() == 0 ? 1 : self_.sizes()[dim_]; }

  Tensor positions(kernels::Ranks ranks) const {
    const Tensor found =
        apply<Argsort>({dim_, ranks.descending ? 1 : 0}, keys(), core::ints({ranks.first, ranks.count}));
    return ranks.count == 0 ? found : with_rank_of(self_, found);
  }

  Tensor mode_positions() const { return with_rank_of(self_, apply<Argmode>(dim_, keys())); }

  std::tuple<Tensor, Tensor> with_values(const Tensor& positions, bool keepdim = true) const {
    const Tensor values = gather(self_, dim_, positions);
    if (keepdim) return {values, positions};
    return {squeeze(values, dim_), squeeze(positions, dim_)};
  }

 private:
  Tensor keys() const { return at_least_1d(widened(self_)); }

  const Tensor& self_;
  int64_t dim_;
};

}  // namespace
}  // namespace ops

Tensor argsort(const Tensor& self, int64_t dim, bool descending) {
  const ops::Axis axis("argsort", self, dim);
  return axis.positions({0, axis.length(), descending});
}

std::tuple<Tensor, Tensor> sort(const Tensor& self, int64_t dim, bool descending) {
  const ops::Axis axis("sort", self, dim);
  return axis.with_values(axis.positions({0, axis.length(), descending}));
}

std::tuple<Tensor, Tensor> topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool /*sorted*/) {
  const ops::Axis axis("topk", self, dim);
  if (k < 0 || k > axis.length())
    fail("topk", "k must be from 0 to ", axis.length(), " for dimension ", dim, " of ", self.sizes(),
         ", got ", k);
  return axis.with_values(axis.positions({0, k, largest}));
}

std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  const ops::Axis axis("kthvalue", self, dim);
  if (k < 1 || k > axis.length())
    fail("kthvalue", "k must be from 1 to ", axis.length(), " for dimension ", dim, " of ", self.sizes(),
         ", got ", k);
  return axis.with_values(axis.positions({k - 1, 1, false}), keepdim);
}

std::tuple<Tensor, Tensor> median(const Tensor& self, int64_t dim, bool keepdim) {
  const ops::Axis axis("median", self, dim);
  if (axis.length() == 0) fail("median", "dimension ", dim, " of ", self.sizes(), " is empty");
  Tensor positions = axis.positions({(axis.length() - 1) / 2, 1, false});
  if (self.is_floating_point()) {
    // The median of values with a NaN among them is the first NaN.
    const Tensor largest = axis.positions({0, 1, true});
    positions = where(isnan(gather(self.detach(), dim, largest)), largest, positions);
  }
  return axis.with_values(positions, keepdim);
}

// Elements that equal the median share its gradient evenly, as in PyTorch.
Tensor median(const Tensor& self) {
  if (self.numel() == 0 && self.is_floating_point()) return sum(self) + NAN;
  Tensor middle = std::get<0>(median(flatten(self.detach()), 0));
  if (!self.is_floating_point()) return middle;
  return amax(where(logical_or(self == middle, isnan(self)), self, -HUGE_VAL));
}

std::tuple<Tensor, Tensor> mode(const Tensor& self, int64_t dim, bool keepdim) {
  const ops::Axis axis("mode", self, dim);
  return axis.with_values(axis.mode_positions(), keepdim);
}

std::tuple<Tensor, Tensor> Tensor::topk(int64_t k, int64_t dim, bool largest, bool sorted) const {
  return eagre::topk(*this, k, dim, largest, sorted);
}
std::tuple<Tensor, Tensor> Tensor::kthvalue(int64_t k, int64_t dim, bool keepdim) const {
  return eagre::kthvalue(*this, k, dim, keepdim);
}
Tensor Tensor::median() const { return eagre::median(*this); }
std::tuple<Tensor, Tensor> Tensor::median(int64_t dim, bool keepdim) const {
  return eagre::median(*this, dim, keepdim);
}
std::tuple<Tensor, Tensor> Tensor::mode(int64_t dim, bool keepdim) const {
  return eagre::mode(*this, dim, keepdim);
}
std::tuple<Tensor, Tensor> Tensor::sort(int64_t dim, bool descending) const {
  return eagre::sort(*this, dim, descending);
}
Tensor Tensor::argsort(int64_t dim, bool descending) const { return eagre::argsort(*this, dim, descending); }

}  // namespace eagre
