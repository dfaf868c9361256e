#include "kernels/convolution/lattice.hpp"

#include <algorithm>
#include <cstring>

#include "core/half.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/simd/half_runs.hpp"

namespace eagre::kernels {

void Lattice::list(int64_t* offsets, int64_t first, int64_t length) const {
  if (length == 0) return;
  std::array<int64_t, 4> at{};
  for (size_t dim = at.size(); dim-- > 0; first /= sizes[dim]) at[dim] = first % sizes[dim];
  while (length > 0) {
    const int64_t start = at[0] * steps[0] + at[1] * steps[1] + at[2] * steps[2] + at[3] * steps[3];
    const int64_t step = steps[3];
    const int64_t run = std::min(length, sizes[3] - at[3]);
    for (int64_t i = 0; i < run; ++i) *offsets++ = start + i * step;
    length -= run;
    at[3] = 0;
    for (size_t dim = 2; ++at[dim] == sizes[dim] && dim > 0; --dim) at[dim] = 0;
  }
}

std::vector<int64_t> Lattice::list() const {
  std::vector<int64_t> offsets(count());
  list(offsets.data(), 0, count());
  return offsets;
}

std::vector<int64_t> even_offsets(int64_t count, int64_t step) {
  return Lattice{{1, 1, 1, count}, {0, 0, 0, step}}.list();
}

Lattice dense_pixels(const std::array<int64_t, 4>& sizes, int64_t channels) {
  const int64_t row = sizes[3] * channels;
  return {sizes, {sizes[1] * sizes[2] * row, sizes[2] * row, row, channels}};
}

Images padded(const Images& images, const std::array<int64_t, 3>& before, const std::array<int64_t, 3>& after,
              int64_t slack) {
  const std::array<int64_t, 4>& inner = images.pixels.sizes;
  std::array<int64_t, 4> outer = inner;
  std::array<int64_t, 4> front{};
  for (size_t dim = 1; dim < outer.size(); ++dim) {
    front[dim] = std::max<int64_t>(before[dim - 1], 0);
    outer[dim] += front[dim] + std::max<int64_t>(after[dim - 1], 0);
  }
  const Dtype dtype = images.memory.dtype();
  if (outer == inner && slack == 0 && !core::is_half(dtype)) return images;

  const int64_t channels = images.pixels.steps[3];
  const int64_t pixels = core::checked_product("convolution", outer);
  const int64_t spare_pixels = core::ceil_div(slack, channels);
  const Tensor memory = core::new_tensor({pixels + spare_pixels, channels}, core::wide_dtype(dtype));
  const size_t pixel_bytes = channels * element_size(memory.dtype());
  std::memset(core::impl(memory).data + pixels * pixel_bytes, 0, spare_pixels * pixel_bytes);
  const auto copy_row = [&, length = inner[3] * channels](void* target, int64_t row) {
    const std::byte* source = core::impl(images.memory).data + row * length * element_size(dtype);
    if (core::is_half(dtype)) return widen(static_cast<float*>(target), source, dtype, length);
    std::memcpy(target, source, inner[3] * pixel_bytes);
  };
  core::parallel_for(outer[0] * outer[1], core::grain_for(outer[2] * outer[3] * channels),
                     [&](int64_t begin, int64_t end) {
                       // `filled` and `target` count pixels. Everything between two rows is cleared at once.
                       std::byte* const start = core::impl(memory).data;
                       int64_t filled = begin * outer[2] * outer[3];
                       const auto clear_to = [&](int64_t target) {
                         std::memset(start + filled * pixel_bytes, 0, (target - filled) * pixel_bytes);
                       };
                       for (int64_t plane = begin; plane < end; ++plane) {
                         const int64_t depth = plane % outer[1] - front[1];
                         if (depth < 0 || depth >= inner[1]) continue;
                         const int64_t first_row = (plane / outer[1] * inner[1] + depth) * inner[2];
                         for (int64_t row = 0; row < inner[2]; ++row) {
                           const int64_t target = (plane * outer[2] + front[2] + row) * outer[3] + front[3];
                           clear_to(target);
                           copy_row(start + target * pixel_bytes, first_row + row);
                           filled = target + inner[3];
                         }
                       }
                       clear_to(end * outer[2] * outer[3]);
                     });
  const std::array<int64_t, 4> steps = dense_pixels(outer, channels).steps;
  return {memory, {inner, steps}, front[1] * steps[1] + front[2] * steps[2] + front[3] * steps[3]};
}

}  // namespace eagre::kernels
