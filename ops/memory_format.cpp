// The methods that put a tensor on a device, in a memory format, or in memory of another size.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre {
namespace {

int64_t rank_of(MemoryFormat channels_last) { return channels_last == MemoryFormat::ChannelsLast ? 4 : 5; }

}  // namespace

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous || format == MemoryFormat::Preserve) return is_contiguous();
  return dim() == rank_of(format) && movedim(1, -1).is_contiguous();
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Preserve) return *this;
  if (format == MemoryFormat::Contiguous) return contiguous();
  if (dim() != rank_of(format))
    fail("contiguous", "this channels-last format needs ", rank_of(format), " dims, got shape ", sizes());
  return is_contiguous(format) ? *this : movedim(1, -1).contiguous().movedim(-1, 1);
}

Tensor Tensor::to(TensorOptions options, bool non_blocking, bool copy, MemoryFormat format) const {
  return to(options.dtype_or(dtype()), non_blocking, copy).contiguous(format);
}

const Tensor& Tensor::resize_(IntArrayRef size) const {
  if (sizes() == size) return *this;
  if (requires_grad()) fail("resize_", "cannot resize a tensor that requires a gradient");
  Tensor resized = empty(size, dtype());
  const int64_t kept = std::min(numel(), resized.numel());
  const Tensor old = as_strided(is_contiguous() ? kept : 0, 1);
  if (old.numel() != kept) fail("resize_", "expected a contiguous tensor, got strides ", strides());
  if (kept == resized.numel()) {
    resized = old.view(size);
  } else {
    resized.view(-1).narrow(0, 0, kept).copy_(old);
  }
  set_data(resized);
  return *this;
}

}  // namespace eagre
