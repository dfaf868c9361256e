// Ops that find the elements where a mask holds. The shapes that they work with depend on values, so they
// cannot be traced.
#include <numeric>

#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/in_place.hpp"
#include "ops/layout.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

// Counting a byte is so cheap that a task needs several times the usual number of them.
constexpr int64_t kMaskBlock = 2 * core::kTaskElements;

int64_t count_set(const uint8_t* flags, int64_t count) {
  int32_t total = 0;
  for (int64_t i = 0; i < count; ++i) total += flags[i] != 0 ? 1 : 0;
  return total;
}

// The row-major positions at which the bool `mask` holds.
Tensor set_positions(std::string_view op, const Tensor& mask) {
  if (is_traced(mask))
    fail(op,
         "the shape of the result depends on values, which a trace does not know; use where or masked_fill");
  const Tensor dense = row_major(mask);
  const auto* flags = core::data<uint8_t>(dense);
  const int64_t blocks = core::ceil_div(mask.numel(), kMaskBlock);
  core::Shape starts(blocks + 1, 0);
  core::parallel_for(blocks, 2, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block * kMaskBlock;
      starts[block + 1] = count_set(flags + first, std::min(kMaskBlock, mask.numel() - first));
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Tensor positions = core::new_tensor(starts.back(), kInt64);
  core::parallel_for(blocks, 1, [&](int64_t begin, int64_t end) {
    // Every position is stored and only a set one is kept, which leaves no branch to mispredict.
    int64_t* next = core::data<int64_t>(positions) + starts[begin];
    const int64_t* const stop = core::data<int64_t>(positions) + starts[end];
    for (int64_t position = begin * kMaskBlock; next != stop; ++position) {
      *next = position;
      next += flags[position] != 0 ? 1 : 0;
    }
  });
  return positions;
}

// Writes one row of coordinates for each of the ascending `positions`. It divides only on entering a new row.
void unravel(int64_t* coordinates, IntArrayRef positions, IntArrayRef sizes) {
  const size_t last = sizes.size() - 1;
  core::Shape outer(last, 0);
  int64_t row_start = 0;
  for (const int64_t position : positions) {
    if (position - row_start >= sizes[last]) {
      int64_t row = position / sizes[last];
      row_start = row * sizes[last];
      for (size_t dim = last; dim-- > 0; row /= sizes[dim]) outer[dim] = row % sizes[dim];
    }
    for (const int64_t coordinate : outer) *coordinates++ = coordinate;
    *coordinates++ = position - row_start;
  }
}

// `self` and the positions of `mask` in it, after both are broadcast.
std::pair<Tensor, Tensor> masked_positions(std::string_view op, const Tensor& self, const Tensor& mask) {
  if (mask.dtype() != kBool) fail(op, "expected a bool mask, got ", mask.dtype());
  const core::Shape sizes = core::broadcast_shapes(op, self.sizes(), mask.sizes());
  return {self.sizes() == sizes ? self : expand(self, sizes), set_positions(op, expand(mask, sizes))};
}

}  // namespace
}  // namespace ops

Tensor nonzero(const Tensor& self) {
  const Tensor positions = ops::set_positions("nonzero", to(self, kBool));
  const int64_t rank = self.dim();
  if (rank == 1) return core::alias(positions, {positions.numel(), 1}, {1, 1});
  Tensor coordinates = core::new_tensor({positions.numel(), rank}, kInt64);
  core::parallel_for(
      rank == 0 ? 0 : positions.numel(), core::grain_for(rank), [&](int64_t begin, int64_t end) {
        ops::unravel(core::data<int64_t>(coordinates) + begin * rank,
                     {core::data<int64_t>(positions) + begin, static_cast<size_t>(end - begin)},
                     self.sizes());
      });
  return coordinates;
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  const auto [whole, positions] = ops::masked_positions("masked_select", self, mask);
  return take(whole, positions);
}

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  const auto [whole, positions] = ops::masked_positions("masked_scatter", self, mask);
  if (source.dtype() != self.dtype())
    fail("masked_scatter", "expected a ", self.dtype(), " source, got ", source.dtype());
  if (source.numel() < positions.numel()) {
    fail("masked_scatter", "the mask holds in ", positions.numel(), " places, but the source has only ",
         source.numel(), " elements");
  }
  return reshape(index_copy(flatten(whole), 0, positions, slice(flatten(source), 0, 0, positions.numel())),
                 whole.sizes());
}

Tensor Tensor::masked_select(const Tensor& mask) const { return eagre::masked_select(*this, mask); }
Tensor Tensor::masked_scatter(const Tensor& mask, const Tensor& source) const {
  return eagre::masked_scatter(*this, mask, source);
}
Tensor Tensor::nonzero() const { return eagre::nonzero(*this); }

const Tensor& Tensor::masked_scatter_(const Tensor& mask, const Tensor& source) const {
  return ops::overwrite("masked_scatter_", *this, [&] { return eagre::masked_scatter(*this, mask, source); });
}

}  // namespace eagre
