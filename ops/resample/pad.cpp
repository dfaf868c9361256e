#include "ops/resample/pad.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/fill_value.hpp"
#include "ops/layout.hpp"
#include "ops/resample/grid.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using core::Shape;

// Far beyond any size, and small enough that sums of counts cannot overflow.
constexpr int64_t kMaxCount = int64_t{1} << 60;

// Attributes: 1, or -1 to negate the counts. Inputs: x, the counts as `pad` takes them, and a 0-d value.
struct Pad final : Primitive {
  constexpr Pad() : Primitive("pad", {.layout = Layout::LikeAllImages}) {}

  // The counts before and after dimension `dim`.
  static std::pair<int64_t, int64_t> margins(const Call& call, int64_t dim) {
    const IntArrayRef counts = core::ints_of(call.inputs[1]);
    const int64_t pair = 2 * (call.inputs[0].dim() - 1 - dim);
    if (pair >= std::ssize(counts)) return {0, 0};
    return {call.attributes[0] * counts[pair], call.attributes[0] * counts[pair + 1]};
  }

  void infer(const Call& call, Outputs outputs) const override {
    Shape sizes = impl(call.inputs[0]).sizes;
    for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
      const auto [before, after] = margins(call, dim);
      sizes[dim] += before + after;
    }
    outputs[0] = core::placeholder(sizes, call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    allocate_like(outputs[0], lent_model(x));
    kernels::copy(outputs[0], call.inputs[2]);
    Shape kept = impl(x).sizes;
    int64_t from = 0;
    int64_t to = 0;
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      const auto [before, after] = margins(call, dim);
      kept[dim] += std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
      if (kept[dim] <= 0) return;
      from += std::max<int64_t>(-before, 0) * impl(x).strides[dim];
      to += std::max<int64_t>(before, 0) * impl(outputs[0]).strides[dim];
    }
    kernels::copy(core::alias(outputs[0], kept, impl(outputs[0]).strides, to),
                  core::alias(x, kept, impl(x).strides, from));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Pad>(-backward.attributes[0], backward.dy(), backward.inputs[1],
                               core::constant(0, backward.dy().dtype())));
  }

  bool batch(Batching& batching) const override {
    return batching.repeat({batching.input(0), batching.input(1), batching.call.inputs[2]});
  }
};

void check_counts(const Tensor& self, IntArrayRef counts) {
  if (counts.size() % 2 != 0 || std::ssize(counts) > 2 * self.dim())
    fail("pad", "expected two counts for each of the last dimensions of ", self.sizes(), ", got ", counts);
  for (int64_t i = 0; i < std::ssize(counts); i += 2) {
    const auto is_sane = [](int64_t count) { return count > -kMaxCount && count < kMaxCount; };
    if (!is_sane(counts[i]) || !is_sane(counts[i + 1])) fail("pad", "the counts ", counts, " are too large");
    if (self.sizes()[self.dim() - 1 - i / 2] + counts[i] + counts[i + 1] < 0)
      fail("pad", "the counts ", counts, " crop more than shape ", self.sizes(), " holds");
  }
}

enum class Border : uint8_t { Reflect, Replicate, Circular };

Border parse_border(std::string_view mode) {
  if (mode == "reflect") return Border::Reflect;
  if (mode == "replicate") return Border::Replicate;
  if (mode == "circular") return Border::Circular;
  fail("pad", R"(mode must be "constant", "reflect", "replicate" or "circular", got ")", mode, "\"");
}

// For each position of a padded dimension, the position that it is a copy of.
Tensor border_sources(Border border, int64_t size, int64_t before, int64_t after) {
  // A circular border wraps around what cropping leaves.
  const int64_t first = std::max<int64_t>(-before, 0);
  const int64_t kept = size - first + std::min<int64_t>(after, 0);
  const int64_t reach = border == Border::Reflect ? size - 1 : border == Border::Circular ? kept : kMaxCount;
  if (size == 0 || std::max(before, after) > reach) {
    fail("pad", "cannot add ", before, " and ", after, " elements to a dimension of size ", size,
         " in this mode: it has too few to repeat");
  }
  Tensor sources = core::new_tensor(before + size + after, kInt64);
  for (int64_t i = 0; i < sources.numel(); ++i) {
    const int64_t position = i - before;
    int64_t& source = core::data<int64_t>(sources)[i];
    switch (border) {
      case Border::Reflect: source = size - 1 - std::abs(size - 1 - std::abs(position)); break;
      case Border::Replicate: source = std::clamp<int64_t>(position, 0, size - 1); break;
      case Border::Circular: source = first + (position - first + kept) % kept; break;
    }
  }
  return sources;
}

Tensor pad_spatial_dims(std::string_view op, const Tensor& self, IntArrayRef counts, int64_t rank,
                        std::string_view mode) {
  if (std::ssize(counts) != 2 * rank) fail(op, "expected ", 2 * rank, " counts, got ", counts);
  return batched_like(pad(with_batch(op, self, rank), counts, mode), self);
}

}  // namespace

Tensor shift(const Tensor& x, int64_t dim, int64_t steps, Scalar fill) {
  Shape counts(2 * (x.dim() - 1 - dim), 0);
  counts.append({steps, -steps});
  return apply<Pad>(int64_t{1}, x, core::ints(counts), core::constant(fill, x.dtype()));
}

}  // namespace ops

Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, Scalar value) {
  ops::check_counts(self, pad);
  return ops::apply<ops::Pad>(int64_t{1}, self, core::ints(pad),
                              ops::rounded_constant("pad", value, self.dtype()));
}

Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode, std::optional<double> value) {
  if (mode == "constant") return constant_pad_nd(self, pad, value.value_or(0));
  const ops::Border border = ops::parse_border(mode);
  if (value.value_or(0) != 0) fail("pad", "mode \"", mode, "\" takes no value, got ", *value);
  ops::check_counts(self, pad);
  core::SmallVector<Tensor, 3> sources;
  for (int64_t pair = std::ssize(pad) / 2 - 1; pair >= 0; --pair) {
    sources.push_back(
        ops::border_sources(border, self.sizes()[self.dim() - 1 - pair], pad[2 * pair], pad[2 * pair + 1]));
  }
  return ops::read_grid(self, sources);
}

Tensor reflection_pad1d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("reflection_pad1d", self, padding, 1, "reflect");
}
Tensor reflection_pad2d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("reflection_pad2d", self, padding, 2, "reflect");
}
Tensor reflection_pad3d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("reflection_pad3d", self, padding, 3, "reflect");
}
Tensor replication_pad1d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("replication_pad1d", self, padding, 1, "replicate");
}
Tensor replication_pad2d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("replication_pad2d", self, padding, 2, "replicate");
}
Tensor replication_pad3d(const Tensor& self, IntArrayRef padding) {
  return ops::pad_spatial_dims("replication_pad3d", self, padding, 3, "replicate");
}

}  // namespace eagre
