// Cutting a tensor into consecutive pieces and joining pieces, each the gradient of the other.
#include <algorithm>
#include <numeric>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/shape/shape.hpp"
#include "ops/shape/zero_dim.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using core::Shape;

// Attributes: the dimension. Inputs: x, and the length of each piece.
struct Split final : Primitive {
  constexpr Split() : Primitive("split", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    Shape sizes = impl(call.inputs[0]).sizes;
    for (size_t i = 0; i < outputs.size(); ++i) {
      sizes[call.attributes[0]] = core::ints_of(call.inputs[1])[i];
      outputs[i] = core::placeholder(sizes, impl(call.inputs[0]).dtype);
    }
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Shape& strides = impl(call.inputs[0]).strides;
    int64_t offset = 0;
    for (const Tensor& piece : outputs) {
      core::share_memory(piece, call.inputs[0], strides, impl(piece).numel == 0 ? 0 : offset);
      offset += impl(piece).sizes[call.attributes[0]] * strides[call.attributes[0]];
    }
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

// Attributes: the dimension. Inputs: the length of each piece, then the pieces. An undefined one stands for
// zeros.
struct Join final : Primitive {
  constexpr Join() : Primitive("cat", {.layout = Layout::LikeAllImages}) {}

  static const Tensor& first_piece(const Call& call) {
    size_t index = 1;
    while (!call.inputs[index].defined()) ++index;
    return call.inputs[index];
  }

  void infer(const Call& call, Outputs outputs) const override {
    const IntArrayRef lengths = core::ints_of(call.inputs[0]);
    Shape sizes = impl(first_piece(call)).sizes;
    sizes[call.attributes[0]] = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
    outputs[0] = core::placeholder(sizes, first_piece(call).dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    allocate_like(outputs[0], lent_model(first_piece(call)));
    const core::TensorImpl& whole = impl(outputs[0]);
    if (whole.numel == 0) return;
    const int64_t dim = call.attributes[0];
    Shape sizes = whole.sizes;
    int64_t offset = 0;
    for (size_t i = 1; i < call.inputs.size(); ++i) {
      sizes[dim] = core::ints_of(call.inputs[0])[i - 1];
      const Tensor window = core::alias(outputs[0], sizes, whole.strides, offset);
      kernels::copy(window, call.inputs[i].defined() ? call.inputs[i] : core::constant(0, whole.dtype));
      offset += sizes[dim] * whole.strides[dim];
    }
  }
  void gradient(const Backward& backward) const override {
    const size_t count = backward.inputs.size() - 1;
    auto pieces =
        apply_list(kPrimitive<Split>, backward.attributes, {backward.dy(), backward.inputs[0]}, count);
    for (size_t i = 0; i < count; ++i) {
      if (backward.wants(i + 1)) backward.set(i + 1, std::move(pieces[i]));
    }
  }

  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(1));
  }
};

void Split::gradient(const Backward& backward) const {
  core::SmallVector<Tensor, 8> inputs{backward.inputs[1]};
  inputs.append(backward.output_gradients);
  backward.set(0, apply_list(kPrimitive<Join>, backward.attributes, inputs, 1)[0]);
}

int64_t split_dim(std::string_view op, const Tensor& self, int64_t dim) {
  if (self.dim() == 0) fail(op, "cannot split a 0-d tensor");
  return core::wrap_dim(op, dim, self.dim());
}

// PyTorch lets a tensor of shape [0] be joined with anything.
bool is_neutral(const Tensor& tensor) { return tensor.dim() == 1 && tensor.numel() == 0; }

}  // namespace

const Primitive& cat_primitive() { return kPrimitive<Join>; }

}  // namespace ops

std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes, int64_t dim) {
  dim = ops::split_dim("split", self, dim);
  int64_t left = self.sizes()[dim];
  for (const int64_t length : split_sizes) left = length < 0 || length > left ? -1 : left - length;
  if (left != 0)
    fail("split", "cannot cut dimension ", dim, " of ", self.sizes(), " into pieces of ", split_sizes);
  if (split_sizes.empty()) return {};
  return ops::apply_list(ops::kPrimitive<ops::Split>, dim, {self, core::ints(split_sizes)},
                         split_sizes.size());
}

std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim) {
  const int64_t size = self.sizes()[ops::split_dim("split", self, dim)];
  if (split_size < 0 || (split_size == 0 && size > 0))
    fail("split", "the size of a piece must be positive, got ", split_size);
  core::Shape lengths(size == 0 ? 1 : (size - 1) / split_size + 1, split_size);
  lengths.back() = size - split_size * (std::ssize(lengths) - 1);
  return split_with_sizes(self, lengths, dim);
}

std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim) {
  const int64_t size = self.sizes()[ops::split_dim("chunk", self, dim)];
  if (chunks <= 0) fail("chunk", "the number of chunks must be positive, got ", chunks);
  return size == 0 ? split_with_sizes(self, core::Shape(chunks, 0), dim)
                   : split(self, (size - 1) / chunks + 1, dim);
}

std::vector<Tensor> tensor_split(const Tensor& self, int64_t sections, int64_t dim) {
  const int64_t size = self.sizes()[ops::split_dim("tensor_split", self, dim)];
  if (sections <= 0) fail("tensor_split", "the number of sections must be positive, got ", sections);
  core::Shape lengths(sections, size / sections);
  for (int64_t i = 0; i < size % sections; ++i) ++lengths[i];
  return split_with_sizes(self, lengths, dim);
}

std::vector<Tensor> tensor_split(const Tensor& self, IntArrayRef indices, int64_t dim) {
  dim = ops::split_dim("tensor_split", self, dim);
  std::vector<Tensor> pieces;
  int64_t start = 0;
  for (const int64_t end : indices) pieces.push_back(slice(self, dim, std::exchange(start, end), end));
  pieces.push_back(slice(self, dim, start));
  return pieces;
}

std::vector<Tensor> tensor_split(const Tensor& self, const Tensor& indices_or_sections, int64_t dim) {
  const Tensor& cuts = indices_or_sections;
  if (cuts.dim() > 1 || cuts.dtype() != kInt64)
    fail("tensor_split", "expected a 0-d or 1-d int64 tensor, got ", cuts.dtype(), " of shape ",
         cuts.sizes());
  return cuts.dim() == 0 ? tensor_split(self, cuts.item<int64_t>(), dim)
                         : tensor_split(self, cuts.to_vector<int64_t>(), dim);
}

std::vector<Tensor> unbind(const Tensor& self, int64_t dim) {
  dim = ops::split_dim("unbind", self, dim);
  std::vector<Tensor> pieces;
  for (int64_t index = 0; index < self.sizes()[dim]; ++index) pieces.push_back(select(self, dim, index));
  return pieces;
}

Tensor cat(TensorList tensors, int64_t dim) {
  if (tensors.empty()) fail("cat", "expected at least one tensor");
  const Tensor* model = std::find_if_not(tensors.begin(), tensors.end() - 1, ops::is_neutral);
  Dtype dtype = model->dtype();
  for (const Tensor& tensor : tensors) {
    if (tensor.dim() == 0) fail("cat", "cannot join 0-d tensors; use stack");
    dtype = promote_types(dtype, tensor.dtype());
  }
  dim = ops::is_neutral(*model) ? 0 : core::wrap_dim("cat", dim, model->dim());

  core::Shape sizes = model->sizes();
  core::Shape lengths;
  core::SmallVector<Tensor, 8> inputs(1);
  for (const Tensor& tensor : tensors) {
    sizes[dim] = tensor.dim() == model->dim() ? tensor.sizes()[dim] : 0;
    const bool fits = tensor.sizes() == sizes;
    if (!fits && !ops::is_neutral(tensor)) {
      fail("cat", "cannot join ", model->sizes(), " and ", tensor.sizes(), " along dimension ", dim,
           ": their other sizes differ");
    }
    lengths.push_back(sizes[dim]);
    inputs.push_back(to(fits ? tensor : reshape(tensor, sizes), dtype));
  }
  inputs[0] = core::ints(lengths);
  return std::move(ops::apply_list(ops::kPrimitive<ops::Join>, dim, inputs, 1)[0]);
}

Tensor stack(TensorList tensors, int64_t dim) {
  if (tensors.empty()) fail("stack", "expected at least one tensor");
  const IntArrayRef sizes = tensors[0].sizes();
  for (const Tensor& tensor : tensors) {
    if (tensor.sizes() != sizes)
      fail("stack", "expected tensors of one shape, got ", sizes, " and ", tensor.sizes());
  }
  dim = core::wrap_dim("stack", dim, std::ssize(sizes) + 1);
  if (dim < std::ssize(sizes)) return unflatten(cat(tensors, dim), dim, {std::ssize(tensors), sizes[dim]});
  std::vector<Tensor> columns;
  for (const Tensor& tensor : tensors) columns.push_back(unsqueeze(tensor, dim));
  return cat(columns, dim);
}

Tensor hstack(TensorList tensors) {
  if (tensors.empty()) fail("hstack", "expected at least one tensor");
  std::vector<Tensor> pieces;
  for (const Tensor& tensor : tensors) pieces.push_back(ops::at_least_1d(tensor));
  return cat(pieces, pieces[0].dim() == 1 ? 0 : 1);
}

Tensor vstack(TensorList tensors) {
  if (tensors.empty()) fail("vstack", "expected at least one tensor");
  std::vector<Tensor> pieces;
  for (const Tensor& tensor : tensors)
    pieces.push_back(tensor.dim() < 2 ? reshape(tensor, {1, tensor.numel()}) : tensor);
  return cat(pieces, 0);
}

std::vector<Tensor> Tensor::split(int64_t split_size, int64_t dim) const {
  return eagre::split(*this, split_size, dim);
}
std::vector<Tensor> Tensor::split(IntArrayRef split_sizes, int64_t dim) const {
  return eagre::split(*this, split_sizes, dim);
}
std::vector<Tensor> Tensor::split_with_sizes(IntArrayRef split_sizes, int64_t dim) const {
  return eagre::split_with_sizes(*this, split_sizes, dim);
}
std::vector<Tensor> Tensor::chunk(int64_t chunks, int64_t dim) const {
  return eagre::chunk(*this, chunks, dim);
}
std::vector<Tensor> Tensor::unbind(int64_t dim) const { return eagre::unbind(*this, dim); }

std::vector<Tensor> Tensor::tensor_split(int64_t sections, int64_t dim) const {
  return eagre::tensor_split(*this, sections, dim);
}
std::vector<Tensor> Tensor::tensor_split(IntArrayRef indices, int64_t dim) const {
  return eagre::tensor_split(*this, indices, dim);
}
std::vector<Tensor> Tensor::tensor_split(const Tensor& indices_or_sections, int64_t dim) const {
  return eagre::tensor_split(*this, indices_or_sections, dim);
}

}  // namespace eagre
