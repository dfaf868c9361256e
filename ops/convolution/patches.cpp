// The patches of images as columns, and the transpose of that.
#include <algorithm>

#include "core/dispatch.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace ops {
namespace {

using core::Shape;

// How patches slide along one dimension.
struct Slide {
  int64_t count() const {
    const int64_t room = size + 2 * padding - dilation * (kernel - 1) - 1;
    return room < 0 ? 0 : room / stride + 1;
  }
  int64_t pixel(int64_t patch, int64_t element) const {
    return patch * stride + element * dilation - padding;
  }
  // The first patch whose `element` lies at or beyond `position`.
  int64_t first_reaching(int64_t position, int64_t element) const {
    return std::min(core::ceil_div(std::max<int64_t>(position - pixel(0, element), 0), stride), count());
  }

  int64_t size, kernel, dilation, padding, stride;
};

struct Patching {
  static Patching from(const Tensor& value) {
    const IntArrayRef n = core::ints_of(value);
    return {{n[0], n[1], n[2], n[3], n[4]}, {n[5], n[6], n[7], n[8], n[9]}};
  }

  int64_t elements() const { return down.kernel * across.kernel; }
  int64_t patches() const { return down.count() * across.count(); }

  // Calls `run(pixel, column, count)` for each stretch of a row of one channel's columns that is no padding.
  template <class Run>
  void for_each_run(const Run& run) const {
    const int64_t height = down.count(), width = across.count();
    for (int64_t element = 0; element < elements(); ++element) {
      const int64_t i = element / across.kernel, j = element % across.kernel;
      const int64_t left = across.first_reaching(0, j), right = across.first_reaching(across.size, j);
      const int64_t bottom = left < right ? down.first_reaching(down.size, i) : 0;
      for (int64_t row = down.first_reaching(0, i); row < bottom; ++row) {
        run(down.pixel(row, i) * across.size + across.pixel(left, j), (element * height + row) * width + left,
            right - left);
      }
    }
  }

  Slide down, across;
};

template <class T>
void copy_patches(T* columns, const T* image, const Patching& patching) {
  const int64_t stride = patching.across.stride;
  if (patching.down.padding > 0 || patching.across.padding > 0)
    std::fill_n(columns, patching.elements() * patching.patches(), T{0});
  patching.for_each_run([=](int64_t pixel, int64_t column, int64_t count) {
    if (stride == 1) return void(std::copy_n(image + pixel, count, columns + column));
    for (int64_t i = 0; i < count; ++i) columns[column + i] = image[pixel + i * stride];
  });
}

template <class T>
void add_patches(T* image, const T* columns, const Patching& patching) {
  const int64_t stride = patching.across.stride;
  std::fill_n(image, patching.down.size * patching.across.size, T{0});
  patching.for_each_run([=](int64_t pixel, int64_t column, int64_t count) {
    for (int64_t i = 0; i < count; ++i) image[pixel + i * stride] += columns[column + i];
  });
}

// Attributes: whether it folds columns into images. Inputs: the images or the columns, and a `Patching`.
struct Patches final : Primitive {
  constexpr Patches() : Primitive("im2col") {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    const Patching patching = Patching::from(call.inputs[1]);
    const Shape sizes =
        call.attributes[0] != 0
            ? Shape{x.size(0), x.size(1) / patching.elements(), patching.down.size, patching.across.size}
            : Shape{x.size(0), core::checked_product(name(), {x.size(1), patching.elements()}),
                    patching.patches()};
    outputs[0] = core::placeholder(sizes, x.dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const bool folds = call.attributes[0] != 0;
    const Patching patching = Patching::from(call.inputs[1]);
    const Tensor x = row_major(call.inputs[0]);
    core::allocate(outputs[0]);
    const Tensor &images = folds ? outputs[0] : x, &columns = folds ? x : outputs[0];
    const int64_t pixels = images.size(2) * images.size(3), cells = patching.elements() * patching.patches();
    core::visit_number(name(), x.dtype(), [&]<class T>() {
      core::parallel_for(images.size(0) * images.size(1), core::grain_for(cells),
                         [&](int64_t begin, int64_t end) {
                           for (int64_t plane = begin; plane < end; ++plane) {
                             T* const image = core::data<T>(images) + plane * pixels;
                             T* const part = core::data<T>(columns) + plane * cells;
                             folds ? add_patches(image, part, patching) : copy_patches(part, image, patching);
                           }
                         });
    });
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Patches>(1 - backward.attributes[0], backward.dy(), backward.inputs[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// A `Patching`, as an `ints` value.
Tensor checked_patching(std::string_view op, IntArrayRef size, IntArrayRef kernel_size, IntArrayRef dilation,
                        IntArrayRef padding, IntArrayRef stride) {
  const std::array options = {
      per_dimension(op, "size", size, 2, 1), per_dimension(op, "kernel_size", kernel_size, 2, 1),
      per_dimension(op, "dilation", dilation, 2, 1), per_dimension(op, "padding", padding, 2, 0),
      per_dimension(op, "stride", stride, 2, 1)};
  Shape numbers;
  for (const int64_t dim : {0, 1}) {
    for (const Shape& option : options) numbers.push_back(option[dim]);
  }
  Tensor value = core::ints(numbers);
  const auto [down, across] = Patching::from(value);
  if (core::checked_product(op, {down.count(), across.count()}) == 0) {
    fail(op, "a kernel of size ", kernel_size, " with dilation ", dilation, " does not fit an image of size ",
         size, " with padding ", padding);
  }
  return value;
}

}  // namespace
}  // namespace ops

Tensor im2col(const Tensor& self, IntArrayRef kernel_size, IntArrayRef dilation, IntArrayRef padding,
              IntArrayRef stride) {
  if (auto wide = ops::through_float32(im2col, self, kernel_size, dilation, padding, stride)) return *wide;
  const Tensor images = ops::with_batch("im2col", self, 2);
  const Tensor patching =
      ops::checked_patching("im2col", images.sizes().slice(2), kernel_size, dilation, padding, stride);
  const Tensor columns = ops::apply<ops::Patches>(int64_t{0}, images, patching);
  return self.dim() == images.dim() ? columns : squeeze(columns, 0);
}

Tensor col2im(const Tensor& self, IntArrayRef output_size, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride) {
  if (auto wide = ops::through_float32(col2im, self, output_size, kernel_size, dilation, padding, stride))
    return *wide;
  if (self.dtype() == kBool) core::fail_dtype("col2im", kBool);
  const Tensor columns = ops::with_batch("col2im", self, 1);
  const Tensor value = ops::checked_patching("col2im", output_size, kernel_size, dilation, padding, stride);
  const ops::Patching patching = ops::Patching::from(value);
  if (columns.size(1) % patching.elements() != 0 || columns.size(2) != patching.patches()) {
    fail("col2im", "expected shape [batch, channels * ", patching.elements(), ", ", patching.patches(),
         "] for images of size ", output_size, ", got ", self.sizes());
  }
  const Tensor images = ops::apply<ops::Patches>(int64_t{1}, columns, value);
  return self.dim() == columns.dim() ? images : squeeze(images, 0);
}

}  // namespace eagre
