#include "eagre/nn/rotary.hpp"

#include "core/failure.hpp"
#include "eagre/ops.hpp"

namespace eagre::nn {

constexpr std::string_view kRotary = "RotaryEmbedding";

Tensor Rotation::operator()(const Tensor& heads) const {
  const int64_t length = cos.size(-2), dim = 2 * cos.size(-1);
  const bool is_batched = cos.dim() == 4;
  if (!heads.is_floating_point() || heads.dim() < 2 || heads.size(-2) != length || heads.size(-1) < dim ||
      (is_batched && (heads.dim() != 4 || (cos.size(0) != 1 && cos.size(0) != heads.size(0))))) {
    fail(kRotary, "expected floats of shape [", is_batched ? core::text(cos.size(0)) : "...", ", heads, ",
         length, ", ", dim, " or more], got ", heads.dtype(), " of shape ", heads.sizes());
  }
  if (heads.size(-1) > dim) return cat({(*this)(heads.slice(-1, 0, dim)), heads.slice(-1, dim)}, -1);

  const Dtype working = heads.dtype() == kFloat64 ? kFloat64 : kFloat32;
  const int64_t across = interleaved ? -1 : -2;
  const Tensor pairs =
      heads.to(working).unflatten(-1, {interleaved ? dim / 2 : 2, interleaved ? 2 : dim / 2});
  const std::vector<Tensor> parts = pairs.unbind(across);
  const Tensor &x = parts[0], &y = parts[1];
  const Tensor c = cos.to(working), s = sin.to(working);
  return stack({x * c - y * s, y * c + x * s}, across).flatten(-2).to(heads.dtype());
}

RotaryEmbedding::RotaryEmbedding(int64_t dim, RotaryOptions options) : interleaved_(options.interleaved) {
  if (dim <= 0 || dim % 2 != 0) fail(kRotary, "expected a positive, even dim, got ", dim);
  if (!(options.base > 0)) fail(kRotary, "expected a positive base, got ", options.base);
  frequencies = pow(options.base, arange(0, dim, 2, kFloat64) / -dim);
}

// In float32, the angle at a position of 100,000 would be off by a hundredth.
Rotation RotaryEmbedding::forward(const Tensor& positions) const {
  if (positions.dim() != 1 && positions.dim() != 2)
    fail(kRotary, "expected positions of shape [length] or [batch, length], got ", positions.sizes());
  const Tensor column = (positions.dim() == 2 ? positions.unsqueeze(1) : positions).unsqueeze(-1);
  const Tensor angles = column.to(kFloat64) * frequencies;
  return {angles.cos(), angles.sin(), interleaved_};
}

std::string RotaryEmbedding::extra_repr() const {
  return core::text(2 * frequencies.numel(), interleaved_ ? ", interleaved=true" : "");
}

}  // namespace eagre::nn
